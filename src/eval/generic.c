/*
 * generic.c
 *		Any sub-expression, through the server's evaluator a row at a time.
 *
 * The server is given a copy of the expression whose Vars refer to a virtual
 * slot of our own, holding just the columns that it reads.  The copy has no
 * parent plan node, whose slot types the evaluator would otherwise assume.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "eval/evaluator.h"
#include "eval/generic.h"
#include "eval/memo.h"
#include "eval/var.h"

typedef struct GvGeneric
{
	GvExpr expr;
	GvEvaluator evaluator;
	TupleTableSlot *slot;
	List *vars;			  /* the original Var for each column of the slot */
	GvExpr *case_operand; /* of the CASE that we are a condition of, if any */
	GvMemo *memo;		  /* or NULL */
	GvExpr *memo_argument;
} GvGeneric;

static inline void
compute_row(GvExpr *expr, int row, GvArena *arena)
{
	GvGeneric *generic = (GvGeneric *) expr;
	GvProgram *program = expr->program;
	ExprContext *econtext = program->econtext;
	TupleTableSlot *slot = generic->slot;
	int input_row = program->first + row;
	ListCell *cell;

	foreach(cell, generic->vars)
	{
		const GvColumn *input = program->inputs[lfirst_node(Var, cell)->varattno - 1];

		slot->tts_values[foreach_current_index(cell)] = input->values[input_row];
		slot->tts_isnull[foreach_current_index(cell)] = gv_column_is_null(input, input_row);
	}

	MemoryContext outer = gv_row_begin(program);
	bool isnull;
	Datum value = ExecEvalExpr(generic->evaluator.state, econtext, &isnull);

	gv_expr_store(expr, row, value, isnull, arena);
	gv_row_end(outer);
}

/* Answers what rows it can from the memo, which knows no NULL, and returns the others. */
static GvRows
recall(GvGeneric *generic, GvRows rows, uint16 *buffer)
{
	const GvColumn *argument = gv_expr_eval(generic->memo_argument, rows);
	GvRows known = gv_rows_not_null(rows, argument, buffer);

	known.count -= gv_memo_map(generic->memo, argument->values, known).count;
	return gv_rows_except(rows, known, buffer);
}

static const GvColumn *
eval_generic(GvExpr *expr, GvRows rows)
{
	GvGeneric *generic = (GvGeneric *) expr;
	const GvColumn *operand =
		generic->case_operand ? gv_expr_eval(generic->case_operand, rows) : NULL;
	GvColumn *result = gv_expr_clear_result(expr, rows);
	ExprContext *econtext = gv_evaluator_begin(expr->program, generic->evaluator);
	uint16 buffer[GV_MAX_BATCH_ROWS];

	econtext->ecxt_outertuple = generic->slot;
	if (generic->memo != NULL)
		rows = recall(generic, rows, buffer);
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		if (operand != NULL)
		{
			econtext->caseValue_datum = operand->values[row];
			econtext->caseValue_isNull = gv_column_is_null(operand, row);
		}
		compute_row(expr, row, expr->program->arena);
		if (gv_expr_cut(expr, row))
			break;
	}
	return result;
}

/* A correlated subquery is worth running only once for each value that it is given. */
static void
consider_memo(GvGeneric *generic, const Expr *source)
{
	if (!IsA(source, SubPlan) || ((const SubPlan *) source)->useHashTable ||
		generic->case_operand != NULL || list_length(generic->vars) != 1)
		return;

	Var *var = linitial(generic->vars);
	GvColumnType type = gv_column_type(var->vartype);

	if (!type.byval)
		return;
	generic->memo_argument = gv_var_create(generic->expr.program, var);
	generic->memo = gv_memo_create(&generic->expr, type.typlen, compute_row);
}

GvExpr *
gv_generic_create(GvProgram *program, Expr *source, List *vars, GvExpr *case_operand)
{
	Oid type = exprType((Node *) source);
	GvGeneric *generic =
		gv_expr_create(program, sizeof(GvGeneric), eval_generic, gv_column_type(type));

	generic->evaluator = gv_evaluator_create(program, source);
	generic->vars = vars;
	generic->case_operand = case_operand;

	/* The slot stays full; each row overwrites its values. */
	generic->slot =
		MakeSingleTupleTableSlot(ExecTypeFromExprList(generic->vars), &TTSOpsVirtual);
	ExecStoreAllNullTuple(generic->slot);

	consider_memo(generic, source);
	gv_expr_note_values(&generic->expr, type);
	return &generic->expr;
}
