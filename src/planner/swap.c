/*
 * swap.c
 *		Puts the node in the place of a finished plan's Agg nodes.
 *
 * This reaches every Agg, including those that the planner makes without calling
 * any hook.  It also sees what stands above each node, which tells whether groups
 * may be handed out early, and how many of them a LIMIT will keep.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/settings.h"
#include "node/plan.h"
#include "planner/eligibility.h"
#include "planner/swap.h"

/* Beyond this, the top-N heap would be a burden on the budget. */
#define MAX_TOP_N 10000

/* What the nodes above a plan do with its rows. */
typedef struct Above
{
	const GvOrigin *origin;
	bool may_stop_early;
	bool in_workers;
	int limit;		  /* no more than the first so many rows are used; 0 if unknown */
	const Sort *sort; /* if set, that is after this Sort, which has the same columns */
} Above;

static Plan *swap_plan(Plan *plan, Above above);

static bool
scans_heap(const Plan *plan, NodeTag kind)
{
	ListCell *cell;

	if (IsA(plan, Append))
	{
		foreach(cell, ((const Append *) plan)->appendplans)
		{
			if (scans_heap(lfirst(cell), kind))
				return true;
		}
	}
	if (IsA(plan, Result) && outerPlan(plan) != NULL)
		return scans_heap(outerPlan(plan), kind);
	return nodeTag(plan) == kind;
}

static GvRefusal
check_worthwhile(const Agg *agg, const GvAggregatesInfo *aggregates)
{
	const Plan *child = outerPlan(agg);
	bool sequential = scans_heap(child, T_SeqScan);

	if (child->plan_rows < GV_MIN_INPUT_ROWS &&
		!(sequential && child->total_cost >= GV_MIN_SCAN_COST))
		return GV_REFUSED_FEW_ROWS;
	if ((agg->aggstrategy == AGG_PLAIN || agg->aggstrategy == AGG_SORTED) &&
		aggregates->nkernels == 0 && !sequential && !scans_heap(child, T_BitmapHeapScan))
		return GV_REFUSED_NOTHING_TO_GAIN;
	return GV_ACCEPTED;
}

/* An operator that ranges share claims to hash them all; only the type knows better. */
static bool
can_hash(Oid equality, Oid type)
{
	TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC);

	return op_hashjoinable(equality, type) &&
		   (equality != entry->eq_opr || OidIsValid(entry->hash_proc));
}

/* A mixed Agg sorts for some of its sets.  The node would hash them all. */
static GvRefusal
check_sorted_sets(const Agg *agg, const GvAggregatesInfo *aggregates)
{
	ListCell *cell;

	foreach(cell, agg->chain)
	{
		const Agg *rollup = lfirst_node(Agg, cell);

		if (rollup->aggstrategy != AGG_SORTED)
			continue;
		if (aggregates->unbounded)
			return GV_REFUSED_UNBOUNDED_STATE;
		for (int k = 0; k < rollup->numCols; k++)
		{
			TargetEntry *key =
				get_tle_by_resno(outerPlan(agg)->targetlist, rollup->grpColIdx[k]);

			if (!can_hash(rollup->grpOperators[k], exprType((Node *) key->expr)))
				return GV_REFUSED_UNHASHABLE;
		}
	}
	return GV_ACCEPTED;
}

/* The clustered store reads a batch ahead of the groups that it has handed out. */
static GvRefusal
check_clustered(const Agg *agg, const GvAggregatesInfo *aggregates, Above above)
{
	if (agg->groupingSets != NIL || aggregates->ndistinct > 0)
		return aggregates->unbounded ? GV_REFUSED_UNBOUNDED_STATE : GV_REFUSED_SORTED_PLAN;
	if (above.may_stop_early)
		return GV_REFUSED_MAY_STOP_EARLY;
	if (above.origin->known_volatile ||
		contain_volatile_functions((Node *) above.origin->query))
		return GV_REFUSED_VOLATILE_QUERY;
	return GV_ACCEPTED;
}

