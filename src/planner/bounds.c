/*
 * bounds.c
 *		What can be said of a finished plan however wrong its estimates are.
 *
 * The planner knows how large each table is, since it asks the file system.  How many
 * rows pass a condition, and how many groups they form, it can only guess.  So a plan
 * is judged here at the two extremes: for time, that no row passes, and for space,
 * that every row does and is a group of its own.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "base/plans.h"
#include "node/plan.h"
#include "planner/bounds.h"
#include "planner/costs.h"

/* Workers take about twice as long to start as the planner allows, when little else is done. */
#define LAUNCH_FACTOR 2

/* At most, what a scan costs in batches against by rows. */
#define WORST_BATCH_RATIO 0.5

/* How far a function, a CTE or a foreign table is taken to be able to exceed its estimate. */
#define UNKNOWN_SIZE_FACTOR 1000

/* What a row or a group takes besides its columns, in a sort or a hash table. */
#define ROW_OVERHEAD_BYTES 32

/* The least that a plan costs. */
typedef struct Floor
{
	Cost cost;
	bool rows_known; /* no guess went into its number of rows */
} Floor;

static Floor floor_of(const PlannedStmt *statement, Plan *plan);

static Floor
floor_of_scan(const Plan *plan)
{
	bool whole_table =
		IsA(plan, SeqScan) ||
		(IsA(plan, IndexScan) && ((const IndexScan *) plan)->indexqual == NIL) ||
		(IsA(plan, IndexOnlyScan) && ((const IndexOnlyScan *) plan)->indexqual == NIL);

	/* The start-up cost is that of its InitPlans. */
	return whole_table ? (Floor){plan->total_cost - plan->startup_cost, plan->qual == NIL}
					   : (Floor){0};
}

static Floor
floor_of_nested_loop(const PlannedStmt *statement, Plan *plan)
{
	Floor outer = floor_of(statement, outerPlan(plan));
	Floor inner = floor_of(statement, innerPlan(plan));
	bool kept = IsA(innerPlan(plan), Material) || IsA(innerPlan(plan), Memoize);
	double loops = !outer.rows_known ? 0 : kept ? 1 : outerPlan(plan)->plan_rows;

	/* A lookup descends the index even if it finds nothing. */
	if (IsA(innerPlan(plan), IndexScan) || IsA(innerPlan(plan), IndexOnlyScan))
		inner.cost += innerPlan(plan)->startup_cost;
	return (Floor){outer.cost + loops * inner.cost};
}

/* It stops when either side ends, unless it has to return the rest of the other. */
static Floor
floor_of_merge_join(const PlannedStmt *statement, Plan *plan)
{
	Floor outer = floor_of(statement, outerPlan(plan));
	Floor inner = floor_of(statement, innerPlan(plan));
	JoinType type = ((Join *) plan)->jointype;

	if (outer.rows_known && inner.rows_known)
		return (Floor){plan->total_cost, plan->qual == NIL && ((Join *) plan)->joinqual == NIL};
	if (type == JOIN_FULL)
		return (Floor){outer.cost + inner.cost};
	if (IS_OUTER_JOIN(type))
		return (Floor){type == JOIN_LEFT || type == JOIN_ANTI ? outer.cost : inner.cost};

	/* A Sort reads everything for its first row. */
	if (IsA(outerPlan(plan), Sort) && innerPlan(plan)->startup_cost >= inner.cost)
		return (Floor){outer.cost + inner.cost};
	return (Floor){Min(outer.cost, inner.cost)};
}

static Floor
floor_of_children(const PlannedStmt *statement, Plan *plan)
{
	Floor sum = {0, plan->qual == NIL};
	ListCell *cell;

	foreach(cell, gv_plan_children(plan))
	{
		Floor child = floor_of(statement, *(Plan **) lfirst(cell));

		sum.cost += child.cost;
		sum.rows_known &= child.rows_known;
	}
	return sum;
}

