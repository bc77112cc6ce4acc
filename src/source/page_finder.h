/*
 * page_finder.h
 *		Pinning a table's pages in no order, with time to prefetch them first.
 */
#ifndef GV_PAGE_FINDER_H
#define GV_PAGE_FINDER_H

#include "source/trail.h"

typedef struct GvPageFinder
{
	Relation table;
	MemoryContext memory;
	bool advises_always; /* the kernel is told of every page that is in no buffer */
	int rest;			 /* otherwise, so many more pages will not be looked for */
	int64 lookups;

	GvTrail trail;
	Buffer *sightings; /* by block number, modulo their count; made at need */
	uint32 mask;
	bool surveyed;
} GvPageFinder;

/* Does a sample say that all of the table is in shared buffers?  It touches no file. */
extern bool gv_table_seems_cached(Relation table);

/* Will allocate in the current memory context. */
extern void gv_page_finder_init(GvPageFinder *finder, Relation table);

/* Guesses which shared buffer holds a page, or gives InvalidBuffer. */
static inline Buffer
gv_guess_buffer(const GvPageFinder *finder, BlockNumber block)
{
	int64 guess = gv_trail_guess(&finder->trail, block);

	if (finder->sightings != NULL && finder->sightings[block & finder->mask] != InvalidBuffer)
		return finder->sightings[block & finder->mask];
	return gv_is_shared_buffer(guess) ? (Buffer) guess : InvalidBuffer;
}

/*
 * Confirms a guess or corrects it, or else gives InvalidBuffer.  Nothing is pinned, so
 * what is read from that buffer may still be another page's.
 */
extern Buffer gv_locate_page(GvPageFinder *finder, BlockNumber block, Buffer guess);

/* "located" is what gv_locate_page() said, or InvalidBuffer. */
extern Buffer gv_pin_page(GvPageFinder *finder, BlockNumber block, Buffer located);

#endif /* GV_PAGE_FINDER_H */
