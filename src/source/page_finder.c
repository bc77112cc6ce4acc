/*
 * page_finder.c
 *		Pinning a table's pages in no order, with time to prefetch them first.
 *
 * The buffer manager's hash table misses the processor's caches twice for each
 * lookup, under a lock, so that nothing else can overlap.  A long scan therefore
 * remembers where it has pinned each page, and lets the buffer manager check that
 * it is still there.  The first pin is an ordinary one, and marks the page as used.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "source/page_finder.h"

/* By then, clearing the sightings is a small part of the scan's cost. */
#define PINS_BEFORE_REMEMBERING 2048

#define MAX_SIGHTINGS 65536
#define SHARE_OF_WORK_MEM 8

/* Looking for a page that is not in a buffer costs a system call, which must stay rare. */
#define PAGES_OF_REST 32

void
gv_page_finder_init(GvPageFinder *finder, Relation table)
{
	*finder = (GvPageFinder){table, CurrentMemoryContext};
}

static void
start_remembering(GvPageFinder *finder)
{
	Size affordable = (Size) work_mem * 1024 / SHARE_OF_WORK_MEM / sizeof(GvSighting);
	uint32 wanted = Min(RelationGetNumberOfBlocks(finder->table), MAX_SIGHTINGS);
	uint32 count = Min(pg_nextpower2_32(Max(wanted, 1)), pg_prevpower2_size_t(affordable));

	finder->sightings = MemoryContextAllocZero(finder->memory, count * sizeof(GvSighting));
	finder->mask = count - 1;
}

static inline Buffer
last_seen_in(const GvPageFinder *finder, BlockNumber block)
{
	if (finder->sightings == NULL)
		return InvalidBuffer;

	GvSighting sighting = finder->sightings[block & finder->mask];

	return sighting.block == block ? sighting.buffer : InvalidBuffer;
}

Buffer
gv_locate_page(GvPageFinder *finder, BlockNumber block)
{
	Buffer buffer = last_seen_in(finder, block);

	if (BufferIsValid(buffer))
		return buffer;
	if (finder->rest > 0)
	{
		finder->rest--;
		return InvalidBuffer;
	}

	buffer = PrefetchBuffer(finder->table, MAIN_FORKNUM, block).recent_buffer;
	if (!BufferIsValid(buffer))
		finder->rest = PAGES_OF_REST;
	return buffer;
}

Buffer
gv_pin_page(GvPageFinder *finder, BlockNumber block)
{
	Relation table = finder->table;
	Buffer buffer = last_seen_in(finder, block);

	if (BufferIsValid(buffer) && gv_pin_recent_page(table, block, buffer))
		return buffer;

	/* A temporary table's buffers are in a small table of their own. */
	if (++finder->pins == PINS_BEFORE_REMEMBERING && !RelationUsesLocalBuffers(table))
		start_remembering(finder);
	buffer = ReadBuffer(table, block);
	if (finder->sightings != NULL)
		finder->sightings[block & finder->mask] = (GvSighting){block, buffer};
	return buffer;
}
