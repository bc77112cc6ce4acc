/*
 * demand.c
 *		What the rest of a statement does with each plan node's rows.
 *
 * The server's executor is lazy: a node makes a row only when asked for it, so
 * what nobody asks for takes no time and raises no error.  We work ahead, and may
 * do so only where it cannot show.  This file works out where that is.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/compat.h"
#include "base/plans.h"
#include "base/settings.h"
#include "expr/traits.h"
#include "node/plan.h"
#include "planner/demand.h"
#include "planner/eligibility.h"

/* Beyond this, the top-N heap would be a burden on the budget. */
#define MAX_TOP_N 10000

typedef struct Walk
{
	GvPlanVisitor visit;
	void *context;
	GvAbove *subplans; /* for a CTE, the most that any of its scans demands */
} Walk;

/* What a streaming node leaves undone until its rows are fetched. */
typedef struct LazyWork
{
	bool may_fail;
	bool mutable;
	bool reads_input; /* not just what a Sort or the like has already collected */
} LazyWork;

/* Rows tie for the Limit just when they do for the Sort, which may have further keys. */
static bool
ties_like_its_sort(const Limit *limit)
{
	const Sort *sort = (const Sort *) outerPlan(limit);

	return IsA(sort, Sort) && sort->numCols == limit->uniqNumCols &&
		   memcmp(sort->sortColIdx, limit->uniqColIdx, sort->numCols * sizeof(AttrNumber)) == 0;
}

