/*
 * eligibility.c
 *		What the node can compute exactly.  Paths and finished plans ask alike.
 *
 * Batches change the order in which different aggregates see a row, so no argument
 * may be volatile.  For volatile transition functions, see volatility.c.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "accum/states.h"
#include "expr/traits.h"
#include "node/plan.h"
#include "planner/eligibility.h"
#include "planner/volatility.h"

/* Each table has scratch space and tape buffers of its own, which no budget can shrink away. */
#define MAX_TABLES 256

/* A precision of about 40 digits. */
#define MAX_NARROW_NUMERIC_BYTES 32

static FormData_pg_aggregate
read_aggregate(const Aggref *aggref)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggref->aggfnoid));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggref->aggfnoid);

	FormData_pg_aggregate form = *(Form_pg_aggregate) GETSTRUCT(tuple);

	ReleaseSysCache(tuple);
	return form;
}

static bool
has_volatility(Oid function, char volatility)
{
	return OidIsValid(function) && func_volatile(function) == volatility;
}

static Node *
per_row_expressions(const Aggref *aggref)
{
	return (Node *) list_make2(aggref->args, aggref->aggfilter);
}

static bool
is_mutable(const Aggref *aggref)
{
	return !gv_expr_is_immutable(per_row_expressions(aggref)) ||
		   gv_step_has_volatility(aggref, PROVOLATILE_STABLE);
}

/* For its transition function, even if this Aggref only combines states. */
static bool
has_kernel(const Aggref *aggref)
{
	Aggref whole = *aggref;

	whole.aggsplit = AGGSPLIT_SIMPLE;
	return gv_accumulator_traits(&whole).kernel;
}

/* Can rows that tie in an aggregate's ORDER BY differ in what it is given? */
static bool
has_unsorted_argument(const Aggref *aggref)
{
	ListCell *cell;

	foreach(cell, aggref->args)
	{
		TargetEntry *argument = lfirst_node(TargetEntry, cell);

		if (argument->ressortgroupref == 0 && !IsA(argument->expr, Const))
			return true;
	}
	return false;
}

/* Of the server's own aggregates, only those that collect or pick values show their order. */
static bool
shows_order(const Aggref *aggref)
{
	if (gv_step_has_volatility(aggref, PROVOLATILE_VOLATILE))
		return true;
	if (aggref->aggdistinct != NIL || has_kernel(aggref) ||
		(aggref->aggorder != NIL && !has_unsorted_argument(aggref)))
		return false;
	if (OidIsValid(read_aggregate(aggref).aggsortop))
		return false;
	if (aggref->aggfnoid >= FirstGenbkiObjectId)
		return true;

	Oid declared = get_func_rettype(aggref->aggfnoid);

	return declared != NUMERICOID && declared != INTERVALOID && declared != MONEYOID &&
		   declared != BITOID;
}

/* A numeric of declared precision is too short for any sum of them to overflow. */
static bool
may_fail(const Aggref *aggref)
{
	if (aggref->aggfnoid >= FirstGenbkiObjectId || aggref->aggkind != AGGKIND_NORMAL ||
		gv_expr_may_fail(per_row_expressions(aggref)) || gv_accumulator_traits(aggref).collects)
		return true;

	FormData_pg_aggregate form = read_aggregate(aggref);

	switch (form.aggtransfn)
	{
		case F_BOOLAND_STATEFUNC:
		case F_BOOLOR_STATEFUNC:
		case F_INT2_AVG_ACCUM:
		case F_INT2_SUM:
		case F_INT4_AVG_ACCUM:
		case F_INT4_SUM:
		case F_INT8_AVG_ACCUM:
		case F_INT8INC:
		case F_INT8INC_ANY:
			return false;
		case F_NUMERIC_AVG_ACCUM:
			return exprTypmod((Node *) linitial_node(TargetEntry, aggref->args)->expr) < 0;
		default:
			return !OidIsValid(form.aggsortop) || !has_kernel(aggref);
	}
}

static bool
any_aggregate(const Plan *agg, bool (*test)(const Aggref *aggref))
{
	ListCell *cell;

	foreach(cell, gv_find_aggrefs((Node *) list_make2(agg->targetlist, agg->qual)))
	{
		if (test(lfirst(cell)))
			return true;
	}
	return false;
}

bool
gv_shows_input_order(const Plan *agg)
{
	return any_aggregate(agg, shows_order);
}

bool
gv_aggregates_may_fail(const Plan *agg)
{
	return any_aggregate(agg, may_fail);
}

bool
gv_aggregates_are_mutable(const Plan *agg)
{
	return any_aggregate(agg, is_mutable);
}

static bool
find_volatile_aggregate(Node *node, void *unused)
{
	if (node == NULL)
		return false;

	Oid function = IsA(node, Aggref) ? ((Aggref *) node)->aggfnoid
				   : IsA(node, WindowFunc) && ((WindowFunc *) node)->winagg
					   ? ((WindowFunc *) node)->winfnoid
					   : InvalidOid;

	if (function >= FirstGenbkiObjectId)
	{
		FormData_pg_aggregate form = read_aggregate(&(Aggref){.aggfnoid = function});

		if (has_volatility(form.aggtransfn, PROVOLATILE_VOLATILE) ||
			has_volatility(form.aggfinalfn, PROVOLATILE_VOLATILE))
			return true;
	}
	return expression_tree_walker(node, find_volatile_aggregate, NULL);
}

