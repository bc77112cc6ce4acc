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

/* Slices divide the keys as the partitions of this level would. */
#define GV_BACKLOG_LEVEL 0

typedef struct GvBacklog GvBacklog;

/* The rows of a batch that wait for one table. */
typedef struct GvBacklogBatch
{
	const GvFeed *form; /* the workspace's evaluated or stored one */
	const GvColumn *const *columns;
	GvRows rows;
} GvBacklogBatch;

/* It has a memory context and a temporary file of its own. */
extern GvBacklog *gv_backlog_create(GvWorkspace *workspace);
extern void gv_backlog_destroy(GvBacklog *backlog);

/* These two take the current batch of inputs, which must be fresh from the child. */
extern void gv_backlog_mark(GvBacklog *backlog, int t, GvRows rows);
extern void gv_backlog_write(GvBacklog *backlog, int nrows);

/* Returns false if table t has had all its rows.  Else says how many to expect. */
extern bool gv_backlog_begin_slice(GvBacklog *backlog, int t, double *expected_rows);
extern bool gv_backlog_next(GvBacklog *backlog, GvBacklogBatch *batch);
extern GvRows gv_backlog_in_slice(const GvBacklog *backlog, const GvColumn *const *keys,
								  GvRows rows, uint16 *buffer);

/* "load" is the part of memory that the slice's groups took. */
extern void gv_backlog_end_slice(GvBacklog *backlog, double load);

extern int64 gv_backlog_disk_bytes(const GvBacklog *backlog);

#endif /* GV_BACKLOG_H */
