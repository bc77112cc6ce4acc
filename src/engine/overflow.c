/*
 * overflow.c
 *		Where the rows go that one table cannot take, and how they come back.
 *
 * They are dealt out by the hash of their keys: to the exchange in a parallel
 * query's first pass, and otherwise to partitions on tape, one level deeper than
 * those that the pass reads.  See passes.c for the whole course of spilling.
 */
#include "postgres.h"

#include <math.h>

#include "engine/overflow.h"

/* More partitions than look necessary, since too few cost a whole pass more. */
#define PARTITION_MARGIN 1.5

/* The first pass knows only the planner's estimate of what is to come. */
#define MIN_FIRST_PARTITIONS 32

/* A partition's last block is half empty, which must stay a small part of it. */
#define MIN_PARTITION_BYTES (4 * BLCKSZ)

/* With the blocks' own overhead, this stays within 1.2 times the server's disk. */
#define ALLOWANCE 1.1

void
gv_overflow_init(GvOverflow *overflow, const GvTableSpec *spec, GvGroups *groups,
				 GvWorkspace *workspace)
{
	*overflow = (GvOverflow){
		.spec = spec,
		.groups = groups,
		.workspace = workspace,
		.keys = palloc(spec->feeds[GV_FEED_INPUT].layout.ncolumns * sizeof(GvColumn *)),
		.readers = palloc0(spec->nfeeds * sizeof(GvBlockReader *)),
	};
	gv_forms_init(&overflow->forms, workspace, ALLOWANCE, CurrentMemoryContext);
}

void
gv_overflow_begin_pass(GvOverflow *overflow, int level, double expected_rows)
{
	overflow->level = level;
	overflow->expected_rows = expected_rows;
	overflow->rows_seen = 0;
	overflow->exchange = overflow->spill = NULL;
	if (overflow->ranges != NULL)
		gv_key_ranges_destroy(overflow->ranges);
	overflow->ranges = NULL;
	gv_forms_reset(&overflow->forms);
}

List *
gv_overflow_end_pass(GvOverflow *overflow)
{
	GvSink *spill = overflow->spill;

	overflow->spill = NULL;
	return spill != NULL ? gv_spill_end(spill) : NIL;
}

GvBlockReader *
gv_overflow_reader(GvOverflow *overflow, int feed)
{
	if (overflow->readers[feed] == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(overflow->forms.context);

		overflow->readers[feed] = gv_block_reader_create(overflow->spec->feeds[feed].layout,
														 overflow->workspace->capacity,
														 overflow->workspace->batch_bytes);
		MemoryContextSwitchTo(caller);
	}
	return overflow->readers[feed];
}

/* The rows seen so far filled the table once; plan for as many times again as remain. */
static int
choose_partitions(const GvOverflow *overflow, double row_bytes)
{
	const GvWorkspace *workspace = overflow->workspace;
	double rows_left = overflow->expected_rows - overflow->rows_seen;
	double wanted = ceil(rows_left / Max(overflow->rows_seen, 1) * PARTITION_MARGIN);

	if (overflow->level == GV_CHILD_LEVEL)
		wanted = Max(wanted, MIN_FIRST_PARTITIONS);
	else
		wanted = Min(wanted, rows_left * row_bytes / MIN_PARTITION_BYTES);

	/* Beside the input, a set may have states from the exchange, and each filter's values. */
	int feeds = workspace->exchanging && overflow->spec->role == GV_ROLE_GROUPS
					? 2 + workspace->spec.nfilters
					: 1;
	int most = Min(workspace->max_tapes / feeds, GV_MAX_PARTITIONS);

	return Max((int) Min(wanted, most), GV_MIN_PARTITIONS);
}

void
gv_overflow_keyed(GvOverflow *overflow, int feed, const GvColumn *const *keys,
				  const GvColumn *const *columns, GvRows rows)
{
	const GvGroupsSpec *groups = &overflow->spec->groups;
	GvWorkspace *workspace = overflow->workspace;
	GvLayout layout = overflow->spec->feeds[feed].layout;
	uint64 hashes[GV_MAX_BATCH_ROWS];

	if (rows.count == 0)
		return;
	if (overflow->exchange == NULL && overflow->spill == NULL)
	{
		double row_bytes = (double) gv_block_bytes(layout, columns, rows) / rows.count;

		overflow->spill =
			gv_spill_begin(&workspace->spill_file, overflow->spec->nfeeds,
						   choose_partitions(overflow, row_bytes), overflow->level + 1);
		if (gv_groups_hash_is_weak(overflow->groups))
			overflow->ranges = gv_key_ranges_create(overflow->groups);
	}
	gv_keys_hash(groups->keys, groups->nkeys, keys, rows, hashes);
	if (overflow->ranges != NULL)
		gv_key_ranges_hash(overflow->ranges, keys, rows, hashes);
	gv_partition_rows(overflow->exchange != NULL ? overflow->exchange : overflow->spill, feed,
					  layout, columns, rows, groups->nkeys > 0 ? hashes : NULL,
					  &workspace->block);
	gv_workspace_count(workspace,
					   overflow->exchange != NULL ? GV_ROWS_EXCHANGED : GV_ROWS_SPILLED,
					   rows.count);
}

void
gv_overflow_rows(GvOverflow *overflow, int feed, const GvColumn *const *columns, GvRows rows)
{
	gv_overflow_keyed(overflow, feed, columns, columns, rows);
}

void
gv_overflow_input(GvOverflow *overflow, GvRows rows, bool have_stored)
{
	GvWorkspace *workspace = overflow->workspace;
	GvForms *forms = &overflow->forms;
	const GvFeed *input = &overflow->spec->feeds[GV_FEED_INPUT];

	if (rows.count == 0)
		return;

	bool may_choose = have_stored && input->computed;
	const GvColumn *const *columns = may_choose ? gv_forms_choose(forms, input, rows)
												: gv_forms_evaluated(forms, input, rows);

	if (may_choose && forms->stored)
		gv_overflow_keyed(overflow, GV_FEED_STORED,
						  gv_feed_columns(workspace, input, overflow->keys), columns, rows);
	else
		gv_overflow_keyed(overflow, GV_FEED_INPUT, columns, columns, rows);
}
