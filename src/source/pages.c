/*
 * pages.c
 *		A source that reads a sequential or bitmap heap scan a page at a time.
 *
 * The real scan fetches each page's first tuple.  So the server picks the page,
 * pins and prunes it, decides what is visible and takes predicate locks, and
 * leaves the visible tuples listed in its scan descriptor.  This source takes
 * them all from there, and marks the page as read.
 *
 * The quals' columns are decoded first, and the others only for the tuples that
 * pass.  Values are copied, so only one page is ever pinned.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "storage/bufmgr.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/prefetch.h"
#include "expr/expr.h"
#include "expr/traits.h"
#include "source/deform.h"
#include "source/sources.h"

/* Enough of a page for its header and the line pointers of usual tuples. */
#define PAGE_HEAD_BYTES 320

/* With fewer, fetching the whole of a page costs more than missing on each. */
#define MIN_TUPLES_TO_PREFETCH 3

/* The smallest unit of address translation. */
#define MEMORY_PAGE_BYTES 4096

typedef struct Pages
{
	GvSource source;
	ScanState *scan;
	GvDeformer *output;

	/* All NULL if there is nothing to check. */
	GvDeformer *tested;
	GvProgram *program;
	GvQual *recheck;
	GvQual *qual;

	GvTuples unread;	/* of the current page */
	int64 displacement; /* its buffer number less its block number */
	bool needs_recheck;
	bool done;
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

	foreach(cell, pull_var_clause(exprs, 0))
	{
		Var *var = lfirst_node(Var, cell);

		if (var->varattno > desc->natts)
			return false;

		Form_pg_attribute form = TupleDescAttr(desc, var->varattno - 1);

		if (form->attisdropped || form->atttypid != var->vartype ||
			(form->attgenerated != '\0' && form->attgenerated != ATTRIBUTE_GENERATED_STORED))
			return false;
	}
	return true;
}

bool
gv_pages_supported(PlanState *node)
{
	if (!IsA(node, SeqScanState) && !IsA(node, BitmapHeapScanState))
		return false;

	Plan *plan = node->plan;
	Relation table = ((ScanState *) node)->ss_currentRelation;
	Node *exprs = (Node *) list_make3(plan->targetlist, plan->qual, recheck_quals(plan));

	/* Some releases' bitmap scans skip the heap when no column is wanted. */
	if (IsA(plan, BitmapHeapScan) && plan->targetlist == NIL && plan->qual == NIL)
		return false;

	/* Only under an MVCC snapshot does the heap list a page's visible tuples. */
	return table->rd_tableam == GetHeapamTableAmRoutine() &&
		   IsMVCCSnapshot(node->state->es_snapshot) && gv_expr_supported(exprs) &&
		   vars_match_table(exprs, RelationGetDescr(table));
}

static bool
next_sequential_page(Pages *pages)
{
	ScanState *scan = pages->scan;

	/* A parallel scan has been begun for us. */
	if (scan->ss_currentScanDesc == NULL)
		scan->ss_currentScanDesc =
			table_beginscan(scan->ss_currentRelation, scan->ps.state->es_snapshot, 0, NULL);
	if (!table_scan_getnextslot(scan->ss_currentScanDesc, ForwardScanDirection,
								scan->ss_ScanTupleSlot))
		return false;

	HeapScanDesc heap = (HeapScanDesc) scan->ss_currentScanDesc;

	Assert((heap->rs_base.rs_flags & SO_ALLOW_PAGEMODE) && heap->rs_cindex == 0);
	heap->rs_cindex = heap->rs_ntuples - 1;
	gv_count_heap_tuples(scan->ss_currentRelation, (int) heap->rs_ntuples - 1, 0);
	return true;
}

static bool
next_bitmap_page(Pages *pages)
{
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
	pages->needs_recheck = gv_bitmap_page_needs_recheck(scan);
	return true;
}

/* This must be inlined: GCC drops a call to a function that only prefetches. */
static pg_attribute_always_inline void
prefetch_page(Page current, Size pages_ahead, Size bytes, Size stride)
{
	for (Size offset = 0; offset < bytes; offset += stride)
		__builtin_prefetch(
			(const char *) ((uintptr_t) current + pages_ahead * BLCKSZ + offset));
}

/*
 * Memory is the scan's bottleneck.  A table that was read or loaded in order lies
 * in consecutive buffers, so the next one is fetched while this one is decoded,
 * or beforehand if this one has too few tuples.  The one after has its addresses translated,
 * and its head fetched for the server.
 */
