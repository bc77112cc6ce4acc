/*
 * slice.c
 *		Bounding the memory that intermediate values take.
 *
 * For length(lower(document)) the server holds one lowered document at a time,
 * where we would hold a batch of them.  So an expression that makes values of
 * any size on the way to its result is evaluated a slice of the batch at a time,
 * in an arena that is emptied after each.  Slices begin at one row, and grow
 * only while the values prove small.
 */
#include "postgres.h"

#include "eval/slice.h"

/* Enough to hide the cost of a slice behind that of making its values. */
#define MAX_SLICE_ROWS 32

/* What a slice aims to stay under: its values should still be in cache when read. */
#define SLICE_BYTES (32 * 1024)

typedef struct GvSlicer
{
	GvExpr expr;
	GvExpr *input;
	int slice_rows;
} GvSlicer;

/* Moves a slice's by-reference results out of the arena that is about to be emptied. */
static void
keep_values(GvExpr *expr, GvRows rows)
{
	GvColumn *result = expr->result;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		if (!result->nulls[row] &&
			(!expr->type.decimal || result->scales[row] == GV_DECIMAL_BOXED))
			result->values[row] =
				gv_arena_copy(expr->program->arena, result->values[row], expr->type.typlen);
	}
}

static const GvColumn *
eval_sliced(GvExpr *expr, GvRows rows)
{
	GvSlicer *slicer = (GvSlicer *) expr;
	GvProgram *program = expr->program;
	GvColumn *result = gv_expr_clear_result(expr, rows);

	for (int done = 0; done < rows.count;)
	{
		GvRows slice = {rows.index + done, Min(slicer->slice_rows, rows.count - done)};

		program->arena = &program->slice_arena;
		gv_column_merge(result, gv_expr_eval(slicer->input, slice), slice);
		program->arena = &program->batch_arena;
		if (!expr->type.byval)
			keep_values(expr, slice);

		if (gv_arena_used(&program->slice_arena) > SLICE_BYTES)
			slicer->slice_rows = Max(slice.count / 4, 1);
		else
			slicer->slice_rows = Min(slicer->slice_rows * 2, MAX_SLICE_ROWS);
		gv_arena_reset(&program->slice_arena);
		program->generation++;
		done += slice.count;
		if (gv_program_cut(program, rows.index[done - 1]))
			rows.count = done;
	}
	if (expr->type.decimal)
		gv_decimal_settle(result, rows);
	return result;
}

GvExpr *
gv_slice(GvExpr *input)
{
	GvSlicer *slicer =
		gv_expr_create(input->program, sizeof(GvSlicer), eval_sliced, input->type);

	slicer->input = input;
	slicer->slice_rows = 1;
	return &slicer->expr;
}
