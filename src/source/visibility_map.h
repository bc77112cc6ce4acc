/*
 * visibility_map.h
 *		Asking a table's visibility map about every entry of an index.
 *
 * The server finds and pins the map's pages.  A bit of a pinned page is then read
 * in line, and as in the server without a lock.  It is read anew each time: an
 * insert clears it before it adds an entry to the index, so only a reading made
 * after the entry's own can vouch for that entry.
 */
#ifndef GV_VISIBILITY_MAP_H
#define GV_VISIBILITY_MAP_H

#include "access/visibilitymap.h"
#include "storage/bufpage.h"

/* The map's format on disk. */
#define GV_BLOCKS_PER_MAP_BYTE (BITS_PER_BYTE / BITS_PER_HEAPBLOCK)
#define GV_BLOCKS_PER_MAP_PAGE                                                                 \
	((BlockNumber) (BLCKSZ - MAXALIGN(SizeOfPageHeaderData)) * GV_BLOCKS_PER_MAP_BYTE)

/* A page covers 255 MB.  With one pin, scattered rows of a larger table would swap it often. */
#define GV_MAP_PINS 4

typedef struct GvMapPage
{
	Buffer buffer;
	BlockNumber first; /* of the heap blocks that it covers */
	BlockNumber count; /* zero if nothing is pinned */
	const volatile uint8 *bits;
} GvMapPage;

/* Zeroes are a valid state, once the table is set. */
typedef struct GvVisibilityMap
{
	Relation table;
	uint32 pin_mask; /* one less than the number of pins that it may use */
	GvMapPage pages[GV_MAP_PINS];
} GvVisibilityMap;

extern bool gv_map_pin_and_test(GvVisibilityMap *map, GvMapPage *page, BlockNumber block);

/* Drops the pins. */
extern void gv_map_release(GvVisibilityMap *map);

static inline bool
gv_map_all_visible(GvVisibilityMap *map, BlockNumber block)
{
	GvMapPage *page = &map->pages[(block / GV_BLOCKS_PER_MAP_PAGE) & map->pin_mask];
	BlockNumber place = block - page->first;

	if (unlikely(place >= page->count))
		return gv_map_pin_and_test(map, page, block);
	return (page->bits[place / GV_BLOCKS_PER_MAP_BYTE] >>
			(place % GV_BLOCKS_PER_MAP_BYTE * BITS_PER_HEAPBLOCK)) &
		   VISIBILITYMAP_ALL_VISIBLE;
}

#endif /* GV_VISIBILITY_MAP_H */
