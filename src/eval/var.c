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
	GvProgram *program = expr->program;
	int number = ((GvVarExpr *) expr)->input;
	const GvColumn *input = program->inputs[number];
	int first = program->first;

	if (likely(first == 0))
		return input;

	/* A later piece sees the column from its own first row on. */
	if (program->views == NULL)
		gv_program_scratch(program, &program->views, program->ninputs * sizeof(GvColumn));
	program->views[number] =
		(GvColumn){input->values + first, input->nulls + first, input->has_nulls};
	return &program->views[number];
}

GvExpr *
gv_var_create(GvProgram *program, Var *source)
{
	GvVarExpr *var =
		gv_expr_create(program, sizeof(GvVarExpr), eval_var, gv_column_type(source->vartype));

	var->input = source->varattno - 1;
	program->ninputs = Max(program->ninputs, source->varattno);
	return &var->expr;
}
