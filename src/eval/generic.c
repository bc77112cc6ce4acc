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

typedef struct GvGeneric
{
	GvExpr expr;
	GvEvaluator evaluator;
	TupleTableSlot *slot;
	List *vars;			  /* the original Var for each column of the slot */
	GvExpr *case_operand; /* of the CASE that we are a condition of, if any */
} GvGeneric;

static const GvColumn *
eval_generic(GvExpr *expr, GvRows rows)
{
	GvGeneric *generic = (GvGeneric *) expr;
	GvProgram *program = expr->program;
	TupleTableSlot *slot = generic->slot;
	const GvColumn *operand =
		generic->case_operand ? gv_expr_eval(generic->case_operand, rows) : NULL;
	GvColumn *result = gv_expr_clear_result(expr, rows);
	ExprContext *econtext = gv_evaluator_begin(program, generic->evaluator);

	econtext->ecxt_outertuple = slot;
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		int input_row = program->first + row;
		ListCell *cell;

		foreach(cell, generic->vars)
		{
			const GvColumn *input = program->inputs[lfirst_node(Var, cell)->varattno - 1];

			slot->tts_values[foreach_current_index(cell)] = input->values[input_row];
			slot->tts_isnull[foreach_current_index(cell)] = gv_column_is_null(input, input_row);
		}
		if (operand != NULL)
		{
			econtext->caseValue_datum = operand->values[row];
			econtext->caseValue_isNull = gv_column_is_null(operand, row);
		}

		MemoryContext outer = gv_row_begin(program);
		bool isnull;
		Datum value = ExecEvalExpr(generic->evaluator.state, econtext, &isnull);

		gv_expr_store(expr, row, value, isnull, program->arena);
		gv_row_end(outer);
		if (gv_expr_cut(expr, row))
			break;
	}
	return result;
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

	gv_expr_note_values(&generic->expr, type);
	return &generic->expr;
}
