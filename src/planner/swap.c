/*
 * swap.c
 *		Puts the node in the place of a finished plan's Agg nodes.
 *
 * This reaches every Agg, including those that the planner makes without calling
 * any hook.  It also sees what stands above each node, which tells whether groups
 * may be handed out early, and how many of them a LIMIT will keep.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "parser/parsetree.h"
#include "utils/syscache.h"

#include "accum/states.h"
#include "base/compat.h"
#include "base/plans.h"
#include "base/settings.h"
#include "expr/traits.h"
#include "node/plan.h"
#include "planner/bounds.h"
#include "planner/display.h"
#include "planner/costs.h"
#include "planner/eligibility.h"
#include "planner/loops.h"
#include "planner/scans.h"
#include "planner/swap.h"
#include "planner/volatility.h"
#include "planner/wide_ranges.h"
#include "planner/workers.h"
#include "source/pipeline.h"

static GvInputRules
input_rules(const Agg *agg, const GvAbove *above)
{
	return (GvInputRules){
		.rtable = above->statement->planned->rtable,
		.immutable_only = gv_plan_is_volatile(above->statement, outerPlan(agg)),
		.keep_order = gv_shows_input_order(&agg->plan),
		.shares_memory = above->in_workers,
	};
}

static GvRefusal
check_worthwhile(const Agg *agg, const GvAggregatesInfo *aggregates, const GvInputRules *rules,
				 const PlannedStmt *planned)
{
	GvPipelineSurvey survey = gv_survey_plan(outerPlan(agg), rules);

	if (!gv_pipeline_pays(&survey) && !gv_may_repay_in_rescans(agg, planned))
		return GV_REFUSED_FEW_ROWS;
	if ((agg->aggstrategy == AGG_PLAIN || agg->aggstrategy == AGG_SORTED) &&
		aggregates->nkernels == 0 && !survey.supplies[GV_FROM_HEAP_PAGES] &&
		!survey.supplies[GV_FROM_INDEX] && !survey.supplies[GV_FROM_BATCH_JOIN])
		return GV_REFUSED_NOTHING_TO_GAIN;
	return GV_ACCEPTED;
}

/* A mixed Agg sorts for some of its sets, and streams them.  The node would hash them all. */
static GvRefusal
check_mixed(Agg *agg, const GvAggregatesInfo *aggregates, const GvAbove *above)
{
	ListCell *cell;

	foreach(cell, agg->chain)
	{
		const Agg *rollup = lfirst_node(Agg, cell);

		if (rollup->aggstrategy != AGG_SORTED)
			continue;
		if (aggregates->unbounded)
			return GV_REFUSED_UNBOUNDED_STATE;
		if (outerPlan(rollup) != NULL && gv_shows_input_order(&agg->plan))
			return GV_REFUSED_ORDER_SHOWS;
		for (int k = 0; k < rollup->numCols; k++)
		{
			TargetEntry *key =
				get_tle_by_resno(outerPlan(agg)->targetlist, rollup->grpColIdx[k]);

			if (!gv_hashing_matches_sorting(rollup->grpOperators[k], (Node *) key->expr))
				return GV_REFUSED_UNHASHABLE;
		}
		if (gv_who_needs_streaming(&agg->plan, above) == GV_MAY_STOP)
			return GV_REFUSED_MAY_STOP_EARLY;
	}
	return GV_ACCEPTED;
}

/* The clustered store reads a batch ahead of the groups that it has handed out. */
static GvRefusal
check_clustered(const Agg *agg, const GvAggregatesInfo *aggregates, const GvAbove *above)
{
	if (agg->groupingSets != NIL || aggregates->ndistinct > 0)
		return aggregates->unbounded ? GV_REFUSED_UNBOUNDED_STATE : GV_REFUSED_SORTED_PLAN;
	if (gv_statement_is_volatile(above->statement))
		return GV_REFUSED_VOLATILE_QUERY;
	return GV_ACCEPTED;
}

static bool
may_stop_early(Agg *agg, const GvAbove *above)
{
	return above->demand == GV_MAY_STOP ||
		   (gv_statement_writes(above->statement) &&
			gv_who_needs_streaming(&agg->plan, above) == GV_MAY_STOP);
}

/* Is its input sorted for the sake of an aggregate, though the node has no use for that? */
static bool
sorts_needlessly(const Agg *agg)
{
	bool presorted = false;
	ListCell *cell;

	if (agg->aggstrategy != AGG_PLAIN || !IsA(outerPlan(agg), Sort) ||
		outerPlan(agg)->initPlan != NIL)
		return false;
	foreach(cell, gv_find_aggrefs((Node *) list_make2(agg->plan.targetlist, agg->plan.qual)))
		presorted |= gv_aggref_is_presorted(lfirst_node(Aggref, cell));
	return presorted && !gv_shows_input_order(&agg->plan);
}

