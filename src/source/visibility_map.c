/*
 * visibility_map.c
 *		Asking a table's visibility map about every entry of an index.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/bufmgr.h"

#include "source/visibility_map.h"

/* With a smaller share of the buffers for each process, one page is pinned at a time. */
#define BUFFERS_FOR_ALL_PINS 32

void
gv_map_init(GvVisibilityMap *map, Relation table)
{
	*map = (GvVisibilityMap){
		.table = table,
		.pin_mask = NBuffers / MaxBackends >= BUFFERS_FOR_ALL_PINS ? GV_MAP_PINS - 1 : 0,
		.block = InvalidBlockNumber,
	};
}

bool
gv_map_pin(GvVisibilityMap *map, GvMapPage *page, BlockNumber block)
{
	map->block = InvalidBlockNumber;
	page->count = 0;
	(void) visibilitymap_get_status(map->table, block, &page->buffer);
	if (!BufferIsValid(page->buffer))
		return false;

	page->first = block - block % GV_BLOCKS_PER_MAP_PAGE;
	page->count = GV_BLOCKS_PER_MAP_PAGE;
	page->bits = (const uint8 *) PageGetContents(BufferGetPage(page->buffer));
	return true;
}

void
gv_map_release(GvVisibilityMap *map)
{
	map->block = InvalidBlockNumber;
	for (int i = 0; i < GV_MAP_PINS; i++)
	{
		if (BufferIsValid(map->pages[i].buffer))
			ReleaseBuffer(map->pages[i].buffer);
		map->pages[i] = (GvMapPage){InvalidBuffer};
	}
}
