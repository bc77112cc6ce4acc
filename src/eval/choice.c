/*
 * choice.c
 *		CASE, COALESCE and NULLIF.
 *
 * Each branch is evaluated on just the rows that take it, and its values are
 * merged into one column.  Numerics stay in whichever form the consumer wants.
 */
#include "postgres.h"

#include "eval/choice.h"

/* What the CaseTestExprs in "CASE operand WHEN ..." compile to. */
typedef struct GvCaseOperand
{
	GvExpr expr;
	GvExpr *source;
	const GvColumn *column; /* evaluated once, for all the conditions */
} GvCaseOperand;

typedef struct GvCase
{
	GvExpr expr;
	GvCaseOperand *operand; /* or NULL */
	List *conditions;		/* GvExprs */
	List *results;			/* likewise */
	GvExpr *otherwise;
} GvCase;

typedef struct GvCoalesce
{
	GvExpr expr;
	List *args; /* GvExprs */
} GvCoalesce;

typedef struct GvNullIf
{
	GvExpr expr;
	GvCall *equality;
} GvNullIf;

static const GvColumn *
finish(GvExpr *expr, GvRows rows)
{
	if (expr->type.decimal)
		gv_decimal_settle(expr->result, rows);
	return expr->result;
}

static const GvColumn *
eval_case_operand(GvExpr *expr, GvRows rows)
{
	return ((GvCaseOperand *) expr)->column;
}

static const GvColumn *
eval_case(GvExpr *expr, GvRows rows)
{
	GvCase *choice = (GvCase *) expr;
	GvColumn *result = gv_expr_clear_result(expr, rows);
	uint16 taken_buffer[GV_MAX_BATCH_ROWS];
	uint16 rest_buffer[GV_MAX_BATCH_ROWS];
	GvRows rest = rows;
	ListCell *condition;
	ListCell *branch;

	if (choice->operand != NULL)
		choice->operand->column = gv_expr_eval(choice->operand->source, rows);

	forboth(condition, choice->conditions, branch, choice->results)
	{
		GvRows taken = gv_expr_filter(lfirst(condition), rest, taken_buffer);

		if (taken.count == 0)
			continue;
		gv_column_merge(result, gv_expr_eval(lfirst(branch), taken), taken);
		rest = gv_rows_except(rest, taken, rest_buffer);
		if (rest.count == 0)
			return finish(expr, rows);
	}
	gv_column_merge(result, gv_expr_eval(choice->otherwise, rest), rest);
	return finish(expr, rows);
}

GvExpr *
gv_case_operand_create(GvExpr *source)
{
	GvCaseOperand *operand =
		gv_expr_create(source->program, sizeof(GvCaseOperand), eval_case_operand, source->type);

	operand->source = source;
	return &operand->expr;
}

GvExpr *
gv_case_create(GvExpr *operand, List *conditions, List *results, GvExpr *otherwise)
{
	GvCase *choice =
		gv_expr_create(otherwise->program, sizeof(GvCase), eval_case, otherwise->type);

	choice->operand = (GvCaseOperand *) operand;
	choice->conditions = conditions;
	choice->results = results;
	choice->otherwise = otherwise;
	return &choice->expr;
}

static const GvColumn *
eval_coalesce(GvExpr *expr, GvRows rows)
{
	List *args = ((GvCoalesce *) expr)->args;
	GvColumn *result = gv_expr_clear_result(expr, rows);
	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvRows rest = rows;
	ListCell *cell;

	foreach(cell, args)
	{
		const GvColumn *arg = gv_expr_eval(lfirst(cell), rest);

		if (!arg->has_nulls && foreach_current_index(cell) == 0)
			return arg;

		/* Merge the NULLs too: the next argument will overwrite them. */
		gv_column_merge(result, arg, rest);
		rest = gv_rows_where(rest, result->nulls, true, buffer);
		if (rest.count == 0 || foreach_current_index(cell) == list_length(args) - 1)
			break;
		for (int i = 0; i < rest.count; i++)
			result->nulls[rest.index[i]] = false;
	}
	result->has_nulls = rest.count > 0;
	return finish(expr, rows);
}

GvExpr *
gv_coalesce_create(List *args)
{
	GvExpr *first = linitial(args);
	GvCoalesce *coalesce =
		gv_expr_create(first->program, sizeof(GvCoalesce), eval_coalesce, first->type);

	coalesce->args = args;
	return &coalesce->expr;
}

static const GvColumn *
eval_nullif(GvExpr *expr, GvRows rows)
{
	GvCall *equality = ((GvNullIf *) expr)->equality;
	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvRows equal = gv_call_select(equality, gv_call_eval_args(equality, rows, buffer), buffer);

	if (equal.count == 0)
		return equality->columns[0];

	GvColumn *result = gv_expr_clear_result(expr, rows);

	gv_column_merge(result, equality->columns[0], rows);
	for (int i = 0; i < equal.count; i++)
		gv_column_set_null(result, equal.index[i]);
	return finish(expr, rows);
}

GvExpr *
gv_nullif_create(GvCall *equality)
{
	GvNullIf *nullif = gv_expr_create(equality->expr.program, sizeof(GvNullIf), eval_nullif,
									  equality->args[0]->type);

	nullif->equality = equality;
	return &nullif->expr;
}
