/*
 * array.h
 *		An array with one fixed-width element for each group.
 *
 * It grows by segments taken from an arena, so elements never move, and
 * growing never needs the old and the new array at once.
 */
#ifndef GV_ARRAY_H
#define GV_ARRAY_H

#include "memory/arena.h"

typedef struct GvArray
{
	char **segments;
	uint32 nsegments;
	uint32 max_segments;
	uint32 width; /* of an element, in bytes */
	uint32 shift; /* a segment has 1 << shift elements, and starts MAXALIGNed */
	GvArena *arena;
} GvArray;

/* "segment_length" is a power of two. */
extern void gv_array_init(GvArray *array, GvArena *arena, Size width, int segment_length);

/* The bytes that gv_array_extend() would take from the arena. */
extern Size gv_array_bytes_needed(const GvArray *array, uint32 length);

/* Makes elements 0 .. length - 1 exist.  New ones hold arbitrary bytes. */
extern void gv_array_extend(GvArray *array, uint32 length);

/* Empties the array.  The caller resets the arena. */
static inline void
gv_array_reset(GvArray *array)
{
	array->nsegments = 0;
}

/* In a loop that also stores, call this on a local copy of the array. */
static inline char *
gv_array_at(const GvArray *array, uint32 index)
{
	uint32 within = index & ((1U << array->shift) - 1);

	return array->segments[index >> array->shift] + (Size) within * array->width;
}

#endif /* GV_ARRAY_H */
