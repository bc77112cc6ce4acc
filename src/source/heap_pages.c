/*
 * heap_pages.c
 *		Supplies the tuples of a sequential or bitmap heap scan a page at a time.
 *
 * A sequential scan's pages come from page_reader.c.  A bitmap scan's node fetches each
 * page's first tuple itself, which leaves the visible ones listed in its scan descriptor.
 * We take them all from there, and mark the page as read.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"

#include "base/compat.h"
#include "source/bitmap_rows.h"
#include "source/heap_pages.h"
#include "source/kinds.h"
#include "source/page_reader.h"
#include "source/sweep.h"
#include "source/visible.h"
#include "source/whole_table.h"

/* Enough of a page for its header and the line pointers of usual tuples. */
#define PAGE_HEAD_BYTES 320

/* The smallest unit of address translation, and how many pages ahead that is begun. */
#define MEMORY_PAGE_BYTES 4096
#define PAGES_TO_TRANSLATE_AHEAD 6

typedef struct Pages
{
	GvSupplier supplier;
	ScanState *scan;
	int nattributes; /* that are read */
	GvPageReader reader;
	TableScanDesc own_desc; /* if set, read in the place of the node's */
	GvTrail trail;			/* of a bitmap scan */
} Pages;

static List *
recheck_quals(const Plan *plan)
{
	return IsA(plan, BitmapHeapScan) ? ((const BitmapHeapScan *) plan)->bitmapqualorig : NIL;
}

/* The server's evaluator refuses a Var that no longer matches its table.  Leave that to it. */
static bool
vars_match_table(Node *exprs, TupleDesc desc)
{
	ListCell *cell;

	foreach(cell, pull_var_clause(exprs, PVC_RECURSE_PLACEHOLDERS))
	{
		Var *var = lfirst_node(Var, cell);

		if (var->varattno > desc->natts)
			return false;

		Form_pg_attribute form = TupleDescAttr(desc, var->varattno - 1);

		if (form->attisdropped || form->atttypid != var->vartype)
			return false;
	}
	return true;
}

/* The table is locked: by the planner, by the executor, or by a worker's leader. */
GvRefusal
gv_check_heap_scan(Oid table, Node *exprs, const GvInputRules *rules)
{
	if (!gv_rules_allow(rules, exprs))
		return GV_REFUSED_EXPRESSION;

	Relation relation = RelationIdGetRelation(table);

	if (!RelationIsValid(relation))
		elog(ERROR, "could not open relation with OID %u", table);

	GvRefusal refusal = GV_ACCEPTED;

	if (relation->rd_tableam != GetHeapamTableAmRoutine())
		refusal = GV_REFUSED_ACCESS_METHOD;
	else if (!vars_match_table(exprs, RelationGetDescr(relation)))
		refusal = GV_REFUSED_EXPRESSION;
	RelationClose(relation);
	return refusal;
}

static GvRefusal
check_scan(const Plan *plan, const GvInputRules *rules)
{
	/* Some releases' bitmap scans skip the heap when no column is wanted. */
	if (IsA(plan, BitmapHeapScan) && plan->targetlist == NIL && plan->qual == NIL)
		return GV_REFUSED_PLAN_FORM;

	return gv_check_heap_scan(
		rt_fetch(((const Scan *) plan)->scanrelid, rules->rtable)->relid,
		(Node *) list_make3(plan->targetlist, plan->qual, recheck_quals(plan)), rules);
}

/* These must be inlined: GCC drops a call to a function that only prefetches. */
static pg_attribute_always_inline void
prefetch_bytes(const char *start, Size bytes, Size stride)
{
	for (Size offset = 0; offset < bytes; offset += stride)
		gv_prefetch_far(start + offset);
}

