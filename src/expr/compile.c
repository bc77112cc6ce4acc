/*
 * compile.c
 *		Which node each part of an expression becomes.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "expr/tree.h"

typedef struct GvVarExpr
{
	GvExpr expr;
	int input;
} GvVarExpr;

/* "context" says whether a CaseTestExpr here belongs to the expression being examined. */
static bool
depends_on_row(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return true;
	if (IsA(node, CaseTestExpr))
		return !*(bool *) context;
	if (IsA(node, ArrayCoerceExpr))
		return depends_on_row((Node *) ((ArrayCoerceExpr *) node)->arg, context);
	if (!IsA(node, CaseExpr))
		return expression_tree_walker(node, depends_on_row, context);

	CaseExpr *choice = (CaseExpr *) node;
	bool bound = choice->arg != NULL;
	ListCell *cell;

	foreach(cell, choice->args)
	{
		CaseWhen *when = lfirst_node(CaseWhen, cell);

		if (depends_on_row((Node *) when->expr, &bound) ||
			depends_on_row((Node *) when->result, context))
			return true;
	}
	return depends_on_row((Node *) choice->arg, context) ||
		   depends_on_row((Node *) choice->defresult, context);
}

GvVariance
gv_variance(Expr *expr)
{
	bool bound = false;

	if (IsA(expr, Const))
		return GV_CONSTANT;
	return depends_on_row((Node *) expr, &bound) ? GV_PER_ROW : GV_PER_SCAN;
}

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

static GvExpr *
compile_var(GvProgram *program, Var *source)
{
	GvVarExpr *var =
		gv_expr_create(program, sizeof(GvVarExpr), eval_var, gv_column_type(source->vartype));

	var->input = source->varattno - 1;
	return &var->expr;
}

/* Here "decimal" is only a preference, for nodes that can give either form. */
static GvExpr *
compile_native(GvProgram *program, Expr *expr, bool decimal)
{
	switch (nodeTag(expr))
	{
		case T_Var:
			return compile_var(program, (Var *) expr);
		case T_FuncExpr:
		case T_OpExpr:
			return gv_compile_call(program, expr);
		case T_CoerceViaIO:
			return gv_compile_text_cast(program, (CoerceViaIO *) expr);
		case T_BoolExpr:
			return gv_compile_bool(program, (BoolExpr *) expr);
		case T_NullTest:
			return gv_compile_null_test(program, (NullTest *) expr);
		case T_BooleanTest:
			return gv_compile_boolean_test(program, (BooleanTest *) expr);
		case T_DistinctExpr:
			return gv_compile_distinct(program, (DistinctExpr *) expr);
		case T_ScalarArrayOpExpr:
			return gv_compile_in(program, (ScalarArrayOpExpr *) expr);
		case T_CaseExpr:
			return gv_compile_case(program, (CaseExpr *) expr, decimal);
		case T_CaseTestExpr:
			return program->case_operand;
		case T_CoalesceExpr:
			return gv_compile_coalesce(program, (CoalesceExpr *) expr, decimal);
		case T_NullIfExpr:
			return gv_compile_nullif(program, (NullIfExpr *) expr, decimal);
		default:
			return NULL;
	}
}

/* Compiles any supported expression.  Only a numeric can be asked for in decimal form. */
GvExpr *
gv_compile(GvProgram *program, Expr *source, bool decimal)
{
	check_stack_depth();
	while (IsA(source, RelabelType))
		source = ((RelabelType *) source)->arg;

	if (gv_variance(source) != GV_PER_ROW)
		return gv_compile_invariant(program, source, decimal);

	GvExpr *expr = compile_native(program, source, decimal);

	if (expr == NULL)
		expr = gv_compile_generic(program, source);
	if (expr->type.decimal != decimal)
		expr = gv_convert_form(expr, decimal);

	/* Equal expressions in different CASEs need not have equal values. */
	if (decimal && program->case_operand == NULL)
		expr = gv_share(expr, source);
	return expr;
}
