/*
 * table.h
 *		One hash table: groups, their states, and the overflow of both.
 */
#ifndef GV_TABLE_H
#define GV_TABLE_H

#include "accum/states.h"
#include "engine/table_spec.h"
#include "spill/spill.h"

/* What all the tables of one engine have in common. */
typedef struct GvWorkspace
{
	const GvAggregation *aggregation;
	const GvStatesSpec *states;
	GvBudget budget;
	int capacity;	  /* rows in a batch */
	Size batch_bytes; /* by-reference bytes in a batch */
	Size table_floor; /* what a table may take whatever the others do */
	int max_tapes;	  /* that one table's spill may write at once */
	GvSpillFile spill_file;
	GvBlockBuffer block;
} GvWorkspace;

typedef struct GvTable
{
	const GvTableSpec *spec;
	GvWorkspace *workspace;
	GvBudget budget;
	GvArena arena;
	GvGroups *groups;
	GvStates *states; /* NULL in a DISTINCT argument's table */
	GvLayout states_layout;
	struct GvTable *target; /* takes the rows that are new here; if NULL, the exchange does */

	/* The pass under way. */
	int level;
	double expected_rows;
	double rows_seen;
	bool closed;	  /* admits no more groups */
	GvSink *exchange; /* where overflow goes in a parallel query's first pass */
	GvSink *spill;	  /* where it goes otherwise */

	uint32 *ids;
	uint32 *by_finer_id; /* see rollup.c */
	uint32 nfiner_ids;
	GvBlockReader **readers; /* by feed; made at first use */
	GvColumn *masked;		 /* by column of GV_FEED_INPUT; likewise */
} GvTable;

/* The table has a memory context of its own, and may hold "limit" bytes at most. */
extern GvTable *gv_table_create(const GvTableSpec *spec, GvWorkspace *workspace, Size limit);
extern void gv_table_destroy(GvTable *table);

/* Empties the table for a pass over rows that have been partitioned "level" times. */
extern void gv_table_begin_pass(GvTable *table, int level, double expected_rows);

/* Returns the partitions that the pass spilled.  The groups stay. */
extern List *gv_table_end_pass(GvTable *table);

/*
 * Aggregates the selected rows, whose groups are already in "ids" unless they are
 * "unknown".  Rows of groups that do not fit overflow, except under
 * GV_STREAM_WHEN_FULL: then nothing is done, and the result is false.
 */
extern bool gv_table_consume_partly_known(GvTable *table, int feed,
										  const GvColumn *const *columns, GvRows rows,
										  GvRows unknown);

static inline bool
gv_table_consume(GvTable *table, int feed, const GvColumn *const *columns, GvRows rows)
{
	return gv_table_consume_partly_known(table, feed, columns, rows, rows);
}

extern void gv_table_consume_stream(GvTable *table, int feed, GvBlockStream *stream);

/* Gives a grouping set with no keys its one group, if no row has. */
extern void gv_table_ensure_group(GvTable *table);

/* Sends every group and its states to the exchange. */
extern void gv_table_send_states(GvTable *table);

/* Reads a key or carried column of the groups first + row into "result". */
extern void gv_table_read_column(GvTable *table, int column, uint32 first, GvRows rows,
								 GvColumn *result);

#endif /* GV_TABLE_H */