bool
gv_has_volatile_aggregate(Node *exprs)
{
	return find_volatile_aggregate(exprs, NULL);
}

/* name's hash function ignores the collation that its equality obeys. */
static bool
holds_inexact_name(Oid type, Oid collation)
{
	check_stack_depth();
	type = getBaseType(type);
	if (type == NAMEOID)
		return OidIsValid(collation) && !get_collation_isdeterministic(collation);

	switch (get_typtype(type))
	{
		case TYPTYPE_RANGE:
			return holds_inexact_name(get_range_subtype(type), get_range_collation(type));
		case TYPTYPE_MULTIRANGE:
			return holds_inexact_name(get_multirange_range(type), InvalidOid);
		case TYPTYPE_COMPOSITE:
		{
			TupleDesc fields = lookup_rowtype_tupdesc_copy(type, -1);

			for (int f = 0; f < fields->natts; f++)
			{
				Form_pg_attribute field = TupleDescAttr(fields, f);

				if (!field->attisdropped &&
					holds_inexact_name(field->atttypid, field->attcollation))
					return true;
			}
			return false;
		}
		default:
			return OidIsValid(get_element_type(type)) &&
				   holds_inexact_name(get_element_type(type), collation);
	}
}

/* An operator that containers share claims to hash them all; only the type knows better. */
bool
gv_hashing_matches_sorting(Oid equality, Node *key)
{
	Oid type = exprType(key);
	TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC);

	return op_hashjoinable(equality, type) &&
		   (equality != entry->eq_opr || OidIsValid(entry->hash_proc)) &&
		   !holds_inexact_name(type, exprCollation(key));
}

GvRefusal
gv_check_hashing(const Plan *input, int nkeys, const AttrNumber *attnos, const Oid *equalities)
{
	for (int k = 0; k < nkeys; k++)
	{
		TargetEntry *key = get_tle_by_resno(input->targetlist, attnos[k]);

		if (!gv_hashing_matches_sorting(equalities[k], (Node *) key->expr))
			return GV_REFUSED_UNHASHABLE;
	}
	return enable_hashagg ? GV_ACCEPTED : GV_REFUSED_HASHING_DISABLED;
}

bool
gv_hashing_finds_matches(const HashJoin *join)
{
	ListCell *cell;

	foreach(cell, join->hashclauses)
	{
		const OpExpr *clause = lfirst_node(OpExpr, cell);

		if (holds_inexact_name(exprType(linitial(clause->args)), clause->inputcollid) ||
			holds_inexact_name(exprType(lsecond(clause->args)), clause->inputcollid))
			return false;
	}
	return true;
}

static bool
has_wide_numeric_argument(const Aggref *aggref)
{
	ListCell *cell;

	foreach(cell, aggref->args)
	{
		Node *argument = (Node *) lfirst_node(TargetEntry, cell)->expr;
		int32 typmod = exprTypmod(argument);

		if (getBaseTypeAndTypmod(exprType(argument), &typmod) == NUMERICOID &&
			(typmod < 0 || numeric_maximum_size(typmod) > MAX_NARROW_NUMERIC_BYTES))
			return true;
	}
	return false;
}

/* An internal state that declares its size is taken at its word, unless it adds up numerics. */
static bool
is_unbounded(const Aggref *aggref)
{
	if (aggref->aggtranstype == INTERNALOID)
		return read_aggregate(aggref).aggtransspace <= 0 || has_wide_numeric_argument(aggref);
	return get_typlen(aggref->aggtranstype) < 0;
}

static void
note_collecting(const Aggref *aggref, GvAggregatesInfo *info)
{
	ListCell *cell;

	foreach(cell, info->collecting)
	{
		if (lfirst_node(Aggref, cell)->aggtransno == aggref->aggtransno)
			return;
	}
	info->collecting = lappend(info->collecting, unconstify(Aggref *, aggref));
}

static GvRefusal
examine_aggregate(const Aggref *aggref, GvAggregatesInfo *info)
{
	Node *per_row = per_row_expressions(aggref);

	if (list_length(aggref->args) > FUNC_MAX_ARGS)
		return GV_REFUSED_COMPLEX_ARGUMENT;
	if (!gv_expr_supported(per_row))
		return gv_expr_is_volatile(per_row) ? GV_REFUSED_VOLATILE_ARGUMENT
											: GV_REFUSED_COMPLEX_ARGUMENT;

	GvAccumulatorTraits traits = gv_accumulator_traits(aggref);

	if (traits.collects)
		note_collecting(aggref, info);
	else if (aggref->aggdistinct != NIL)
	{
		if (!gv_hashing_matches_sorting(
				linitial_node(SortGroupClause, aggref->aggdistinct)->eqop,
				(Node *) linitial_node(TargetEntry, aggref->args)->expr))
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

	/* These have a state for one group at a time, and no plan promises an order for ties. */
	if (traits.collects)
		info->shows_ties |= shows_order(aggref);
	else
	{
		info->unbounded |= is_unbounded(aggref);
		info->shows_order |= shows_order(aggref);
	}
	info->volatile_steps |= gv_step_has_volatility(aggref, PROVOLATILE_VOLATILE);
	info->shows_order |= info->volatile_steps;
	return GV_ACCEPTED;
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
	if ((int64) nsets * (1 + info.ndistinct + list_length(info.collecting)) > MAX_TABLES)
		info.refusal = GV_REFUSED_TOO_MANY_TABLES;
	return info;
}
