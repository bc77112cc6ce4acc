/*
 * form.c
 *		Changing numerics to and from decimal form, and doing so only once.
 *
 * Reports use the same numeric column, and the same products of such columns, in
 * several aggregates.  Each occurrence is compiled separately, but equal ones
 * share a note of the latest result and the rows that it covers.  An occurrence
 * that wants no other rows takes that result.  Nothing is evaluated on a row
 * where it would not have been, so sharing cannot cause an error.
 */
#include "postgres.h"

#include "eval/form.h"

/* Finding an equal expression is a linear search, so remember only so many. */
#define MAX_SHARED 64

typedef struct GvConversion
{
	GvExpr expr;
	GvExpr *input;
} GvConversion;

typedef struct GvSharedResult
{
	Expr *source;
	int nusers;
	uint64 generation; /* when "column" was computed */
	const GvColumn *column;
	GvRows rows;
	uint16 *buffer; /* for "rows" */
} GvSharedResult;

typedef struct GvSharer
{
	GvExpr expr;
	GvExpr *input;
	GvSharedResult *shared;
} GvSharer;

static const GvColumn *
eval_to_decimal(GvExpr *expr, GvRows rows)
{
	const GvColumn *input = gv_expr_eval(((GvConversion *) expr)->input, rows);
	GvColumn *result = gv_expr_result(expr);

	gv_decimal_decode(input, rows, result);
	return result;
}

static const GvColumn *
eval_to_numeric(GvExpr *expr, GvRows rows)
{
	const GvColumn *input = gv_expr_eval(((GvConversion *) expr)->input, rows);
	GvColumn *result = gv_expr_clear_result(expr, rows);

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		if (gv_column_is_null(input, row))
			gv_column_set_null(result, row);
		else if (gv_decimal_scale(input, row) == GV_DECIMAL_BOXED)
			result->values[row] = input->values[row];
		else
			result->values[row] =
				gv_decimal_to_arena(DatumGetInt64(input->values[row]),
									gv_decimal_scale(input, row), expr->program->arena);
	}
	return result;
}

GvExpr *
gv_convert_form(GvExpr *input, bool decimal)
{
	GvColumnType type = {.typlen = -1, .decimal = decimal};
	GvConversion *conversion =
		gv_expr_create(input->program, sizeof(GvConversion),
					   decimal ? eval_to_decimal : eval_to_numeric, type);

	conversion->input = input;
	return &conversion->expr;
}

/* Recognises the subsets that are cheap to: any of a dense selection, or the whole. */
static bool
covers(GvRows have, GvRows want)
{
	if (gv_rows_dense(have))
		return want.index[want.count - 1] < have.count;
	return have.count == want.count &&
		   memcmp(have.index, want.index, want.count * sizeof(uint16)) == 0;
}

static const GvColumn *
eval_shared(GvExpr *expr, GvRows rows)
{
	GvSharer *sharer = (GvSharer *) expr;
	GvSharedResult *shared = sharer->shared;
	GvProgram *program = expr->program;

	if (shared->nusers == 1)
		return gv_expr_eval(sharer->input, rows);
	if (shared->generation == program->generation && covers(shared->rows, rows))
		return shared->column;

	if (shared->buffer == NULL)
		gv_program_scratch(program, &shared->buffer, program->capacity * sizeof(uint16));
	shared->column = gv_expr_eval(sharer->input, rows);
	shared->generation = program->generation;
	shared->rows = (GvRows){shared->buffer, rows.count};
	memcpy(shared->buffer, rows.index, rows.count * sizeof(uint16));
	return shared->column;
}

static GvSharedResult *
find_shared(GvProgram *program, Expr *source)
{
	ListCell *cell;

	foreach(cell, program->shared)
	{
		GvSharedResult *shared = lfirst(cell);

		if (equal(shared->source, source))
			return shared;
	}
	if (list_length(program->shared) == MAX_SHARED)
		return NULL;

	GvSharedResult *shared = palloc0(sizeof(GvSharedResult));

	shared->source = source;
	program->shared = lappend(program->shared, shared);
	return shared;
}

GvExpr *
gv_share(GvExpr *input, Expr *source)
{
	/* A common column does not last. */
	GvSharedResult *shared =
		input->program->columns.depth > 0 ? NULL : find_shared(input->program, source);

	if (shared == NULL)
		return input;

	GvSharer *sharer =
		gv_expr_create(input->program, sizeof(GvSharer), eval_shared, input->type);

	sharer->input = input;
	sharer->shared = shared;
	shared->nusers++;
	return &sharer->expr;
}
