/*
 * compile.c
 *		Which node each part of an expression becomes.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "eval/choice.h"
#include "eval/form.h"
#include "eval/generic.h"
#include "eval/invariant.h"
#include "eval/logic.h"
#include "eval/lookup.h"
#include "eval/set.h"
#include "eval/slice.h"
#include "eval/var.h"
#include "expr/coerce.h"
#include "expr/expr.h"
#include "expr/variance.h"
#include "expr/vars.h"
#include "kernels/cast.h"
#include "kernels/compare.h"
#include "kernels/jsonb.h"
#include "kernels/registry.h"

typedef struct GvCompiler
{
	GvProgram *program;
	GvExpr *case_operand; /* what a CaseTestExpr stands for here */
	int nbulky;			  /* bulky nodes made so far */
	List *varying;		  /* see gv_varies_by_row() */
} GvCompiler;

static GvExpr *compile(GvCompiler *compiler, Expr *source, bool decimal);

static GvExpr *
compile_in_turn(GvCompiler *compiler, GvTurns *turns, Expr *source, bool decimal)
{
	gv_turn_begin(turns);

	GvExpr *expr = compile(compiler, source, decimal);

	gv_turn_end(turns);
	return expr;
}

static bool
is_numeric(Oid type)
{
	/* No built-in type is a domain. */
	return (type < FirstGenbkiObjectId ? type : getBaseType(type)) == NUMERICOID;
}

/* Returns NULL if this call has no kernel. */
static const GvCallKernel *
choose_kernel(GvCompiler *compiler, GvCallSite site)
{
	const GvCallKernel *kernel = gv_call_kernel_find(site.function);
	ListCell *cell;

	if (kernel == NULL)
		return NULL;
	foreach(cell, site.args)
	{
		if ((kernel->fixed & GV_ARG(foreach_current_index(cell))) != 0 &&
			gv_varies_by_row(lfirst(cell), &compiler->varying))
			return NULL;
	}

	/* With no collation at all, the real function has an error to raise. */
	if (kernel->bytewise &&
		!(OidIsValid(site.collation) && get_collation_isdeterministic(site.collation)))
		return NULL;
	return kernel;
}

static GvCall *compile_call(GvCompiler *compiler, Expr *source, const GvCallKernel *kernel);

static GvExpr **
compile_arguments(GvCompiler *compiler, List *sources, const GvCallKernel *kernel)
{
	const GvCallKernel *inner = kernel != NULL ? kernel->inner : NULL;
	GvExpr **args = palloc(list_length(sources) * sizeof(GvExpr *));

	for (int i = 0; i < list_length(sources); i++)
	{
		Expr *arg = list_nth(sources, i);

		if (inner != NULL && IsA(arg, OpExpr) && ((OpExpr *) arg)->opfuncid == inner->function)
			args[i] = &compile_call(compiler, arg, inner)->expr;
		else
			args[i] =
				compile(compiler, arg, kernel != NULL && is_numeric(exprType((Node *) arg)));
	}
	return args;
}

static GvCall *
compile_call(GvCompiler *compiler, Expr *source, const GvCallKernel *kernel)
{
	GvExpr **args = compile_arguments(compiler, gv_call_site(source).args, kernel);

	return gv_call_create(compiler->program, source, kernel, args);
}

static void
note_generic(GvCompiler *compiler, Expr *source)
{
	compiler->program->generic_exprs = lappend(compiler->program->generic_exprs, source);
}

static GvExpr *
compile_call_in_turn(GvCompiler *compiler, Expr *source, const GvCallKernel *kernel)
{
	GvTurns turns = gv_turns(&compiler->program->columns);

	gv_turn_begin(&turns);

	GvExpr **args = compile_arguments(compiler, gv_call_site(source).args, kernel);

	gv_turn_end(&turns);
	return &gv_call_create(compiler->program, source, kernel, args)->expr;
}

static bool
is_path_step(GvCompiler *compiler, Expr *source)
{
	const GvCallKernel *kernel = IsA(source, FuncExpr) || IsA(source, OpExpr)
									 ? choose_kernel(compiler, gv_call_site(source))
									 : NULL;

	return kernel != NULL && kernel->follows_path;
}

/*
 * Makes one call of (document -> 'a' ->> 'b')::int, so that nothing on the way is built.  Its
 * arguments are the document and all the steps, and its function is the outermost one.
 */
static GvExpr *
compile_path(GvCompiler *compiler, Oid function, Oid type, List *args,
			 const GvCallKernel *kernel)
{
	while (is_path_step(compiler, linitial(args)))
		args = list_concat_copy(gv_call_site(linitial(args)).args, list_copy_tail(args, 1));
	return compile_call_in_turn(compiler,
								(Expr *) makeFuncExpr(function, type, args, InvalidOid,
													  InvalidOid, COERCE_EXPLICIT_CALL),
								kernel);
}

