/*
 * joins.c
 *		Whether to trade the server's merge joins and nested loops for batch hash joins.
 *
 * The server costs a hash join as it would run it, a row at a time.  Rather than
 * discount paths, which would then turn up in plans that we do not run, the statement
 * is planned with the other kinds of join disabled, and the finished plans are compared.
 * Beside the tests in choice.c, which keep a few index lookups from becoming a scan,
 * the new plan has to pass those here.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/cost.h"

#include "base/plans.h"
#include "base/settings.h"
#include "node/plan.h"
#include "planner/bounds.h"
#include "planner/costs.h"
#include "planner/joins.h"

/* What scans and hash joins usually cost in batches, against by rows. */
#define USUAL_BATCH_RATIO 0.3

/* The new plan has to be this much cheaper, since neither cost is exact. */
#define MAX_COST_RATIO 0.7

typedef struct RowJoins
{
	bool any;
	bool order_shows;
} RowJoins;

/* A statement as we would run it. */
typedef struct Tally
{
	const PlannedStmt *planned;
	Cost batched_cost;
	List *joins;
	List *batch_joins;
} Tally;

static bool
has_row_join(Plan *plan)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, gv_plan_children(plan))
	{
		if (has_row_join(*(Plan **) lfirst(cell)))
			return true;
	}
	return IsA(plan, MergeJoin) || IsA(plan, NestLoop);
}

static Plan *
find_row_joins(Plan *plan, const GvAbove *above, void *context)
{
	RowJoins *found = context;

	found->order_shows |= above->shows_order;
	if (!found->any && (IsA(plan, Agg) || gv_streams_groups(plan)))
		found->any = has_row_join(plan);
	return plan;
}

bool
gv_has_joins_to_hash(GvStatement *first)
{
	RowJoins found = {0};

	if (!enable_hashjoin || first->planned->rowMarks != NIL)
		return false;
	gv_walk_statement(first, find_row_joins, &found);
	return found.any && !found.order_shows && !gv_statement_is_volatile(first);
}

static Plan *
count_plan(Plan *plan, const GvAbove *above, void *context)
{
	Tally *tally = context;

	if (gv_is_join(plan))
		tally->joins = lappend(tally->joins, plan);
	if (gv_is_node(plan))
	{
		GvPipelineSurvey survey = gv_survey_input(tally->planned, plan);

		tally->batched_cost += gv_batched_cost(plan, &survey);
		tally->batch_joins = list_concat(tally->batch_joins, survey.joins);
	}
	return plan;
}

static Tally
count_statement(GvStatement *statement)
{
	Tally tally = {statement->planned};

	gv_walk_statement(statement, count_plan, &tally);
	return tally;
}

static Cost
cost_as_run(const Tally *tally)
{
	return tally->planned->planTree->total_cost - tally->batched_cost * (1 - USUAL_BATCH_RATIO);
}

static double
disk_bytes(const PlannedStmt *statement, bool worst_case)
{
	double bytes = gv_disk_bytes(statement, statement->planTree, worst_case);
	ListCell *cell;

	foreach(cell, statement->subplans)
		bytes += gv_disk_bytes(statement, lfirst(cell), worst_case);
	return bytes;
}

bool
gv_hash_joins_win(GvStatement *first, GvStatement *second)
{
	Tally after = count_statement(second);
	ListCell *cell;

	foreach(cell, after.joins)
	{
		if (!list_member_ptr(after.batch_joins, lfirst(cell)))
			return false;
	}
	if (gv_debug_force)
		return true;

	Tally before = count_statement(first);

	return cost_as_run(&after) < cost_as_run(&before) * MAX_COST_RATIO &&
		   disk_bytes(second->planned, false) <= disk_bytes(first->planned, false) &&
		   disk_bytes(second->planned, true) <= disk_bytes(first->planned, true);
}
