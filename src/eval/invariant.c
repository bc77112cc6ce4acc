/*
 * invariant.c
 *		Expressions that have the same value for every row.
 *
 * These are constants, Params, and stable functions of them.  The value is
 * computed when a row first needs it, for it may be an error that the server
 * would never reach.  It is then repeated down a column, so that a kernel need
 * not tell a constant argument from any other.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "eval/evaluator.h"
#include "eval/invariant.h"

typedef struct GvInvariant
{
	GvExpr expr;
	Const *constant;	   /* either this */
	GvEvaluator evaluator; /* or this */
	uint64 version;		   /* of the value in the column */
	int filled;			   /* rows that hold it */
} GvInvariant;

/* Puts the value in row 0. */
static void
compute(GvInvariant *invariant)
{
	GvExpr *expr = &invariant->expr;
	GvColumn *result = gv_expr_clear_result(expr, gv_rows_first(1));
	GvArena *arena = gv_expr_lasting_arena(expr);

	if (invariant->constant != NULL)
		gv_expr_store(expr, 0, invariant->constant->constvalue,
					  invariant->constant->constisnull, arena);
	else
	{
		ExprContext *econtext = gv_evaluator_begin(expr->program, invariant->evaluator);
		MemoryContext outer = gv_row_begin(expr->program);
		bool isnull;
		Datum value = ExecEvalExpr(invariant->evaluator.state, econtext, &isnull);

		gv_expr_store(expr, 0, value, isnull, arena);
		gv_row_end(outer);
	}
	if (expr->type.decimal)
		gv_decimal_settle(result, gv_rows_first(1));
	invariant->version = gv_expr_version(expr);
	invariant->filled = 1;
}

static const GvColumn *
eval_invariant(GvExpr *expr, GvRows rows)
{
	GvInvariant *invariant = (GvInvariant *) expr;

	if (unlikely(invariant->version != gv_expr_version(expr)))
		compute(invariant);

	GvColumn *result = expr->result;

	for (; invariant->filled <= rows.index[rows.count - 1]; invariant->filled++)
	{
		result->values[invariant->filled] = result->values[0];
		result->nulls[invariant->filled] = result->nulls[0];
		if (expr->type.decimal)
			result->scales[invariant->filled] = result->scales[0];
	}
	return result;
}

GvExpr *
gv_invariant_create(GvProgram *program, Expr *source, bool decimal)
{
	GvColumnType type = decimal ? GV_DECIMAL_TYPE : gv_column_type(exprType((Node *) source));
	GvInvariant *invariant = gv_expr_create(program, sizeof(GvInvariant), eval_invariant, type);

	if (IsA(source, Const))
	{
		invariant->expr.variance = GV_CONSTANT;
		invariant->constant = (Const *) source;
	}
	else
	{
		invariant->expr.variance = GV_PER_SCAN;
		invariant->evaluator = gv_evaluator_create(program, source);
	}
	return &invariant->expr;
}
