/*
 * arena.c
 *		A bump allocator for values that all die together.
 *
 * Extents survive a reset because the next batch, or the next spilled
 * partition, needs about as much again, and fresh pages from the kernel cost
 * more than filling them does.
 */
#include "postgres.h"

#include "utils/datum.h"
#include "utils/expandeddatum.h"
#include "utils/memdebug.h"

#include "base/compat.h"
#include "access/detoast.h"
#include "memory/arena.h"

/* An extent adds this fraction to the arena, which bounds the unused tail. */
#define GROWTH_DIVISOR 12
#define MIN_EXTENT_BYTES 1024
#define MAX_EXTENT_BYTES ((Size) 16 * 1024 * 1024)

typedef struct GvExtent
{
	struct GvExtent *link;
	Size size; /* of data, without the padding */
	char data[FLEXIBLE_ARRAY_MEMBER];
} GvExtent;

#define EXTENT_OVERHEAD (offsetof(GvExtent, data) + GV_PADDING)

void
gv_arena_init(GvArena *arena, MemoryContext context)
{
	*arena = (GvArena){.context = context};
}

void
gv_arena_reset(GvArena *arena)
{
	while (arena->extents != NULL)
	{
		GvExtent *extent = arena->extents;

		arena->extents = extent->link;
		extent->link = arena->spare;
		arena->spare = extent;
	}
	arena->next = arena->end = NULL;
	arena->retired = 0;
}

Size
gv_arena_used(const GvArena *arena)
{
	return arena->retired + (arena->extents ? arena->next - arena->extents->data : 0);
}

/* Takes a spare extent that is large enough, and frees the smaller ones before it. */
static GvExtent *
take_spare(GvArena *arena, Size bytes)
{
	while (arena->spare != NULL)
	{
		GvExtent *extent = arena->spare;

		arena->spare = extent->link;
		if (extent->size >= bytes)
			return extent;
		arena->total -= extent->size;
		pfree(extent);
	}
	return NULL;
}

static GvExtent *
make_extent(GvArena *arena, Size bytes, GvBudget *budget)
{
	Size size = Min(arena->total / GROWTH_DIVISOR, MAX_EXTENT_BYTES);

	/* Leave space for a few more requests like this one, unless it is very large. */
	size = Max(size, Min(4 * bytes, Min(arena->total, MAX_EXTENT_BYTES)));
	if (budget != NULL)
	{
		if (!gv_budget_allows(budget, bytes + EXTENT_OVERHEAD))
			return NULL;
		size = Min(size, gv_budget_room(budget) / 2);
	}
	size = Max(size, Max(bytes, MIN_EXTENT_BYTES - EXTENT_OVERHEAD));

	GvExtent *extent = gv_alloc_block(arena->context, size + EXTENT_OVERHEAD);

	/* Word-wise loads take in unwritten bytes, and mask them off. */
	VALGRIND_MAKE_MEM_DEFINED(extent->data, size + GV_PADDING);
	extent->size = size;
	arena->total += size;
	return extent;
}

bool
gv_arena_reserve(GvArena *arena, Size bytes, GvBudget *budget)
{
	if (bytes <= (Size) (arena->end - arena->next))
		return true;

	GvExtent *extent = take_spare(arena, bytes);

	if (extent == NULL)
		extent = make_extent(arena, bytes, budget);
	if (extent == NULL)
		return false;

	arena->retired = gv_arena_used(arena);
	extent->link = arena->extents;
	arena->extents = extent;
	arena->next = extent->data;
	arena->end = extent->data + extent->size;
	return true;
}

/* Follows an indirect pointer, whose target would not outlive the copy. */
static Datum
resolve_indirect(Datum value, int16 typlen)
{
	if (typlen == -1 && VARATT_IS_EXTERNAL_INDIRECT(DatumGetPointer(value)))
	{
		struct varatt_indirect indirect;

		VARATT_EXTERNAL_GET_POINTER(indirect, DatumGetPointer(value));
		return PointerGetDatum(indirect.pointer);
	}
	return value;
}

static bool
is_expanded(Datum value, int16 typlen)
{
	return typlen == -1 && VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(value));
}

static Size
flat_size(Datum value, int16 typlen)
{
	if (is_expanded(value, typlen))
		return EOH_get_flat_size(DatumGetEOHP(value));
	return datumGetSize(value, false, typlen);
}

Size
gv_arena_copy_size(Datum value, int16 typlen)
{
	return flat_size(resolve_indirect(value, typlen), typlen) + MAXIMUM_ALIGNOF;
}

Datum
gv_arena_copy(GvArena *arena, Datum value, int16 typlen)
{
	value = resolve_indirect(value, typlen);

	Size size = flat_size(value, typlen);
	char *copy = gv_arena_alloc(arena, size, MAXIMUM_ALIGNOF);

	if (is_expanded(value, typlen))
		EOH_flatten_into(DatumGetEOHP(value), copy, size);
	else
		memcpy(copy, DatumGetPointer(value), size);
	return PointerGetDatum(copy);
}
