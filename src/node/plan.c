/*
 * plan.c
 *		The shape of a GroupValuesAgg plan node.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/snapmgr.h"

#include "base/build.h"
#include "node/plan.h"

/*
 * Release 1.0.0 checks no stamp.  A worker that has loaded it stops at this node,
 * which it does not know, with an error that quotes the name.
 */
#define MARKER_NAME "groupvalues: reconnect to use the installed library"

/* The marker, the stamp and a list of numbers come first.  A list for each sort key follows. */
#define FIRST_SORT_KEY 3

static void
copy_marker(ExtensibleNode *to, const ExtensibleNode *from)
{
}

static bool
markers_equal(const ExtensibleNode *a, const ExtensibleNode *b)
{
	return true;
}

static void
write_marker(StringInfo text, const ExtensibleNode *marker)
{
}

static void
read_marker(ExtensibleNode *marker)
{
}

static const ExtensibleNodeMethods marker_methods = {
	MARKER_NAME, sizeof(ExtensibleNode), copy_marker, markers_equal, write_marker, read_marker,
};

void
gv_plan_startup(void)
{
	RegisterExtensibleNodeMethods(&marker_methods);
}

List *
gv_encode_options(const GvPlanOptions *options)
{
	ExtensibleNode *marker = makeNode(ExtensibleNode);
	List *numbers =
		list_make5_int(options->streaming, options->top_n, options->rules.immutable_only,
					   options->rules.keep_order, options->replaces_sort);
	List *encoded = list_make3(marker, makeString(pstrdup(gv_build_stamp)),
							   lappend_int(numbers, options->exchanges));

	marker->extnodename = MARKER_NAME;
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
	gv_check_stamp(IsA(linitial(encoded), ExtensibleNode) ? strVal(lsecond(encoded)) : NULL);

	List *numbers = lthird(encoded);
	GvPlanOptions options = {
		.streaming = linitial_int(numbers),
		.top_n = lsecond_int(numbers),
		.replaces_sort = list_nth_int(numbers, 4),
		.exchanges = llast_int(numbers),
		.rules = {.immutable_only = lthird_int(numbers), .keep_order = lfourth_int(numbers)},
		.nsort_keys = list_length(encoded) - FIRST_SORT_KEY,
		.sort_keys = palloc(list_length(encoded) * sizeof(GvSortKey)),
	};

	for (int k = 0; k < options.nsort_keys; k++)
	{
		List *key = list_nth(encoded, FIRST_SORT_KEY + k);

		options.sort_keys[k] = (GvSortKey){(AttrNumber) linitial_oid(key), lsecond_oid(key),
										   lthird_oid(key), lfourth_oid(key) != 0};
	}
	return options;
}

/* Under EvalPlanQual a scan returns one row.  Only MVCC lets the heap list a page's tuples. */
GvInputRules
gv_complete_rules(GvInputRules rules, const Plan *plan, const EState *estate)
{
	rules.shares_memory = plan->parallel_aware;
	rules.rtable = estate->es_range_table;
	rules.by_rows = estate->es_epq_active != NULL || !IsMVCCSnapshot(estate->es_snapshot);
	return rules;
}

List *
gv_repeat_columns(const Plan *plan, int varno, List *labels)
{
	List *tlist = NIL;
	ListCell *column;
	ListCell *label;

	forboth(column, plan->targetlist, label, labels)
	{
		TargetEntry *original = lfirst(column);
		TargetEntry *entry = flatCopyTargetEntry(lfirst(label));

		entry->expr = IsA(original->expr, Const)
						  ? original->expr
						  : (Expr *) makeVarFromTargetEntry(varno, original);
		tlist = lappend(tlist, entry);
	}
	return tlist;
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
	if (node == NULL)
		return false;
	if (IsA(node, Aggref))
		return find_unaggregated((Node *) ((Aggref *) node)->aggdirectargs, attnos);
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
