/*
 * volatility.c
 *		The volatility of the functions that an aggregate calls for each row.
 *
 * Functions are volatile unless they say otherwise, and many aggregates' do not.  The node
 * calls such steps in the server's order: row by row, and within a row by their states'
 * numbers (accum/states.c).  But it has by then read the whole batch, and evaluated its keys
 * and arguments.  So none of those may be able to tell what a step has done.
 *
 * The order is only the server's for one table that takes all rows before any group is
 * finalized.  On sorted input final functions come in between, and grouping sets take turns
 * with each row.  Which rows wait on disk depends on memory, in the server too, so we only
 * avoid what is likely.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "executor/nodeAgg.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/plans.h"
#include "expr/traits.h"
#include "node/plan.h"
#include "planner/volatility.h"

/* The part of the budget that is surely left for groups. */
#define GROUPS_SHARE 0.75

static List *
step_functions(const Aggref *aggref)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggref->aggfnoid));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggref->aggfnoid);

	Form_pg_aggregate form = (Form_pg_aggregate) GETSTRUCT(tuple);
	List *functions = DO_AGGSPLIT_COMBINE(aggref->aggsplit)
						  ? list_make2_oid(form->aggcombinefn, form->aggdeserialfn)
						  : list_make1_oid(form->aggtransfn);

	ReleaseSysCache(tuple);
	return list_delete_oid(functions, InvalidOid);
}

bool
gv_step_has_volatility(const Aggref *aggref, char volatility)
{
	ListCell *cell;

	foreach(cell, step_functions(aggref))
	{
		if (func_volatile(lfirst_oid(cell)) == volatility)
			return true;
	}
	return false;
}

static bool
is_written_in_c(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);

	Oid language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;

	ReleaseSysCache(tuple);
	return language == ClanguageId;
}

/* We trust an extension's C code not to set the session's time zone as it adds up a row. */
static bool
may_change_settings(const Aggref *aggref)
{
	ListCell *cell;

	foreach(cell, step_functions(aggref))
	{
		if (func_volatile(lfirst_oid(cell)) == PROVOLATILE_VOLATILE &&
			!is_written_in_c(lfirst_oid(cell)))
			return true;
	}
	return false;
}

/* Is it one of the server's functions that are stable for the sake of the clock or the zone? */
static bool
is_zoned(Oid function, Oid result, List *args)
{
	bool has_timestamp = result == TIMESTAMPTZOID;
	ListCell *cell;

	foreach(cell, args)
		has_timestamp |= exprType(lfirst(cell)) == TIMESTAMPTZOID;
	return has_timestamp && function < FirstGenbkiObjectId &&
		   func_volatile(function) == PROVOLATILE_STABLE;
}

/* Puts a COALESCE of its arguments in the place of each such call. */
static Node *
hide_zoned_calls(Node *node, void *unused)
{
	if (node == NULL)
		return NULL;
	node = expression_tree_mutator(node, hide_zoned_calls, NULL);

	List *args = IsA(node, FuncExpr) ? ((FuncExpr *) node)->args
				 : IsA(node, OpExpr) ? ((OpExpr *) node)->args
									 : NIL;
	Oid function = IsA(node, FuncExpr) ? ((FuncExpr *) node)->funcid
				   : IsA(node, OpExpr) ? ((OpExpr *) node)->opfuncid
									   : InvalidOid;

	if (!IsA(node, SQLValueFunction) &&
		!(OidIsValid(function) && is_zoned(function, exprType(node), args)))
		return node;

	CoalesceExpr *stand_in = makeNode(CoalesceExpr);

	stand_in->coalescetype = exprType(node);
	stand_in->args = args;
	return (Node *) stand_in;
}

/* An aggregate that is not built in counts as immutable, whatever its functions are. */
static bool
has_own_aggregate(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if ((IsA(node, Aggref) && ((Aggref *) node)->aggfnoid >= FirstGenbkiObjectId) ||
		(IsA(node, WindowFunc) && ((WindowFunc *) node)->winfnoid >= FirstGenbkiObjectId))
		return true;
	return expression_tree_walker(node, has_own_aggregate, NULL);
}

static bool
observes(Node *exprs)
{
	return !gv_expr_is_immutable(exprs) || has_own_aggregate(exprs, NULL);
}

static bool
observes_more_than_settings(Node *exprs)
{
	return observes(hide_zoned_calls(exprs, NULL));
}

static bool
may_spill(const Agg *agg, int naggregates)
{
	Size entry =
		hash_agg_entry_size(naggregates, outerPlan(agg)->plan_width, agg->transitionSpace);

	return (double) agg->numGroups * (double) entry >
		   GROUPS_SHARE * (double) get_hash_memory_limit();
}

bool
gv_keeps_volatile_order(const PlannedStmt *planned, Agg *agg)
{
	List *aggrefs = gv_find_aggrefs((Node *) list_make2(agg->plan.targetlist, agg->plan.qual));
	bool (*is_observer)(Node *) = observes_more_than_settings;
	List *arguments = NIL;
	ListCell *cell;

	if (agg->groupingSets != NIL || planned->hasModifyingCTE || planned->rowMarks != NIL)
		return false;
	if (agg->aggstrategy != AGG_PLAIN &&
		(agg->aggstrategy != AGG_HASHED || may_spill(agg, list_length(aggrefs))))
		return false;

	foreach(cell, aggrefs)
	{
		Aggref *aggref = lfirst(cell);

		/* The server runs these steps as it finalizes, each aggregate's in turn. */
		if (aggref->aggdistinct != NIL || aggref->aggorder != NIL
				? gv_step_has_volatility(aggref, PROVOLATILE_VOLATILE)
				: gv_step_has_volatility(aggref, PROVOLATILE_STABLE))
			return false;
		if (may_change_settings(aggref))
			is_observer = observes;
		arguments = lappend(lappend(arguments, aggref->args), aggref->aggfilter);
	}

	/* A CTE or an InitPlan runs when a row first needs it. */
	foreach(cell, planned->subplans)
	{
		if (gv_plan_tree_has(lfirst(cell), is_observer))
			return false;
	}
	return !is_observer((Node *) arguments) && !gv_plan_tree_has(outerPlan(agg), is_observer);
}
