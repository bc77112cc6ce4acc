/*
 * page_reader.c
 *		Pinning the pages of a sequential scan, a few ahead of their use.
 *
 * The scan descriptor says which blocks there are, where a synchronized scan starts,
 * whether a ring is called for, and how a parallel scan shares them out.  We follow it
 * as the server would, but differ in two ways.
 *
 * Knowing where the next pages lie lets the caller prefetch them, even if they were
 * just read into a ring.  So they are pinned early.
 *
 * And a page is first sought where trail.h expects it, and ReadRecentBuffer() checks the
 * guess.  Any other is read as usual: through a read stream if the server has them, unless
 * own_reads.c does better.
 */
#include "postgres.h"

#include "access/syncscan.h"
#include "miscadmin.h"

#include "base/compat.h"
#include "source/page_reader.h"
#include "source/sweep.h"

/* A scan that stops within so many pages pins none that it does not use. */
#define PINS_BEFORE_LOOKING_AHEAD 8

/* With fewer buffers for each backend, pins are too scarce to take early. */
#define MIN_BUFFERS_PER_BACKEND 16

/* Pausing a stream forgets how far it was reading ahead, so it takes a long run to do so. */
#define FOUND_BEFORE_PAUSING 16

static BlockNumber
claim_block(HeapScanDesc heap)
{
	return table_block_parallelscan_nextpage(
		heap->rs_base.rs_rd, heap->rs_parallelworkerdata,
		(ParallelBlockTableScanDesc) heap->rs_base.rs_parallel);
}

static BlockNumber
block_after(HeapScanDesc heap, BlockNumber block)
{
	if (heap->rs_base.rs_parallel != NULL)
		return claim_block(heap);

	block = block + 1 < heap->rs_nblocks ? block + 1 : 0;
	if (heap->rs_base.rs_flags & SO_ALLOW_SYNC)
		ss_report_location(heap->rs_base.rs_rd, block);
	return block != heap->rs_startblock ? block : InvalidBlockNumber;
}

static BlockNumber
take_block(GvPageReader *reader)
{
	BlockNumber block = reader->block;

	reader->block = block_after(reader->heap, block);
	return block;
}

/*
 * Guesses the next block's buffer.  ReadRecentBuffer() does not mark a page as used, so
 * the answer is InvalidBuffer if an ordinary pin would.
 */
static Buffer
find_nearby(const GvPageReader *reader)
{
	Buffer buffer = gv_trail_find(&reader->trail, reader->block);
	uint32 most_used = reader->strategy != NULL ? 1 : BM_MAX_USAGE_COUNT;

	return buffer != InvalidBuffer && gv_buffer_usage(buffer) >= most_used ? buffer
																		   : InvalidBuffer;
}

static Buffer
pin_nearby(GvPageReader *reader)
{
	Buffer buffer = find_nearby(reader);

	if (buffer == InvalidBuffer ||
		!gv_pin_recent_page(reader->heap->rs_base.rs_rd, reader->block, buffer))
		return InvalidBuffer;
	take_block(reader);
	reader->counters->of[GV_PAGES_FOUND_NEARBY]++;
	return buffer;
}

#if GV_HAS_IO_WORKERS

/* Runs grow as the scan goes on, since it may be stopped early. */
static Buffer
read_run(GvPageReader *reader)
{
	BlockNumber first = reader->block;
	int most = Min(gv_own_read_limit(), reader->pins + 1);
	int length = 0;

	for (; length < most && reader->block == first + length; length++)
		take_block(reader);
	gv_own_read(&reader->own_reads, reader->heap->rs_base.rs_rd, first, length, reader->run);
	reader->counters->of[GV_PAGES_IN_OWN_READS] += length;
	reader->run_length = length;
	reader->run_position = 1;
	return reader->run[0];
}

#endif

#if GV_HAS_READ_STREAMS

/* The stream's callback.  It pauses the stream once the pages are found without it. */
static BlockNumber
feed_stream(ReadStream *stream, void *argument, void *unused)
{
	GvPageReader *reader = argument;

	if (reader->block == InvalidBlockNumber)
		return InvalidBlockNumber;
	if (find_nearby(reader) == InvalidBuffer)
		reader->found_in_a_row = 0;
	else if (++reader->found_in_a_row > FOUND_BEFORE_PAUSING)
		return InvalidBlockNumber;
	return take_block(reader);
}

