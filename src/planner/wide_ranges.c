/*
 * wide_ranges.c
 *		Reads a wide range of an index through a bitmap, so that it can become a page scan.
 *
 * Where a table lies in an index's order, the server reads even half of it by an index
 * scan, which takes us twice as long as all of its pages.  A bitmap heap scan reads the
 * same entries and pages if the estimate is wrong, and the whole table if it proves right;
 * see source/whole_table.c.
 *
 * Rows then come in the table's order, and only after the bitmap is made.  So the scan must
 * be right beneath an aggregation that reads all its input, and cannot show the order.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "accum/states.h"
#include "base/settings.h"
#include "keys/key.h"
#include "node/plan.h"
#include "planner/costs.h"
#include "planner/wide_ranges.h"
#include "source/whole_table.h"

/* Testing all rows is faster if the range has so many for each page, plus this share. */
#define MIN_ROWS_PER_PAGE 20
#define MIN_SHARE_OF_ROWS 0.125

/* A group shows its first row's key, which matters if equal values can differ: 1.0 and 1.00. */
static bool
equal_means_identical(Node *key, Oid equality, Oid collation)
{
	const GvKeyKind *kind = gv_key_kind(get_opcode(equality), collation);

	if (kind == &gv_key_numeric || kind == &gv_key_bpchar)
		return exprTypmod(key) >= 0;
	return kind->integer || kind == &gv_key_string || kind == &gv_key_uuid;
}

static bool
hides_order(const Agg *agg)
{
	ListCell *cell;

	if ((agg->aggstrategy != AGG_PLAIN && agg->aggstrategy != AGG_HASHED) || agg->chain != NIL)
		return false;
	for (int k = 0; k < agg->numCols; k++)
	{
		TargetEntry *key = get_tle_by_resno(outerPlan(agg)->targetlist, agg->grpColIdx[k]);

		if (!equal_means_identical((Node *) key->expr, agg->grpOperators[k],
								   agg->grpCollations[k]))
			return false;
	}
	foreach(cell, gv_find_aggrefs((Node *) list_make2(agg->plan.targetlist, agg->plan.qual)))
	{
		const Aggref *aggref = lfirst_node(Aggref, cell);
		GvAccumulatorTraits traits = gv_accumulator_traits(aggref);

		/* The kernels with internal states keep exact sums. */
		if (!traits.kernel || traits.collects ||
			!(traits.order_free || aggref->aggtranstype == INTERNALOID))
			return false;
	}
	return true;
}

/* The planner holds a lock on both relations. */
static bool
is_wide_range(const IndexScan *scan, const PlannedStmt *planned)
{
	Relation table =
		relation_open(rt_fetch(scan->scan.scanrelid, planned->rtable)->relid, NoLock);
	Relation index = index_open(scan->indexid, NoLock);
	BlockNumber npages = table->rd_rel->relpages;
	bool wide = (npages >= GV_WHOLE_TABLE_MIN_PAGES || gv_debug_force) &&
				scan->scan.plan.plan_rows >= (double) npages * MIN_ROWS_PER_PAGE +
												 table->rd_rel->reltuples * MIN_SHARE_OF_ROWS &&
				index->rd_rel->relam == BTREE_AM_OID && RelationGetIndexPredicate(index) == NIL;

	index_close(index, NoLock);
	relation_close(table, NoLock);
	return wide;
}

static Plan *
through_bitmap(const IndexScan *scan, int node_id)
{
	BitmapIndexScan *entries = makeNode(BitmapIndexScan);
	BitmapHeapScan *rows = makeNode(BitmapHeapScan);

	entries->scan = rows->scan = scan->scan;
	NodeSetTag(entries, T_BitmapIndexScan);
	NodeSetTag(rows, T_BitmapHeapScan);

	entries->scan.plan.targetlist = entries->scan.plan.qual = NIL;
	entries->scan.plan.plan_node_id = node_id;
	entries->scan.plan.plan_width = 0;
	entries->indexid = scan->indexid;
	entries->indexqual = scan->indexqual;
	entries->indexqualorig = scan->indexqualorig;

	rows->scan.plan.lefttree = &entries->scan.plan;
	rows->bitmapqualorig = (List *) copyObjectImpl(scan->indexqualorig);
	return &rows->scan.plan;
}

static Plan *
replace_beneath_node(Plan *plan, const GvAbove *above, void *unused)
{
	if (!gv_is_node(plan))
		return plan;

	const PlannedStmt *planned = above->statement->planned;
	Agg *agg = (Agg *) gv_described_agg(plan);
	const IndexScan *scan = (const IndexScan *) outerPlan(agg);

	/* A range that depends on other rows has no estimate worth the name. */
	if (IsA(scan, IndexScan) && !above->in_workers && bms_is_empty(scan->scan.plan.allParam) &&
		scan->scan.plan.initPlan == NIL && scan->scan.plan.targetlist != NIL &&
		is_wide_range(scan, planned) && gv_can_test_every_row(scan->indexqualorig) &&
		hides_order(agg) && gv_survey_input(planned, plan).supplies[GV_FROM_INDEX] &&
		!gv_statement_is_volatile(above->statement))
		outerPlan(agg) = through_bitmap(scan, gv_last_node_id(above->statement) + 1);
	return plan;
}

void
gv_replace_wide_ranges(GvStatement *statement)
{
	if (enable_bitmapscan && enable_seqscan)
		gv_walk_statement(statement, replace_beneath_node, NULL);
}
