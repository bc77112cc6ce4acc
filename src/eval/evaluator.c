/*
 * evaluator.c
 *		An expression as the server's evaluator runs it.
 */
#include "postgres.h"

#include "jit/jit.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"

#include "eval/evaluator.h"

static bool
find_params(Node *node, void *context)
{
	List **params = context;

	if (node != NULL && IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		*params = lappend_int(*params, ((Param *) node)->paramid);
	return expression_tree_walker(node, find_params, context);
}

/*
 * A SubPlan needs a parent.  The real one would have its slot types assumed, so a blank
 * stands in.  The real one lists the same subplan, for EXPLAIN and for rescans, but must
 * list a hashed one's new state too: some releases mark only those tables as stale.
 * What a subplan allocates is the query's memory, as it is in the server.
 */
static ExprState *
init_with_subplans(Expr *expr, PlanState *owner)
{
	EState *estate = owner->state;
	MemoryContext outer = MemoryContextSwitchTo(estate->es_query_cxt);
	PlanState *parent = &makeNode(ResultState)->ps;
	int jit_flags = estate->es_jit_flags;
	ListCell *cell;

	parent->state = estate;
	estate->es_jit_flags = PGJIT_NONE;

	ExprState *state = ExecInitExpr(expr, parent);

	foreach(cell, parent->subPlan)
	{
		SubPlanState *subplan = lfirst(cell);

		if (subplan->subplan->useHashTable && !bms_is_empty(subplan->planstate->plan->extParam))
			owner->subPlan = lappend(owner->subPlan, subplan);
	}
	estate->es_jit_flags = jit_flags;
	MemoryContextSwitchTo(outer);
	return state;
}

GvEvaluator
gv_evaluator_create(GvProgram *program, Expr *expr)
{
	EState *estate = program->estate;
	GvEvaluator evaluator = {.has_subplans = contain_subplans((Node *) expr)};

	evaluator.state = evaluator.has_subplans
						  ? init_with_subplans(expr, program->parent)
						  : ExecInitExprWithParams(expr, estate->es_param_list_info);
	find_params((Node *) expr, &evaluator.params);
	return evaluator;
}

/*
 * Returns the context to evaluate in.  What the evaluator keeps "for the query",
 * such as the hash table of an IN list, should go with what was compiled.  But that is
 * also where a subplan runs, and an InitPlan leaves its result for other nodes to read.
 */
ExprContext *
gv_evaluator_begin(GvProgram *program, GvEvaluator evaluator)
{
	ExprContext *econtext = gv_program_econtext(program);
	ListCell *cell;

	econtext->ecxt_per_query_memory =
		evaluator.has_subplans ? program->estate->es_query_cxt : program->context;
	foreach(cell, evaluator.params)
	{
		if (econtext->ecxt_param_exec_vals[lfirst_int(cell)].execPlan != NULL)
			econtext->ecxt_per_query_memory = program->estate->es_query_cxt;
	}
	return econtext;
}
