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

/* With fewer than one row in this many selected, filling those between them is slower. */
#define SPARSE_ROWS 16

typedef struct GvInvariant
{
	GvExpr expr;
	bool lent;	 /* see gv_invariant_lend() */
	uint8 scale; /* of the value, if that is in decimal form */
	int filled;	 /* rows of its own column that hold the value */
	Datum value; /* unless the column has_nulls */
	uint64 version;
	Const *constant;	   /* either this */
	GvEvaluator evaluator; /* or this */
} GvInvariant;

static void
store(GvInvariant *invariant, Datum value, bool isnull)
{
	GvExpr *expr = &invariant->expr;

	if (invariant->lent && !isnull && !VARATT_IS_EXTERNAL(DatumGetPointer(value)))
		expr->result->values[0] = value;
	else
		gv_expr_store(expr, 0, value, isnull, gv_expr_lasting_arena(expr));
}

/* Sets the value, and the null flag and scale that all of the column has. */
static void
compute(GvInvariant *invariant)
{
	GvExpr *expr = &invariant->expr;
	GvColumn *result = gv_expr_clear_result(expr, gv_rows_first(1));

	if (invariant->constant != NULL)
		store(invariant, invariant->constant->constvalue, invariant->constant->constisnull);
	else
	{
		ExprContext *econtext = gv_evaluator_begin(expr->program, invariant->evaluator);
		MemoryContext outer =
			invariant->lent ? MemoryContextSwitchTo(gv_program_scan_context(expr->program))
							: gv_row_begin(expr->program);
		bool isnull;
		Datum value = ExecEvalExpr(invariant->evaluator.state, econtext, &isnull);

		store(invariant, value, isnull);
		if (invariant->lent)
			MemoryContextSwitchTo(outer);
		else
			gv_row_end(outer);
	}
	if (expr->type.decimal)
		gv_decimal_settle(result, gv_rows_first(1));
	invariant->version = gv_expr_version(expr);
	invariant->value = result->values[0];
	invariant->scale = expr->type.decimal ? result->scales[0] : 0;
	invariant->filled = 0;
}

static void
fill(GvInvariant *invariant, int first, int end)
{
	GvColumn *result = invariant->expr.result;
	Datum *values = result->values;
	Datum value = invariant->value;

	for (int row = first; row < end; row++)
		values[row] = value;
	if (result->has_nulls)
		memset(result->nulls + first, true, end - first);
	if (result->scale == GV_DECIMAL_MIXED && result->scales != NULL)
		memset(result->scales + first, invariant->scale, end - first);
}

/* Others have used a common column since.  Row 0 is for gv_call_fixed(). */
static void
refill(GvInvariant *invariant, GvRows rows)
{
	int first = rows.index[0];
	int end = rows.index[rows.count - 1] + 1;

	fill(invariant, 0, 1);
	if (rows.count * SPARSE_ROWS > end - first)
		fill(invariant, first, end);
	else
	{
		for (int i = 0; i < rows.count; i++)
			fill(invariant, rows.index[i], rows.index[i] + 1);
	}
}

static const GvColumn *
eval_invariant(GvExpr *expr, GvRows rows)
{
	GvInvariant *invariant = (GvInvariant *) expr;
	int end = rows.index[rows.count - 1] + 1;

	if (unlikely(invariant->version != gv_expr_version(expr)))
		compute(invariant);

	if (expr->common != GV_OWN_COLUMN)
		refill(invariant, rows);
	else if (invariant->filled < end)
	{
		fill(invariant, invariant->filled, end);
		invariant->filled = end;
	}
	return expr->result;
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

void
gv_invariant_lend(GvExpr *expr)
{
	if (expr->eval == eval_invariant && expr->type.typlen == -1 && !expr->type.decimal)
		((GvInvariant *) expr)->lent = true;
}
