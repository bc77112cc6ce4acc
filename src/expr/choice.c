/*
 * choice.c
 *		CASE, COALESCE and NULLIF.
 *
 * Each branch is evaluated on just the rows that take it, and its values are
 * merged into one column.  Numerics stay in whichever form the consumer wants.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "expr/call.h"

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

static GvColumnType
result_type(Oid type, bool decimal)
{
	return decimal ? GV_DECIMAL_TYPE : gv_column_type(type);
}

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
gv_compile_case(GvProgram *program, CaseExpr *source, bool decimal)
{
	GvCase *choice = gv_expr_create(program, sizeof(GvCase), eval_case,
									result_type(source->casetype, decimal));
	GvExpr *outer_operand = program->case_operand;
	ListCell *cell;

	if (source->arg != NULL)
	{
		GvExpr *operand = gv_compile(program, source->arg, false);

		choice->operand =
			gv_expr_create(program, sizeof(GvCaseOperand), eval_case_operand, operand->type);
		choice->operand->source = operand;
	}

	foreach(cell, source->args)
	{
		CaseWhen *when = lfirst_node(CaseWhen, cell);

		program->case_operand = (GvExpr *) choice->operand;
		choice->conditions =
			lappend(choice->conditions, gv_compile(program, when->expr, false));
		program->case_operand = outer_operand;
		choice->results = lappend(choice->results, gv_compile(program, when->result, decimal));
	}
	choice->otherwise = gv_compile(program, source->defresult, decimal);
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
gv_compile_coalesce(GvProgram *program, CoalesceExpr *source, bool decimal)
{
	GvCoalesce *coalesce = gv_expr_create(program, sizeof(GvCoalesce), eval_coalesce,
										  result_type(source->coalescetype, decimal));
	ListCell *cell;

	foreach(cell, source->args)
		coalesce->args = lappend(coalesce->args, gv_compile(program, lfirst(cell), decimal));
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
gv_compile_nullif(GvProgram *program, NullIfExpr *source, bool decimal)
{
	/* The result is the argument itself, which a trip through decimal form would repack. */
	if (!decimal && getBaseType(source->opresulttype) == NUMERICOID)
		return NULL;

	GvCall *equality = gv_call_create_predicate(program, source);

	if (equality == NULL)
		return NULL;

	GvNullIf *nullif =
		gv_expr_create(program, sizeof(GvNullIf), eval_nullif, equality->args[0]->type);

	nullif->equality = equality;
	return &nullif->expr;
}
