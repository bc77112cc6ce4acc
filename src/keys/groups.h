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

#include "base/counters.h"
#include "keys/key.h"
#include "keys/values.h"

#define GV_NO_GROUP PG_UINT32_MAX

/* Keeps a hash table's capacity within 32 bits.  More groups spill. */
#define GV_MAX_GROUPS (1U << 30)

typedef struct GvGroupsSpec
{
	GvKey *keys;
	int nkeys;
	int ncolumns; /* keys and carried columns */
	const GvColumnType *types;
	double expected_groups; /* the planner's guess */
	bool clustered;			/* equal keys arrive together */
} GvGroupsSpec;

typedef struct GvGroups GvGroups;

typedef struct GvStoreMethods
{
	GvRows (*find)(GvGroups *groups, const GvColumn *const *columns, GvRows rows, uint32 *ids);
	bool (*reserve)(GvGroups *groups, const GvColumn *const *columns, GvRows missing);
	void (*insert)(GvGroups *groups, const GvColumn *const *columns, GvRows missing,
				   uint32 *ids);
	void (*reset)(GvGroups *groups);
} GvStoreMethods;

/* Each store's own struct begins with this. */
struct GvGroups
{
	const GvStoreMethods *methods;
	GvGroupsSpec spec;
	GvValues *values;
	uint32 ngroups;
	GvBudget *budget;
	GvCounters *counters;
	int capacity;

	/* The rows that founded a group in this insertion, in the order of their ids. */
	uint16 *founders;
	int nfounders;
	int nstored; /* how many of them have had their values stored */
};

/* Lives in the budget's context, which must be the current one. */
extern GvGroups *gv_groups_create(const GvGroupsSpec *spec, GvArena *arena, GvBudget *budget,
								  int capacity, GvCounters *counters);

/* The name that EXPLAIN gives the store that gv_groups_create() chooses. */
extern const char *gv_groups_store_name(const GvGroupsSpec *spec);

/* Drops every group.  The caller resets the arena. */
extern void gv_groups_reset(GvGroups *groups);

/* Returns the rows that have no group.  Sets ids[row] for all, unless there are no keys. */
static inline GvRows
gv_groups_find(GvGroups *groups, const GvColumn *const *columns, GvRows rows, uint32 *ids)
{
	return groups->methods->find(groups, columns, rows, ids);
}

/* While there is no group, suits the values' layout to the rows that come first. */
extern void gv_groups_fit_values(GvGroups *groups, const GvColumn *const *columns, GvRows rows);

/* Grows the store for what find() just returned, if the budget allows. */
extern bool gv_groups_reserve(GvGroups *groups, const GvColumn *const *columns, GvRows missing);

extern Size gv_groups_bytes_needed(const GvGroups *groups, const GvColumn *const *columns,
								   GvRows missing);

extern void gv_groups_insert(GvGroups *groups, const GvColumn *const *columns, GvRows missing,
							 uint32 *ids);

/* The rows that the last insertion made groups of. */
extern GvRows gv_groups_founders(const GvGroups *groups, uint16 *buffer);

/* Narrows to the rows that have a group, or to those that have none. */
extern GvRows gv_rows_by_group(GvRows rows, const uint32 *ids, bool known, uint16 *buffer);

/* For the stores: stores the values of the groups founded since the last call. */
extern void gv_groups_store_values(GvGroups *groups, const GvColumn *const *columns);

/* For the stores: gives a row's key the next number. */
static inline uint32
gv_groups_found(GvGroups *groups, int row)
{
	groups->founders[groups->nfounders++] = row;
	return groups->ngroups++;
}

#endif /* GV_GROUPS_H */
