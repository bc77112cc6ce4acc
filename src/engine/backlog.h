/*
 * backlog.h
 *		One copy of the input rows that any of several tables refused.
 *
 *		for each batch:
 *			for each table t:
 *				gv_backlog_mark(backlog, t, the rows that it refused);
 *			gv_backlog_write(backlog, nrows);
 *		for each table t:
 *			while (gv_backlog_begin_slice(backlog, t))
 *				while (gv_backlog_next(backlog, &batch))
 *					table t takes gv_backlog_in_slice(backlog, keys, batch.rows);
 *				gv_backlog_end_slice(backlog, load);
 */
#ifndef GV_BACKLOG_H
#define GV_BACKLOG_H

#include "engine/workspace.h"
#include "exchange/exchange.h"

/* In an exchange it takes so many lanes. */
#define GV_BACKLOG_LANES 2

/* Slices divide the keys as the exchange does, and a pass over one is at that level. */
#define GV_BACKLOG_LEVEL GV_EXCHANGE_LEVEL

typedef struct GvBacklog GvBacklog;

/* The rows of a batch that wait for one table. */
typedef struct GvBacklogBatch
{
	const GvFeed *form; /* the workspace's evaluated or stored one */
	const GvColumn *const *columns;
	GvRows rows;
} GvBacklogBatch;

/* Could several tables refuse the same row of the child? */
extern bool gv_backlog_needed(const GvTablesSpec *spec);

/* Its rows go to the exchange, from "lane" on, or without one to a temporary file. */
extern GvBacklog *gv_backlog_create(GvWorkspace *workspace, GvExchange *exchange, int lane);
extern void gv_backlog_destroy(GvBacklog *backlog);

/* These two take the current batch of inputs, which must be fresh from the child. */
extern void gv_backlog_mark(GvBacklog *backlog, int t, GvRows rows);
extern void gv_backlog_write(GvBacklog *backlog, int nrows);

/* Returns false if table t has had all its rows.  Else says how many to expect. */
extern bool gv_backlog_begin_slice(GvBacklog *backlog, int t, double *expected_rows);
extern bool gv_backlog_next(GvBacklog *backlog, GvBacklogBatch *batch);
extern GvRows gv_backlog_in_slice(const GvBacklog *backlog, const GvColumn *const *keys,
								  GvRows rows, uint16 *buffer);

/* The rows of the same batch that wait for another table.  They replace the last. */
extern GvRows gv_backlog_waiting(GvBacklog *backlog, int t);

/* "load" is the part of memory that the slice's groups took. */
extern void gv_backlog_end_slice(GvBacklog *backlog, double load);

/* With an exchange: before the first step ends, and then before any slice. */
extern int gv_backlog_tallies(const GvTablesSpec *spec);
extern void gv_backlog_publish(GvBacklog *backlog);
extern void gv_backlog_collect(GvBacklog *backlog);

extern bool gv_backlog_has_rows(const GvBacklog *backlog, int t);

/* How many slices table t needs, which every process agrees on; none if no rows wait. */
extern int gv_backlog_slices(const GvBacklog *backlog, int t, bool with_filters);

/* Begins a slice of the partitions first .. last - 1.  Returns the rows to expect. */
extern double gv_backlog_begin_partitions(GvBacklog *backlog, int t, int first, int last);

extern int64 gv_backlog_disk_bytes(const GvBacklog *backlog);

#endif /* GV_BACKLOG_H */
