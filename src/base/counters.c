/*
 * counters.c
 *		What EXPLAIN calls each counter.
 */
#include "postgres.h"

#include "base/counters.h"

const char *const gv_counter_labels[GV_NCOUNTERS] = {
	[GV_ROWS_FROM_CHILD_PLAN] = "Rows From Child Plan",
	[GV_ROWS_FROM_HEAP_PAGES] = "Rows From Heap Pages",
	[GV_ROWS_FROM_INDEX] = "Rows From Index",
	[GV_ROWS_FROM_BATCH_JOIN] = "Rows From Batch Join",
	[GV_PAGES_FOUND_NEARBY] = "Pages Found Without Lookup",
	[GV_PAGES_FROM_BITMAP] = "Pages Fetched From Bitmap",
	[GV_PASSES_LEFT_TO_SERVER] = "Passes Left to Server",
	[GV_PAGES_IN_OWN_READS] = "Pages Fetched Without Stream",
	[GV_PAGES_IN_PLACE_OF_BITMAP] = "Pages Read in Place of Bitmap",
	[GV_ROWS_DROPPED_BY_JOIN_FILTER] = "Rows Dropped by Join Keys",
	[GV_JOIN_ROWS_SPILLED] = "Rows Spilled by Joins",
	[GV_ROWS_GROUPED_BY_CODE] = "Rows Grouped by Joined Row",
	[GV_GROUPS_INDEXED_DIRECTLY] = "Groups Indexed Directly",
	[GV_GROUPS_IN_WORD_TABLES] = "Groups in Word Tables",
	[GV_GROUPS_IN_COLUMN_TABLE] = "Groups in Column Table",
	[GV_GROUPS_IN_TREE] = "Groups in Collision Tree",
	[GV_PASSES_WITHOUT_PACKING] = "Passes Without Packing",
	[GV_ROWS_ROLLED_UP] = "Rows Rolled Up",
	[GV_GROUPS_MEASURED] = "Groups Measured",
	[GV_ROWS_ROUNDED_BY_SERVER] = "Rows Rounded by Server",
	[GV_ROWS_COLLECTED] = "Rows Collected",
	[GV_ROWS_SPILLED] = "Rows Spilled",
	[GV_ROWS_EXCHANGED] = "Rows Exchanged",
	[GV_STATES_SHELVED] = "States Written",
	[GV_PARTIAL_FLUSHES] = "Partial Flushes",
	[GV_GROUPS_PASSED_IN_BATCHES] = "Groups Passed in Batches",
	[GV_ROWS_OUTRANKED] = "Rows Outranked",
	[GV_ROWS_UNRANKED] = "Rows Unranked",
	[GV_GROUPS_DROPPED_BY_HAVING] = "Groups Dropped by Batch Filter",
	[GV_GROUPS_DROPPED_BY_TOP_N] = "Groups Dropped by Top-N",
};
