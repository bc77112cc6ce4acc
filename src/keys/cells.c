/*
 * cells.c
 *		An open-addressing hash table's memory, and its growth.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "keys/cells.h"

#define MIN_CAPACITY 32

/* A small table is kept sparse, so that nearly every key is found at home. */
#define SPARSE_TABLE_BYTES ((Size) 256 * 1024)
#define SPARSE_CELLS_PER_KEY 4

/* Past this load, runs of taken cells grow too long to probe. */
#define MAX_LOAD 0.75

/* Growth by less than this would not repay the rehashing. */
#define MIN_GROWTH 1.25

/* Work between checks for interrupts: a few milliseconds' worth. */
#define CELLS_PER_STEP ((uint32) 256 * 1024)

static void
clear(GvCells cells)
{
	for (Size done = 0; done < cells.capacity; done += CELLS_PER_STEP)
	{
		CHECK_FOR_INTERRUPTS();
		memset(cells.data + done * cells.width, 0,
			   Min(cells.capacity - done, CELLS_PER_STEP) * cells.width);
	}
}

static void
grow(GvCells *cells, uint32 capacity, GvBudget *budget, GvRehash rehash)
{
	GvCells old = *cells;

	cells->data = gv_alloc_block(budget->context, (Size) capacity * cells->width);
	cells->capacity = capacity;
	gv_budget_note_peak(budget);
	clear(*cells);

	for (Size done = 0; done < old.capacity; done += CELLS_PER_STEP)
	{
		CHECK_FOR_INTERRUPTS();
		rehash(*cells, old.data + done * old.width, Min(old.capacity - done, CELLS_PER_STEP));
	}
	if (old.data != NULL)
		pfree(old.data);
}

bool
gv_cells_reserve(GvCells *cells, uint32 more, GvBudget *budget, GvRehash rehash)
{
	Size needed = (Size) ((cells->count + more) / MAX_LOAD) + 1;
	Size sparse = Min((Size) cells->count * SPARSE_CELLS_PER_KEY,
					  Min(SPARSE_TABLE_BYTES, budget->limit / 16) / cells->width);

	if (more == 0 || cells->capacity >= Max(needed, sparse))
		return true;

	/*
	 * Double if there is room.  Near the limit, take half of what is left, as
	 * the groups that fill the table will want memory too.
	 */
	Size least = Max(Max(needed, MIN_CAPACITY), (Size) (cells->capacity * MIN_GROWTH));

	if (!gv_budget_allows(budget, least * cells->width))
		return cells->capacity >= needed;

	Size affordable = gv_budget_room(budget) / 2 / cells->width + cells->capacity / 2;

	affordable = Min(affordable, gv_budget_room(budget) / cells->width);
	grow(cells, Max(least, Min((Size) cells->capacity * 2, affordable)), budget, rehash);
	return true;
}

void
gv_cells_reset(GvCells *cells)
{
	/* The next pass is usually much like the last, unless that barely used the table. */
	if (cells->count < cells->capacity / 16)
	{
		pfree(cells->data);
		*cells = (GvCells){.width = cells->width};
	}
	else if (cells->count > 0)
		clear(*cells);
	cells->count = 0;
}
