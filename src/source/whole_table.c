/*
 * whole_table.c
 *		Reading the whole table in the place of a bitmap that would name much of it.
 *
 * The server weighs an index against its own sequential scan, and ours is several times
 * cheaper.  But an estimate is no ground for turning a lookup into a scan.  So when a
 * bitmap heap scan starts, its index conditions are tested on a sample of the table's
 * pages.  If enough rows pass, every page is read and its rows are rechecked, in the order
 * that an exact bitmap gives, and the index is never searched.
 *
 * This is only for a table in shared buffers, where reading more pages costs no I/O.
 */
#include "postgres.h"

#include "access/xact.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/settings.h"
#include "kernels/compare.h"
#include "kernels/registry.h"
#include "source/visible.h"
#include "source/whole_table.h"

/* The sample is read in rounds, each spread over the table, and ends if one finds nothing. */
#define SAMPLE_ROUNDS 4
#define PAGES_PER_ROUND 8
#define SAMPLE_PAGES (SAMPLE_ROUNDS * PAGES_PER_ROUND)

/*
 * Measured, in units of a row's way through the index and the bitmap: a page that the
 * bitmap names; and, with a margin, a page that is read in order and each of its rows.
 */
#define NAMED_PAGE_COST 20
#define SCANNED_PAGE_COST 16
#define SCANNED_ROW_COST 0.125

/* A scan that is expected to find fewer is not sampled. */
#define MIN_ROWS_PER_PAGE 4

typedef struct WholeTable
{
	GvSupplier supplier;
	BitmapHeapScanState *node;
	GvSupplier *bitmap;
	GvSupplier *sequential;
	GvSupplier *chosen; /* NULL until the scan starts */
	TableScanDesc *desc;
	GvCounters *counters;
} WholeTable;

static bool
is_column(Node *node)
{
	return IsA(strip_implicit_coercions(node), Var) &&
		   (IsA(node, Var) || IsA(node, RelabelType));
}

/* The other side is evaluated once, as the index scan would. */
static bool
is_plain_comparison(Oid function, List *args, Oid collation)
{
	const GvCallKernel *kernel = gv_call_kernel_find(function);

	if (kernel == NULL || list_length(args) != 2 || !is_column(linitial(args)) ||
		contain_var_clause(lsecond(args)) || contain_subplans(lsecond(args)))
		return false;
	if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
		return false;
	return kernel->equality != GV_NOT_HASHABLE || get_typlen(exprType(linitial(args))) > 0;
}

static bool
can_test_every_row(Node *condition)
{
	OpExpr *comparison = (OpExpr *) condition;
	ScalarArrayOpExpr *list = (ScalarArrayOpExpr *) condition;

	if (IsA(condition, OpExpr))
		return is_plain_comparison(comparison->opfuncid, comparison->args,
								   comparison->inputcollid);
	if (IsA(condition, ScalarArrayOpExpr))
		return is_plain_comparison(list->opfuncid, list->args, list->inputcollid) &&
			   gv_call_kernel_find(list->opfuncid)->equality != GV_NOT_HASHABLE &&
			   gv_call_kernel_find(list->opfuncid)->variant == GV_EQ;
	return IsA(condition, NullTest) && is_column((Node *) ((NullTest *) condition)->arg);
}

bool
gv_can_test_every_row(List *conditions)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		if (!can_test_every_row(lfirst(cell)))
			return false;
	}
	return conditions != NIL;
}

bool
gv_may_read_whole_table(ScanState *node)
{
	const BitmapHeapScan *plan = (const BitmapHeapScan *) node->ps.plan;
	const BitmapIndexScan *index = (const BitmapIndexScan *) outerPlan(plan);
	double npages = (BlockNumber) node->ss_currentRelation->rd_rel->relpages;

	/*
	 * A serializable scan would lock the whole table.  And the filter must meet no row
	 * that the index keeps from it, so each of the index's conditions has to be rechecked.
	 */
	return enable_seqscan && IsA(index, BitmapIndexScan) &&
		   (npages >= GV_WHOLE_TABLE_MIN_PAGES || gv_debug_force) &&
		   index->scan.plan.plan_rows >= npages * MIN_ROWS_PER_PAGE &&
		   !IsolationIsSerializable() &&
		   list_difference(index->indexqualorig, plan->bitmapqualorig) == NIL &&
		   gv_can_test_every_row(plan->bitmapqualorig);
}

/* What the sampled pages would cost each way. */
typedef struct Costs
{
	double bitmap;
	double sequential;
} Costs;

