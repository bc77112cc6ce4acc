/*
 * page_finder.c
 *		Pinning a table's pages in no order, with time to prefetch them first.
 *
 * Nothing can overlap with a lookup in the buffer manager's hash table.  We guess a page's
 * buffer instead, and let the buffer manager check the guess as it pins it.  Guesses get
 * better as a scan goes on, each kind once the lookups have cost as much as it will:
 *
 * - A page lies near the one before; see trail.h.
 * - A page is still where this scan last saw it.
 * - One survey of the buffers' descriptors sees all the table's pages.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "source/page_finder.h"

/* By then, clearing the sightings is a small part of the scan's cost. */
#define LOOKUPS_BEFORE_REMEMBERING 2048

/* Reading so many descriptors costs about as much as looking up a page for the first time. */
#define DESCRIPTORS_PER_LOOKUP 128

#define MAX_SIGHTINGS (256 * 1024)
#define SHARE_OF_WORK_MEM 8

/* Looking for a page that is not in a buffer costs a system call, which must stay rare. */
#define PAGES_OF_REST 32

/* All of so many are seldom found unless nine pages in ten are there. */
#define SAMPLE_PAGES 16

/* Pinning a guess does not count as a use, so it is only for pages that have a few. */
#define MIN_USAGE_COUNT 2

bool
gv_table_seems_cached(Relation table)
{
	uint64 npages = (BlockNumber) table->rd_rel->relpages;
	uint64 nsamples = Min(npages, SAMPLE_PAGES);
	bool found = npages > 0 && !RelationUsesLocalBuffers(table);

	for (uint64 i = 0; found && i < nsamples; i++)
	{
		BufferTag tag = gv_buffer_tag(table, (2 * i + 1) * npages / (2 * nsamples));
		uint32 hash = BufTableHashCode(&tag);

		LWLockAcquire(BufMappingPartitionLock(hash), LW_SHARED);
		found = BufTableLookup(&tag, hash) >= 0;
		LWLockRelease(BufMappingPartitionLock(hash));
	}
	return found;
}

void
gv_page_finder_init(GvPageFinder *finder, Relation table)
{
	*finder = (GvPageFinder){table, CurrentMemoryContext};
	gv_trail_init(&finder->trail, table);
}

static void
start_remembering(GvPageFinder *finder)
{
	Size affordable = (Size) work_mem * 1024 / SHARE_OF_WORK_MEM / sizeof(Buffer);
	uint32 npages = RelationGetNumberOfBlocks(finder->table);
	uint32 wanted = Min(npages, MAX_SIGHTINGS);
	uint32 count = Min(pg_nextpower2_32(Max(wanted, 1)), pg_prevpower2_size_t(affordable));

	finder->sightings = MemoryContextAllocZero(finder->memory, count * sizeof(Buffer));
	finder->mask = count - 1;

	/* Pages that share a place would only displace each other. */
	finder->surveyed = count < npages / 2;
}

static void
survey_buffers(GvPageFinder *finder)
{
	for (Buffer buffer = 1; buffer <= NBuffers; buffer++)
	{
		BlockNumber block = gv_trail_block_in(&finder->trail, buffer);

		CHECK_FOR_INTERRUPTS();
		if (block != InvalidBlockNumber)
			finder->sightings[block & finder->mask] = buffer;
	}
	finder->surveyed = true;
}

static void
note_lookup(GvPageFinder *finder, BlockNumber block, Buffer buffer)
{
	gv_trail_note(&finder->trail, block, buffer);
	if (++finder->lookups == LOOKUPS_BEFORE_REMEMBERING)
		start_remembering(finder);
	if (finder->sightings == NULL)
		return;
	finder->sightings[block & finder->mask] = buffer;
	if (!finder->surveyed && finder->lookups >= NBuffers / DESCRIPTORS_PER_LOOKUP)
		survey_buffers(finder);
}

Buffer
gv_locate_page(GvPageFinder *finder, BlockNumber block, Buffer guess)
{
	if (guess != InvalidBuffer && gv_trail_block_in(&finder->trail, guess) == block)
		return guess;

	Buffer buffer = gv_trail_find(&finder->trail, block);

	if (buffer != InvalidBuffer)
	{
		gv_trail_note(&finder->trail, block, buffer);
		return buffer;
	}
	if (finder->rest > 0)
	{
		finder->rest--;
		return InvalidBuffer;
	}

	buffer = PrefetchBuffer(finder->table, MAIN_FORKNUM, block).recent_buffer;
	if (buffer > InvalidBuffer)
	{
		note_lookup(finder, block, buffer);
		return buffer;
	}

	/* It has to be read, or is among a temporary table's few buffers. */
	if (!finder->advises_always)
		finder->rest = PAGES_OF_REST;
	return InvalidBuffer;
}

Buffer
gv_pin_page(GvPageFinder *finder, BlockNumber block, Buffer located)
{
	Relation table = finder->table;

	if (located != InvalidBuffer && gv_buffer_usage(located) >= MIN_USAGE_COUNT &&
		gv_pin_recent_page(table, block, located))
		return located;
	return ReadBuffer(table, block);
}
