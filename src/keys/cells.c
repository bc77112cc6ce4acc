/*
 * cells.c
 *		An open-addressing hash table's memory, and its growth.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "keys/cells.h"

#define MIN_CAPACITY 32

/* A small table is kept sparse, so that nearly every key is found at home. */
#define SPARSE_TABLE_BYTES ((Size) 1024 * 1024)
#define SPARSE_CELLS_PER_KEY 8

/* Past this load, runs of taken cells grow too long to probe. */
#define MAX_LOAD 0.7

/* A table doubles while it is small, or most keys are new.  Then memory counts for more. */
#define LATE_GROWTH 1.5

/* Growth by less than this would not repay moving every cell. */
#define MIN_GROWTH 1.125

/* Frees the cells from a position on. */
static void
clear(GvCells cells, uint32 position)
{
	while (position < cells.capacity)
	{
		uint32 end = Min(TYPEALIGN(GV_SEGMENT_CELLS, position + 1), cells.capacity);

		CHECK_FOR_INTERRUPTS();
		memset(gv_cell_at(cells, position, cells.width), 0,
			   (Size) (end - position) * cells.width);
		position = end;
	}
}

static void
extend_first_segment(GvCells *cells, uint32 capacity)
{
	char *segment = gv_alloc_block(CurrentMemoryContext, (Size) capacity * cells->width);

	if (cells->capacity == 0)
		cells->segments = palloc(sizeof(char *));
	else
		memcpy(segment, cells->segments[0], (Size) cells->capacity * cells->width);
	list_free_deep(cells->blocks);
	cells->blocks = list_make1(segment);
	cells->segments[0] = segment;
	cells->capacity = capacity;
}

static void
add_segments(GvCells *cells, uint32 capacity)
{
	char *block = gv_alloc_block(CurrentMemoryContext,
								 (Size) (capacity - cells->capacity) * cells->width);

	cells->blocks = lappend(cells->blocks, block);
	cells->segments = repalloc(cells->segments, capacity / GV_SEGMENT_CELLS * sizeof(char *));
	for (; cells->capacity < capacity; cells->capacity += GV_SEGMENT_CELLS)
	{
		cells->segments[cells->capacity / GV_SEGMENT_CELLS] = block;
		block += (Size) GV_SEGMENT_CELLS * cells->width;
	}
}

static void
put_back(GvCells cells, StringInfo set_aside)
{
	Size width = cells.width;

	for (Size done = 0; done < set_aside->len; done += sizeof(uint32) + width)
	{
		uint32 position = *(uint32 *) (set_aside->data + done);

		CHECK_FOR_INTERRUPTS();
		while (*gv_cell_id_plus_one(gv_cell_at(cells, position, width), width) != 0)
			position = gv_cells_next(cells, position);
		memcpy(gv_cell_at(cells, position, width), set_aside->data + done + sizeof(uint32),
			   width);
	}
}

static void
grow(GvCells *cells, uint32 capacity, GvBudget *budget, GvMove move)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	uint32 unmoved = cells->capacity;
	StringInfoData set_aside;

	if (cells->capacity < GV_SEGMENT_CELLS)
		extend_first_segment(cells, Min(capacity, GV_SEGMENT_CELLS));
	if (cells->capacity < capacity)
		add_segments(cells, capacity);
	clear(*cells, unmoved);

	initStringInfo(&set_aside);
	while (unmoved > 0)
	{
		uint32 first = TYPEALIGN_DOWN(GV_MOVED_CELLS, unmoved - 1);

		CHECK_FOR_INTERRUPTS();
		move(*cells, first, unmoved - first, &set_aside);
		unmoved = first;
	}
	put_back(*cells, &set_aside);
	pfree(set_aside.data);
	MemoryContextSwitchTo(caller);
}

static Size
round_down(Size capacity)
{
	return capacity < GV_SEGMENT_CELLS ? capacity : TYPEALIGN_DOWN(GV_SEGMENT_CELLS, capacity);
}

static Size
round_up(Size capacity)
{
	return capacity < GV_SEGMENT_CELLS ? capacity : TYPEALIGN(GV_SEGMENT_CELLS, capacity);
}

bool
gv_cells_reserve(GvCells *cells, uint32 more, GvBudget *budget, GvMove move)
{
	Size capacity = cells->capacity;
	Size needed = (Size) ((cells->count + more) / MAX_LOAD) + 1;
	Size small = Min(SPARSE_TABLE_BYTES, budget->limit / 8) / cells->width;

	if (more == 0 ||
		capacity >= Max(needed, Min((Size) cells->count * SPARSE_CELLS_PER_KEY, small)))
		return true;

	/* Whole segments stay; a partial one is replaced. */
	Size kept = capacity < GV_SEGMENT_CELLS ? 0 : capacity;
	Size least = round_up(Max(Max(needed, MIN_CAPACITY), (Size) (capacity * MIN_GROWTH)));

	if (!gv_budget_allows(budget, (least - kept) * cells->width))
		return capacity >= needed;

	/* Near the limit, leave the groups that will fill the table some memory too. */
	bool doubles = capacity < small || more > cells->sought / 2;
	Size wanted = (Size) (capacity * (doubles ? 2 : LATE_GROWTH));
	Size affordable = kept + gv_budget_room(budget) / 2 / cells->width;

	grow(cells, Max(least, round_down(Min(wanted, affordable))), budget, move);
	return true;
}

void
gv_cells_reset(GvCells *cells)
{
	/* The next pass is usually much like the last, unless that barely used the table. */
	if (cells->count < cells->capacity / (SPARSE_CELLS_PER_KEY * 4))
	{
		list_free_deep(cells->blocks);
		pfree(cells->segments);
		*cells = (GvCells){.width = cells->width};
	}
	else if (cells->count > 0)
		clear(*cells, 0);
	cells->count = 0;
}
