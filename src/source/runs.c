/*
 * runs.c
 *		Fetching the heap tuples that an index or a bitmap points to, in the order given.
 *
 * The server fetches each row before it looks for the next, and so waits for memory
 * several times for each.  Here the pointers are queued, in runs that lie on one page.
 * A run takes one lock, and many runs are asked of memory at once, before any of them
 * is pinned.
 *
 * A large run is decoded where it lies.  Small ones are gathered on the staging page.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/predicate.h"

#include "base/compat.h"
#include "source/runs.h"
#include "source/sweep.h"

/* Enough to keep the memory busy, and few enough for their addresses to stay translated. */
#define RUNS_PREFETCHED 32

/* Of a longer run, the processor finds the rest by itself. */
#define TUPLES_PREFETCHED 8

/* After a run of so many, the next one's page is worth fetching whole. */
#define TUPLES_TO_SWEEP 24

/* Copying this much costs about as much as decoding and filtering one more page. */
#define IN_PLACE_BYTES 1024

void
gv_runs_unpin(GvRunReader *reader)
{
	if (BufferIsValid(reader->buffer))
		ReleaseBuffer(reader->buffer);
	reader->buffer = InvalidBuffer;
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
prefetch_runs(GvRunReader *reader, GvRun *runs, int count)
{
	const OffsetNumber *lines = reader->queue->lines;

	for (GvRun *run = runs; run < runs + count; run++)
	{
		run->located = gv_guess_buffer(&reader->finder, run->block);
		if (run->located != InvalidBuffer)
			__builtin_prefetch(GetBufferDescriptor(run->located - 1), 1);
	}

	for (GvRun *run = runs; run < runs + count; run++)
	{
		run->located = gv_locate_page(&reader->finder, run->block, run->located);
		if (run->located == InvalidBuffer)
			continue;

		Page page = BufferGetPage(run->located);

		__builtin_prefetch(page);
		if (run->count > 0)
			__builtin_prefetch(line_pointer(page, lines[run->first]));
	}

	for (GvRun *run = runs; run < runs + count; run++)
	{
		int ntuples = run->located != InvalidBuffer ? Min(run->count, TUPLES_PREFETCHED) : 0;

		for (int i = 0; i < ntuples; i++)
		{
			Page page = BufferGetPage(run->located);
			OffsetNumber line = Min(lines[run->first + i], MaxHeapTuplesPerPage);
			uintptr_t tuple = (uintptr_t) page + ItemIdGetOffset(line_pointer(page, line));

			__builtin_prefetch((const char *) tuple);
			__builtin_prefetch((const char *) (tuple + GV_CACHE_LINE_BYTES));
		}
	}
}

/* Drops the pointers that have led to no tuple, and makes the rest the tuples found. */
static void
collect_found(GvRunReader *reader, Page page, int first, int count)
{
	OffsetNumber *lines = reader->queue->lines + first;
	uint16 *origins = reader->queue->origins + first;
	int found = 0;

	while (found < count && lines[found] != InvalidOffsetNumber)
		found++;
	for (int i = found + 1; i < count; i++)
	{
		lines[found] = lines[i];
		origins[found] = origins[i];
		found += lines[i] != InvalidOffsetNumber;
	}
	reader->found = (GvTuples){page, lines, found,
							   .origins = reader->staging->origins != NULL ? origins : NULL};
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
find_by_snapshot(GvRunReader *reader, const GvRun *run, OffsetNumber *lines)
{
	for (int i = 0; i < run->count; i++)
	{
		ItemPointerData tid;
		HeapTupleData tuple;
		bool dead;

		ItemPointerSet(&tid, run->block, lines[i]);
		lines[i] = heap_hot_search_buffer(&tid, reader->finder.table, reader->buffer,
										  reader->snapshot, &tuple, &dead, true)
					   ? ItemPointerGetOffsetNumber(&tid)
					   : InvalidOffsetNumber;
		reader->met_dead_row |= dead;
	}
}

/* Tries every tuple, as the server does where a bitmap is lossy.  Returns how many it found. */
static int
find_on_whole_page(const GvRunReader *reader, const GvRun *run, bool all_visible,
				   OffsetNumber *lines)
{
	Relation table = reader->finder.table;
	Page page = BufferGetPage(reader->buffer);
	int last = Min(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);
	int count = 0;

	for (int line = FirstOffsetNumber; line <= last; line++)
	{
		ItemId item = line_pointer(page, line);
		bool visible = ItemIdIsNormal(item);

		if (visible && !all_visible)
		{
			HeapTupleData tuple = {ItemIdGetLength(item), .t_tableOid = RelationGetRelid(table),
								   .t_data = (HeapTupleHeader) PageGetItem(page, item)};

			ItemPointerSet(&tuple.t_self, run->block, line);
			visible = HeapTupleSatisfiesVisibility(&tuple, reader->snapshot, reader->buffer);
			if (visible)
				PredicateLockTID(table, &tuple.t_self, reader->snapshot,
								 HeapTupleHeaderGetXmin(tuple.t_data));
			HeapCheckForSerializableConflictOut(visible, table, &tuple, reader->buffer,
												reader->snapshot);
		}
		if (visible)
			lines[count++] = line;
	}
	return count;
}

static void
pin_run(GvRunReader *reader, const GvRun *run)
{
	if (BufferIsValid(reader->buffer) && BufferGetBlockNumber(reader->buffer) == run->block)
		return;

	CHECK_FOR_INTERRUPTS();
	gv_runs_unpin(reader);
	reader->buffer = gv_pin_page(&reader->finder, run->block, run->located);
	if (!PageIsAllVisible(BufferGetPage(reader->buffer)))
		heap_page_prune_opt(reader->finder.table, reader->buffer);
}

/* The pin keeps the tuples where they are once the lock is gone. */
static void
read_next_run(GvRunReader *reader)
{
	GvRun *run = &reader->queue->runs[reader->next];
	OffsetNumber *lines = reader->queue->lines + run->first;
	int count = run->count;

	if (reader->next % RUNS_PREFETCHED == 0 && reader->nruns > 1)
		prefetch_runs(reader, run, Min(reader->nruns - reader->next, RUNS_PREFETCHED));
	reader->next++;
	pin_run(reader, run);
	LockBuffer(reader->buffer, BUFFER_LOCK_SHARE);

	Page page = BufferGetPage(reader->buffer);
	bool all_visible = PageIsAllVisible(page) && !reader->snapshot->takenDuringRecovery &&
					   !IsolationIsSerializable();

	if (run->count == 0)
		count = find_on_whole_page(reader, run, all_visible, reader->queue->whole_page);
	else if (all_visible)
		find_on_visible_page(page, lines, count);
	else
		find_by_snapshot(reader, run, lines);
	LockBuffer(reader->buffer, BUFFER_LOCK_UNLOCK);

	if (run->count == 0)
		reader->found = (GvTuples){page, reader->queue->whole_page, count};
	else
		collect_found(reader, page, run->first, count);
	reader->found_recheck = run->recheck;
	if (count >= TUPLES_TO_SWEEP && reader->next < reader->nruns &&
		run[1].located != InvalidBuffer)
		gv_sweep_page(BufferGetPage(run[1].located));
	gv_count_heap_tuples(reader->counted, 0, reader->found.count);
}

void
gv_runs_add_fetched(GvRunReader *reader, Page page, OffsetNumber line, int origin, bool recheck)
{
	reader->queue->lines[0] = line;
	reader->queue->origins[0] = origin;
	collect_found(reader, page, 0, 1);
	reader->found_recheck = recheck;
}

/* Returns false at the end. */
static bool
find_tuples(GvRunReader *reader, int most)
{
	while (reader->found.count == 0)
	{
		if (reader->next < reader->nruns)
			read_next_run(reader);
		else
		{
			reader->nruns = reader->next = 0;
			if (!reader->refill(reader->owner, most))
				return false;
		}
	}
	return true;
}

static inline Size
bytes_to_stage(const GvRunReader *reader, int i)
{
	Page page = reader->found.page;
	ItemId item = line_pointer(page, reader->found.lines[i]);
	HeapTupleHeader tuple = (HeapTupleHeader) (page + ItemIdGetOffset(item));

	return MAXALIGN(Min(ItemIdGetLength(item), tuple->t_hoff + reader->prefix_bytes));
}

/* Stops counting at IN_PLACE_BYTES. */
static Size
found_bytes(const GvRunReader *reader)
{
	Size bytes = 0;

	for (int i = 0; i < reader->found.count && bytes < IN_PLACE_BYTES; i++)
		bytes += bytes_to_stage(reader, i);
	return bytes;
}

static void
stage_found(GvRunReader *reader)
{
	GvStaging *staging = reader->staging;
	Page page = reader->found.page;

	for (int i = 0; i < reader->found.count; i++)
	{
		Size bytes = bytes_to_stage(reader, i);

		if (staging->origins != NULL)
			staging->origins[staging->count] = reader->found.origins[i];
		gv_copy_words(gv_staging_add(staging, bytes),
					  page + ItemIdGetOffset(line_pointer(page, reader->found.lines[i])),
					  bytes);
	}
	reader->found.count = 0;
}

bool
gv_runs_next(GvRunReader *reader, int most, GvTuples *tuples, bool *recheck)
{
	GvStaging *staging = reader->staging;

	gv_staging_clear(staging);
	while (staging->count < most && find_tuples(reader, most - staging->count) &&
		   (staging->count == 0 || reader->found_recheck == *recheck))
	{
		Size bytes = found_bytes(reader);

		*recheck = reader->found_recheck;
		if (bytes >= IN_PLACE_BYTES || !gv_staging_fits(staging, reader->found.count, bytes))
			break;
		stage_found(reader);
	}

	if (staging->count > 0)
		*tuples = gv_staged_tuples(staging);
	else
	{
		*tuples = reader->found;
		reader->found.count = 0;
	}
	if (tuples->count == 0)
		gv_runs_unpin(reader);
	return tuples->count > 0;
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

void
gv_runs_open(GvRunReader *reader, Relation table, int nattributes)
{
	gv_page_finder_init(&reader->finder, table);
	reader->queue = palloc(sizeof(GvRunQueue));
	reader->prefix_bytes = most_data_bytes(RelationGetDescr(table), nattributes);
}

void
gv_runs_rescan(GvRunReader *reader)
{
	reader->nruns = reader->next = reader->found.count = 0;
}
