/*
 * arena.h
 *		A bump allocator for values that all die together.
 *
 * Every allocation is followed by at least GV_PADDING readable bytes, so a
 * short value can be loaded a whole word or vector at a time.  The bytes past
 * its end are arbitrary.
 */
#ifndef GV_ARENA_H
#define GV_ARENA_H

#include "memory/budget.h"

#define GV_PADDING 32

typedef struct GvArena
{
	char *next; /* the free part of the current extent */
	char *end;
	struct GvExtent *extents; /* in use, newest first */
	struct GvExtent *spare;	  /* kept by a reset, oldest first */
	Size retired;			  /* bytes handed out from earlier extents */
	Size total;				  /* bytes in all extents */
	MemoryContext context;
} GvArena;

extern void gv_arena_init(GvArena *arena, MemoryContext context);

/* Forgets every allocation, but keeps the memory for the next ones. */
extern void gv_arena_reset(GvArena *arena);

/*
 * Makes room for allocations of "bytes" in all, alignment included, if the
 * budget allows.  With no budget it always succeeds.
 */
extern bool gv_arena_reserve(GvArena *arena, Size bytes, GvBudget *budget);

/* Bytes handed out since the last reset. */
extern Size gv_arena_used(const GvArena *arena);

/*
 * Copies a by-reference datum.  An expanded or indirect value is flattened;
 * a compressed or on-disk one stays as it is.
 */
extern Datum gv_arena_copy(GvArena *arena, Datum value, int16 typlen);

/* The most that gv_arena_copy() can take for this value. */
extern Size gv_arena_copy_size(Datum value, int16 typlen);

/* Allocates without asking a budget.  "alignment" is a power of two up to 8. */
static inline char *
gv_arena_alloc(GvArena *arena, Size bytes, Size alignment)
{
	if (unlikely(bytes + alignment > (Size) (arena->end - arena->next)))
		gv_arena_reserve(arena, bytes + alignment, NULL);

	char *start = arena->next + (-(uintptr_t) arena->next & (alignment - 1));

	arena->next = start + bytes;
	return start;
}

/* Copies GV_PADDING bytes.  As a vector type, they take the widest registers that there are. */
static inline void
gv_copy_block(char *to, const char *from)
{
	typedef char Block __attribute__((vector_size(GV_PADDING), aligned(1), may_alias));

	*(Block *) to = *(const Block *) from;
}

/*
 * Copies from one padded place to another, and may overwrite the padding.  For
 * short values, whole blocks are faster than a call to memcpy().
 */
static inline void
gv_copy_padded(char *to, const char *from, Size size)
{
	gv_copy_block(to, from);
	if (likely(size <= GV_PADDING))
		return;
	if (size <= (Size) 2 * GV_PADDING)
		gv_copy_block(to + GV_PADDING, from + GV_PADDING);
	else
		memcpy(to, from, size);
}

#endif /* GV_ARENA_H */