/* The node would sort again what comes in order, or what an aggregate's own functions sort. */
static bool
would_sort_twice(const Agg *agg, const GvAggregatesInfo *aggregates)
{
	ListCell *cell;

	foreach(cell, aggregates->collecting)
	{
		const Aggref *aggref = lfirst_node(Aggref, cell);

		if (gv_aggref_is_presorted(aggref) && !sorts_needlessly(agg))
			return true;
		if (agg->aggstrategy == AGG_SORTED && AGGKIND_IS_ORDERED_SET(aggref->aggkind) &&
			!gv_accumulator_traits(aggref).kernel)
			return true;
	}
	return false;
}

/* What holds however the node came to be here. */
static GvRefusal
check_place(const Agg *agg, bool hashes, const GvInputRules *rules, const GvAbove *above)
{
	if (hashes && above->shows_order)
		return GV_REFUSED_ORDER_SHOWS;
	if (rules->immutable_only && gv_aggregates_are_mutable(&agg->plan))
		return GV_REFUSED_VOLATILE_INPUT;
	return GV_ACCEPTED;
}

bool
gv_may_swap(const Plan *plan, const GvStatement *statement)
{
	return IsA(plan, Agg) &&
		   (gv_debug_force ||
			gv_pipeline_may_pay(outerPlan(plan)->plan_rows, outerPlan(plan)->total_cost) ||
			gv_may_repay_in_rescans((const Agg *) plan, statement->planned));
}

/* Another extension may want a partial Agg over its own scan for itself. */
static bool
is_claimed(const Agg *agg)
{
	return DO_AGGSPLIT_SKIPFINAL(agg->aggsplit) && IsA(outerPlan(agg), CustomScan) &&
		   !gv_is_node(outerPlan(agg));
}

static GvRefusal
check_agg(Agg *agg, const GvAbove *above)
{
	/* The commonest case by far, settled before any catalog is read. */
	if (!gv_may_swap(&agg->plan, above->statement))
		return GV_REFUSED_FEW_ROWS;
	if (is_claimed(agg))
		return GV_REFUSED_CLAIMED;

	GvAggregatesInfo aggregates = gv_examine_aggregates(
		agg->plan.targetlist, (Node *) agg->plan.qual, list_length(gv_grouping_sets(agg)));
	GvRefusal refusal = aggregates.refusal;

	if (refusal == GV_ACCEPTED && aggregates.volatile_steps &&
		!gv_keeps_volatile_order(above->statement->planned, agg))
		refusal = GV_REFUSED_VOLATILE_TRANSITION;
	if (refusal == GV_ACCEPTED && aggregates.ndistinct > 0 && !enable_hashagg)
		refusal = GV_REFUSED_HASHING_DISABLED;
	if (refusal == GV_ACCEPTED && would_sort_twice(agg, &aggregates))
		refusal = GV_REFUSED_SORTS_TWICE;
	if (refusal == GV_ACCEPTED && agg->aggstrategy == AGG_SORTED)
		refusal = check_clustered(agg, &aggregates, above);
	if (refusal == GV_ACCEPTED && agg->aggstrategy == AGG_MIXED)
		refusal = check_mixed(agg, &aggregates, above);
	if (refusal != GV_ACCEPTED)
		return refusal;

	GvInputRules rules = input_rules(agg, above);

	refusal = check_place(agg, agg->aggstrategy == AGG_HASHED || agg->aggstrategy == AGG_MIXED,
						  &rules, above);
	if (refusal == GV_ACCEPTED && !gv_debug_force)
		refusal = check_worthwhile(agg, &aggregates, &rules, above->statement->planned);
	if (refusal == GV_ACCEPTED && !gv_debug_force && agg->aggstrategy != AGG_SORTED &&
		gv_streaming_spares_disk(above->statement->planned, &agg->plan))
		refusal = GV_REFUSED_MIGHT_SPILL;

	/* Last, since any statement is taken to stop early if no swap is worth its alternative. */
	if (refusal == GV_ACCEPTED && agg->aggstrategy == AGG_SORTED && may_stop_early(agg, above))
		refusal = GV_REFUSED_MAY_STOP_EARLY;
	return refusal;
}

bool
gv_will_swap(Agg *agg, const GvAbove *above)
{
	return check_agg(agg, above) == GV_ACCEPTED;
}

