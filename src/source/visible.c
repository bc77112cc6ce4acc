/*
 * visible.c
 *		Which tuples of a heap page a snapshot sees.
 *
 * The two plain cases are settled here: a page that is all-visible, and a tuple whose
 * hint bits say that it was inserted long ago and never deleted.  The server judges the rest.
 */
#include "postgres.h"

#include "storage/bufmgr.h"
#include "storage/predicate.h"

#include "base/compat.h"
#include "source/sweep.h"
#include "source/visible.h"

#define HINTED_LIVE (HEAP_XMIN_COMMITTED | HEAP_XMAX_INVALID)

/* A line pointer as a word, so that many can be tested at once. */
typedef union Line
{
	ItemIdData item;
	uint32 word;
} Line;

static bool
all_lines_are_normal(Page page, int nlines)
{
	const uint32 *words = (const uint32 *) ((PageHeader) page)->pd_linp;
	uint32 normal = (Line){{.lp_flags = LP_NORMAL}}.word;
	uint32 differences = 0;

	for (int i = 0; i < nlines; i++)
		differences |= words[i] ^ normal;
	return (Line){.word = differences}.item.lp_flags == 0;
}

static int
list_normal_lines(Page page, int nlines, OffsetNumber *lines)
{
	int count = 0;

	for (int line = FirstOffsetNumber; line <= nlines; line++)
	{
		lines[count] = line;
		count += ItemIdIsNormal(PageGetItemId(page, line));
	}
	return count;
}

/* A special transaction id may compare either way: with these hints it is always visible. */
static inline bool
is_long_live(HeapTupleHeader tuple, TransactionId horizon)
{
	return (tuple->t_infomask & HINTED_LIVE) == HINTED_LIVE &&
		   ((int32) (HeapTupleHeaderGetRawXmin(tuple) - horizon) < 0 ||
			HeapTupleHeaderXminFrozen(tuple));
}

/* Narrows rs_vistuples, and returns how many are left. */
static int
keep_visible(HeapScanDesc heap, Page page, int count, bool all_visible, bool serializable)
{
	Relation table = heap->rs_base.rs_rd;
	Snapshot snapshot = heap->rs_base.rs_snapshot;
	bool trusts_hints = snapshot->snapshot_type == SNAPSHOT_MVCC && !serializable;
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		OffsetNumber line = heap->rs_vistuples[i];
		ItemId item = PageGetItemId(page, line);
		HeapTupleHeader header = (HeapTupleHeader) PageGetItem(page, item);
		bool visible = trusts_hints && is_long_live(header, snapshot->xmin);

		if (!visible)
		{
			HeapTupleData tuple = {ItemIdGetLength(item), .t_tableOid = RelationGetRelid(table),
								   .t_data = header};

			ItemPointerSet(&tuple.t_self, heap->rs_cblock, line);
			visible =
				all_visible || HeapTupleSatisfiesVisibility(&tuple, snapshot, heap->rs_cbuf);
			if (serializable)
				HeapCheckForSerializableConflictOut(visible, table, &tuple, heap->rs_cbuf,
													snapshot);
		}
		heap->rs_vistuples[kept] = line;
		kept += visible;
	}
	return kept;
}

GvTuples
gv_visible_tuples(HeapScanDesc heap)
{
	Relation table = heap->rs_base.rs_rd;
	Snapshot snapshot = heap->rs_base.rs_snapshot;
	Page page = BufferGetPage(heap->rs_cbuf);

	gv_sweep_on();
	heap_page_prune_opt(table, heap->rs_cbuf);
	LockBuffer(heap->rs_cbuf, BUFFER_LOCK_SHARE);
	gv_test_for_old_snapshot(snapshot, table, page);

	/* On a standby, the page's flag may be ahead of the snapshot. */
	bool all_visible = PageIsAllVisible(page) && !snapshot->takenDuringRecovery;
	bool serializable = CheckForSerializableConflictOutNeeded(table, snapshot);
	int nlines = Min(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);
	GvTuples tuples = {page, gv_row_numbers + FirstOffsetNumber, nlines};

	if (!all_visible || serializable || nlines >= GV_MAX_BATCH_ROWS ||
		!all_lines_are_normal(page, nlines))
	{
		tuples.lines = heap->rs_vistuples;
		tuples.count = list_normal_lines(page, nlines, heap->rs_vistuples);
		gv_sweep_on();
	}
	if (!all_visible || serializable)
		tuples.count = keep_visible(heap, page, tuples.count, all_visible, serializable);
	gv_sweep_on();
	LockBuffer(heap->rs_cbuf, BUFFER_LOCK_UNLOCK);
	return tuples;
}
