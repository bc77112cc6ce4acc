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
	GvExpr **memo_inputs; /* the Vars, compiled */
	const GvColumn **memo_columns;
} GvGeneric;

static inline void
compute_row(GvGeneric *generic, int row)
{
	GvExpr *expr = &generic->expr;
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
	NullableDatum result;

	result.value = ExecEvalExpr(generic->evaluator.state, econtext, &result.isnull);
	if (generic->memo != NULL)
		gv_memo_remember(generic->memo, result);
	gv_expr_store(expr, row, result.value, result.isnull, program->arena);
	gv_row_end(outer);
}

static void
begin_recalling(GvGeneric *generic, GvRows rows)
{
	gv_memo_review(generic->memo);
	for (int v = 0; v < list_length(generic->vars); v++)
		generic->memo_columns[v] = gv_expr_eval(generic->memo_inputs[v], rows);
}

static const GvColumn *
eval_generic(GvExpr *expr, GvRows rows)
{
	GvGeneric *generic = (GvGeneric *) expr;
	const GvColumn *operand =
		generic->case_operand ? gv_expr_eval(generic->case_operand, rows) : NULL;
	GvColumn *result = gv_expr_clear_result(expr, rows);
	ExprContext *econtext = gv_evaluator_begin(expr->program, generic->evaluator);

	econtext->ecxt_outertuple = generic->slot;
	if (generic->memo != NULL)
		begin_recalling(generic, rows);
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		NullableDatum known;

		if (generic->memo != NULL &&
			gv_memo_recall(generic->memo, generic->memo_columns, row, &known))
		{
			gv_expr_set(expr, row, known);
			continue;
		}
		if (operand != NULL)
		{
			econtext->caseValue_datum = operand->values[row];
			econtext->caseValue_isNull = gv_column_is_null(operand, row);
		}
		compute_row(generic, row);
		if (gv_expr_cut(expr, row))
			break;
	}
	return result;
}

static GvCost
cost_of(const Expr *source)
{
	if (IsA(source, SubPlan))
		return ((const SubPlan *) source)->useHashTable ? GV_TRIVIAL : GV_COSTLY;
	return gv_is_json_expr(source) ? GV_COSTLY : GV_MODEST;
}

static void
consider_memo(GvGeneric *generic, Expr *source)
{
	int nvars = list_length(generic->vars);

	if (generic->case_operand != NULL)
		return;
	generic->memo_inputs = palloc(nvars * sizeof(GvExpr *));
	generic->memo_columns = palloc(nvars * sizeof(GvColumn *));
	for (int v = 0; v < nvars; v++)
		generic->memo_inputs[v] =
			gv_var_create(generic->expr.program, list_nth(generic->vars, v));
	generic->memo =
		gv_memo_create(&generic->expr, generic->memo_inputs, nvars, false, cost_of(source));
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
