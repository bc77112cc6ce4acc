/*
 * subquery_scan.c
 *		A source for a Subquery Scan, as of a view or a branch of UNION ALL.
 */
#include "postgres.h"

#include "source/filter.h"
#include "source/kinds.h"

static GvRefusal
check_subquery_scan(const Plan *plan, const GvInputRules *rules)
{
	return gv_rules_allow(rules, (Node *) list_make2(plan->targetlist, plan->qual))
			   ? GV_ACCEPTED
			   : GV_REFUSED_EXPRESSION;
}

static List *
scanned_plan(const Plan *plan)
{
	return list_make1(((const SubqueryScan *) plan)->subplan);
}

/* The selection is made before the subplan's source is, so it reads that through this one. */
static GvSource *
subplan_source(const GvSource *relay)
{
	return ((const GvSourceInput *) linitial(relay->inputs))->source;
}

static int
relay_next(GvSource *relay, GvBatchLimit limit)
{
	GvSource *input = subplan_source(relay);
	int nrows = gv_source_next(input, limit);

	relay->columns = input->columns;
	relay->batch_bytes = input->batch_bytes;
	return nrows;
}

static bool
relay_push_filter(GvSource *relay, GvRowFilter *filter, const AttrNumber *attnos)
{
	return gv_source_push_filter(subplan_source(relay), filter, attnos);
}

static const GvSourceMethods relay_methods = {.next = relay_next,
											  .push_filter = relay_push_filter};

static GvSource *
create_subquery_scan(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	GvSelection selection = {node, node, node->plan->qual, node->plan->targetlist};
	GvSource *relay = gv_source_alloc(sizeof(GvSource), &relay_methods, context);

	gv_source_add_input(relay, castNode(SubqueryScanState, node)->subplan,
						gv_selection_needs(&selection, wanted));
	return gv_selection_create(&selection, wanted, relay);
}

const GvSourceKind gv_subquery_scan_kind = {GV_PASSED_ON, check_subquery_scan, scanned_plan,
											create_subquery_scan};