/* OFFSET plus LIMIT, if both are constants and the sum is small; else 0. */
static int
rows_wanted(const Limit *limit)
{
	const Node *parts[] = {limit->limitCount, limit->limitOffset};
	int64 total = 0;

	if (limit->limitOption == LIMIT_OPTION_WITH_TIES && !ties_like_its_sort(limit))
		return 0;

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

bool
gv_passes_columns_through(const Plan *plan)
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

/* A bound goes down only through nodes that the server's ExecSetTupleBound() passes. */
static void
pass_bound(const Plan *plan, const GvAbove *above, GvAbove *below)
{
	if (IsA(plan, Limit))
		below->limit = rows_wanted((const Limit *) plan);
	else if (IsA(plan, Sort) && above->limit > 0 && above->sort == NULL)
	{
		below->limit = above->limit;
		below->sort = (const Sort *) plan;
	}
	else if (IsA(plan, Result) && above->sort == NULL && plan->qual == NIL)
		below->limit = above->limit;
	else if ((IsA(plan, Gather) || IsA(plan, GatherMerge)) && gv_passes_columns_through(plan))
	{
		below->limit = above->limit;
		below->sort = above->sort;
	}
}

bool
gv_streams_groups(const Plan *plan)
{
	if (IsA(plan, Agg))
		return ((const Agg *) plan)->aggstrategy == AGG_SORTED ||
			   ((const Agg *) plan)->aggstrategy == AGG_MIXED;
	return IsA(plan, Group) || IsA(plan, Unique);
}

/* Does the node read all its input before it returns a row? */
static bool
blocks(const Plan *plan)
{
	return IsA(plan, Sort) || IsA(plan, Hash) || gv_is_node(plan) ||
		   (IsA(plan, Agg) && !gv_streams_groups(plan));
}

/* May the node leave a child unfinished, even when all its own rows are read? */
static bool
may_abandon(const Plan *plan, const Plan *child)
{
	const Join *join = (const Join *) plan;

	switch (nodeTag(plan))
	{
		case T_Append:
		case T_Agg:
		case T_Gather:
		case T_GatherMerge:
		case T_Group:
		case T_IncrementalSort:
		case T_Material:
		case T_MergeAppend:
		case T_ModifyTable:
		case T_ProjectSet:
		case T_Result:
		case T_SubqueryScan:
		case T_Unique:
			return false;
		case T_NestLoop:
			return child != outerPlan(plan);

		/* It stops after one outer row if the inner side is empty. */
		case T_HashJoin:
			return child == outerPlan(plan) && join->jointype != JOIN_LEFT &&
				   join->jointype != JOIN_ANTI && join->jointype != JOIN_FULL;
		case T_WindowAgg:
			return ((const WindowAgg *) plan)->runCondition != NIL;
		default:
			return true;
	}
}

static const Agg *
aggregation_of(const Plan *plan)
{
	if (gv_is_node(plan))
		plan = outerPlan(plan);
	return IsA(plan, Agg) ? (const Agg *) plan : NULL;
}

/* Is the order of a node's rows its own doing, or else chance?  A Sort may only group them. */
static bool
sets_order(const Plan *plan, const GvAbove *above)
{
	const Agg *agg = (const Agg *) above->parent;

	if (IsA(plan, Sort))
		return agg == NULL || !IsA(agg, Agg) || ((const Sort *) plan)->numCols > agg->numCols;
	return IsA(plan, Gather) || IsA(plan, GatherMerge);
}

static GvAbove
pass_down(const Plan *plan, const Plan *child, const GvAbove *above)
{
	const Agg *agg = aggregation_of(plan);
	GvAbove below = {
		.statement = above->statement,
		.in_workers = above->in_workers || IsA(plan, Gather) || IsA(plan, GatherMerge),
		.shows_order = above->shows_order && !sets_order(plan, above),
		.aggregated = agg != NULL ||
					  (above->aggregated && !IsA(plan, CustomScan) && !IsA(plan, ForeignScan)),
	};

	/* An input has one partial state for each group, so only a Sort could reorder those. */
	if (agg != NULL &&
		(!DO_AGGSPLIT_COMBINE(agg->aggsplit) || agg->aggstrategy == AGG_SORTED) &&
		gv_shows_input_order(&agg->plan))
		below.shows_order = true;
	pass_bound(plan, above, &below);

	if (blocks(plan))
		below.demand = GV_READS_ALL;
	else if (may_abandon(plan, child))
		below.demand = GV_MAY_STOP;
	else
	{
		below.demand = above->demand;
		below.parent = plan;
		below.further = above;
	}
	return below;
}

static void
note_cte_scan(GvAbove *cte, const GvAbove *above)
{
	cte->demand = cte->statement != NULL ? Max(cte->demand, above->demand) : above->demand;
	cte->statement = above->statement;
	cte->shows_order |= above->shows_order;
}

static Plan *
walk_plan(Walk *walk, Plan *plan, const GvAbove *above)
{
	ListCell *cell;

	if (plan == NULL)
		return NULL;
	check_stack_depth();

	if (IsA(plan, CteScan))
		note_cte_scan(&walk->subplans[((CteScan *) plan)->ctePlanId - 1], above);
	foreach(cell, gv_plan_children(gv_is_node(plan) ? outerPlan(plan) : plan))
	{
		Plan **child = lfirst(cell);
		GvAbove below = pass_down(plan, *child, above);

		*child = walk_plan(walk, *child, &below);
	}
	return walk->visit(plan, above, walk->context);
}

void
gv_walk_statement(GvStatement *statement, GvPlanVisitor visit, void *context)
{
	PlannedStmt *planned = statement->planned;
	int nsubplans = list_length(planned->subplans);
	Walk walk = {visit, context, palloc0(nsubplans * sizeof(GvAbove))};

	planned->planTree =
		walk_plan(&walk, planned->planTree, &(GvAbove){statement, statement->demand});

	/* A CTE is planned before whatever scans it. */
	for (int i = nsubplans - 1; i >= 0; i--)
	{
		ListCell *cell = list_nth_cell(planned->subplans, i);

		if (walk.subplans[i].statement == NULL)
			walk.subplans[i] = (GvAbove){statement, GV_MAY_STOP};
		lfirst(cell) = walk_plan(&walk, lfirst(cell), &walk.subplans[i]);
	}
}

static Plan *
note_node_id(Plan *plan, const GvAbove *above, void *last)
{
	*(int *) last = Max(*(int *) last, plan->plan_node_id);
	return plan;
}

int
gv_last_node_id(GvStatement *statement)
{
	int last = 0;

	gv_walk_statement(statement, note_node_id, &last);
	return last;
}

/* An aggregate's own volatility says nothing of its transition function's. */
static bool
calls_volatile(Node *exprs)
{
	return gv_expr_is_volatile(exprs) || gv_has_volatile_aggregate(exprs);
}

static void
examine_statement(GvStatement *statement)
{
	ListCell *cell;

	if (statement->examined)
		return;
	statement->examined = true;
	statement->volatile_tree = gv_plan_tree_has(statement->planned->planTree, calls_volatile);
	foreach(cell, statement->planned->subplans)
		statement->volatile_subplans |= gv_plan_tree_has(lfirst(cell), calls_volatile);
}

bool
gv_statement_is_volatile(GvStatement *statement)
{
	examine_statement(statement);
	return statement->volatile_tree || statement->volatile_subplans;
}

bool
gv_plan_is_volatile(GvStatement *statement, Plan *plan)
{
	examine_statement(statement);
	return statement->volatile_subplans || statement->planned->hasModifyingCTE ||
		   (statement->volatile_tree && gv_plan_tree_has(plan, calls_volatile));
}

bool
gv_node_may_fail(const Plan *plan)
{
	return IsA(plan, CteScan) || IsA(plan, ForeignScan) || IsA(plan, WindowAgg) ||
		   gv_expr_may_fail((Node *) gv_plan_expressions(plan)) ||
		   (IsA(plan, Agg) && gv_aggregates_may_fail(plan));
}

static void
find_lazy_work(Plan *plan, LazyWork *work)
{
	Node *exprs = (Node *) gv_plan_expressions(plan);
	List *children = gv_plan_children(plan);
	ListCell *cell;

	check_stack_depth();
	work->may_fail |= gv_node_may_fail(plan);
	work->mutable |=
		!gv_expr_is_immutable(exprs) || (IsA(plan, Agg) && gv_aggregates_are_mutable(plan));
	if (blocks(plan))
		return;

	work->reads_input |= children == NIL;
	foreach(cell, children)
		find_lazy_work(*(Plan **) lfirst(cell), work);
}

GvDemand
gv_who_needs_streaming(Plan *plan, const GvAbove *above)
{
	GvStatement *statement = above->statement;
	bool interleaved = gv_statement_writes(statement) || gv_statement_is_volatile(statement);
	LazyWork work = {0};

	if (above->demand == GV_READS_ALL && !interleaved)
		return GV_READS_ALL;

	find_lazy_work(plan, &work);
	if (interleaved && work.mutable)
		return GV_MAY_STOP;

	/* A Sort that restores the order of hashed groups may end up above these. */
	for (const GvAbove *next = above; next->parent != NULL; next = next->further)
		work.may_fail |= gv_expr_may_fail((Node *) gv_plan_expressions(next->parent));

	return work.may_fail || work.mutable || (work.reads_input && !gv_debug_force)
			   ? above->demand
			   : GV_READS_ALL;
}
