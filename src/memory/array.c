/*
 * array.c
 *		An array with one fixed-width element for each group.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "memory/array.h"

void
gv_array_init(GvArray *array, GvArena *arena, Size width, int segment_length)
{
	*array = (GvArray){
		.segments = MemoryContextAlloc(arena->context, sizeof(char *)),
		.max_segments = 1,
		.width = width,
		.shift = pg_leftmost_one_pos32(segment_length),
		.arena = arena,
	};
}

static uint32
segments_for(const GvArray *array, uint32 length)
{
	return ((uint64) length + (1U << array->shift) - 1) >> array->shift;
}

static Size
segment_bytes(const GvArray *array)
{
	return (Size) array->width << array->shift;
}

Size
gv_array_bytes_needed(const GvArray *array, uint32 length)
{
	uint32 wanted = segments_for(array, length);

	if (wanted <= array->nsegments)
		return 0;
	return (wanted - array->nsegments) * (segment_bytes(array) + MAXIMUM_ALIGNOF);
}

void
gv_array_extend(GvArray *array, uint32 length)
{
	uint32 wanted = segments_for(array, length);

	if (wanted > array->max_segments)
	{
		array->max_segments = pg_nextpower2_32(wanted);
		array->segments = repalloc_huge(array->segments, array->max_segments * sizeof(char *));
	}
	while (array->nsegments < wanted)
		array->segments[array->nsegments++] =
			gv_arena_alloc(array->arena, segment_bytes(array), MAXIMUM_ALIGNOF);
}
