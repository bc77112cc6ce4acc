/*
 * trail.c
 *		Guessing a page's shared buffer from that of the page before.
 */
#include "postgres.h"

#include "utils/rel.h"

#include "base/compat.h"
#include "source/trail.h"

/* Looking at so many adjacent tags still costs less than one lookup. */
#define FULL_REACH 16

void
gv_trail_init(GvTrail *trail, Relation table)
{
	*trail = (GvTrail){gv_buffer_tag(table, 0), InvalidBuffer, .step = 1};

	/* A temporary table may have another's file number, so no shared buffer must match. */
	if (RelationUsesLocalBuffers(table))
		trail->tag.forkNum = InvalidForkNumber;
}

void
gv_trail_note(GvTrail *trail, BlockNumber block, Buffer buffer)
{
	int64 blocks = (int64) block - trail->tag.blockNum;
	int64 buffers = (int64) buffer - trail->buffer;

	if (!gv_is_shared_buffer(buffer) || buffers == 0)
		return;

	/* Where the pages lie in no order, a search would only add to the lookups. */
	trail->reach = llabs(llabs(buffers) - llabs(blocks)) < FULL_REACH ? FULL_REACH : 1;
	trail->step = trail->buffer != InvalidBuffer && (buffers < 0) != (blocks < 0) ? -1 : 1;
	trail->tag.blockNum = block;
	trail->buffer = buffer;
}

Buffer
gv_trail_find(const GvTrail *trail, BlockNumber block)
{
	int64 buffer = gv_trail_guess(trail, block);
	int outwards = block < trail->tag.blockNum ? -trail->step : trail->step;

	for (int i = 0; i < trail->reach && gv_is_shared_buffer(buffer); i++, buffer += outwards)
	{
		if (gv_trail_block_in(trail, (Buffer) buffer) == block)
			return (Buffer) buffer;
	}
	return InvalidBuffer;
}
