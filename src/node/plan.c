/*
 * plan.c
 *		The shape of a GroupValuesAgg plan node.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "node/plan.h"

List *
gv_encode_options(const GvPlanOptions *options)
{
	List *encoded = list_make1(list_make2_int(options->streaming, options->top_n));

	for (int k = 0; k < options->nsort_keys; k++)
	{
		const GvSortKey *key = &options->sort_keys[k];

		encoded = lappend(encoded, list_make4_oid(key->resno, key->ordering, key->collation,
												  key->nulls_first));
	}
	return encoded;
}

GvPlanOptions
gv_decode_options(List *encoded)
{
	GvPlanOptions options = {
		.streaming = linitial_int(linitial(encoded)),
		.top_n = lsecond_int(linitial(encoded)),
		.nsort_keys = list_length(encoded) - 1,
		.sort_keys = palloc(list_length(encoded) * sizeof(GvSortKey)),
	};

	for (int k = 0; k < options.nsort_keys; k++)
	{
		List *key = list_nth(encoded, k + 1);

		options.sort_keys[k] = (GvSortKey){(AttrNumber) linitial_oid(key), lsecond_oid(key),
										   lthird_oid(key), lfourth_oid(key) != 0};
	}
	return options;
}

static GvGroupingSet *
make_set(const Agg *agg, int nkeys, bool always_one_group)
{
	GvGroupingSet *set = palloc(sizeof(GvGroupingSet));

	*set = (GvGroupingSet){nkeys,
						   agg->grpColIdx,
						   agg->grpOperators,
						   agg->grpCollations,
						   always_one_group,
						   (double) agg->numGroups};
	return set;
}

/* A hashed Agg is one set.  A sorted one is a rollup, whose sets are prefixes of its keys. */
static List *
add_sets(List *sets, const Agg *agg)
{
	ListCell *cell;

	if (agg->aggstrategy == AGG_HASHED || agg->aggstrategy == AGG_MIXED ||
		agg->groupingSets == NIL)
		return lappend(sets, make_set(agg, agg->numCols, agg->aggstrategy == AGG_PLAIN));

	foreach(cell, agg->groupingSets)
		sets = lappend(sets, make_set(agg, list_length(lfirst(cell)), lfirst(cell) == NIL));
	return sets;
}

List *
gv_grouping_sets(const Agg *agg)
{
	List *sets = add_sets(NIL, agg);
	ListCell *cell;

	foreach(cell, agg->chain)
		sets = add_sets(sets, lfirst_node(Agg, cell));
	return sets;
}

static bool
find_unaggregated(Node *node, void *attnos)
{
	if (node == NULL || IsA(node, Aggref))
		return false;
	if (IsA(node, Var))
		*(Bitmapset **) attnos =
			bms_add_member(*(Bitmapset **) attnos, ((Var *) node)->varattno);
	return expression_tree_walker(node, find_unaggregated, attnos);
}

Bitmapset *
gv_output_attnos(const Agg *agg)
{
	Bitmapset *attnos = NULL;

	find_unaggregated((Node *) agg->plan.targetlist, &attnos);
	find_unaggregated((Node *) agg->plan.qual, &attnos);
	return attnos;
}

static bool
find_aggrefs(Node *node, void *aggrefs)
{
	if (node == NULL || !IsA(node, Aggref))
		return expression_tree_walker(node, find_aggrefs, aggrefs);
	*(List **) aggrefs = lappend(*(List **) aggrefs, node);
	return false;
}

List *
gv_find_aggrefs(Node *exprs)
{
	List *aggrefs = NIL;

	find_aggrefs(exprs, &aggrefs);
	return aggrefs;
}