static GvRefusal
check_agg(const Agg *agg, Above above)
{
	/* The commonest case by far, settled before any catalog is read. */
	if (!gv_debug_force && !gv_report_refusals &&
		outerPlan(agg)->plan_rows < GV_MIN_INPUT_ROWS &&
		outerPlan(agg)->total_cost < GV_MIN_SCAN_COST)
		return GV_REFUSED_FEW_ROWS;

	GvAggregatesInfo aggregates = gv_examine_aggregates(
		agg->plan.targetlist, (Node *) agg->plan.qual, list_length(gv_grouping_sets(agg)));
	GvRefusal refusal = aggregates.refusal;

	if (refusal == GV_ACCEPTED && aggregates.ndistinct > 0 && !enable_hashagg)
		refusal = GV_REFUSED_HASHING_DISABLED;
	if (refusal == GV_ACCEPTED)
		refusal = agg->aggstrategy == AGG_SORTED ? check_clustered(agg, &aggregates, above)
												 : check_sorted_sets(agg, &aggregates);
	if (refusal == GV_ACCEPTED && !gv_debug_force)
		refusal = check_worthwhile(agg, &aggregates);
	return refusal;
}

/* A target list that repeats each of a plan's columns. */
static List *
repeat_columns(const Plan *plan, int varno, List *labels)
{
	List *tlist = NIL;
	ListCell *column;
	ListCell *label;

	forboth(column, plan->targetlist, label, labels)
	{
		TargetEntry *entry = flatCopyTargetEntry(lfirst(label));

		entry->expr = (Expr *) makeVarFromTargetEntry(varno, lfirst(column));
		tlist = lappend(tlist, entry);
	}
	return tlist;
}

static void
finish_node(CustomScan *node, GvStreaming streaming, Above above)
{
	Plan *plan = &node->scan.plan;
	GvPlanOptions options = {.streaming = streaming};

	if (above.sort != NULL)
	{
		const Sort *sort = above.sort;

		options.top_n = above.limit;
		options.nsort_keys = sort->numCols;
		options.sort_keys = palloc(sort->numCols * sizeof(GvSortKey));
		for (int k = 0; k < sort->numCols; k++)
			options.sort_keys[k] = (GvSortKey){sort->sortColIdx[k], sort->sortOperators[k],
											   sort->collations[k], sort->nullsFirst[k]};
	}
	node->custom_private = gv_encode_options(&options);

	/* EXPLAIN follows these references down to the Agg's expressions. */
	node->custom_scan_tlist = repeat_columns(outerPlan(plan), OUTER_VAR, plan->targetlist);
	plan->targetlist = repeat_columns(outerPlan(plan), INDEX_VAR, plan->targetlist);
}

static Plan *
wrap_agg(Agg *agg, Above above)
{
	CustomScan *node = makeNode(CustomScan);
	GvStreaming streaming = GV_STREAM_NEVER;

	/* Repeating a group changes how floats round, which is only open in a parallel query. */
	if (agg->aggstrategy == AGG_SORTED)
		streaming = GV_STREAM_CLUSTERED;
	else if (agg->aggstrategy == AGG_HASHED && DO_AGGSPLIT_SKIPFINAL(agg->aggsplit) &&
			 above.in_workers)
		streaming = GV_STREAM_WHEN_FULL;

	node->scan.plan = agg->plan;
	NodeSetTag(node, T_CustomScan);
	node->scan.plan.qual = NIL;
	node->scan.plan.lefttree = &agg->plan;
	node->methods = &gv_scan_methods;
	agg->plan.initPlan = NIL;
	finish_node(node, streaming, above);
	return &node->scan.plan;
}

/* OFFSET plus LIMIT, if both are constants and the sum is small; else 0. */
static int
rows_wanted(const Limit *limit)
{
	const Node *parts[] = {limit->limitCount, limit->limitOffset};
	int64 total = 0;

	for (Size i = 0; i < lengthof(parts); i++)
	{
		const Const *part = (const Const *) parts[i];

		if (part == NULL && i > 0)
			break;
		if (part == NULL || !IsA(part, Const) || part->constisnull ||
			(uint64) DatumGetInt64(part->constvalue) > MAX_TOP_N)
			return 0;
		total += DatumGetInt64(part->constvalue);
	}
	return (int) total;
}

static bool
passes_columns_through(const Plan *plan)
{
	ListCell *cell;

	foreach(cell, plan->targetlist)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, cell);

		if (!IsA(entry->expr, Var) || ((Var *) entry->expr)->varattno != entry->resno)
			return false;
	}
	return true;
}

