/*
 * page_finder.h
 *		Pinning a table's pages in no order, with time to prefetch them first.
 */
#ifndef GV_PAGE_FINDER_H
#define GV_PAGE_FINDER_H

#include "storage/buf.h"
#include "utils/relcache.h"

/* Where a page was seen.  It may have gone since. */
typedef struct GvSighting
{
	BlockNumber block;
	Buffer buffer;
} GvSighting;

typedef struct GvPageFinder
{
	Relation table;
	MemoryContext memory;
	int64 pins;
	int rest;			   /* so many more pages will not be looked for */
	GvSighting *sightings; /* by block number, modulo their count; made at need */
	uint32 mask;
} GvPageFinder;

/* Will allocate in the current memory context. */
extern void gv_page_finder_init(GvPageFinder *finder, Relation table);

/*
 * Says which buffer probably holds a page, or InvalidBuffer.  Nothing is pinned, so
 * what is read from that buffer is only a guess.
 */
extern Buffer gv_locate_page(GvPageFinder *finder, BlockNumber block);

extern Buffer gv_pin_page(GvPageFinder *finder, BlockNumber block);

#endif /* GV_PAGE_FINDER_H */
