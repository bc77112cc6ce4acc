/*
 * lookup.c
 *		IN and NOT IN over the rows of a hashed subquery.
 *
 * The subquery is read when the first row gets here.  If it is empty, the scalar is
 * never evaluated.  Otherwise a miss is unknown if either side has a NULL, except
 * where the planner has asked for false instead, as it does for EXISTS.
 */
#include "postgres.h"

#include "eval/lookup.h"

typedef struct GvLookup
{
	GvExpr expr;
	GvExpr *scalar;
	GvMembers *members;
	bool negated;
	bool knows_unknown;
} GvLookup;

static bool
sees_null_member(const GvLookup *lookup)
{
	return lookup->knows_unknown && lookup->members->has_null;
}

/* Reads the subquery if need be. */
static bool
is_empty(const GvLookup *lookup)
{
	lookup->members->refresh(lookup->members);
	return !lookup->members->has_values && !sees_null_member(lookup);
}

static GvRows
select_rows(const GvLookup *lookup, const GvColumn *scalar, GvRows rows, bool present,
			uint16 *buffer)
{
	return lookup->members->select(lookup->members, scalar,
								   gv_rows_not_null(rows, scalar, buffer), present, buffer);
}

static GvRows
filter_lookup(GvExpr *expr, GvRows rows, uint16 *buffer)
{
	GvLookup *lookup = (GvLookup *) expr;

	if (is_empty(lookup))
		return lookup->negated ? rows : gv_rows_first(0);

	const GvColumn *scalar = gv_expr_eval(lookup->scalar, rows);

	if (lookup->negated && sees_null_member(lookup))
		return gv_rows_first(0);
	return select_rows(lookup, scalar, rows, !lookup->negated, buffer);
}

static const GvColumn *
eval_lookup(GvExpr *expr, GvRows rows)
{
	GvLookup *lookup = (GvLookup *) expr;
	const GvColumn *scalar = is_empty(lookup) ? NULL : gv_expr_eval(lookup->scalar, rows);
	GvColumn *result = gv_expr_result(expr);
	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvRows found =
		scalar != NULL ? select_rows(lookup, scalar, rows, true, buffer) : gv_rows_first(0);

	gv_column_set_truth(result, rows, found, !lookup->negated);
	result->has_nulls = scalar != NULL && lookup->knows_unknown &&
						(lookup->members->has_null || scalar->has_nulls);
	for (int i = 0; result->has_nulls && i < rows.count; i++)
	{
		int row = rows.index[i];
		bool missed = DatumGetBool(result->values[row]) == lookup->negated;

		result->nulls[row] =
			missed & (lookup->members->has_null | gv_column_is_null(scalar, row));
	}
	return result;
}

GvExpr *
gv_lookup_create(const SubPlan *source, GvMembers *members, GvExpr *scalar, bool negated)
{
	GvLookup *lookup =
		gv_expr_create(scalar->program, sizeof(GvLookup), eval_lookup, GV_BOOL_TYPE);

	lookup->scalar = scalar;
	lookup->members = members;
	lookup->negated = negated;
	lookup->knows_unknown = !source->unknownEqFalse;

	/* NOT EXISTS passes a NULL scalar, which the filter would drop. */
	if (lookup->knows_unknown || !negated)
		lookup->expr.filter = filter_lookup;
	return &lookup->expr;
}
