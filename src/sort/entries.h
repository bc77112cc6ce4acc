/*
 * entries.h
 *		Sorting entries in memory, wholly or only as far as some places need.
 */
#ifndef GV_ENTRIES_H
#define GV_ENTRIES_H

#include "sort/rows.h"

/* Positions in sorted order, from 0, ascending.  With no "index" they are all wanted. */
typedef struct GvPlaces
{
	const int64 *index;
	int count;
} GvPlaces;

#define GV_ALL_PLACES ((GvPlaces){NULL, 0})

/* Sorted rows lie anywhere in memory, so they are fetched this far ahead. */
#define GV_ROWS_AHEAD 8

/* Puts the right entry in each place.  Ties keep their order.  "scratch" is as long. */
extern void gv_sort_entries(const GvRowFormat *format, GvEntry *entries, uint32 count,
							GvEntry *scratch, GvPlaces places);

#endif /* GV_ENTRIES_H */
