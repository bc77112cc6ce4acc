/*
 * runs.h
 *		Fetching the heap tuples that an index or a bitmap points to, in the order given.
 */
#ifndef GV_RUNS_H
#define GV_RUNS_H

#include "utils/snapshot.h"

#include "source/page_finder.h"
#include "source/staging.h"

/* Enough for a page's lines to follow almost as many of others. */
#define GV_QUEUE_LENGTH (2 * MaxHeapTuplesPerPage)

/* Consecutive pointers into one page. */
typedef struct GvRun
{
	BlockNumber block;
	uint16 first; /* in "lines" */
	uint16 count; /* zero for all of the page's tuples */
	bool recheck;
	Buffer located;
} GvRun;

typedef struct GvRunQueue
{
	OffsetNumber lines[GV_QUEUE_LENGTH];
	uint16 origins[GV_QUEUE_LENGTH];
	OffsetNumber whole_page[MaxHeapTuplesPerPage]; /* the lines of a run that lists none */
	GvRun runs[MaxHeapTuplesPerPage];
} GvRunQueue;

typedef struct GvRunReader
{
	/*
	 * Called when the queue is empty, with the number of tuples wanted.  It queues some
	 * runs, or calls gv_runs_add_fetched(), or returns false at the end.
	 */
	bool (*refill)(void *owner, int most);
	void *owner;
	Snapshot snapshot;
	Relation counted; /* whose statistics count the fetches */
	GvStaging *staging;

	GvPageFinder finder;
	Size prefix_bytes; /* a tuple's data has nothing of use after so many */
	GvRunQueue *queue;
	int nruns;
	int next;	   /* the first run that has not been read */
	Buffer buffer; /* of the run that was read last */

	GvTuples found; /* visible tuples of a pinned page, yet to be supplied */
	bool found_recheck;
	bool met_dead_row; /* that no snapshot sees; only the owner clears this */
} GvRunReader;

/* The owner has set the first group of fields.  Allocates in the current memory context. */
extern void gv_runs_open(GvRunReader *reader, Relation table, int nattributes);

/* Takes a visible tuple whose page the owner keeps pinned until the next refill. */
extern void gv_runs_add_fetched(GvRunReader *reader, Page page, OffsetNumber line, int origin,
								bool recheck);

/* Does the work of a supplier's "next".  Keeps no pin once it has returned false. */
extern bool gv_runs_next(GvRunReader *reader, int most, GvTuples *tuples, bool *recheck);

extern void gv_runs_rescan(GvRunReader *reader);
extern void gv_runs_unpin(GvRunReader *reader);

#endif /* GV_RUNS_H */
