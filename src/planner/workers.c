/*
 * workers.c
 *		Does without parallel workers where they would take longer to start than we to finish.
 *
 * The server asks for workers by what its own scan would cost.  Over a table of some
 * tens of megabytes, ours is done in the time that they take to start.  A Gather that
 * is given none runs its plan in the leader, as it does whenever none can be had.
 *
 * One process must then beat several of the server's, whatever the estimates are worth.
 * So this is only for a lone table, whose size is known, and for work that kernels do in
 * a few instructions for each row.
 */
#include "postgres.h"

#include "access/relation.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/plans.h"
#include "kernels/registry.h"
#include "keys/key.h"
#include "node/plan.h"
#include "planner/costs.h"
#include "planner/eligibility.h"
#include "planner/workers.h"

/* Workers repay their start once each has this many times its cost to do. */
#define MIN_WORK_FOR_EACH 10

/* With fewer rows to a group, or wider ones, the time goes into the key store. */
#define MIN_ROWS_PER_GROUP 16
#define MAX_ROW_BYTES 128

static bool
is_light_call(Oid function, List *args, Oid collation)
{
	const GvCallKernel *kernel = gv_call_kernel_find(function);
	ListCell *cell;

	if (kernel == NULL)
		return false;
	if (kernel->equality != GV_NOT_HASHABLE)
		return !OidIsValid(collation) || get_collation_isdeterministic(collation);
	foreach(cell, args)
	{
		Oid type = exprType(lfirst(cell));

		if (get_typlen(type) < 0 && type != NUMERICOID && !IsA(lfirst(cell), Const))
			return false;
		if ((kernel->fixed & GV_ARG(foreach_current_index(cell))) && !IsA(lfirst(cell), Const))
			return false;
	}
	return true;
}

static bool
is_heavy(Node *node, void *unused)
{
	if (node == NULL)
		return false;

	switch (nodeTag(node))
	{
		case T_FuncExpr:
		case T_OpExpr:
		{
			GvCallSite site = gv_call_site((Expr *) node);

			if (!is_light_call(site.function, site.args, site.collation))
				return true;
			break;
		}
		case T_Aggref:
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CoalesceExpr:
		case T_Const:
		case T_List:
		case T_NullTest:
		case T_Param:
		case T_RelabelType:
		case T_TargetEntry:
		case T_Var:
			break;
		default:
			return true;
	}
	return expression_tree_walker(node, is_heavy, NULL);
}

/* Fetching toasted values is work that the table's size does not show. */
static bool
has_toasted_values(Oid table)
{
	Relation relation = relation_open(table, NoLock);
	Oid toast = relation->rd_rel->reltoastrelid;

	relation_close(relation, NoLock);
	if (!OidIsValid(toast))
		return false;

	relation = relation_open(toast, AccessShareLock);

	bool any = RelationGetNumberOfBlocks(relation) > 0;

	relation_close(relation, AccessShareLock);
	return any;
}

static bool
is_light(const Plan *node, const PlannedStmt *planned)
{
	const Agg *agg = gv_described_agg(node);
	const Plan *scan = outerPlan(agg);

	if (!IsA(scan, SeqScan) || agg->groupingSets != NIL || scan->plan_width > MAX_ROW_BYTES ||
		(agg->numCols > 0 && (double) agg->numGroups * MIN_ROWS_PER_GROUP > scan->plan_rows) ||
		!gv_survey_input(planned, node).supplies[GV_FROM_HEAP_PAGES] ||
		is_heavy((Node *) gv_plan_expressions(&agg->plan), NULL) ||
		is_heavy((Node *) gv_plan_expressions(scan), NULL))
		return false;

	for (int k = 0; k < agg->numCols; k++)
	{
		if (gv_key_kind(get_opcode(agg->grpOperators[k]), agg->grpCollations[k]) ==
			&gv_key_generic)
			return false;
	}

	GvAggregatesInfo aggregates =
		gv_examine_aggregates(agg->plan.targetlist, (Node *) agg->plan.qual, 1);

	return aggregates.ngeneric + aggregates.ndistinct == 0 && aggregates.collecting == NIL &&
		   !aggregates.unbounded &&
		   !has_toasted_values(
			   rt_fetch(((const Scan *) scan)->scanrelid, planned->rtable)->relid);
}

static Plan *
spare_workers(Plan *plan, const GvAbove *above, void *unused)
{
	if (!(IsA(plan, Gather) && !((Gather *) plan)->single_copy) && !IsA(plan, GatherMerge))
		return plan;

	const Plan *child = outerPlan(plan);
	const Plan *node = IsA(child, Sort) ? outerPlan(child) : child;

	if (child->total_cost >= parallel_setup_cost * MIN_WORK_FOR_EACH || !gv_is_node(node) ||
		!is_light(node, above->statement->planned))
		return plan;

	if (IsA(plan, Gather))
		((Gather *) plan)->num_workers = 0;
	else
		((GatherMerge *) plan)->num_workers = 0;
	return plan;
}

void
gv_spare_workers(GvStatement *statement)
{
	if (statement->planned->parallelModeNeeded)
		gv_walk_statement(statement, spare_workers, NULL);
}
