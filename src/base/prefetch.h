/*
 * prefetch.h
 *		What the loops that wait for memory assume of the processor.
 */
#ifndef GV_PREFETCH_H
#define GV_PREFETCH_H

/* The usual size.  PG_CACHE_LINE_SIZE is a generous one, meant for padding. */
#define GV_CACHE_LINE_BYTES 64

/* Anything larger is taken to miss the second-level cache. */
#define GV_CACHED_BYTES ((Size) 512 * 1024)

/*
 * Asks for a line that is not needed at once.  It goes to the second-level cache, which
 * can wait for several times as many, so a whole batch's may be asked for at once.
 */
#define gv_prefetch_far(address) __builtin_prefetch(address, 0, 2)

/*
 * Some processors drop the requests that they have no room for.  So a loop that does
 * much for each row asks again, for the row that is this far ahead.
 */
#define GV_PREFETCH_DISTANCE 32

/* Asks for the first and the last of some bytes that are needed soon. */
static pg_attribute_always_inline void
gv_prefetch_ends(const char *start, Size bytes)
{
	__builtin_prefetch(start);
	__builtin_prefetch(start + bytes - 1);
}

#endif /* GV_PREFETCH_H */