/* The page is not locked, so its line pointers may be anything, which does for a hint. */
static pg_attribute_always_inline void
prefetch_tuples(Page page, Size bytes)
{
	int nlines = Min(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);

	for (int line = FirstOffsetNumber; line <= nlines; line++)
		prefetch_bytes(page + ItemIdGetOffset(PageGetItemId(page, line)), bytes,
					   GV_CACHE_LINE_BYTES);
}

/* About how much of each tuple on a page like this one is read, in whole cache lines. */
static Size
bytes_read_of_tuple(const Pages *pages, Page page, int ntuples)
{
	int natts = RelationGetNumberOfAttributes(pages->scan->ss_currentRelation);

	if (pages->nattributes == 0 && PageIsAllVisible(page))
		return 0;
	return (Size) 2 * GV_CACHE_LINE_BYTES +
		   BLCKSZ / Max(ntuples, 1) * pages->nattributes / Max(natts, 1);
}

/* Begins to fetch the two pages after the current one: all of them, or only what is read. */
static void
prefetch_pages(const Pages *pages, GvTuples current, Page next, Page after_next)
{
	Size bytes = bytes_read_of_tuple(pages, current.page, current.count);

	if (bytes * current.count > BLCKSZ / 2)
		gv_sweep_page(after_next);
	else
	{
		prefetch_bytes(after_next, PAGE_HEAD_BYTES, GV_CACHE_LINE_BYTES);
		if (bytes > 0)
			prefetch_tuples(next, bytes);
	}
	gv_sweep_on();

	/* The pages that follow are most likely in the buffers that do. */
	intptr_t stride = after_next < next ? -BLCKSZ : BLCKSZ;

	prefetch_bytes((const char *) ((intptr_t) after_next + PAGES_TO_TRANSLATE_AHEAD * stride),
				   BLCKSZ, MEMORY_PAGE_BYTES);
}

static bool
next_sequential_page(GvSupplier *supplier, int most, GvTuples *tuples, bool *recheck)
{
	Pages *pages = (Pages *) supplier;
	ScanState *scan = pages->scan;
	GvPageReader *reader = &pages->reader;

	/* A parallel scan has been begun for us. */
	if (pages->own_desc == NULL && scan->ss_currentScanDesc == NULL)
		scan->ss_currentScanDesc =
			table_beginscan(scan->ss_currentRelation, scan->ps.state->es_snapshot, 0, NULL);
	if (reader->heap == NULL)
		gv_page_reader_begin(reader, (HeapScanDesc) (pages->own_desc != NULL
														 ? pages->own_desc
														 : scan->ss_currentScanDesc));

	do
	{
		CHECK_FOR_INTERRUPTS();
		gv_sweep_on();
		if (!gv_page_reader_next(reader))
			return false;
		*tuples = gv_visible_tuples(reader->heap);
	} while (tuples->count == 0);

	if (reader->nahead == GV_PAGES_AHEAD)
		prefetch_pages(pages, *tuples, BufferGetPage(reader->ahead[0]),
					   BufferGetPage(reader->ahead[1]));
	gv_count_heap_tuples(scan->ss_currentRelation, tuples->count, 0);
	return true;
}

