/*
 * workspace.h
 *		What all the tables of one engine have in common.
 */
#ifndef GV_WORKSPACE_H
#define GV_WORKSPACE_H

#include "engine/table_spec.h"
#include "spill/spill.h"

typedef struct GvWorkspace
{
	const GvAggregation *aggregation;
	const GvStatesSpec *states;
	GvTablesSpec spec;
	GvInputs inputs;
	bool exchanging; /* other processes take part in this run */

	GvBudget budget;
	bool expects_passes;
	Size tape_bytes;  /* held back from the budget */
	int capacity;	  /* rows in a batch */
	Size batch_bytes; /* by-reference bytes in a batch */
	Size table_floor; /* what a table may take whatever the others do */
	int max_tapes;	  /* that one table's spill may write at once */

	GvSortSpace
		sort_space; /* apart from the budget; it has no context if there are no sorters */

	GvShelfSpace shelf_space;
	Size sort_bytes; /* that the server's sort could have had */

	/* Groups with unbounded states, in all tables; see group_table.c. */
	uint64 unbounded_groups;
	uint64 max_unbounded_groups;

	GvSpillFile spill_file;
	GvBlockBuffer block;
	const GvColumn **stored_columns; /* scratch for forms.c */
} GvWorkspace;

/* Plans the tables and their inputs, in the current memory context, which is the budget's. */
extern void gv_workspace_init(GvWorkspace *workspace, const GvAggregation *aggregation);

/* Says how many rows the child has returned so far. */
extern void gv_workspace_note_input(GvWorkspace *workspace, int64 nrows);

/* Call before a pass that cannot reuse the last one's memory as it is. */
extern void gv_workspace_expect_passes(GvWorkspace *workspace);

/* Fills "columns" with a feed's, from the current batch of inputs. */
static inline const GvColumn *const *
gv_feed_columns(const GvWorkspace *workspace, const GvFeed *feed, const GvColumn **columns)
{
	for (int c = 0; c < feed->layout.ncolumns; c++)
		columns[c] = workspace->inputs.columns[feed->inputs[c]];
	return columns;
}

static inline void
gv_workspace_count(const GvWorkspace *workspace, GvCounter counter, int64 amount)
{
	workspace->aggregation->counters->of[counter] += amount;
}

#endif /* GV_WORKSPACE_H */
