/*
 * groups.h
 *		The group values: distinct keys, numbered densely from 0.
 *
 * The values themselves are kept by column.  A store is an index over them, which
 * finds a key's number.  Looking up is separate from adding, so that the engine
 * can ask for memory in between, and need not when every key is known:
 *
 *		missing = gv_groups_find(groups, columns, rows, ids);
 *		if (missing.count > 0 &&
 *			gv_groups_reserve(groups, columns, missing) &&
 *			gv_arena_reserve(arena, gv_groups_bytes_needed(groups, columns, missing), budget))
 *			gv_groups_insert(groups, columns, missing, ids);
 *
 * With the keys (a, b, a) and only b known, as group 0, find() gives ids of
 * (none, 0, none), and insert() makes them (1, 0, 1).
 *
 * "columns" are the keys, followed by any columns that are merely carried.
 */
#ifndef GV_GROUPS_H
#define GV_GROUPS_H

#include "keys/store.h"

/* Lives in the budget's context, which must be the current one. */
extern GvGroups *gv_groups_create(const GvGroupsSpec *spec, GvArena *arena, GvBudget *budget,
								  int capacity, GvCounters *counters);

/* The name that EXPLAIN gives the store that gv_groups_create() chooses. */
extern const char *gv_groups_store_name(const GvGroupsSpec *spec);

/* Drops every group.  The caller resets the arena. */
extern void gv_groups_reset(GvGroups *groups);

/* Returns the rows that have no group.  Sets ids[row] for all, unless there are no keys. */
extern GvRows gv_groups_find(GvGroups *groups, const GvColumn *const *columns, GvRows rows,
							 uint32 *ids);

/* While there is no group, suits the values' layout to the rows that come first. */
extern void gv_groups_fit_values(GvGroups *groups, const GvColumn *const *columns, GvRows rows);

/* Grows the store for what find() just returned, if the budget allows. */
extern bool gv_groups_reserve(GvGroups *groups, const GvColumn *const *columns, GvRows missing);

extern Size gv_groups_bytes_needed(const GvGroups *groups, const GvColumn *const *columns,
								   GvRows missing);

extern void gv_groups_insert(GvGroups *groups, const GvColumn *const *columns, GvRows missing,
							 uint32 *ids);

/* Do most groups share their hash with another?  Then spill by ranges.h as well. */
extern bool gv_groups_hash_is_weak(const GvGroups *groups);

/* The rows that the last insertion made groups of. */
extern GvRows gv_groups_founders(const GvGroups *groups, uint16 *buffer);

#endif /* GV_GROUPS_H */
