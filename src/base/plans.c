/*
 * plans.c
 *		Walking the server's finished plans, for which it has no walker of its own.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/plans.h"

static List *
listed_children(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
			return ((const Append *) plan)->appendplans;
		case T_MergeAppend:
			return ((const MergeAppend *) plan)->mergeplans;
		case T_BitmapAnd:
			return ((const BitmapAnd *) plan)->bitmapplans;
		case T_BitmapOr:
			return ((const BitmapOr *) plan)->bitmapplans;
		case T_CustomScan:
			return ((const CustomScan *) plan)->custom_plans;
		default:
			return NIL;
	}
}

List *
gv_plan_children(Plan *plan)
{
	List *children = NIL;
	ListCell *cell;

	if (plan->lefttree != NULL)
		children = lappend(children, &plan->lefttree);
	if (plan->righttree != NULL)
		children = lappend(children, &plan->righttree);
	if (IsA(plan, SubqueryScan))
		children = lappend(children, &((SubqueryScan *) plan)->subplan);
	foreach(cell, listed_children(plan))
		children = lappend(children, &lfirst(cell));
	return children;
}

/* What a node evaluates besides its target list and quals. */
static List *
special_expressions(const Plan *plan)
{
	const IndexScan *index = (const IndexScan *) plan;
	const IndexOnlyScan *index_only = (const IndexOnlyScan *) plan;
	const ForeignScan *foreign = (const ForeignScan *) plan;
	const Join *join = (const Join *) plan;

	switch (nodeTag(plan))
	{
		case T_Result:
			return list_make1(((const Result *) plan)->resconstantqual);
		case T_ModifyTable:
			return ((const ModifyTable *) plan)->returningLists;
		case T_SampleScan:
			return list_make1(((const SampleScan *) plan)->tablesample);
		case T_IndexScan:
			return list_make2(index->indexqualorig, index->indexorderbyorig);
		case T_IndexOnlyScan:
			return list_make2(index_only->indexqual, index_only->indexorderby);
		case T_BitmapIndexScan:
			return ((const BitmapIndexScan *) plan)->indexqualorig;
		case T_BitmapHeapScan:
			return ((const BitmapHeapScan *) plan)->bitmapqualorig;
		case T_TidScan:
			return ((const TidScan *) plan)->tidquals;
		case T_TidRangeScan:
			return ((const TidRangeScan *) plan)->tidrangequals;
		case T_FunctionScan:
			return ((const FunctionScan *) plan)->functions;
		case T_ValuesScan:
			return ((const ValuesScan *) plan)->values_lists;
		case T_TableFuncScan:
			return list_make1(((const TableFuncScan *) plan)->tablefunc);
		case T_ForeignScan:
			return list_make2(foreign->fdw_exprs, foreign->fdw_recheck_quals);
		case T_CustomScan:
			return ((const CustomScan *) plan)->custom_exprs;
		case T_NestLoop:
			return join->joinqual;
		case T_MergeJoin:
			return list_make2(join->joinqual, ((const MergeJoin *) plan)->mergeclauses);
		case T_HashJoin:
			return list_make2(join->joinqual, ((const HashJoin *) plan)->hashclauses);
		case T_Memoize:
			return ((const Memoize *) plan)->param_exprs;
		case T_WindowAgg:
			return list_make2(((const WindowAgg *) plan)->startOffset,
							  ((const WindowAgg *) plan)->endOffset);
		case T_Limit:
			return list_make2(((const Limit *) plan)->limitOffset,
							  ((const Limit *) plan)->limitCount);
		default:
			return NIL;
	}
}

List *
gv_plan_expressions(const Plan *plan)
{
	return list_make3(plan->targetlist, plan->qual, special_expressions(plan));
}

bool
gv_plan_tree_has(Plan *plan, bool (*test)(Node *exprs))
{
	ListCell *cell;

	if (plan == NULL)
		return false;
	check_stack_depth();

	foreach(cell, gv_plan_children(plan))
	{
		if (gv_plan_tree_has(*(Plan **) lfirst(cell), test))
			return true;
	}
	return test((Node *) gv_plan_expressions(plan));
}
