/*
 * index_rows.c
 *		Supplies the tuples of an index scan, in the index's order.
 *
 * The server fetches each entry's row before it looks at the next entry.  So it
 * locks a page once for each row, and waits for memory several times.  We queue
 * entries instead, in runs that lie on one page.  A run takes one lock, and many
 * runs are asked of memory at once, before any of them is pinned.
 *
 * But only the current entry can be marked dead.  So an entry is queued only if the
 * visibility map says that its page has no dead rows.  At any other the queue is
 * read to its end, and then the server fetches that row.  The map is no more than a
 * hint here: what is visible is decided under the page's lock.
 *
 * A large run is decoded where it lies.  Small ones are gathered on the staging page.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/buf_internals.h"

#include "base/compat.h"
#include "base/prefetch.h"
#include "source/index_rows.h"
#include "source/kinds.h"
#include "source/page_finder.h"

#define QUEUE_LENGTH MaxHeapTuplesPerPage

/* Enough to keep the memory busy, and few enough for their addresses to stay translated. */
#define RUNS_PREFETCHED 32

/* Of a longer run, the processor finds the rest by itself. */
#define TUPLES_PREFETCHED 8

/* Copying this much costs about as much as decoding and filtering one more page. */
#define IN_PLACE_BYTES 1024

/* Consecutive entries that point into one page. */
typedef struct Run
{
	BlockNumber block;
	uint16 first; /* in "lines" */
	uint16 count;
} Run;

typedef struct Queue
{
	OffsetNumber lines[QUEUE_LENGTH];
	uint16 origins[QUEUE_LENGTH];
	Run runs[QUEUE_LENGTH];
} Queue;

typedef struct IndexRows
{
	GvIndexCursor cursor;
	Size prefix_bytes; /* a tuple's data has nothing of use after so many */

	GvPageFinder finder;
	Buffer buffer; /* of the run that was read last */

	Queue *queue;
	int nruns;
	int next;	  /* the first run that has not been read */
	bool recheck; /* whether the queued entries need it */
	bool rescanned;

	GvTuples found; /* visible tuples of a pinned page, yet to be supplied */
} IndexRows;

static void
unpin_page(IndexRows *self)
{
	if (BufferIsValid(self->buffer))
		ReleaseBuffer(self->buffer);
	self->buffer = InvalidBuffer;
}

static void
fill_queue(IndexRows *self, int most)
{
	GvIndexCursor *cursor = &self->cursor;
	Queue *queue = self->queue;
	BlockNumber last_block = InvalidBlockNumber;
	int nruns = 0;

	for (int n = 0; n < most && gv_index_find_entry(cursor); n++)
	{
		BlockNumber block = gv_index_entry_block(cursor);
		OffsetNumber line = ItemPointerGetOffsetNumberNoCheck(&cursor->scan->xs_heaptid);

		if (cursor->scan->xs_recheck != self->recheck)
			break;

		/* A nested loop may come back to a tuple, and the deformer expects no page to repeat
		 * one. */
		if (block != last_block || (cursor->step != NULL && line <= queue->lines[n - 1]))
		{
			if (!gv_map_all_visible(&cursor->map, block))
				break;
			queue->runs[nruns++] = (Run){block, n};
			last_block = block;
		}
		queue->runs[nruns - 1].count++;
		queue->lines[n] = line;
		queue->origins[n] = cursor->origin;
		gv_index_take_entry(cursor);
	}
	self->nruns = nruns;
	self->next = 0;
}

static inline ItemId
line_pointer(Page page, OffsetNumber line)
{
	return &((PageHeader) page)->pd_linp[line - 1];
}

/*
 * Each loop's misses overlap only because no lock is taken between them.  The line
 * pointers of a page that is not pinned may be anything, which does for a guess.
 */
