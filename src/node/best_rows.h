/*
 * best_rows.h
 *		A table of each group's best rows so far.
 */
#ifndef GV_BEST_ROWS_H
#define GV_BEST_ROWS_H

#include "keys/groups.h"
#include "node/ranking.h"

typedef struct GvBestRows GvBestRows;

/* What is settled when the executor starts.  Columns are numbered from 0. */
typedef struct GvBestRowsSpec
{
	int ncolumns;
	GvColumnType *types;
	GvGroupsSpec groups;
	int *key_columns;
	GvRanking ranking;
	bool with_ties; /* rows that tie with the last of the best are among them */
	int capacity;	/* of a batch */
} GvBestRowsSpec;

/* Keeps "bound" rows of each group, in a context of its own beneath the budget's. */
extern GvBestRows *gv_best_rows_create(GvBestRowsSpec *spec, uint32 bound, GvBudget *budget,
									   GvCounters *counters);
extern void gv_best_rows_destroy(GvBestRows *best);

/* Holds or drops a batch's rows.  Returns those that it has no room to judge or to hold. */
extern GvRows gv_best_rows_offer(GvBestRows *best, const GvColumn *const *columns, int nrows);

/* Has it ever run out of room? */
extern bool gv_best_rows_is_full(const GvBestRows *best);

/* Once the offers are over, reads the next row held, or returns false. */
extern bool gv_best_rows_next(GvBestRows *best, Datum *values, bool *nulls);

#endif /* GV_BEST_ROWS_H */