/* What a plan, and the nodes above it, do with its children's rows. */
static Above
pass_down(const Plan *plan, Above above)
{
	Above below = {above.origin, above.may_stop_early, above.in_workers};

	switch (nodeTag(plan))
	{
		case T_Limit:
			below.may_stop_early = true;
			below.limit = rows_wanted((const Limit *) plan);
			break;
		case T_Sort:
			below.may_stop_early = false;
			if (above.limit > 0 && above.sort == NULL)
			{
				below.limit = above.limit;
				below.sort = (const Sort *) plan;
			}
			break;
		case T_Gather:
		case T_GatherMerge:
			below.in_workers = true;
			if (passes_columns_through(plan))
			{
				below.limit = above.limit;
				below.sort = above.sort;
			}
			break;
		case T_Result:
			if (above.sort == NULL && plan->qual == NIL)
				below.limit = above.limit;
			break;
		case T_Agg:
			below.may_stop_early &= ((const Agg *) plan)->aggstrategy == AGG_SORTED;
			break;
		case T_Hash:
			below.may_stop_early = false;
			break;
		case T_Append:
		case T_MergeAppend:
		case T_SubqueryScan:
		case T_ProjectSet:
		case T_Unique:
		case T_Group:
		case T_IncrementalSort:
		case T_ModifyTable:
			break;
		default:
			below.may_stop_early = true;
	}
	return below;
}

static void
swap_list(List *plans, Above above)
{
	ListCell *cell;

	foreach(cell, plans)
		lfirst(cell) = swap_plan(lfirst(cell), above);
}

static void
swap_children(Plan *plan, Above below)
{
	plan->lefttree = swap_plan(plan->lefttree, below);
	plan->righttree = swap_plan(plan->righttree, below);
	if (IsA(plan, Append))
		swap_list(((Append *) plan)->appendplans, below);
	else if (IsA(plan, MergeAppend))
		swap_list(((MergeAppend *) plan)->mergeplans, below);
	else if (IsA(plan, CustomScan))
		swap_list(((CustomScan *) plan)->custom_plans, below);
	else if (IsA(plan, SubqueryScan))
		((SubqueryScan *) plan)->subplan = swap_plan(((SubqueryScan *) plan)->subplan, below);
}

static Plan *
swap_plan(Plan *plan, Above above)
{
	if (plan == NULL)
		return NULL;
	check_stack_depth();

	/* One of our own paths was chosen.  It reads all its input, whatever its Agg says. */
	if (gv_is_node(plan))
	{
		swap_children(outerPlan(plan), (Above){above.origin, false, above.in_workers});
		finish_node((CustomScan *) plan, GV_STREAM_NEVER, above);
		return plan;
	}

	swap_children(plan, pass_down(plan, above));
	if (!IsA(plan, Agg))
		return plan;

	/* Another extension may want a partial Agg over its own scan for itself. */
	if (DO_AGGSPLIT_SKIPFINAL(((Agg *) plan)->aggsplit) && IsA(outerPlan(plan), CustomScan) &&
		!gv_is_node(outerPlan(plan)))
		return plan;

	GvRefusal refusal = check_agg((Agg *) plan, above);

	if (refusal == GV_ACCEPTED)
		return wrap_agg((Agg *) plan, above);
	gv_report_refusal(refusal);
	return plan;
}

static bool
may_have_sublinks(const Query *query)
{
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_SUBQUERY)
			return true;
	}
	return query->hasSubLinks || query->cteList != NIL;
}

/* Planning turns sublinks into SubPlans, whose expressions no walker reaches afterwards. */
GvOrigin
gv_note_origin(Query *query, int cursor_options)
{
	return (GvOrigin){
		.query = query,
		.is_cursor = (cursor_options & CURSOR_OPT_FAST_PLAN) != 0,
		.known_volatile =
			may_have_sublinks(query) && contain_volatile_functions((Node *) query),
	};
}

void
gv_swap_aggregates(PlannedStmt *statement, const GvOrigin *origin)
{
	statement->planTree = swap_plan(statement->planTree, (Above){origin, origin->is_cursor});
	swap_list(statement->subplans, (Above){origin, .may_stop_early = true});
}
