/*
 * var.c
 *		Reading an input column.
 */
#include "postgres.h"

#include "eval/var.h"

typedef struct GvVarExpr
{
	GvExpr expr;
	int input;
} GvVarExpr;

static const GvColumn *
eval_var(GvExpr *expr, GvRows rows)
{
	const GvColumn *input = expr->program->inputs[((GvVarExpr *) expr)->input];
	int first = expr->program->first;

	if (likely(first == 0))
		return input;

	GvColumn *result = gv_expr_clear_result(expr, rows);
	GvColumn shifted = {input->values + first, input->nulls + first, input->has_nulls};

	gv_column_merge(result, &shifted, rows);
	return result;
}

GvExpr *
gv_var_create(GvProgram *program, Var *source)
{
	GvVarExpr *var =
		gv_expr_create(program, sizeof(GvVarExpr), eval_var, gv_column_type(source->vartype));

	var->input = source->varattno - 1;
	return &var->expr;
}
