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
	GvExpr *expr = palloc0(size);

	expr->eval = eval;
	expr->program = program;
	expr->type = type;
	return expr;
}

void
gv_expr_note_values(GvExpr *expr, Oid type)
{
	/* A numeric has a limit on its size, and is nearly always far below it. */
	if (expr->type.typlen < 0 && type != NUMERICOID)
		expr->bulky = true;
}

GvColumn *
gv_expr_result(GvExpr *expr)
{
	if (unlikely(expr->result == NULL))
	{
		MemoryContext outer = MemoryContextSwitchTo(expr->program->context);

		expr->result = gv_column_create(expr->program->capacity, expr->type.decimal);
		MemoryContextSwitchTo(outer);
	}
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