static bool
next_bitmap_page(GvSupplier *supplier, int most, GvTuples *tuples, bool *needs_recheck)
{
	Pages *pages = (Pages *) supplier;
	BitmapHeapScanState *scan = (BitmapHeapScanState *) pages->scan;
	PlanState *node = &scan->ss.ps;
	ExprState *qual = node->qual;
	ExprState *recheck = scan->bitmapqualorig;
	ProjectionInfo *projection = node->ps_ProjInfo;

	/* With nothing to evaluate, the node returns the next page's first tuple. */
	node->qual = scan->bitmapqualorig = NULL;
	node->ps_ProjInfo = NULL;

	TupleTableSlot *slot = node->ExecProcNodeReal(node);

	node->qual = qual;
	scan->bitmapqualorig = recheck;
	node->ps_ProjInfo = projection;
	if (TupIsNull(slot))
		return false;

	HeapScanDesc heap = (HeapScanDesc) scan->ss.ss_currentScanDesc;

	Assert(heap->rs_cindex == 1);
	heap->rs_cindex = heap->rs_ntuples;
	gv_count_heap_tuples(scan->ss.ss_currentRelation, 0, (int) heap->rs_ntuples - 1);
	*needs_recheck = gv_bitmap_page_needs_recheck(scan);
	*tuples =
		(GvTuples){BufferGetPage(heap->rs_cbuf), heap->rs_vistuples, (int) heap->rs_ntuples};

	/* While the pages are in consecutive buffers, guess that the next ones are too. */
	bool as_guessed = gv_trail_guess(&pages->trail, heap->rs_cblock) == heap->rs_cbuf;

	gv_trail_note(&pages->trail, heap->rs_cblock, heap->rs_cbuf);

	int64 next = gv_trail_guess(&pages->trail, heap->rs_cblock + 1);
	int64 after_next = gv_trail_guess(&pages->trail, heap->rs_cblock + 2);

	if (as_guessed && gv_is_shared_buffer(next) && gv_is_shared_buffer(after_next))
		prefetch_pages(pages, *tuples, BufferGetPage((Buffer) next),
					   BufferGetPage((Buffer) after_next));
	return true;
}

static void
open_pages(GvSupplier *supplier, int nattributes)
{
	((Pages *) supplier)->nattributes = nattributes;
}

static void
rescan_pages(GvSupplier *supplier)
{
	gv_page_reader_stop(&((Pages *) supplier)->reader);
}

static void
release_pages(GvSupplier *supplier)
{
	gv_page_reader_release(&((Pages *) supplier)->reader);
}

static const GvSupplierMethods sequential_methods = {
	GV_FROM_HEAP_PAGES, open_pages, next_sequential_page, rescan_pages, release_pages};
static const GvSupplierMethods bitmap_methods = {GV_FROM_HEAP_PAGES, open_pages,
												 next_bitmap_page};

static GvSupplier *
create_supplier(ScanState *node, const GvSourceContext *context)
{
	Pages *pages = palloc(sizeof(Pages));

	*pages = (Pages){{IsA(node, SeqScanState) ? &sequential_methods : &bitmap_methods},
					 node,
					 .reader.counters = context->counters};
	gv_trail_init(&pages->trail, node->ss_currentRelation);
	return &pages->supplier;
}

Node *
gv_scan_conditions(const Plan *plan)
{
	return (Node *) list_make2(plan->qual, recheck_quals(plan));
}

bool
gv_can_sieve(const Plan *plan, const GvInputRules *rules)
{
	return !rules->by_rows &&
		   gv_check_heap_scan(rt_fetch(((const Scan *) plan)->scanrelid, rules->rtable)->relid,
							  gv_scan_conditions(plan), rules) == GV_ACCEPTED;
}

GvSource *
gv_sieve_create(ScanState *node, GvPassedTuples *passed, GvSourceContext *context)
{
	return gv_scan_create_sieve(node, create_supplier(node, context),
								recheck_quals(node->ps.plan), passed, context);
}

static GvSource *
create_scan(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	ScanState *scan = (ScanState *) node;
	GvSupplier *supplier = gv_bitmap_rows_create(scan, context->counters);

	if (supplier == NULL)
		supplier = create_supplier(scan, context);
	else if (!context->rules.keep_order && gv_may_read_whole_table(scan))
	{
		Pages *pages = (Pages *) create_supplier(scan, context);

		pages->supplier.methods = &sequential_methods;
		supplier = gv_whole_table_create(scan, supplier, &pages->supplier, &pages->own_desc,
										 context->counters);
	}
	return gv_scan_create(scan, supplier, recheck_quals(node->plan), wanted, context);
}

const GvSourceKind gv_heap_pages_kind = {GV_FROM_HEAP_PAGES, check_scan, NULL, create_scan};
