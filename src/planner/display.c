/*
 * display.c
 *		Keeps what EXPLAIN says of the server's nodes true, once ours stand among them.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/clauses.h"

#include "base/compat.h"
#include "base/plans.h"
#include "node/firsts.h"
#include "node/plan.h"
#include "node/sieve.h"
#include "planner/display.h"

/*
 * A plan counts the disabled nodes in its tree, and EXPLAIN marks the one that counts more
 * than its children.  It overlooks a CustomScan's left child.  So ours count none, and
 * those above them as many fewer.  Returns by how many the plan's count has dropped.
 */
static int
discount_disabled(Plan *plan)
{
	int count = plan != NULL ? gv_disabled_nodes(plan) : 0;
	int dropped = 0;
	ListCell *cell;

	if (count == 0)
		return 0;
	check_stack_depth();

	foreach(cell, gv_plan_children(plan))
		dropped += discount_disabled(*(Plan **) lfirst(cell));
	if (gv_is_node(plan) || gv_is_sieve(plan) || gv_is_firsts(plan))
		dropped = count;
	gv_set_disabled_nodes(plan, Max(count - dropped, 0));
	return dropped;
}

/*
 * EXPLAIN names a loop's parameters only beneath the very plan that the loop points to.
 * A node with subqueries may show it a copy instead (see node/node.c), so a Result goes
 * between.
 */
static Plan *
separate_from_loop(Plan *plan, const GvAbove *above, void *context)
{
	Plan *node = innerPlan(plan);

	if (!IsA(plan, NestLoop) || ((NestLoop *) plan)->nestParams == NIL || !gv_is_node(node) ||
		!contain_subplans((Node *) gv_plan_expressions(outerPlan(node))))
		return plan;

	Plan *result = &makeNode(Result)->plan;

	*result = *node;
	NodeSetTag(result, T_Result);
	result->plan_node_id = gv_last_node_id(above->statement) + 1;
	result->targetlist = gv_repeat_columns(node, OUTER_VAR, node->targetlist);
	result->initPlan = NIL;
	result->lefttree = node;
	innerPlan(plan) = result;
	return plan;
}

void
gv_mend_display(GvStatement *statement)
{
	ListCell *cell;

	if (statement->planned->subplans != NIL)
		gv_walk_statement(statement, separate_from_loop, NULL);
	discount_disabled(statement->planned->planTree);
	foreach(cell, statement->planned->subplans)
		discount_disabled(lfirst(cell));
}
