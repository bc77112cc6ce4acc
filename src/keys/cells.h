/*
 * cells.h
 *		An open-addressing hash table's memory, and its growth.
 *
 * A cell is a tag of fixed width, followed by a 32-bit group id plus one, so
 * that a zeroed cell is free.  Probing is linear.  A cell's home rises with its
 * hash, so growing reads and writes both tables nearly in order.
 */
#ifndef GV_CELLS_H
#define GV_CELLS_H

#include "base/prefetch.h"
#include "memory/budget.h"

typedef struct GvCells
{
	char *data;
	uint32 capacity;
	uint32 count;
	uint32 width; /* of a cell, in bytes */
} GvCells;

/* Puts the taken cells among "count" old ones into a new table. */
typedef void (*GvRehash)(GvCells to, const char *old, uint32 count);

/* Makes room for "more" cells, if the budget allows. */
extern bool gv_cells_reserve(GvCells *cells, uint32 more, GvBudget *budget, GvRehash rehash);

extern void gv_cells_reset(GvCells *cells);

static inline bool
gv_cells_cached(GvCells cells)
{
	return (Size) cells.capacity * cells.width <= GV_CACHED_BYTES;
}

static inline uint32
gv_cells_next(GvCells cells, uint32 position)
{
	return position + 1 == cells.capacity ? 0 : position + 1;
}

/* Asks for a cell, and for those after it that a probe is likely to reach. */
static pg_attribute_always_inline void
gv_cells_prefetch(const void *cell)
{
	__builtin_prefetch(cell);
	__builtin_prefetch((const char *) cell + GV_CACHE_LINE_BYTES - 1);
}

#endif /* GV_CELLS_H */
