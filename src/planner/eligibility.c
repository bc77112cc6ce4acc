/*
 * eligibility.c
 *		What the node can compute exactly.  Paths and finished plans ask alike.
 *
 * Batches change the order in which different aggregates see a row, so nothing
 * that runs for each row may be volatile.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "accum/states.h"
#include "expr/traits.h"
#include "node/plan.h"
#include "planner/eligibility.h"

/* Each table has scratch space and tape buffers of its own, which no budget can shrink away. */
#define MAX_TABLES 256

static bool
is_volatile(Oid function)
{
	return OidIsValid(function) && func_volatile(function) == PROVOLATILE_VOLATILE;
}

/* An internal state that declares its size is taken at its word. */
static bool
is_unbounded(const Aggref *aggref, Form_pg_aggregate form)
{
	if (aggref->aggtranstype == INTERNALOID)
		return form->aggtransspace <= 0;
	return get_typlen(aggref->aggtranstype) < 0 && aggref->aggtranstype != NUMERICOID;
}

static GvRefusal
examine_functions(const Aggref *aggref, GvAggregatesInfo *info)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggref->aggfnoid));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggref->aggfnoid);

	Form_pg_aggregate form = (Form_pg_aggregate) GETSTRUCT(tuple);
	bool volatile_step =
		DO_AGGSPLIT_COMBINE(aggref->aggsplit)
			? is_volatile(form->aggcombinefn) || is_volatile(form->aggdeserialfn)
			: is_volatile(form->aggtransfn);

	info->unbounded |= is_unbounded(aggref, form);
	ReleaseSysCache(tuple);
	return volatile_step ? GV_REFUSED_VOLATILE_TRANSITION : GV_ACCEPTED;
}

static GvRefusal
examine_aggregate(const Aggref *aggref, GvAggregatesInfo *info)
{
	Node *per_row = (Node *) list_make2(aggref->args, aggref->aggfilter);

	if (aggref->aggkind != AGGKIND_NORMAL || aggref->aggorder != NIL)
		return GV_REFUSED_ORDERED_AGGREGATE;
	if (!gv_expr_supported(per_row))
		return gv_expr_is_volatile(per_row) ? GV_REFUSED_VOLATILE_ARGUMENT
											: GV_REFUSED_COMPLEX_ARGUMENT;

	GvAccumulatorTraits traits = gv_accumulator_traits(aggref);

	if (aggref->aggdistinct != NIL)
	{
		if (!traits.order_free || traits.decimal_args || list_length(aggref->args) != 1)
			return GV_REFUSED_ORDERED_DISTINCT;
		if (!linitial_node(SortGroupClause, aggref->aggdistinct)->hashable)
			return GV_REFUSED_UNHASHABLE;
		info->ndistinct++;
	}
	info->mergeable &= traits.mergeable;
	if (traits.kernel)
	{
		info->nkernels++;
		return GV_ACCEPTED;
	}
	info->ngeneric++;
	return examine_functions(aggref, info);
}

GvAggregatesInfo
gv_examine_aggregates(List *tlist, Node *having, int nsets)
{
	GvAggregatesInfo info = {.mergeable = true};
	ListCell *cell;

	foreach(cell, gv_find_aggrefs((Node *) list_make2(tlist, having)))
	{
		info.refusal = examine_aggregate(lfirst(cell), &info);
		if (info.refusal != GV_ACCEPTED)
			return info;
	}
	if ((int64) nsets * (1 + info.ndistinct) > MAX_TABLES)
		info.refusal = GV_REFUSED_TOO_MANY_TABLES;
	return info;
}