static void
prefetch_runs(IndexRows *self, const Run *runs, int count)
{
	const OffsetNumber *lines = self->queue->lines;
	Buffer buffers[RUNS_PREFETCHED];

	for (int r = 0; r < count; r++)
		buffers[r] = gv_locate_page(&self->finder, runs[r].block);

	for (int r = 0; r < count; r++)
	{
		if (buffers[r] <= InvalidBuffer)
			continue;
		__builtin_prefetch(GetBufferDescriptor(buffers[r] - 1), 1);
		__builtin_prefetch(BufferGetPage(buffers[r]));
		__builtin_prefetch(line_pointer(BufferGetPage(buffers[r]), lines[runs[r].first]));
	}

	for (int r = 0; r < count; r++)
	{
		for (int i = 0; buffers[r] > InvalidBuffer && i < Min(runs[r].count, TUPLES_PREFETCHED);
			 i++)
		{
			Page page = BufferGetPage(buffers[r]);
			OffsetNumber line = Min(lines[runs[r].first + i], MaxHeapTuplesPerPage);
			uintptr_t tuple = (uintptr_t) page + ItemIdGetOffset(line_pointer(page, line));

			__builtin_prefetch((const char *) tuple);
			__builtin_prefetch((const char *) (tuple + GV_CACHE_LINE_BYTES));
		}
	}
}

/* Drops the entries that have led to no tuple, and makes the rest the tuples found. */
static void
collect_found(IndexRows *self, Page page, int first, int count)
{
	OffsetNumber *lines = self->queue->lines + first;
	uint16 *origins = self->queue->origins + first;
	int found = 0;

	while (found < count && lines[found] != InvalidOffsetNumber)
		found++;
	for (int i = found + 1; i < count; i++)
	{
		lines[found] = lines[i];
		origins[found] = origins[i];
		found += lines[i] != InvalidOffsetNumber;
	}
	self->found =
		(GvTuples){page, lines, found, .origins = self->cursor.step != NULL ? origins : NULL};
}

/* Where everybody sees every tuple, a HOT chain is at most a redirection. */
static void
find_on_visible_page(Page page, OffsetNumber *lines, int count)
{
	OffsetNumber last = PageGetMaxOffsetNumber(page);

	for (int i = 0; i < count; i++)
	{
		ItemId item = line_pointer(page, lines[i]);

		if (unlikely(lines[i] > last))
			lines[i] = InvalidOffsetNumber;
		else if (unlikely(!ItemIdIsNormal(item)))
			lines[i] = ItemIdIsRedirected(item) ? ItemIdGetRedirect(item) : InvalidOffsetNumber;
	}
}

/* This also takes predicate locks, and looks for conflicts. */
static void
find_by_snapshot(IndexScanDesc scan, Buffer buffer, const Run *run, OffsetNumber *lines)
{
	for (int i = 0; i < run->count; i++)
	{
		ItemPointerData tid;
		HeapTupleData tuple;

		ItemPointerSet(&tid, run->block, lines[i]);
		if (heap_hot_search_buffer(&tid, scan->heapRelation, buffer, scan->xs_snapshot, &tuple,
								   NULL, true))
			lines[i] = ItemPointerGetOffsetNumber(&tid);
		else
			lines[i] = InvalidOffsetNumber;
	}
}

/* The pin keeps the tuples where they are once the lock is gone. */
static void
read_next_run(IndexRows *self)
{
	IndexScanDesc scan = self->cursor.scan;
	const Run *run = &self->queue->runs[self->next];
	OffsetNumber *lines = self->queue->lines + run->first;

	if (self->next % RUNS_PREFETCHED == 0 && self->nruns - self->next > 1)
		prefetch_runs(self, run, Min(self->nruns - self->next, RUNS_PREFETCHED));
	self->next++;
	if (!BufferIsValid(self->buffer) || BufferGetBlockNumber(self->buffer) != run->block)
	{
		unpin_page(self);
		self->buffer = gv_pin_page(&self->finder, run->block);
	}

	Page page = BufferGetPage(self->buffer);

	LockBuffer(self->buffer, BUFFER_LOCK_SHARE);
	if (PageIsAllVisible(page) && !scan->xs_snapshot->takenDuringRecovery &&
		!IsolationIsSerializable())
		find_on_visible_page(page, lines, run->count);
	else
		find_by_snapshot(scan, self->buffer, run, lines);
	LockBuffer(self->buffer, BUFFER_LOCK_UNLOCK);

	collect_found(self, page, run->first, run->count);
	gv_count_heap_tuples(scan->indexRelation, 0, self->found.count);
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
		Page page = BufferGetPage(((BufferHeapTupleTableSlot *) slot)->buffer);

		self->queue->lines[0] = ItemPointerGetOffsetNumber(&slot->tts_tid);
		self->queue->origins[0] = cursor->origin;
		collect_found(self, page, 0, 1);
		cursor->found_row = cursor->first_row_only;
	}
	gv_index_take_entry(cursor);
}

