/*
 * exposure.c
 *		Whether another plan could raise an error on a row that the server's plan passes by.
 *
 * The rows that scans and joins return are the same in every plan.  The rows that they
 * test are not: an index lookup never meets the row that would make a cast in its filter
 * fail, while a scan of the whole table does.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/clauses.h"

#include "base/plans.h"
#include "expr/traits.h"
#include "planner/exposure.h"

/* The scans and joins of a statement, children first. */
typedef struct Readers
{
	List *plans;
	bool has_joins;
	bool may_fail;
} Readers;

/* Looks into the CTEs among "subplans", but not into those that they scan in turn. */
static bool
tree_may_fail(Plan *plan, List *subplans)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, gv_plan_children(plan))
	{
		if (tree_may_fail(*(Plan **) lfirst(cell), subplans))
			return true;
	}
	if (IsA(plan, CteScan) && subplans != NIL)
		return gv_expr_may_fail((Node *) gv_plan_expressions(plan)) ||
			   tree_may_fail(list_nth(subplans, ((CteScan *) plan)->ctePlanId - 1), NIL);
	return gv_node_may_fail(plan);
}

static bool
join_may_fail(Plan *join, List *subplans)
{
	List *keys = IsA(join, HashJoin)	? ((HashJoin *) join)->hashclauses
				 : IsA(join, MergeJoin) ? ((MergeJoin *) join)->mergeclauses
										: NIL;

	return gv_expr_may_fail((Node *) list_make3(keys, ((Join *) join)->joinqual, join->qual)) ||
		   tree_may_fail(outerPlan(join), subplans) || tree_may_fail(innerPlan(join), subplans);
}

/* Can the planner choose how this node finds its rows? */
static bool
scans_table(const Plan *plan)
{
	return IsA(plan, SeqScan) || IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) ||
		   IsA(plan, BitmapHeapScan) || IsA(plan, TidScan) || IsA(plan, TidRangeScan) ||
		   IsA(plan, ForeignScan);
}

static Plan *
find_readers(Plan *plan, const GvAbove *above, void *context)
{
	Readers *found = context;

	if (gv_is_join(plan))
	{
		found->has_joins = true;
		found->may_fail =
			found->may_fail || join_may_fail(plan, above->statement->planned->subplans);
	}
	else if (scans_table(plan))
		found->may_fail = found->may_fail || gv_expr_may_fail((Node *) plan->qual);
	else
		return plan;
	found->plans = lappend(found->plans, plan);
	return plan;
}

/* The same subquery has other costs in each plan, which equal() would compare. */
static bool
same_filter(List *before, List *after)
{
	ListCell *old;
	ListCell *new;

	forboth(old, before, new, after)
	{
		if (!equal(lfirst(old), lfirst(new)) &&
			!(contain_subplans(lfirst(old)) && contain_subplans(lfirst(new))))
			return false;
	}
	return list_length(before) == list_length(after);
}

/* Beneath a join, the kind of scan also decides how early reading stops. */
static bool
reads_alike(const Plan *before, const Plan *after, bool has_joins)
{
	if (has_joins && nodeTag(before) != nodeTag(after))
		return false;
	return gv_is_join(after) ||
		   (((const Scan *) before)->scanrelid == ((const Scan *) after)->scanrelid &&
			same_filter(before->qual, after->qual));
}

bool
gv_risks_same_errors(GvStatement *first, GvStatement *second)
{
	Readers before = {0};
	Readers after = {0};
	ListCell *old;
	ListCell *new;

	gv_walk_statement(second, find_readers, &after);
	if (!after.may_fail)
		return true;

	gv_walk_statement(first, find_readers, &before);
	if (list_length(before.plans) != list_length(after.plans))
		return false;
	forboth(old, before.plans, new, after.plans)
	{
		if (!reads_alike(lfirst(old), lfirst(new), before.has_joins || after.has_joins))
			return false;
	}
	return true;
}
