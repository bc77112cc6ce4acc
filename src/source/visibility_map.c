/*
 * visibility_map.c
 *		Asking a table's visibility map about every entry of an index.
 */
#include "postgres.h"

#include "storage/bufmgr.h"

#include "source/visibility_map.h"

bool
gv_map_pin_and_test(GvVisibilityMap *map, GvMapPage *page, BlockNumber block)
{
	bool all_visible = VM_ALL_VISIBLE(map->table, block, &page->buffer);

	/* The map may end before the table does. */
	page->count = 0;
	if (BufferIsValid(page->buffer))
	{
		page->first = block - block % GV_BLOCKS_PER_MAP_PAGE;
		page->count = GV_BLOCKS_PER_MAP_PAGE;
		page->bits = (const uint8 *) PageGetContents(BufferGetPage(page->buffer));
	}
	return all_visible;
}

void
gv_map_release(GvVisibilityMap *map)
{
	for (int i = 0; i < GV_MAP_PINS; i++)
	{
		if (BufferIsValid(map->pages[i].buffer))
			ReleaseBuffer(map->pages[i].buffer);
		map->pages[i] = (GvMapPage){InvalidBuffer};
	}
}
