/*
 * logic.c
 *		AND, OR, NOT, and the tests that see NULLs.
 *
 * The server stops an AND at its first false argument and an OR at its first
 * true one, but goes on after a NULL.  So each argument is evaluated on just the
 * rows that the earlier ones left undecided.
 */
#include "postgres.h"

#include "eval/logic.h"

typedef struct GvJunction
{
	GvExpr expr;
	List *args;	   /* GvExprs */
	bool decisive; /* the value that settles the result: true for OR */
} GvJunction;

/* A function of one boolean or of one null flag, given by its truth table. */
typedef struct GvTest
{
	GvExpr expr;
	GvExpr *arg;
	bool if_true;
	bool if_false;
	bool if_null;
	bool strict; /* NULL gives NULL, rather than if_null */
} GvTest;

typedef struct GvDistinct
{
	GvExpr expr;
	GvCall *equality;
} GvDistinct;

static const GvColumn *
eval_junction(GvExpr *expr, GvRows rows)
{
	GvJunction *junction = (GvJunction *) expr;
	GvColumn *result = gv_expr_clear_result(expr, rows);
	Datum *values = result->values;
	bool *nulls = result->nulls;
	bool decisive = junction->decisive;
	uint16 buffer[GV_MAX_BATCH_ROWS];
	ListCell *cell;

	foreach(cell, junction->args)
	{
		const GvColumn arg = *gv_expr_eval(lfirst(cell), rows);
		bool undecided[GV_MAX_BATCH_ROWS];

		for (int i = 0; i < rows.count; i++)
		{
			int row = rows.index[i];
			bool isnull = gv_column_is_null(&arg, row);
			bool decided = !isnull & (DatumGetBool(arg.values[row]) == decisive);

			values[row] = BoolGetDatum(decided == decisive);
			nulls[row] = (nulls[row] | isnull) & !decided;
			undecided[i] = !decided;
		}
		result->has_nulls |= arg.has_nulls;
		rows = gv_rows_marked(rows, undecided, buffer);
		if (rows.count == 0)
			break;
	}
	return result;
}

GvExpr *
gv_junction_create(BoolExprType type, List *args)
{
	GvExpr *first = linitial(args);
	GvJunction *junction =
		gv_expr_create(first->program, sizeof(GvJunction), eval_junction, GV_BOOL_TYPE);

	junction->args = args;
	junction->decisive = type == OR_EXPR;
	return &junction->expr;
}

static const GvColumn *
eval_test(GvExpr *expr, GvRows rows)
{
	const GvTest test = *(GvTest *) expr;
	const GvColumn arg = *gv_expr_eval(test.arg, rows);
	GvColumn *result = gv_expr_result(expr);
	const bool outcomes[2][2] = {{test.if_false, test.if_true}, {test.if_null, test.if_null}};

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		bool isnull = gv_column_is_null(&arg, row);

		result->values[row] = BoolGetDatum(outcomes[isnull][DatumGetBool(arg.values[row])]);
		result->nulls[row] = isnull;
	}
	result->has_nulls = test.strict && arg.has_nulls;
	return result;
}

static GvRows
filter_not_null(GvExpr *expr, GvRows rows, uint16 *buffer)
{
	return gv_rows_not_null(rows, gv_expr_eval(((GvTest *) expr)->arg, rows), buffer);
}

static GvTest *
make_test(GvExpr *arg, bool if_true, bool if_false, bool if_null)
{
	GvTest *test = gv_expr_create(arg->program, sizeof(GvTest), eval_test, GV_BOOL_TYPE);

	test->arg = arg;
	test->if_true = if_true;
	test->if_false = if_false;
	test->if_null = if_null;
	return test;
}

GvExpr *
gv_not_create(GvExpr *arg)
{
	GvTest *test = make_test(arg, false, true, false);

	test->strict = true;
	return &test->expr;
}

GvExpr *
gv_null_test_create(GvExpr *arg, NullTestType type)
{
	bool is_null = type == IS_NULL;
	GvTest *test = make_test(arg, !is_null, !is_null, is_null);

	if (!is_null)
		test->expr.filter = filter_not_null;
	return &test->expr;
}

GvExpr *
gv_boolean_test_create(GvExpr *arg, BoolTestType type)
{
	bool negated = type == IS_NOT_TRUE || type == IS_NOT_FALSE || type == IS_NOT_UNKNOWN;
	GvTest *test = make_test(arg, (type == IS_TRUE || type == IS_NOT_TRUE) != negated,
							 (type == IS_FALSE || type == IS_NOT_FALSE) != negated,
							 (type == IS_UNKNOWN || type == IS_NOT_UNKNOWN) != negated);

	return &test->expr;
}

static const GvColumn *
eval_distinct(GvExpr *expr, GvRows rows)
{
	GvCall *equality = ((GvDistinct *) expr)->equality;
	GvColumn *result = gv_expr_result(expr);
	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvRows present = gv_call_eval_args(equality, rows, buffer);
	const GvColumn *left = equality->columns[0];
	const GvColumn *right = equality->columns[1];

	gv_column_set_truth(result, rows, gv_call_select(equality, present, buffer), false);
	if (left->has_nulls && right->has_nulls)
	{
		for (int i = 0; i < rows.count; i++)
		{
			int row = rows.index[i];

			if (left->nulls[row] && right->nulls[row])
				result->values[row] = BoolGetDatum(false);
		}
	}
	return result;
}

GvExpr *
gv_distinct_create(GvCall *equality)
{
	GvDistinct *distinct =
		gv_expr_create(equality->expr.program, sizeof(GvDistinct), eval_distinct, GV_BOOL_TYPE);

	distinct->equality = equality;
	return &distinct->expr;
}
