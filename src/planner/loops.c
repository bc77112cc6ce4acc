/*
 * loops.c
 *		Makes more nested loops fit to probe their index for a batch of rows at once.
 *
 * The planner moves all of a loop's conditions into its inner scan, where those that
 * the index cannot use become a filter on the loop's parameters.  But a batch of inner
 * rows comes of many outer ones.  So those conditions are moved back, to the join
 * filter, which means the same for every kind of join.  They then run later, and so
 * it is done only if none of the scan's conditions can fail.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "expr/traits.h"
#include "node/plan.h"
#include "planner/costs.h"
#include "planner/loops.h"
#include "source/index_probes.h"
#include "source/pipeline.h"

typedef struct Lifting
{
	const NestLoop *loop;
	bool reads_outer_row;
	bool lacks_column; /* the scan does not return one that is needed */
} Lifting;

static Node *
as_join_condition(Node *node, void *context)
{
	Lifting *lifting = context;
	ListCell *cell;

	if (node == NULL)
		return NULL;

	const NestLoopParam *param = gv_as_loop_param(node, lifting->loop);

	if (param != NULL)
	{
		lifting->reads_outer_row = true;
		return copyObjectImpl(param->paramval);
	}
	if (!IsA(node, Var))
		return expression_tree_mutator(node, as_join_condition, lifting);

	foreach(cell, innerPlan(lifting->loop)->targetlist)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, cell);

		if (IsA(entry->expr, Var) &&
			((Var *) entry->expr)->varattno == ((Var *) node)->varattno)
			return (Node *) makeVarFromTargetEntry(INNER_VAR, entry);
	}
	lifting->lacks_column = true;
	return node;
}

static void
lift_filter(NestLoop *loop, const GvInputRules *rules)
{
	Plan *scan = innerPlan(loop);
	List *filter = scan->qual;
	List *join_filter = loop->join.joinqual;
	List *kept = NIL;
	List *lifted = NIL;
	ListCell *cell;

	if (!IsA(scan, IndexScan) && !IsA(scan, IndexOnlyScan))
		return;

	foreach(cell, filter)
	{
		Lifting lifting = {loop};
		Node *condition = as_join_condition(lfirst(cell), &lifting);

		if (lifting.reads_outer_row && !lifting.lacks_column)
			lifted = lappend(lifted, condition);
		else
			kept = lappend(kept, lfirst(cell));
	}
	if (lifted == NIL || gv_expr_may_fail((Node *) list_make2(kept, lifted)) ||
		!gv_rules_allow(rules, (Node *) lifted))
		return;

	scan->qual = kept;
	loop->join.joinqual = list_concat(lifted, join_filter);
	if (!gv_can_probe_index(loop, rules))
	{
		scan->qual = filter;
		loop->join.joinqual = join_filter;
	}
}

static Plan *
lift_beneath_node(Plan *plan, const GvAbove *above, void *unused)
{
	ListCell *cell;

	if (!gv_is_node(plan))
		return plan;

	GvInputRules rules = gv_node_rules(above->statement->planned, plan);

	rules.shares_memory = plan->parallel_aware;
	foreach(cell, gv_survey_plan(outerPlan(gv_described_agg(plan)), &rules).loops)
		lift_filter(lfirst(cell), &rules);
	return plan;
}

void
gv_lift_loop_filters(GvStatement *statement)
{
	gv_walk_statement(statement, lift_beneath_node, NULL);
}
