/*
 * runs.h
 *		Sorted runs of rows on tape, and their merging.
 *
 * A run is in the order of group ids, and then of the rows.  Ties come out in the
 * order in which they were written.
 */
#ifndef GV_RUNS_H
#define GV_RUNS_H

#include "sort/rows.h"
#include "spill/pool.h"

typedef struct GvRuns GvRuns;

typedef struct GvRunRow
{
	uint32 group;
	GvEntry entry;
} GvRunRow;

/*
 * The runs go to the pool, or without one to a temporary file.  They have a memory
 * context of about "limit" bytes at most.
 */
extern GvRuns *gv_runs_create(const GvRowFormat *format, GvPool *pool, MemoryContext parent,
							  Size limit);
extern void gv_runs_destroy(GvRuns *runs);

/* Adds a row to the newest run, or begins a run with it. */
extern void gv_runs_write(GvRuns *runs, uint32 group, Datum row);

/* Ends that run.  This may merge some, so the caller should have freed its memory. */
extern void gv_runs_end_run(GvRuns *runs);

/* Ends the writing.  The rows can then be read, once. */
extern void gv_runs_begin_reading(GvRuns *runs);

/* The least row that is left, which lasts until it is dropped; or NULL. */
extern const GvRunRow *gv_runs_first(const GvRuns *runs);
extern void gv_runs_drop_first(GvRuns *runs);

extern int64 gv_runs_disk_bytes(const GvRuns *runs);

#endif /* GV_RUNS_H */
