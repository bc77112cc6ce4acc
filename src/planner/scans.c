/*
 * scans.c
 *		Puts a GroupValuesScan over the filtered scans that no pipeline reads.
 *
 * These are the scans beneath an aggregation whose parent is left to the server: a
 * Sort, a Gather, one of its own joins, or an Agg that we have declined.  Nothing
 * beneath an aggregation is read backwards, and no heap scan can be marked.
 */
#include "postgres.h"

#include "parser/parsetree.h"
#include "utils/rel.h"

#include "base/settings.h"
#include "expr/traits.h"
#include "node/plan.h"
#include "node/sieve.h"
#include "planner/scans.h"
#include "source/heap_pages.h"
#include "source/pipeline.h"

/* With fewer, a page costs more to filter in a batch than a row at a time. */
#define MIN_ROWS_PER_PAGE 8

/* If more rows pass, there is too little to save. */
#define MAX_SELECTIVITY 0.5

typedef struct Scans
{
	List *chosen;
	int last_id; /* the greatest plan_node_id in the statement */
} Scans;

/* A page is filtered before its first row goes up, and so before whatever that row causes. */
static GvInputRules
rules_for(const GvAbove *above)
{
	return (GvInputRules){
		.rtable = above->statement->planned->rtable,
		.immutable_only = above->demand != GV_READS_ALL ||
						  gv_statement_writes(above->statement) ||
						  gv_statement_is_volatile(above->statement),
	};
}

static bool
is_faster(const Scan *scan, List *rtable)
{
	const Plan *plan = &scan->plan;

	if (!gv_pipeline_may_pay(plan->plan_rows, plan->total_cost))
		return false;

	Relation table = RelationIdGetRelation(rt_fetch(scan->scanrelid, rtable)->relid);
	double pages = table->rd_rel->relpages;
	double tested = IsA(plan, SeqScan) ? table->rd_rel->reltuples : outerPlan(plan)->plan_rows;

	RelationClose(table);
	return gv_pipeline_may_pay(tested, 0) && tested >= pages * MIN_ROWS_PER_PAGE &&
		   plan->plan_rows <= tested * MAX_SELECTIVITY;
}

static bool
suits(const Plan *plan, const GvAbove *above)
{
	if (!above->aggregated || plan->qual == NIL ||
		!(IsA(plan, SeqScan) || IsA(plan, BitmapHeapScan)))
		return false;
	if (!gv_debug_force && !is_faster((const Scan *) plan, above->statement->planned->rtable))
		return false;

	GvInputRules rules = rules_for(above);

	/* An InitPlan counts as able to fail, and must not run ahead of volatile calls either. */
	bool may_run_ahead =
		above->demand == GV_READS_ALL &&
		(bms_is_empty(plan->allParam) || !gv_statement_is_volatile(above->statement));

	return gv_can_sieve(plan, &rules) &&
		   (may_run_ahead || !gv_expr_may_fail(gv_scan_conditions(plan)));
}

static List *
read_by_pipeline(const Plan *node, const GvAbove *above)
{
	GvInputRules rules = gv_decode_options(((const CustomScan *) node)->custom_private).rules;

	rules.rtable = above->statement->planned->rtable;
	rules.shares_memory = node->parallel_aware;
	return gv_survey_plan(outerPlan(gv_described_agg(node)), &rules).paged_scans;
}

static Plan *
choose(Plan *plan, const GvAbove *above, void *context)
{
	Scans *scans = context;

	scans->last_id = Max(scans->last_id, plan->plan_node_id);
	if (suits(plan, above))
		scans->chosen = lappend(scans->chosen, plan);
	else if (gv_is_node(plan) && scans->chosen != NIL)
		scans->chosen = list_difference_ptr(scans->chosen, read_by_pipeline(plan, above));
	return plan;
}

static Plan *
wrap(Plan *scan, const GvAbove *above, void *context)
{
	Scans *scans = context;

	if (!list_member_ptr(scans->chosen, scan))
		return scan;

	CustomScan *sieve = makeNode(CustomScan);
	Plan *plan = &sieve->scan.plan;

	*plan = *scan;
	NodeSetTag(plan, T_CustomScan);
	plan->plan_node_id = ++scans->last_id;
	plan->parallel_aware = false;
	plan->qual = plan->initPlan = NIL;
	plan->lefttree = scan;
	plan->targetlist = gv_repeat_columns(scan, INDEX_VAR, scan->targetlist);
	sieve->custom_scan_tlist = gv_repeat_columns(scan, OUTER_VAR, scan->targetlist);
	sieve->custom_private = gv_encode_options(&(GvPlanOptions){.rules = rules_for(above)});
	sieve->methods = &gv_sieve_methods;
	return plan;
}

void
gv_sieve_scans(GvStatement *statement)
{
	Scans scans = {0};

	gv_walk_statement(statement, choose, &scans);
	if (scans.chosen != NIL)
		gv_walk_statement(statement, wrap, &scans);
}