static Buffer
pin_next(GvPageReader *reader)
{
	Buffer buffer = InvalidBuffer;

	if (reader->run_position < reader->run_length)
		return reader->run[reader->run_position++];
	if (reader->streaming)
		buffer = read_stream_next_buffer(reader->stream, NULL);
	reader->streaming = buffer != InvalidBuffer;
	if (reader->streaming || reader->block == InvalidBlockNumber)
		return buffer;

	buffer = pin_nearby(reader);
	if (buffer != InvalidBuffer)
		return buffer;
#if GV_HAS_IO_WORKERS
	if (reader->own_reads.ring != NULL)
		return read_run(reader);
#endif

	if (reader->stream == NULL)
		reader->stream = read_stream_begin_relation(GV_SEQUENTIAL_STREAM, reader->strategy,
													reader->heap->rs_base.rs_rd, MAIN_FORKNUM,
													feed_stream, reader, 0);
	else
		read_stream_reset(reader->stream);
	reader->streaming = true;
	reader->found_in_a_row = 0;
	return read_stream_next_buffer(reader->stream, NULL);
}

#else

static Buffer
pin_next(GvPageReader *reader)
{
	if (reader->block == InvalidBlockNumber)
		return InvalidBuffer;

	Buffer buffer = pin_nearby(reader);

	return buffer != InvalidBuffer
			   ? buffer
			   : ReadBufferExtended(reader->heap->rs_base.rs_rd, MAIN_FORKNUM,
									take_block(reader), RBM_NORMAL, reader->strategy);
}

#endif

void
gv_page_reader_begin(GvPageReader *reader, HeapScanDesc heap)
{
	Assert(reader->heap == NULL && heap->rs_cbuf == InvalidBuffer);
	reader->heap = heap;
	reader->pins = 0;
	gv_trail_init(&reader->trail, heap->rs_base.rs_rd);
	reader->most_ahead = NBuffers / MaxBackends >= MIN_BUFFERS_PER_BACKEND &&
								 !RelationUsesLocalBuffers(heap->rs_base.rs_rd)
							 ? GV_PAGES_AHEAD
							 : 0;

	/* The scan's own ring may be freed before our stream is. */
	if (heap->rs_strategy != NULL && reader->strategy == NULL)
		reader->strategy = GetAccessStrategy(BAS_BULKREAD);
#if GV_HAS_IO_WORKERS
	if (heap->rs_strategy != NULL && reader->most_ahead > 0)
		gv_own_reads_begin(&reader->own_reads);
#endif

	if (heap->rs_base.rs_parallel == NULL)
		reader->block = heap->rs_nblocks > 0 ? heap->rs_startblock : InvalidBlockNumber;
	else
	{
		table_block_parallelscan_startblock_init(
			heap->rs_base.rs_rd, heap->rs_parallelworkerdata,
			(ParallelBlockTableScanDesc) heap->rs_base.rs_parallel);
		reader->block = claim_block(heap);
	}
}

static bool
pin_another(GvPageReader *reader)
{
	Buffer buffer = pin_next(reader);

	if (buffer == InvalidBuffer)
		return false;

	reader->ahead[reader->nahead++] = buffer;
	reader->pins++;
	gv_trail_note(&reader->trail, BufferGetBlockNumber(buffer), buffer);
	return true;
}

bool
gv_page_reader_next(GvPageReader *reader)
{
	HeapScanDesc heap = reader->heap;
	int wanted = 1 + (reader->pins >= PINS_BEFORE_LOOKING_AHEAD ? reader->most_ahead : 0);

	if (heap->rs_cbuf != InvalidBuffer)
		ReleaseBuffer(heap->rs_cbuf);
	heap->rs_cbuf = InvalidBuffer;
	gv_sweep_on();

	while (reader->nahead < wanted && pin_another(reader))
		;
	if (reader->nahead == 0)
		return false;

	heap->rs_cbuf = reader->ahead[0];
	heap->rs_cblock = BufferGetBlockNumber(heap->rs_cbuf);
	reader->nahead--;
	memmove(reader->ahead, reader->ahead + 1, GV_PAGES_AHEAD * sizeof(Buffer));
	return true;
}

void
gv_page_reader_stop(GvPageReader *reader)
{
	while (reader->nahead > 0)
		ReleaseBuffer(reader->ahead[--reader->nahead]);
	while (reader->run_position < reader->run_length)
		ReleaseBuffer(reader->run[reader->run_position++]);
#if GV_HAS_READ_STREAMS
	if (reader->streaming)
		read_stream_reset(reader->stream);
#endif
	reader->streaming = false;
	reader->heap = NULL;
}

void
gv_page_reader_release(GvPageReader *reader)
{
	gv_page_reader_stop(reader);
#if GV_HAS_READ_STREAMS
	if (reader->stream != NULL)
		read_stream_end(reader->stream);
#endif
#if GV_HAS_IO_WORKERS
	gv_own_reads_end(&reader->own_reads);
#endif
	FreeAccessStrategy(reader->strategy);
	*reader = (GvPageReader){reader->counters};
}
