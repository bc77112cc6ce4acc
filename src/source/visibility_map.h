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

typedef struct GvVisibilityMap
{
	Relation table;
	uint32 pin_mask; /* one less than the number of pins that it may use */
	GvMapPage pages[GV_MAP_PINS];

	/* Where the bit is of the block that was last asked about, if that is valid. */
	BlockNumber block;
	const volatile uint8 *byte;
	uint8 bit;
} GvVisibilityMap;

extern void gv_map_init(GvVisibilityMap *map, Relation table);

/* Returns false if the map does not reach that block. */
extern bool gv_map_pin(GvVisibilityMap *map, GvMapPage *page, BlockNumber block);

/* Drops the pins. */
extern void gv_map_release(GvVisibilityMap *map);

static inline bool
gv_map_all_visible(GvVisibilityMap *map, BlockNumber block)
{
	if (block != map->block)
	{
		GvMapPage *page = &map->pages[(block / GV_BLOCKS_PER_MAP_PAGE) & map->pin_mask];

		if (unlikely(block - page->first >= page->count) && !gv_map_pin(map, page, block))
			return false;
		map->block = block;
		map->byte = page->bits + (block - page->first) / GV_BLOCKS_PER_MAP_BYTE;
		map->bit = VISIBILITYMAP_ALL_VISIBLE
				   << (block % GV_BLOCKS_PER_MAP_BYTE * BITS_PER_HEAPBLOCK);
	}
	return (*map->byte & map->bit) != 0;
}

#endif /* GV_VISIBILITY_MAP_H */
