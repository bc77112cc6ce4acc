/*
 * window.h
 *		Direct indexing for one integer key, while its values lie close together.
 */
#ifndef GV_WINDOW_H
#define GV_WINDOW_H

#include "keys/groups.h"

typedef struct GvWindow
{
	uint32 *ids; /* by key - base: the group id plus one.  ids[size] stays zero. */
	int64 base;
	uint64 size;
	int width;	 /* of the key, in bytes */
	bool frozen; /* a key lives outside, so the window may not grow over it */
} GvWindow;

extern void gv_window_reset(GvWindow *window);

/* Sets ids[row] for each row, and returns the rows that it did not find. */
extern GvRows gv_window_find(const GvWindow *window, const GvColumn *column, GvRows rows,
							 uint32 *ids, uint16 *buffer);

/* Grows over these rows' keys if that is worth it, and returns the rows left outside. */
extern GvRows gv_window_cover(GvWindow *window, GvGroups *groups, const GvColumn *column,
							  GvRows rows, uint16 *buffer);

/* Inserts those of the rows that lie inside. */
extern void gv_window_insert(GvWindow *window, GvGroups *groups, const GvColumn *column,
							 GvRows rows, uint32 *ids);

#endif /* GV_WINDOW_H */