static void
begin_page(Pages *pages, HeapScanDesc heap)
{
	Page page = BufferGetPage(heap->rs_cbuf);
	int64 displacement = (int64) heap->rs_cbuf - heap->rs_cblock;
	bool consecutive = displacement == pages->displacement;

	pages->displacement = displacement;
	pages->unread = (GvTuples){page, heap->rs_vistuples, (int) heap->rs_ntuples,
							   consecutive ? page + BLCKSZ : page};
	if (!consecutive)
		return;

	if (heap->rs_ntuples >= MIN_TUPLES_TO_PREFETCH && heap->rs_ntuples < GV_TUPLES_TO_SWEEP)
		prefetch_page(page, 1, BLCKSZ, GV_CACHE_LINE_BYTES);
	prefetch_page(page, 2, PAGE_HEAD_BYTES, GV_CACHE_LINE_BYTES);
	prefetch_page(page, 2, BLCKSZ, MEMORY_PAGE_BYTES);
}

static bool
next_page(Pages *pages)
{
	CHECK_FOR_INTERRUPTS();

	MemoryContext caller = MemoryContextSwitchTo(pages->scan->ps.state->es_query_cxt);

	pages->done = IsA(pages->scan, SeqScanState) ? !next_sequential_page(pages)
												 : !next_bitmap_page(pages);
	MemoryContextSwitchTo(caller);
	if (!pages->done)
		begin_page(pages, (HeapScanDesc) pages->scan->ss_currentScanDesc);
	return !pages->done;
}

/* Returns the tuples that pass, whose line pointers go to "passed". */
static GvTuples
filter(Pages *pages, GvTuples tuples, OffsetNumber *passed)
{
	int count = tuples.count;
	GvRows rows = gv_rows_first(count);

	gv_deformer_start_batch(pages->tested);
	gv_deform(pages->tested, tuples, 0);
	gv_program_start_batch(pages->program, (const GvColumn *const *) pages->tested->columns);

	if (pages->needs_recheck)
	{
		rows = gv_qual_eval(pages->recheck, rows);
		InstrCountFiltered2(pages->scan, count - rows.count);
		count = rows.count;
	}
	rows = gv_qual_eval(pages->qual, rows);
	InstrCountFiltered1(pages->scan, count - rows.count);

	if (rows.count == tuples.count)
		return tuples;

#pragma GCC unroll 4
	for (int i = 0; i < rows.count; i++)
		passed[i] = tuples.lines[rows.index[i]];
	return (GvTuples){tuples.page, passed, rows.count, tuples.upcoming};
}

static int
pages_next(GvSource *source, GvBatchLimit limit)
{
	Pages *pages = (Pages *) source;
	GvDeformer *output = pages->output;
	OffsetNumber passed[MaxHeapTuplesPerPage];
	int nrows = 0;

	gv_deformer_start_batch(output);
	while (!pages->done && gv_arena_used(&output->arena) < limit.bytes &&
		   (pages->unread.count > 0 || next_page(pages)))
	{
		/* A page is split only if it would not fit even an empty batch. */
		if (nrows > 0 && nrows + pages->unread.count > limit.rows)
			break;

		GvTuples tuples = pages->unread;

		tuples.count = Min(tuples.count, limit.rows);
		pages->unread.lines += tuples.count;
		pages->unread.count -= tuples.count;

		if (pages->needs_recheck || pages->scan->ps.plan->qual != NIL)
			tuples = filter(pages, tuples, passed);
		gv_deform(output, tuples, nrows);
		nrows += tuples.count;
	}
	source->batch_bytes = gv_arena_used(&output->arena);
	return nrows;
}

static void
pages_rescan(GvSource *source)
{
	Pages *pages = (Pages *) source;

	pages->unread.count = 0;
	pages->done = false;
	if (pages->program != NULL)
		gv_program_rescan(pages->program);
}

static void
pages_describe(GvSource *source, GvSourceInfo *info)
{
	Pages *pages = (Pages *) source;

	info->reads_pages = true;
	if (pages->program != NULL)
		gv_source_info_add_generic(info, pages->scan->ps.plan,
								   gv_program_generic_exprs(pages->program));
}

static const GvSourceMethods pages_methods = {
	pages_next,
	pages_rescan,
	pages_describe,
};

GvSource *
gv_pages_source(ScanState *scan, const Bitmapset *attnos, int capacity)
{
	Pages *pages = palloc0(sizeof(Pages));
	TupleDesc desc = RelationGetDescr(scan->ss_currentRelation);
	List *quals = scan->ps.plan->qual;
	List *recheck = recheck_quals(scan->ps.plan);

	pages->scan = scan;
	pages->output = gv_deformer_create(desc, attnos, capacity);
	pages->source.methods = &pages_methods;
	pages->source.columns = (const GvColumn **) pages->output->columns;

	if (quals != NIL || IsA(scan, BitmapHeapScanState))
	{
		Bitmapset *tested = gv_add_var_attnos(NULL, (Node *) list_make2(quals, recheck));
		int page_capacity = Min(capacity, MaxHeapTuplesPerPage);

		pages->tested = gv_deformer_create(desc, tested, page_capacity);
		pages->program = gv_program_create(&scan->ps, page_capacity);
		pages->recheck = gv_qual_compile(pages->program, recheck);
		pages->qual = gv_qual_compile(pages->program, quals);
	}
	return &pages->source;
}
