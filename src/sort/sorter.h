/*
 * sorter.h
 *		Collects the rows of many groups, and gives back each group's in order.
 *
 *		for each batch:
 *			gv_sorter_add(sorter, ids, ngroups, columns, rows);
 *		for some groups, in the order of their ids:
 *			gv_sorter_open_group(sorter, group, GV_ALL_PLACES);
 *			while (gv_sorter_next(sorter, values) > 0)
 *				...
 *
 * Rows that tie keep the order in which they were added.
 */
#ifndef GV_SORTER_H
#define GV_SORTER_H

#include "base/counters.h"
#include "sort/entries.h"
#include "spill/pool.h"

typedef struct GvSorter GvSorter;

/* What all the sorters of a node have between them. */
typedef struct GvSortSpace
{
	GvBudget budget; /* its limit is each sorter's own */
	GvPool *pool;	 /* for the runs; if NULL, each sorter has a file */
	int64 disk;		 /* of those files */
	int64 peak_disk;
	GvCounters *counters;
} GvSortSpace;

/* It lives in the current memory context, and its rows in the space's. */
extern GvSorter *gv_sorter_create(const GvRowFormat *format, GvSortSpace *space);

/* Frees the rows and their file. */
extern void gv_sorter_reset(GvSorter *sorter);

/* Adds rows of the groups ids[row], of which there are "ngroups" so far.  One needs no ids. */
extern void gv_sorter_add(GvSorter *sorter, const uint32 *ids, uint32 ngroups,
						  const GvColumn *const *columns, GvRows rows);

/* Unless it has, its groups can be read again. */
extern bool gv_sorter_has_spilled(const GvSorter *sorter);

/* Goes to a group's first row.  The caller skips every row that is not in these places. */
extern void gv_sorter_open_group(GvSorter *sorter, uint32 group, GvPlaces places);

/* Passes over so many rows of the group, in a format without weights. */
extern void gv_sorter_skip(GvSorter *sorter, int64 count);

/*
 * Reads the group's next row, whose values last until the next call.  Returns its
 * weight, or 0 at the end.
 */
extern int64 gv_sorter_next(GvSorter *sorter, NullableDatum *values);

/* The same, but takes with it all the rows that tie, and returns their whole weight. */
extern int64 gv_sorter_next_distinct(GvSorter *sorter, NullableDatum *values);

#endif /* GV_SORTER_H */