static void
sample_page(WholeTable *self, HeapScanDesc heap, BlockNumber block, Costs *costs)
{
	heap->rs_cbuf = ReadBuffer(heap->rs_base.rs_rd, block);
	heap->rs_cblock = block;

	GvTuples tuples = gv_visible_tuples(heap);
	int matches = gv_scan_count_rechecked(&self->supplier, tuples);

	ReleaseBuffer(heap->rs_cbuf);
	heap->rs_cbuf = InvalidBuffer;
	costs->bitmap += matches > 0 ? NAMED_PAGE_COST + matches : 0;
	costs->sequential += SCANNED_PAGE_COST + tuples.count * SCANNED_ROW_COST;
}

static bool
bitmap_would_cost_more(WholeTable *self, HeapScanDesc heap)
{
	Costs costs = {0};

	for (int round = 0; round < SAMPLE_ROUNDS && heap->rs_nblocks > 0; round++)
	{
		double before = costs.bitmap;

		for (uint64 place = round; place < SAMPLE_PAGES; place += SAMPLE_ROUNDS)
			sample_page(self, heap, place * heap->rs_nblocks / SAMPLE_PAGES, &costs);
		if (costs.bitmap == before)
			return false;
	}
	return costs.bitmap > costs.sequential;
}

/* An index points to the line of a row's first version, so a bitmap has that order. */
static void
order_by_roots(HeapScanDesc heap, GvTuples tuples)
{
	OffsetNumber *lines = heap->rs_vistuples;
	OffsetNumber roots[MaxHeapTuplesPerPage];

	/* The lines of a page with no trace of an update are not listed there. */
	if (tuples.lines != lines)
		return;

	LockBuffer(heap->rs_cbuf, BUFFER_LOCK_SHARE);
	heap_get_root_tuples(tuples.page, roots);
	LockBuffer(heap->rs_cbuf, BUFFER_LOCK_UNLOCK);

	for (int sorted = 1; sorted < tuples.count; sorted++)
	{
		OffsetNumber line = lines[sorted];
		int place = sorted;

		for (; place > 0 && roots[lines[place - 1] - 1] > roots[line - 1]; place--)
			lines[place] = lines[place - 1];
		lines[place] = line;
	}
}

static bool
next_rows(GvSupplier *supplier, int most, GvTuples *tuples, bool *recheck)
{
	WholeTable *self = (WholeTable *) supplier;
	ScanState *scan = &self->node->ss;

	if (self->chosen == NULL)
	{
		/* Like a bitmap's, its pages start at the first, and use no ring. */
		*self->desc = table_beginscan_strat(scan->ss_currentRelation,
											scan->ps.state->es_snapshot, 0, NULL, false, false);
		self->chosen = bitmap_would_cost_more(self, (HeapScanDesc) *self->desc)
						   ? self->sequential
						   : self->bitmap;
	}
	if (!self->chosen->methods->next(self->chosen, most, tuples, recheck))
		return false;
	if (self->chosen == self->sequential)
	{
		order_by_roots((HeapScanDesc) *self->desc, *tuples);
		*recheck = true;
		gv_bitmap_stats(self->node)->lossy_pages++;
		self->counters->of[GV_PAGES_IN_PLACE_OF_BITMAP]++;
	}
	return true;
}

static void
open_both(GvSupplier *supplier, int nattributes)
{
	WholeTable *self = (WholeTable *) supplier;

	self->bitmap->methods->open(self->bitmap, nattributes);
	self->sequential->methods->open(self->sequential, nattributes);
}

static void
end_sequential(WholeTable *self)
{
	self->sequential->methods->release(self->sequential);
	if (*self->desc != NULL)
		table_endscan(*self->desc);
	*self->desc = NULL;

	/* Many small rescans could not each repay a sample. */
	if (self->chosen == self->sequential)
		self->chosen = NULL;
}

static void
rescan_both(GvSupplier *supplier)
{
	WholeTable *self = (WholeTable *) supplier;

	self->bitmap->methods->rescan(self->bitmap);
	end_sequential(self);
}

static void
release_both(GvSupplier *supplier)
{
	WholeTable *self = (WholeTable *) supplier;

	self->bitmap->methods->release(self->bitmap);
	end_sequential(self);
}

static const GvSupplierMethods whole_table_methods = {GV_FROM_HEAP_PAGES, open_both, next_rows,
													  rescan_both, release_both};

GvSupplier *
gv_whole_table_create(ScanState *node, GvSupplier *bitmap, GvSupplier *sequential,
					  TableScanDesc *desc, GvCounters *counters)
{
	WholeTable *self = palloc(sizeof(WholeTable));

	*self =
		(WholeTable){{&whole_table_methods}, (BitmapHeapScanState *) node, bitmap, sequential,
					 .desc = desc,			 .counters = counters};
	return &self->supplier;
}
