/*
 * index_rows.c
 *		Supplies the tuples of an index scan, in the index's order.
 *
 * Entries are queued for runs.c to fetch.  But only the current entry can be marked
 * dead, and for that the server must fetch its row at once, which is several times
 * slower.  So a scan is wary at first, and again whenever it meets a dead row.  It then
 * queues an entry only if the visibility map says that its page has none.  The newest
 * rows, which reports ask for most, are on no such page, but are seldom dead.
 *
 * The map is no more than a hint here: what is visible is decided under the page's lock.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "source/index_rows.h"
#include "source/kinds.h"
#include "source/runs.h"

/* A dead entry that was queued stays.  The second figure keeps those a small share of all. */
#define WARY_AT_FIRST 128
#define WARY_AFTER_DEAD_ROW (16 * MaxHeapTuplesPerPage)

typedef struct IndexRows
{
	GvIndexCursor cursor;
	GvRunReader reader;
	int wary; /* for so many more entries of pages that may have dead rows */
	bool rescanned;
} IndexRows;

static inline bool
may_queue(IndexRows *self, BlockNumber block)
{
	return self->wary == 0 || gv_map_all_visible(&self->cursor.map, block);
}

static void
fill_queue(IndexRows *self, int most)
{
	GvIndexCursor *cursor = &self->cursor;
	GvRunQueue *queue = self->reader.queue;
	BlockNumber last_block = InvalidBlockNumber;
	bool recheck = cursor->scan->xs_recheck;
	int nruns = 0;

	for (int n = 0; n < most && gv_index_find_entry(cursor); n++)
	{
		BlockNumber block = gv_index_entry_block(cursor);
		OffsetNumber line = ItemPointerGetOffsetNumberNoCheck(&cursor->scan->xs_heaptid);

		if (cursor->scan->xs_recheck != recheck)
			break;

		/* A nested loop may come back to a tuple, which the deformer does not expect. */
		if (block != last_block || (cursor->step != NULL && line <= queue->lines[n - 1]))
		{
			if (!may_queue(self, block))
				break;
			queue->runs[nruns++] = (GvRun){block, n, .recheck = recheck};
			last_block = block;
		}
		queue->runs[nruns - 1].count++;
		queue->lines[n] = line;
		queue->origins[n] = cursor->origin;
		gv_index_take_entry(cursor);
	}
	self->reader.nruns = nruns;
}

/* The server prunes the page, kills the entry if it is dead, and keeps a pin in the slot. */
static void
fetch_current_entry(IndexRows *self)
{
	GvIndexCursor *cursor = &self->cursor;
	TupleTableSlot *slot = cursor->node->ss_ScanTupleSlot;

	CHECK_FOR_INTERRUPTS();
	if (index_fetch_heap(cursor->scan, slot))
	{
		gv_runs_add_fetched(&self->reader,
							BufferGetPage(((BufferHeapTupleTableSlot *) slot)->buffer),
							ItemPointerGetOffsetNumber(&slot->tts_tid), cursor->origin,
							cursor->scan->xs_recheck);
		cursor->found_row = cursor->first_row_only;
	}
	self->wary = cursor->scan->kill_prior_tuple ? WARY_AFTER_DEAD_ROW : Max(self->wary - 1, 0);
	gv_index_take_entry(cursor);
}

static bool
refill(void *owner, int most)
{
	IndexRows *self = owner;
	GvIndexCursor *cursor = &self->cursor;

	if (!gv_index_find_entry(cursor))
		return false;
	if (self->reader.met_dead_row)
		self->wary = WARY_AFTER_DEAD_ROW;
	self->reader.met_dead_row = false;
	if (!cursor->first_row_only && may_queue(self, gv_index_entry_block(cursor)))
		fill_queue(self, Min(most, MaxHeapTuplesPerPage));
	else
		fetch_current_entry(self);
	return true;
}

static bool
next_rows(GvSupplier *supplier, int most, GvTuples *tuples, bool *recheck)
{
	IndexRows *self = (IndexRows *) supplier;

	gv_index_cursor_resume(&self->cursor);
	if (gv_runs_next(&self->reader, most, tuples, recheck))
		return true;

	/* Like the server's, a finished scan keeps no pin, but for the map if it will be back. */
	if (!self->rescanned || self->cursor.map.pin_mask == 0)
		gv_index_cursor_release(supplier);
	return false;
}

static void
open_index_rows(GvSupplier *supplier, int nattributes)
{
	IndexRows *self = (IndexRows *) supplier;
	IndexScanState *node = (IndexScanState *) self->cursor.node;

	gv_index_cursor_open(supplier, nattributes);
	self->wary = WARY_AT_FIRST;
	self->reader = (GvRunReader){refill, self, node->ss.ps.state->es_snapshot,
								 node->iss_RelationDesc, &self->cursor.staging};
	gv_runs_open(&self->reader, node->ss.ss_currentRelation, nattributes);
}

static void
rescan_index_rows(GvSupplier *supplier)
{
	IndexRows *self = (IndexRows *) supplier;

	self->rescanned = true;
	gv_runs_rescan(&self->reader);
	gv_index_cursor_rescan(supplier);
}

static void
release_index_rows(GvSupplier *supplier)
{
	gv_runs_unpin(&((IndexRows *) supplier)->reader);
	gv_index_cursor_release(supplier);
}

static const GvSupplierMethods index_rows_methods = {
	.supply = GV_FROM_INDEX,
	.open = open_index_rows,
	.next = next_rows,
	.rescan = rescan_index_rows,
	.release = release_index_rows,
};

GvIndexCursor *
gv_index_rows_create(PlanState *node)
{
	return gv_index_cursor_alloc(sizeof(IndexRows), &index_rows_methods, node);
}

static GvSource *
create_index_rows(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	return gv_index_source_create(gv_index_rows_create(node), wanted, context);
}

const GvSourceKind gv_index_rows_kind = {GV_FROM_INDEX, gv_check_index_scan, NULL,
										 create_index_rows};
