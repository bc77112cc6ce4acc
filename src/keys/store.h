/*
 * store.h
 *		What every key store is built on.  Its callers want groups.h.
 */
#ifndef GV_STORE_H
#define GV_STORE_H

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
	uint32 ncollided; /* of them, those that only their order tells from another */
	GvBudget *budget;
	GvCounters *counters;
	struct GvCodeMap *code_map; /* NULL if the store is as quick */
	int capacity;

	/* The rows that founded a group in this insertion, in the order of their ids. */
	uint16 *founders;
	int nfounders;
	int nstored; /* how many of them have had their values stored */
};

/* Narrows to the rows that have a group, or to those that have none. */
extern GvRows gv_rows_by_group(GvRows rows, const uint32 *ids, bool known, uint16 *buffer);

/* Stores the values of the groups founded since the last call. */
extern void gv_store_keep_values(GvGroups *groups, const GvColumn *const *columns);

/* Gives a row's key the next number. */
static inline uint32
gv_store_new_group(GvGroups *groups, int row)
{
	groups->founders[groups->nfounders++] = row;
	return groups->ngroups++;
}

#endif /* GV_STORE_H */
