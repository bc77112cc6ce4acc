/*
 * counters.h
 *		Tallies of what a node did, for EXPLAIN (ANALYZE, VERBOSE) and for tests.
 *
 * A node has one set in each process, which runs on over rescans.  Add to it once
 * a batch, not once a row.  To make a new counter, name it here, in counters.c
 * and in docs/reference.md.
 */
#ifndef GV_COUNTERS_H
#define GV_COUNTERS_H

typedef enum GvCounter
{
	GV_ROWS_FROM_CHILD_PLAN,
	GV_ROWS_FROM_HEAP_PAGES,
	GV_ROWS_FROM_INDEX,
	GV_ROWS_FROM_BATCH_JOIN,
	GV_PAGES_FOUND_NEARBY,
	GV_PAGES_FROM_BITMAP,
	GV_PASSES_LEFT_TO_SERVER,
	GV_PAGES_IN_OWN_READS,
	GV_ROWS_DROPPED_BY_JOIN_FILTER,
	GV_JOIN_ROWS_SPILLED,
	GV_ROWS_GROUPED_BY_CODE,
	GV_GROUPS_INDEXED_DIRECTLY,
	GV_GROUPS_IN_WORD_TABLES,
	GV_GROUPS_IN_COLUMN_TABLE,
	GV_GROUPS_IN_TREE,
	GV_PASSES_WITHOUT_PACKING,
	GV_ROWS_ROLLED_UP,
	GV_GROUPS_MEASURED,
	GV_ROWS_ROUNDED_BY_SERVER,
	GV_ROWS_COLLECTED,
	GV_ROWS_SPILLED,
	GV_ROWS_EXCHANGED,
	GV_PARTIAL_FLUSHES,
	GV_GROUPS_PASSED_IN_BATCHES,
	GV_ROWS_OUTRANKED,
	GV_ROWS_UNRANKED,
	GV_GROUPS_DROPPED_BY_HAVING,
	GV_GROUPS_DROPPED_BY_TOP_N,
} GvCounter;

#define GV_NCOUNTERS (GV_GROUPS_DROPPED_BY_TOP_N + 1)

typedef struct GvCounters
{
	int64 of[GV_NCOUNTERS];
} GvCounters;

extern const char *const gv_counter_labels[GV_NCOUNTERS];

#endif /* GV_COUNTERS_H */