/* Returns false at the end, or if what comes next differs from what is staged in its recheck.
 */
static bool
find_tuples(IndexRows *self, int most)
{
	GvIndexCursor *cursor = &self->cursor;

	while (self->found.count == 0)
	{
		if (self->next < self->nruns)
		{
			read_next_run(self);
			continue;
		}

		if (!gv_index_find_entry(cursor) ||
			(cursor->staging.count > 0 && cursor->scan->xs_recheck != self->recheck))
			return false;
		self->recheck = cursor->scan->xs_recheck;
		if (!cursor->first_row_only &&
			gv_map_all_visible(&cursor->map, gv_index_entry_block(cursor)))
			fill_queue(self, Min(most, QUEUE_LENGTH));
		else
			fetch_current_entry(self);
	}
	return true;
}

static inline Size
bytes_to_stage(const IndexRows *self, int i)
{
	Page page = self->found.page;
	ItemId item = line_pointer(page, self->found.lines[i]);
	HeapTupleHeader tuple = (HeapTupleHeader) (page + ItemIdGetOffset(item));

	return MAXALIGN(Min(ItemIdGetLength(item), tuple->t_hoff + self->prefix_bytes));
}

/* Stops counting at IN_PLACE_BYTES. */
static Size
found_bytes(const IndexRows *self)
{
	Size bytes = 0;

	for (int i = 0; i < self->found.count && bytes < IN_PLACE_BYTES; i++)
		bytes += bytes_to_stage(self, i);
	return bytes;
}

static void
stage_found(IndexRows *self)
{
	GvStaging *staging = &self->cursor.staging;
	Page page = self->found.page;

	for (int i = 0; i < self->found.count; i++)
	{
		Size bytes = bytes_to_stage(self, i);

		if (staging->origins != NULL)
			staging->origins[staging->count] = self->found.origins[i];
		gv_copy_words(gv_staging_add(staging, bytes),
					  page + ItemIdGetOffset(line_pointer(page, self->found.lines[i])), bytes);
	}
	self->found.count = 0;
}

static bool
next_rows(GvSupplier *supplier, int most, GvTuples *tuples, bool *recheck)
{
	IndexRows *self = (IndexRows *) supplier;
	GvStaging *staging = &self->cursor.staging;

	gv_index_cursor_resume(&self->cursor);
	while (staging->count < most && find_tuples(self, most - staging->count))
	{
		Size bytes = found_bytes(self);

		if (bytes >= IN_PLACE_BYTES || !gv_staging_fits(staging, self->found.count, bytes))
			break;
		stage_found(self);
	}

	*recheck = self->recheck;
	if (staging->count > 0)
		*tuples = gv_staged_tuples(staging);
	else
	{
		*tuples = self->found;
		self->found.count = 0;
	}

	if (tuples->count > 0)
		return true;

	/* Like the server's, a finished scan keeps no pin, but for the map if it will be back. */
	unpin_page(self);
	if (!self->rescanned || self->cursor.map.pin_mask == 0)
		gv_index_cursor_release(supplier);
	return false;
}

/* A NULL among the attributes only brings the later ones forward. */
static Size
most_data_bytes(TupleDesc desc, int nattributes)
{
	Size bytes = 0;

	for (int a = 0; a < nattributes; a++)
	{
		Form_pg_attribute form = TupleDescAttr(desc, a);

		if (form->attlen < 0)
			return BLCKSZ;
		bytes = att_align_nominal(bytes, form->attalign) + form->attlen;
	}
	return bytes;
}

static void
open_index_rows(GvSupplier *supplier, int nattributes)
{
	IndexRows *self = (IndexRows *) supplier;

	gv_index_cursor_open(supplier, nattributes);
	gv_page_finder_init(&self->finder, self->cursor.map.table);
	self->queue = palloc(sizeof(Queue));
	self->prefix_bytes = most_data_bytes(RelationGetDescr(self->cursor.map.table), nattributes);
}

static void
rescan_index_rows(GvSupplier *supplier)
{
	IndexRows *self = (IndexRows *) supplier;

	self->nruns = self->next = self->found.count = 0;
	self->rescanned = true;
	gv_index_cursor_rescan(supplier);
}

static void
release_index_rows(GvSupplier *supplier)
{
	unpin_page((IndexRows *) supplier);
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