static GvExpr *
compile_function(GvCompiler *compiler, Expr *source)
{
	GvCallSite site = gv_call_site(source);
	const GvCallKernel *kernel = choose_kernel(compiler, site);

	if (kernel != NULL && kernel->follows_path)
		return compile_path(compiler, site.function, exprType((Node *) source), site.args,
							kernel);

	GvExpr *expr = compile_call_in_turn(compiler, source, kernel);

	if (kernel == NULL)
		note_generic(compiler, source);
	return expr;
}

static GvExpr *
compile_text_cast(GvCompiler *compiler, CoerceViaIO *source)
{
	Oid from = exprType((Node *) source->arg);
	const GvCallKernel *kernel = gv_text_cast_kernel(from, source->resulttype);

	if (kernel != NULL && from == TEXTOID && is_path_step(compiler, source->arg))
		return compile_path(compiler, kernel->function, source->resulttype,
							list_make1(source->arg), &gv_jsonb_text_cast);
	if (kernel == NULL && !gv_text_cast_is_strict(source))
		return NULL;

	GvExpr **args = compile_arguments(compiler, list_make1(source->arg), kernel);

	if (kernel == NULL)
		note_generic(compiler, (Expr *) source);
	return gv_text_cast_create(source, kernel, args);
}

/* Compiles IS DISTINCT FROM or NULLIF, if its operator has a kernel that selects. */
static GvExpr *
compile_on_equality(GvCompiler *compiler, Expr *source, GvExpr *(*create)(GvCall *equality))
{
	const GvCallKernel *kernel = choose_kernel(compiler, gv_call_site(source));

	if (kernel == NULL || kernel->select == NULL)
		return NULL;
	return create(compile_call(compiler, source, kernel));
}

static GvExpr *
compile_nullif(GvCompiler *compiler, NullIfExpr *source, bool decimal)
{
	/* The result is the argument itself, which a trip through decimal form would repack. */
	if (!decimal && is_numeric(source->opresulttype))
		return NULL;
	return compile_on_equality(compiler, (Expr *) source, gv_nullif_create);
}

/* Returns NULL unless the source is a subquery whose values can be looked up. */
static GvExpr *
compile_lookup(GvCompiler *compiler, Expr *source, bool negated)
{
	GvSubqueries *subqueries = compiler->program->subqueries;
	SubPlan *subplan = (SubPlan *) source;
	GvMembers *members = subqueries != NULL && IsA(source, SubPlan)
							 ? subqueries->members_of(subqueries, subplan)
							 : NULL;

	if (members == NULL)
		return NULL;

	Expr *scalar = linitial(castNode(OpExpr, subplan->testexpr)->args);

	return gv_lookup_create(subplan, members, compile(compiler, scalar, false), negated);
}

static GvExpr *
compile_not(GvCompiler *compiler, Expr *arg)
{
	GvExpr *not_in = compile_lookup(compiler, arg, true);

	return not_in != NULL ? not_in : gv_not_create(compile(compiler, arg, false));
}

static GvExpr *
compile_bool(GvCompiler *compiler, BoolExpr *source)
{
	if (source->boolop == NOT_EXPR)
		return compile_not(compiler, linitial(source->args));

	GvTurns turns = gv_turns(&compiler->program->columns);
	List *args = NIL;
	ListCell *cell;

	foreach(cell, source->args)
		args = lappend(args, compile_in_turn(compiler, &turns, lfirst(cell), false));
	return gv_junction_create(source->boolop, args);
}

static GvExpr *
compile_coalesce(GvCompiler *compiler, CoalesceExpr *source, bool decimal)
{
	/* The first argument's column may be the result. */
	List *args = list_make1(compile(compiler, linitial(source->args), decimal));
	GvTurns turns = gv_turns(&compiler->program->columns);
	ListCell *cell;

	for_each_from(cell, source->args, 1)
		args = lappend(args, compile_in_turn(compiler, &turns, lfirst(cell), decimal));
	return gv_coalesce_create(args);
}

static GvExpr *
compile_null_test(GvCompiler *compiler, NullTest *source)
{
	/* The test of a row looks at its fields. */
	if (source->argisrow)
		return NULL;
	return gv_null_test_create(compile(compiler, source->arg, false), source->nulltesttype);
}

static GvExpr *
compile_boolean_test(GvCompiler *compiler, BooleanTest *source)
{
	return gv_boolean_test_create(compile(compiler, source->arg, false), source->booltesttype);
}

static GvExpr *
compile_in(GvCompiler *compiler, ScalarArrayOpExpr *source)
{
	GvCallSite site = {source->opfuncid, source->args, source->inputcollid};
	const GvCallKernel *kernel = choose_kernel(compiler, site);

	if (kernel == NULL || kernel->equality == GV_NOT_HASHABLE ||
		kernel->variant != (source->useOr ? GV_EQ : GV_NE) ||
		gv_varies_by_row(lsecond(source->args), &compiler->varying))
		return NULL;

	GvExpr *scalar = compile(compiler, linitial(source->args), false);
	GvExpr *array = compile(compiler, lsecond(source->args), false);

	return gv_set_create(source, kernel->equality, scalar, array);
}

