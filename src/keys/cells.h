/*
 * cells.h
 *		An open-addressing hash table's memory, and its growth.
 *
 * A cell is a tag of fixed width, followed by a 32-bit group id plus one, so
 * that a zeroed cell is free.  Probing is linear.
 *
 * The cells lie in segments, and a cell's home rises with its hash.  So a table
 * grows by adding segments and moving each cell up, the last one first.  That
 * goes through memory in order, and never needs two tables at once.
 */
#ifndef GV_CELLS_H
#define GV_CELLS_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

#include "base/hash.h"
#include "base/prefetch.h"
#include "memory/budget.h"

#define GV_SEGMENT_CELLS 4096
#define GV_MOVED_CELLS 128 /* at a time; it divides a segment */
#define GV_MAX_CELL_BYTES 40

/* A batch's probes take so many steps together.  Longer ones are best done alone. */
#define GV_PROBE_ROUNDS 3

typedef struct GvCells
{
	char **segments;
	uint32 capacity; /* less than one segment, or a whole number of them */
	uint32 count;
	uint32 width;  /* of a cell, in bytes */
	uint32 sought; /* how many keys the last lookup was for */
	List *blocks;  /* that hold the segments */
} GvCells;

/* Calls gv_cells_move() for one kind of table. */
typedef void (*GvMove)(GvCells cells, uint32 first, uint32 count, StringInfo set_aside);

/* The high half of the hash of a taken cell's key. */
typedef uint32 (*GvCellHash)(const char *cell, Size width);

/* Makes room for "more" cells, if the budget allows. */
extern bool gv_cells_reserve(GvCells *cells, uint32 more, GvBudget *budget, GvMove move);

extern void gv_cells_reset(GvCells *cells);

/* "width" is cells.width, as a literal where speed matters. */
static pg_attribute_always_inline char *
gv_cell_at(GvCells cells, uint32 position, Size width)
{
	return cells.segments[position / GV_SEGMENT_CELLS] + position % GV_SEGMENT_CELLS * width;
}

static pg_attribute_always_inline uint32 *
gv_cell_id_plus_one(char *cell, Size width)
{
	return (uint32 *) (cell + width - sizeof(uint32));
}

static inline uint32
gv_cells_next(GvCells cells, uint32 position)
{
	return position + 1 == cells.capacity ? 0 : position + 1;
}

/* Advances *position, which is that of "cell", and returns the next cell. */
static pg_attribute_always_inline char *
gv_cells_step(GvCells cells, char *cell, uint32 *position, Size width)
{
	if (likely((*position + 1) % GV_SEGMENT_CELLS != 0 && *position + 1 != cells.capacity))
	{
		(*position)++;
		return cell + width;
	}
	*position = gv_cells_next(cells, *position);
	return gv_cell_at(cells, *position, width);
}

static inline bool
gv_cells_cached(GvCells cells)
{
	return (Size) cells.capacity * cells.width <= GV_CACHED_BYTES;
}

/* Asks for a cell, and for those after it that a probe is likely to reach. */
static pg_attribute_always_inline void
gv_cells_prefetch(GvCells cells, uint32 position, Size width)
{
	const char *cell = gv_cell_at(cells, position, width);

	gv_prefetch_far(cell);
	gv_prefetch_far(cell + GV_CACHE_LINE_BYTES - 1);
	if (width > GV_CACHE_LINE_BYTES / 3)
		gv_prefetch_far(cell + (Size) 2 * GV_CACHE_LINE_BYTES - 1);
}

/*
 * Moves up to GV_MOVED_CELLS adjacent cells of a table that has just grown, all
 * later ones having moved.  The few that would land among those still to move are
 * set aside, each behind its new home.  "width" and "hash" must be literals.
 */
static pg_attribute_always_inline void
gv_cells_move(GvCells cells, uint32 first, uint32 count, StringInfo set_aside, Size width,
			  GvCellHash hash)
{
	char *old = gv_cell_at(cells, first, width);
	uint64 lifted[GV_MOVED_CELLS * GV_MAX_CELL_BYTES / sizeof(uint64)];
	char *end = (char *) lifted;

	/*
	 * Which cells are taken cannot be predicted, so they are gathered without a
	 * branch.  Processors prefetch poorly downwards, so both loops do it themselves.
	 */
	for (char *cell = old; cell < old + count * width; cell += width)
	{
		__builtin_prefetch(cell - GV_MOVED_CELLS * width, 1);
		memcpy(end, cell, width);
		end += *gv_cell_id_plus_one(cell, width) != 0 ? width : 0;
	}
	memset(old, 0, count * width);

	Size nlifted = (end - (char *) lifted) / width;
	uint32 homes[GV_MOVED_CELLS];

	for (Size i = 0; i < nlifted; i++)
		homes[i] = gv_hash_reduce(hash((char *) lifted + i * width, width), cells.capacity);

	for (Size i = 0; i < nlifted; i++)
	{
		const char *moving = (char *) lifted + i * width;
		uint32 home = homes[i];
		uint32 position = home;
		char *cell = gv_cell_at(cells, position, width);

		__builtin_prefetch(cell - (Size) 2 * GV_MOVED_CELLS * width, 1);
		while (*gv_cell_id_plus_one(cell, width) != 0 && position >= home)
			cell = gv_cells_step(cells, cell, &position, width);

		if (likely(home >= first && position >= home))
			memcpy(cell, moving, width);
		else
		{
			appendBinaryStringInfo(set_aside, (const char *) &(uint32){home}, sizeof(home));
			appendBinaryStringInfo(set_aside, moving, (int) width);
		}
	}
}

#endif /* GV_CELLS_H */