/* Run-time pruning may leave just one child. */
static Floor
floor_of_append(const PlannedStmt *statement, Plan *plan)
{
	Floor all = floor_of_children(statement, plan);
	bool prunes = IsA(plan, Append) ? gv_prunes_partitions((Append *) plan)
									: gv_prunes_partitions((MergeAppend *) plan);

	return prunes ? (Floor){all.cost / list_length(gv_plan_children(plan))} : all;
}

static Floor
floor_of_node(const PlannedStmt *statement, Plan *plan)
{
	Cost cost = floor_of(statement, outerPlan(outerPlan(plan))).cost;
	GvPipelineSurvey survey = gv_survey_input(statement, plan);

	return (Floor){cost - Min(gv_batched_cost(plan, &survey), cost) * (1 - WORST_BATCH_RATIO)};
}

static Floor
floor_of(const PlannedStmt *statement, Plan *plan)
{
	check_stack_depth();
	if (gv_is_node(plan))
		return floor_of_node(statement, plan);

	switch (nodeTag(plan))
	{
		case T_Append:
		case T_MergeAppend:
			return floor_of_append(statement, plan);
		case T_MergeJoin:
			return floor_of_merge_join(statement, plan);
		case T_NestLoop:
			return floor_of_nested_loop(statement, plan);
		default:
			break;
	}
	if (gv_plan_children(plan) == NIL)
		return floor_of_scan(plan);

	Floor floor = floor_of_children(statement, plan);

	switch (nodeTag(plan))
	{
		case T_Gather:
		case T_GatherMerge:
			return (Floor){floor.cost + LAUNCH_FACTOR * parallel_setup_cost, floor.rows_known};
		case T_HashJoin:
			floor.rows_known &= ((Join *) plan)->joinqual == NIL;
			return floor;
		case T_Limit:
			return (Floor){Min(floor.cost, outerPlan(plan)->startup_cost)};
		case T_Sort:
			if (floor.rows_known)
				floor.cost += plan->startup_cost - outerPlan(plan)->total_cost;
			return floor;
		case T_Hash:
		case T_Material:
		case T_SubqueryScan:
			return floor;
		default:
			return (Floor){floor.cost};
	}
}

Cost
gv_least_cost(const PlannedStmt *statement, Plan *plan)
{
	return plan != NULL ? floor_of(statement, plan).cost : 0;
}

Cost
gv_least_total_cost(const PlannedStmt *statement)
{
	Cost cost = gv_least_cost(statement, statement->planTree);
	ListCell *cell;

	foreach(cell, statement->subplans)
		cost += gv_least_cost(statement, lfirst(cell));
	return cost;
}

static double
rows_in_table(const PlannedStmt *statement, const Scan *scan)
{
	Relation table = table_open(rt_fetch(scan->scanrelid, statement->rtable)->relid, NoLock);
	BlockNumber pages;
	double rows;
	double all_visible;

	estimate_rel_size(table, NULL, &pages, &rows, &all_visible);
	table_close(table, NoLock);
	return rows;
}

/* Over all processes.  A join is taken to follow a key of one of its sides. */
static double
most_rows(const PlannedStmt *statement, Plan *plan)
{
	List *children = gv_plan_children(plan);
	double rows = 0;
	ListCell *cell;

	check_stack_depth();
	if (IsA(plan, SeqScan) || IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) ||
		IsA(plan, BitmapHeapScan))
		return rows_in_table(statement, (Scan *) plan);
	if (IsA(plan, Agg) && ((Agg *) plan)->aggstrategy == AGG_PLAIN)
		return plan->plan_rows;
	if (children == NIL)
		return plan->plan_rows * UNKNOWN_SIZE_FACTOR;

	foreach(cell, children)
	{
		double more = most_rows(statement, *(Plan **) lfirst(cell));

		rows = innerPlan(plan) != NULL ? Max(rows, more) : rows + more;
	}
	return Max(rows, plan->plan_rows);
}

