/*
 * page_reader.h
 *		Pinning the pages of a sequential scan, a few ahead of their use.
 */
#ifndef GV_PAGE_READER_H
#define GV_PAGE_READER_H

#include "access/heapam.h"

#include "base/counters.h"
#include "source/own_reads.h"
#include "source/trail.h"

/* So many pages may be pinned after the current one. */
#define GV_PAGES_AHEAD 2

typedef struct GvPageReader
{
	GvCounters *counters;
	HeapScanDesc heap; /* NULL until it has begun */
	BlockNumber block; /* the next to ask for, or InvalidBlockNumber */
	BufferAccessStrategy strategy;

	Buffer ahead[GV_PAGES_AHEAD + 1];
	int nahead;
	int most_ahead;
	uint32 pins;
	GvTrail trail;

	GvOwnReads own_reads;
	Buffer run[GV_OWN_READ_PAGES]; /* what the last of those has pinned */
	int run_length;
	int run_position;

	struct ReadStream *stream; /* made at need */
	bool streaming;
	int found_in_a_row; /* pages that the stream need not have looked up */
} GvPageReader;

/* Reads what the server would for this scan, which must be at its start. */
extern void gv_page_reader_begin(GvPageReader *reader, HeapScanDesc heap);

/* Moves the scan's rs_cbuf and rs_cblock to its next page, or returns false. */
extern bool gv_page_reader_next(GvPageReader *reader);

/* Drops its pins, but not the scan's.  It may then begin again. */
extern void gv_page_reader_stop(GvPageReader *reader);

/* The same, and frees its memory. */
extern void gv_page_reader_release(GvPageReader *reader);

#endif /* GV_PAGE_READER_H */
