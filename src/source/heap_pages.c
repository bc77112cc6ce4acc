/*
 * heap_pages.c
 *		Supplies the tuples of a sequential or bitmap heap scan a page at a time.
 *
 * The real scan fetches each page's first tuple.  So the server picks the page,
 * pins and prunes it, decides what is visible and takes predicate locks, and
 * leaves the visible tuples listed in its scan descriptor.  We take them all from
 * there, and mark the page as read.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"

#include "base/compat.h"
#include "base/prefetch.h"
#include "source/heap_pages.h"
#include "source/kinds.h"

/* Enough of a page for its header and the line pointers of usual tuples. */
#define PAGE_HEAD_BYTES 320

/* With fewer, fetching the whole of a page costs more than missing on each. */
#define MIN_TUPLES_TO_PREFETCH 3

/* The smallest unit of address translation. */
#define MEMORY_PAGE_BYTES 4096

typedef struct Pages
{
	GvSupplier supplier;
	ScanState *scan;
	int64 displacement; /* the current page's buffer number less its block number */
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
next_bitmap_page(Pages *pages, bool *needs_recheck)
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
	*needs_recheck = gv_bitmap_page_needs_recheck(scan);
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
static GvTuples
begin_page(Pages *pages, HeapScanDesc heap)
{
	Page page = BufferGetPage(heap->rs_cbuf);
	int64 displacement = (int64) heap->rs_cbuf - heap->rs_cblock;
	bool consecutive = displacement == pages->displacement;
	GvTuples tuples = {page, heap->rs_vistuples, (int) heap->rs_ntuples,
					   consecutive ? page + BLCKSZ : page};

	pages->displacement = displacement;
	if (!consecutive)
		return tuples;

	if (heap->rs_ntuples >= MIN_TUPLES_TO_PREFETCH && heap->rs_ntuples < GV_TUPLES_TO_SWEEP)
		prefetch_page(page, 1, BLCKSZ, GV_CACHE_LINE_BYTES);
	prefetch_page(page, 2, PAGE_HEAD_BYTES, GV_CACHE_LINE_BYTES);
	prefetch_page(page, 2, BLCKSZ, MEMORY_PAGE_BYTES);
	return tuples;
}

static bool
next_page(GvSupplier *supplier, int most, GvTuples *tuples, bool *recheck)
{
	Pages *pages = (Pages *) supplier;
	bool found = IsA(pages->scan, SeqScanState) ? next_sequential_page(pages)
												: next_bitmap_page(pages, recheck);

	if (found)
		*tuples = begin_page(pages, (HeapScanDesc) pages->scan->ss_currentScanDesc);
	return found;
}

static const GvSupplierMethods pages_methods = {GV_FROM_HEAP_PAGES, .next = next_page};

static GvSupplier *
create_supplier(ScanState *node)
{
	Pages *pages = palloc(sizeof(Pages));

	*pages = (Pages){{&pages_methods}, node};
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
	return gv_scan_create_sieve(node, create_supplier(node), recheck_quals(node->ps.plan),
								passed, context);
}

static GvSource *
create_scan(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	return gv_scan_create((ScanState *) node, create_supplier((ScanState *) node),
						  recheck_quals(node->plan), wanted, context);
}

const GvSourceKind gv_heap_pages_kind = {GV_FROM_HEAP_PAGES, check_scan, NULL, create_scan};