static double
output_bytes(const PlannedStmt *statement, Plan *plan, bool worst_case)
{
	return (worst_case ? most_rows(statement, plan) : plan->plan_rows) *
		   (plan->plan_width + ROW_OVERHEAD_BYTES);
}

/* What a node that collects rows writes, if they do not fit. */
static double
own_disk_bytes(const PlannedStmt *statement, Plan *plan, bool worst_case)
{
	double budget = (double) get_hash_memory_limit();

	if (IsA(plan, Sort))
	{
		double bytes = output_bytes(statement, plan, worst_case);

		return bytes > work_mem * 1024.0 ? bytes : 0;
	}
	if (IsA(plan, HashJoin))
	{
		double bytes = output_bytes(statement, innerPlan(plan), worst_case);

		return bytes > budget ? bytes + output_bytes(statement, outerPlan(plan), worst_case)
							  : 0;
	}
	if (IsA(plan, Agg) && ((Agg *) plan)->aggstrategy == AGG_HASHED &&
		output_bytes(statement, plan, worst_case) > budget)
		return output_bytes(statement, outerPlan(plan), worst_case);
	return 0;
}

double
gv_disk_bytes(const PlannedStmt *statement, Plan *plan, bool worst_case)
{
	ListCell *cell;

	if (plan == NULL)
		return 0;
	check_stack_depth();

	double bytes = own_disk_bytes(statement, plan, worst_case);

	foreach(cell, gv_plan_children(plan))
		bytes += gv_disk_bytes(statement, *(Plan **) lfirst(cell), worst_case);
	return bytes;
}

static double
most_rows_sorted(const PlannedStmt *statement, Plan *plan)
{
	double rows = 0;
	ListCell *cell;

	check_stack_depth();
	if (IsA(plan, Sort))
		return most_rows(statement, plan);
	foreach(cell, gv_plan_children(plan))
		rows += most_rows_sorted(statement, *(Plan **) lfirst(cell));
	return rows;
}

/* How many hash tables would do a node's work; 0 unless it only relies on input order. */
static int
tables_to_replace(const Plan *plan)
{
	const Agg *agg = (const Agg *) plan;
	int ntables = 0;
	ListCell *cell;

	if (!IsA(plan, Agg))
		return IsA(plan, Group) || IsA(plan, Unique) ? 1 : 0;
	if (agg->aggstrategy == AGG_HASHED)
		return 0;

	foreach(cell, lcons(unconstify(Agg *, agg), list_copy(agg->chain)))
	{
		const Agg *rollup = lfirst(cell);

		if (rollup != agg && outerPlan(rollup) != NULL)
			return 0;
		if (rollup->aggstrategy == AGG_SORTED && rollup->numCols > 0)
			ntables += Max(list_length(rollup->groupingSets), 1);
	}

	bool grouped = ntables > 0;

	foreach(cell, gv_find_aggrefs((Node *) list_make2(plan->targetlist, plan->qual)))
	{
		const Aggref *aggref = lfirst(cell);

		if (aggref->aggdistinct != NIL && !grouped && !gv_aggref_is_presorted(aggref))
			return 0;
		ntables += aggref->aggdistinct != NIL || gv_aggref_is_presorted(aggref);
	}
	return ntables;
}

bool
gv_streaming_spares_disk(const PlannedStmt *statement, Plan *plan)
{
	int ntables = tables_to_replace(plan);

	if (ntables == 0 || IsA(outerPlan(plan), Sort))
		return false;

	double rows = most_rows(statement, outerPlan(plan));
	int width = outerPlan(plan)->plan_width + plan->plan_width + ROW_OVERHEAD_BYTES;

	return rows * width * ntables > (double) get_hash_memory_limit() &&
		   most_rows_sorted(statement, outerPlan(plan)) < rows / 2;
}
