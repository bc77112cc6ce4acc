/*
 * table.h
 *		One hash table: which groups it admits, whatever its role does with them.
 */
#ifndef GV_TABLE_H
#define GV_TABLE_H

#include "engine/overflow.h"

typedef struct GvTable GvTable;

/* The rows' groups are in table->ids. */
typedef void (*GvTakeRows)(GvTable *table, int feed, const GvColumn *const *columns,
						   GvRows rows);

/* What a table keeps for its groups, and does with their rows.  See roles.h. */
typedef struct GvTableRole
{
	Size size; /* of the role's own struct, which begins with a zeroed GvTable */

	/* Takes rows of which some have just founded groups.  It may withdraw those. */
	GvTakeRows new_rows;

	/* The others are optional.  This one takes rows whose groups were all there. */
	GvTakeRows known_rows;

	void (*create)(GvTable *table);
	void (*reset)(GvTable *table);
	void (*destroy)(GvTable *table);

	/* What having so many groups would take from the arena, beside their keys. */
	Size (*bytes_needed)(const GvTable *table, uint32 ngroups);

	/* What the groups hold outside the table's memory context. */
	Size (*outside_bytes)(GvTable *table);
} GvTableRole;

struct GvTable
{
	const GvTableRole *role;
	const GvTableSpec *spec;
	GvWorkspace *workspace;
	GvBudget budget;
	GvArena arena;
	GvGroups *groups;
	GvOverflow overflow;

	/* The pass under way. */
	bool must_admit; /* its first groups, whatever they take, so that there is progress */
	bool closed;	 /* admits no more groups */

	/* Withdrawn groups, all of one batch: by id - first_withdrawn, or NULL if none ever. */
	bool *withdrawn;
	uint32 first_withdrawn;
	int nwithdrawn;

	uint32 *ids;
	uint16 *refused;
	uint32 *by_finer_id; /* see rollup.c */
	uint32 nfiner_ids;
};

/* The table has a memory context of its own, and may hold "limit" bytes at most. */
extern GvTable *gv_table_create(const GvTableRole *role, const GvTableSpec *spec,
								GvWorkspace *workspace, Size limit);
extern void gv_table_destroy(GvTable *table);

/* Empties the table for a pass over rows that have been partitioned "level" times. */
extern void gv_table_begin_pass(GvTable *table, int level, double expected_rows);

/* Returns the partitions that the pass spilled.  The groups stay. */
extern List *gv_table_end_pass(GvTable *table);

/*
 * Takes the selected rows, whose groups are already in "ids" unless they are
 * "unknown".  Returns those whose groups it has no room for, which then have
 * GV_NO_GROUP there.  The result lasts until the next call.
 */
extern GvRows gv_table_consume_partly_known(GvTable *table, int feed,
											const GvColumn *const *columns, GvRows rows,
											GvRows unknown);

static inline GvRows
gv_table_consume(GvTable *table, int feed, const GvColumn *const *columns, GvRows rows)
{
	return gv_table_consume_partly_known(table, feed, columns, rows, rows);
}

/* The rows that a closed table would refuse.  It takes none, but sets their "ids". */
extern GvRows gv_table_missing(GvTable *table, const GvColumn *const *keys, GvRows rows);

/* Consumes a feed that has only one form: what is refused overflows. */
extern void gv_table_consume_or_overflow(GvTable *table, int feed,
										 const GvColumn *const *columns, GvRows rows);

/* For roles: how much the groups may hold outside, now that new ones have been inserted. */
extern Size gv_table_outside_allowed(GvTable *table);

/* For roles: takes back the groups that these rows just founded, and closes the table. */
extern void gv_table_withdraw(GvTable *table, GvRows founders);

/* For roles: gives withdrawn groups' rows GV_NO_GROUP, and then is gv_rows_by_group(). */
extern GvRows gv_table_hide_withdrawn(GvTable *table, GvRows rows, bool known, uint16 *buffer);

/* The part of the memory at its disposal that the groups take; 1 if it is closed. */
extern double gv_table_load(GvTable *table);

/* Of the ids first + row, for "count" rows, selects those that are groups. */
extern GvRows gv_table_groups(const GvTable *table, uint32 first, int count, uint16 *buffer);

/* Reads a key or carried column of the groups first + row into "result". */
extern void gv_table_read_column(GvTable *table, int column, uint32 first, GvRows rows,
								 GvColumn *result);

#endif /* GV_TABLE_H */
