/*
 * direct.h
 *		Direct indexing for one integer key, while its values lie close together.
 */
#ifndef GV_DIRECT_H
#define GV_DIRECT_H

#include "keys/store.h"

typedef struct GvDirectIndex
{
	uint32 *ids; /* by key - base: the group id plus one.  ids[size] stays zero. */
	int64 base;
	uint64 size;
	int width;	 /* of the key, in bytes */
	bool frozen; /* a key lives outside, so the index may not grow over it */
} GvDirectIndex;

extern void gv_direct_reset(GvDirectIndex *direct);

/* Sets ids[row] for each row, and returns the rows that it did not find. */
extern GvRows gv_direct_find(const GvDirectIndex *direct, const GvColumn *column, GvRows rows,
							 uint32 *ids, uint16 *buffer);

/* Grows over these rows' keys if that is worth it, and returns the rows left outside. */
extern GvRows gv_direct_cover(GvDirectIndex *direct, GvGroups *groups, const GvColumn *column,
							  GvRows rows, uint16 *buffer);

/* Inserts those of the rows that lie inside. */
extern void gv_direct_insert(GvDirectIndex *direct, GvGroups *groups, const GvColumn *column,
							 GvRows rows, uint32 *ids);

#endif /* GV_DIRECT_H */
