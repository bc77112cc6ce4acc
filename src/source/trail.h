/*
 * trail.h
 *		Guessing a page's shared buffer from that of the page before.
 *
 * Looking a page up in the buffer manager's hash table misses the processor's caches
 * several times, under a lock.  But buffers are handed out in order, and those of a
 * dropped table in reverse.  So pages that were read or written in order lie as far apart
 * in the buffers as in the table, or a little further if other pages came between.
 *
 * Tags are read without a lock, which does for a guess.
 */
#ifndef GV_TRAIL_H
#define GV_TRAIL_H

#include "storage/buf_internals.h"
#include "utils/relcache.h"

typedef struct GvTrail
{
	/* The last page that was noted, and its buffer or InvalidBuffer. */
	BufferTag tag;
	Buffer buffer;

	int step;  /* -1 if buffer numbers fall as block numbers rise, else 1 */
	int reach; /* how many buffers are worth looking at */
} GvTrail;

extern void gv_trail_init(GvTrail *trail, Relation table);

/* Tells it where a page has turned up. */
extern void gv_trail_note(GvTrail *trail, BlockNumber block, Buffer buffer);

/* Looks at the likely buffers for a page.  Gives InvalidBuffer if it is in none of them. */
extern Buffer gv_trail_find(const GvTrail *trail, BlockNumber block);

/* The likeliest buffer's number, which may be out of range. */
static inline int64
gv_trail_guess(const GvTrail *trail, BlockNumber block)
{
	return trail->buffer + trail->step * ((int64) block - trail->tag.blockNum);
}

static inline bool
gv_is_shared_buffer(int64 buffer)
{
	return buffer >= 1 && buffer <= NBuffers;
}

/* Which of the table's pages a shared buffer holds, or InvalidBlockNumber. */
static inline BlockNumber
gv_trail_block_in(const GvTrail *trail, Buffer buffer)
{
	const BufferTag *tag = &GetBufferDescriptor(buffer - 1)->tag;

	/* The block number comes last in a tag. */
	return memcmp(tag, &trail->tag, offsetof(BufferTag, blockNum)) == 0 ? tag->blockNum
																		: InvalidBlockNumber;
}

#endif /* GV_TRAIL_H */