GvRefusal
gv_check_path(CustomScan *node, const GvAbove *above)
{
	const Agg *agg = castNode(Agg, outerPlan(node));
	GvInputRules rules = input_rules(agg, above);

	return check_place(agg, agg->aggstrategy != AGG_PLAIN, &rules, above);
}

/* A domain's new constraint can make an argument volatile, which the server does not note. */
static void
depend_on_domains(PlannedStmt *planned, const Plan *agg)
{
	ListCell *cell;

	foreach(cell, gv_expr_domains((Node *) gv_plan_expressions(agg)))
	{
		PlanInvalItem *item = makeNode(PlanInvalItem);

		item->cacheId = TYPEOID;
		item->hashValue = GetSysCacheHashValue1(TYPEOID, ObjectIdGetDatum(lfirst_oid(cell)));
		planned->invalItems = lappend(planned->invalItems, item);
	}
}

static void
finish_node(CustomScan *node, GvStreaming streaming, bool replaces_sort, const GvAbove *above)
{
	Plan *plan = &node->scan.plan;
	const Agg *agg = castNode(Agg, outerPlan(plan));
	GvPlanOptions options = {streaming, plan->parallel_aware, input_rules(agg, above),
							 replaces_sort};

	if (above->sort != NULL)
	{
		const Sort *sort = above->sort;

		options.top_n = above->limit;
		options.nsort_keys = sort->numCols;
		options.sort_keys = palloc(sort->numCols * sizeof(GvSortKey));
		for (int k = 0; k < sort->numCols; k++)
			options.sort_keys[k] = (GvSortKey){sort->sortColIdx[k], sort->sortOperators[k],
											   sort->collations[k], sort->nullsFirst[k]};
	}
	node->custom_private = gv_encode_options(&options);

	/* Only a parallel-aware node is given shared memory, which a Parallel Hash needs. */
	if (above->in_workers)
		plan->parallel_aware |= gv_survey_plan(outerPlan(agg), &options.rules).shares_memory;
	depend_on_domains(above->statement->planned, &agg->plan);

	/* EXPLAIN follows these references down to the Agg's expressions. */
	node->custom_scan_tlist = gv_repeat_columns(&agg->plan, OUTER_VAR, plan->targetlist);
	plan->targetlist = gv_repeat_columns(&agg->plan, INDEX_VAR, plan->targetlist);
}

static bool
sorts_some_sets(const Agg *agg)
{
	ListCell *cell;

	foreach(cell, agg->chain)
	{
		if (lfirst_node(Agg, cell)->aggstrategy == AGG_SORTED)
			return true;
	}
	return false;
}

static Plan *
wrap_agg(Agg *agg, const GvAbove *above)
{
	CustomScan *node = makeNode(CustomScan);
	GvStreaming streaming = GV_STREAM_NEVER;

	/* Repeating a group changes how floats round, which is only open in a parallel query. */
	if (agg->aggstrategy == AGG_SORTED)
		streaming = GV_STREAM_CLUSTERED;
	else if (agg->aggstrategy == AGG_HASHED && DO_AGGSPLIT_SKIPFINAL(agg->aggsplit) &&
			 above->in_workers)
		streaming = GV_STREAM_WHEN_FULL;

	/* A Sort has its input's columns. */
	if (sorts_needlessly(agg))
		outerPlan(agg) = outerPlan(outerPlan(agg));

	node->scan.plan = agg->plan;
	NodeSetTag(node, T_CustomScan);
	node->scan.plan.qual = NIL;
	node->scan.plan.lefttree = &agg->plan;
	node->methods = &gv_scan_methods;
	agg->plan.initPlan = NIL;
	finish_node(node, streaming, sorts_some_sets(agg), above);
	return &node->scan.plan;
}

static Plan *
swap_plan(Plan *plan, const GvAbove *above, void *context)
{
	/* One of our own paths was chosen.  It reads all its input, whatever its Agg says. */
	if (gv_is_node(plan))
		finish_node((CustomScan *) plan, GV_STREAM_NEVER, true, above);
	if (!IsA(plan, Agg))
		return plan;

	GvRefusal refusal = check_agg((Agg *) plan, above);

	gv_note_decision(above->statement->decisions, plan, refusal);
	return refusal == GV_ACCEPTED ? wrap_agg((Agg *) plan, above) : plan;
}

void
gv_swap_aggregates(GvStatement *statement)
{
	gv_walk_statement(statement, swap_plan, NULL);
	gv_lift_loop_filters(statement);
	gv_replace_wide_ranges(statement);
	gv_spare_workers(statement);
	gv_sieve_scans(statement);
	gv_mend_display(statement);
}
