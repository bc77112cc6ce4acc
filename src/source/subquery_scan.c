/*
 * subquery_scan.c
 *		A source for a Subquery Scan, as of a view or a branch of UNION ALL.
 */
#include "postgres.h"

#include "source/filter.h"
#include "source/kinds.h"
#include "source/pipeline.h"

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

static GvSource *
create_subquery_scan(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	GvSelection selection = {node, node, node->plan->qual, node->plan->targetlist};
	GvSource *input = gv_pipeline_create(castNode(SubqueryScanState, node)->subplan,
										 gv_selection_needs(&selection, wanted), context);

	return gv_selection_create(&selection, wanted, input);
}

const GvSourceKind gv_subquery_scan_kind = {GV_PASSED_ON, check_subquery_scan, scanned_plan,
											create_subquery_scan};
