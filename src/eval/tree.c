/*
 * tree.c
 *		What all kinds of node have in common.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "eval/tree.h"

const GvColumn *
gv_expr_eval(GvExpr *expr, GvRows rows)
{
	if (unlikely(rows.count == 0))
		return gv_expr_result(expr);
	Assert(rows.index[rows.count - 1] < expr->program->capacity);
	check_stack_depth();
	return expr->eval(expr, rows);
}

GvRows
gv_expr_filter(GvExpr *expr, GvRows rows, uint16 *buffer)
{
	if (rows.count == 0)
		return rows;
	if (expr->filter != NULL)
		return expr->filter(expr, rows, buffer);
	return gv_rows_true(rows, gv_expr_eval(expr, rows), buffer);
}

void *
gv_expr_create(GvProgram *program, Size size, GvEvalFn eval, GvColumnType type)
{
	GvExpr *expr = memset(gv_arena_alloc(&program->nodes, size, MAXIMUM_ALIGNOF), 0, size);

	expr->eval = eval;
	expr->program = program;
	expr->type = type;
	expr->common = gv_assign_column(&program->columns);
	return expr;
}

void
gv_expr_note_values(GvExpr *expr, Oid type)
{
	/* A numeric has a limit on its size, and is nearly always far below it. */
	if (expr->type.typlen < 0 && type != NUMERICOID)
		expr->bulky = true;
}

/* A column's values, null flags and scales lie one after another. */
static Size
column_bytes(const GvProgram *program)
{
	return program->capacity * GV_COLUMN_BYTES_PER_ROW;
}

static Datum *
common_space(GvProgram *program, int number)
{
	if (program->common == NULL)
		gv_program_scratch(program, &program->common,
						   program->columns.ncommon * sizeof(Datum *));
	if (program->common[number] == NULL)
		gv_program_scratch(program, &program->common[number], column_bytes(program));
	return program->common[number];
}

static pg_noinline void
make_result(GvExpr *expr)
{
	GvProgram *program = expr->program;
	int capacity = program->capacity;
	bool own = expr->common == GV_OWN_COLUMN;

	gv_program_scratch(program, &expr->result,
					   sizeof(GvColumn) + (own ? column_bytes(program) : 0));

	GvColumn *result = expr->result;

	result->values = own ? (Datum *) (result + 1) : common_space(program, expr->common);
	result->nulls = (bool *) (result->values + capacity);
	if (expr->type.decimal)
		result->scales = (uint8 *) (result->nulls + capacity);
}

GvColumn *
gv_expr_result(GvExpr *expr)
{
	if (unlikely(expr->result == NULL))
		make_result(expr);
	return expr->result;
}

GvColumn *
gv_expr_clear_result(GvExpr *expr, GvRows rows)
{
	GvColumn *result = gv_expr_result(expr);
	int first = rows.index[0];

	memset(result->nulls + first, false, rows.index[rows.count - 1] + 1 - first);
	result->has_nulls = false;
	result->scale = GV_DECIMAL_MIXED;
	return result;
}