static GvExpr *
compile_case(GvCompiler *compiler, CaseExpr *source, bool decimal)
{
	GvExpr *outer_operand = compiler->case_operand;
	GvExpr *operand = NULL;
	List *conditions = NIL;
	List *results = NIL;
	ListCell *cell;

	if (source->arg != NULL)
		operand = gv_case_operand_create(compile(compiler, source->arg, false));

	GvTurns turns = gv_turns(&compiler->program->columns);

	foreach(cell, source->args)
	{
		CaseWhen *when = lfirst_node(CaseWhen, cell);

		compiler->case_operand = operand;
		conditions = lappend(conditions, compile_in_turn(compiler, &turns, when->expr, false));
		compiler->case_operand = outer_operand;
		results = lappend(results, compile_in_turn(compiler, &turns, when->result, decimal));
	}
	return gv_case_create(operand, conditions, results,
						  compile_in_turn(compiler, &turns, source->defresult, decimal));
}

/*
 * Returns NULL, having compiled nothing, to leave the expression to the server.
 * Here "decimal" is only a preference, for nodes that can give either form.
 */
static GvExpr *
compile_native(GvCompiler *compiler, Expr *source, bool decimal)
{
	switch (nodeTag(source))
	{
		case T_Var:
			return gv_var_create(compiler->program, (Var *) source);
		case T_FuncExpr:
		case T_OpExpr:
			return compile_function(compiler, source);
		case T_CoerceViaIO:
			return compile_text_cast(compiler, (CoerceViaIO *) source);
		case T_BoolExpr:
			return compile_bool(compiler, (BoolExpr *) source);
		case T_NullTest:
			return compile_null_test(compiler, (NullTest *) source);
		case T_BooleanTest:
			return compile_boolean_test(compiler, (BooleanTest *) source);
		case T_DistinctExpr:
			return compile_on_equality(compiler, source, gv_distinct_create);
		case T_ScalarArrayOpExpr:
			return compile_in(compiler, (ScalarArrayOpExpr *) source);
		case T_CaseExpr:
			return compile_case(compiler, (CaseExpr *) source, decimal);
		case T_CaseTestExpr:
			return compiler->case_operand;
		case T_CoalesceExpr:
			return compile_coalesce(compiler, (CoalesceExpr *) source, decimal);
		case T_NullIfExpr:
			return compile_nullif(compiler, (NullIfExpr *) source, decimal);
		case T_SubPlan:
			return compile_lookup(compiler, source, false);
		default:
			return NULL;
	}
}

static GvExpr *
compile_generic(GvCompiler *compiler, Expr *source)
{
	List *vars = NIL;
	Expr *copy = (Expr *) gv_number_vars((Node *) source, &vars);

	note_generic(compiler, source);
	return gv_generic_create(compiler->program, copy, vars, compiler->case_operand);
}

/* Compiles any supported expression.  Only a numeric can be asked for in decimal form. */
static GvExpr *
compile(GvCompiler *compiler, Expr *source, bool decimal)
{
	check_stack_depth();
	while (IsA(source, RelabelType))
		source = ((RelabelType *) source)->arg;

	if (!gv_varies_by_row((Node *) source, &compiler->varying))
		return gv_invariant_create(compiler->program, source, decimal);

	GvExpr *expr = compile_native(compiler, source, decimal);

	if (expr == NULL)
		expr = compile_generic(compiler, source);
	compiler->nbulky += expr->bulky;
	if (expr->type.decimal != decimal)
		expr = gv_convert_form(expr, decimal);

	/* Equal expressions in different CASEs need not have equal values. */
	if (decimal && compiler->case_operand == NULL)
		expr = gv_share(expr, source);
	return expr;
}

GvExpr *
gv_expr_compile(GvProgram *program, Expr *source, bool decimal)
{
	MemoryContext outer = MemoryContextSwitchTo(program->context);
	GvCompiler compiler = {program};

	/* Working memory is laid out for the nodes that there were when it was made. */
	Assert(program->budget.context == NULL);

	GvExpr *expr = compile(&compiler, source, decimal);

	/* The root's own values have to be kept, however large. */
	if (compiler.nbulky > (expr->bulky ? 1 : 0))
		expr = gv_slice(expr);
	list_free(compiler.varying);
	MemoryContextSwitchTo(outer);
	return expr;
}

GvQual *
gv_qual_compile(GvProgram *program, List *quals)
{
	MemoryContext outer = MemoryContextSwitchTo(program->context);
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, quals)
		conditions = lappend(conditions, gv_expr_compile(program, lfirst(cell), false));

	GvQual *qual = gv_qual_create(program, conditions);

	MemoryContextSwitchTo(outer);
	return qual;
}
