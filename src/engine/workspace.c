/*
 * workspace.c
 *		Divides a node's memory.
 *
 * As in the server's hash aggregate, the settings are those of the executor's
 * start: a cursor keeps the work_mem that it was declared with.
 */
#include "postgres.h"

#include "executor/nodeAgg.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "engine/workspace.h"

/* The parts of the budget for batches' arrays and for tape buffers. */
#define SCRATCH_DIVISOR 8
#define TAPES_DIVISOR 8
#define MAX_TAPES_DIVISOR 4

/* What a row costs in scratch space, roughly: a column is held at two or three stages. */
#define SCRATCH_PER_INPUT 32
#define SCRATCH_PER_TABLE 160

/* The least that a row takes in the server's sort. */
#define SORTED_ROW_BYTES 48

#define MIN_CAPACITY 16
#define MIN_SORTER_BYTES ((Size) 32 * 1024)
#define MIN_SLACK_BYTES ((Size) 16 * 1024)

/* A tape has a buffer of one block, and some bookkeeping. */
#define TAPE_BYTES (BLCKSZ + 256)

/* The file has one too, and so has the tape that is being read. */
#define OTHER_BUFFERS 2

/* glibc learns nothing from blocks of 32 MB or more. */
#define MAX_REMEMBERED_BLOCK ((Size) 31 * 1024 * 1024)

static bool
has_no_keys(const GvAggregation *aggregation)
{
	return list_length(aggregation->sets) == 1 &&
		   ((const GvGroupingSet *) linitial(aggregation->sets))->nkeys == 0;
}

/*
 * Gives the sorters their part of "limit", and returns the rest.  A sorter's rows and
 * a table's groups each grow until they are stopped, so neither could wait for the other.
 */
static Size
share_with_sorters(GvWorkspace *workspace, Size limit)
{
	const GvAggregation *aggregation = workspace->aggregation;
	int nsorters = gv_states_sorters(workspace->states) * workspace->spec.nsets;

	if (nsorters == 0)
		return limit;

	Size rest = limit / 2;
	Size least = MIN_SORTER_BYTES;

	/* With one group at a time the server sorts no differently, and each sort has work_mem. */
	if (has_no_keys(aggregation) || aggregation->streaming == GV_STREAM_CLUSTERED)
	{
		least = (Size) work_mem * 1024;
		if (workspace->spec.nfilters == 0)
			rest = Max(limit / SCRATCH_DIVISOR, MIN_SORTER_BYTES);
	}
	gv_budget_init(&workspace->sort_space.budget, NULL,
				   AllocSetContextCreate(CurrentMemoryContext->parent, "GroupValues sorters",
										 ALLOCSET_SMALL_SIZES),
				   Max((limit - rest) / nsorters, least));
	return rest;
}

static void
divide_budget(GvWorkspace *workspace)
{
	int ntables = workspace->spec.ntables;
	Size limit = share_with_sorters(workspace, get_hash_memory_limit());
	Size row_bytes = (Size) list_length(workspace->inputs.inputs) * SCRATCH_PER_INPUT +
					 (Size) ntables * SCRATCH_PER_TABLE;
	Size capacity = Min(limit / SCRATCH_DIVISOR / row_bytes, GV_MAX_BATCH_ROWS);

	/* Outside the exchange, only one set and its filters have tapes at a time. */
	int nspilling =
		workspace->aggregation->exchanges_states ? ntables : 1 + workspace->spec.nfilters;
	Size tapes = Min(limit / TAPES_DIVISOR / TAPE_BYTES, (Size) GV_MAX_PARTITIONS * nspilling);

	workspace->capacity = (int) pg_prevpower2_32(Max(capacity, MIN_CAPACITY));
	workspace->batch_bytes = gv_batch_bytes(limit);
	workspace->table_floor = limit / SCRATCH_DIVISOR / ntables;
	workspace->max_tapes = (int) (tapes / nspilling);

	/* Held back, since tapes and their reader come just when memory has run out. */
	workspace->tape_bytes = Min((Max(tapes, GV_MIN_PARTITIONS) + OTHER_BUFFERS) * TAPE_BYTES,
								limit / MAX_TAPES_DIVISOR);
	gv_budget_init(&workspace->budget, NULL, CurrentMemoryContext,
				   limit - workspace->tape_bytes - 2 * workspace->batch_bytes);
}

/* The most groups that the server's hash aggregate would admit, however small they were. */
static uint64
server_group_limit(const GvAggregation *aggregation)
{
	const Agg *agg = castNode(Agg, aggregation->aggstate->ss.ps.plan);
	Size entry_bytes = hash_agg_entry_size(aggregation->aggstate->numtrans,
										   outerPlan(agg)->plan_width, agg->transitionSpace);
	double expected_groups = 0;
	Size max_bytes;
	uint64 max_groups;
	ListCell *cell;

	foreach(cell, aggregation->sets)
		expected_groups += ((const GvGroupingSet *) lfirst(cell))->expected_groups;
	hash_agg_set_limits((double) entry_bytes, expected_groups, 0, &max_bytes, &max_groups,
						NULL);
	return max_groups;
}

void
gv_workspace_init(GvWorkspace *workspace, const GvAggregation *aggregation)
{
	*workspace = (GvWorkspace){
		.aggregation = aggregation,
		.states = gv_states_spec_create(aggregation->aggstate, has_no_keys(aggregation)),
		.sort_space = {.counters = aggregation->counters},
		.max_unbounded_groups = server_group_limit(aggregation),
		.spill_file = {.parent = CurrentMemoryContext},
		.block = {.context = CurrentMemoryContext},
	};
	workspace->spec = gv_plan_tables(aggregation, workspace->states, &workspace->inputs);
	workspace->stored_columns =
		palloc(workspace->spec.stored.layout.ncolumns * sizeof(GvColumn *));
	divide_budget(workspace);
	workspace->sort_bytes = (Size) work_mem * 1024;
	gv_workspace_note_input(workspace, 0);
	gv_inputs_prepare(&workspace->inputs, aggregation, &workspace->budget, workspace->capacity,
					  workspace->batch_bytes);
}

/* States may grow into the tapes' part of the budget, or most of what a sort would hold. */
void
gv_workspace_note_input(GvWorkspace *workspace, int64 nrows)
{
	Size sorted = Min((Size) nrows * SORTED_ROW_BYTES, workspace->sort_bytes / 4 * 3);
	Size slack = Max(sorted, workspace->budget.limit / TAPES_DIVISOR) / workspace->spec.nsets;

	workspace->shelf_space.slack = Max(slack, MIN_SLACK_BYTES);
}

/*
 * Passes that make their tables or states afresh free a budget's worth of small
 * blocks each time, and take it again at once.  glibc would return it to the kernel
 * in between, and the page faults can cost twice as much as the aggregation.  It
 * keeps up to twice the largest block that it has seen freed, so show it one, as the
 * array of any large sort does.  The block is never touched.
 */
void
gv_workspace_expect_passes(GvWorkspace *workspace)
{
	if (workspace->expects_passes)
		return;
	workspace->expects_passes = true;
	pfree(palloc(Min(workspace->budget.limit, MAX_REMEMBERED_BLOCK)));
}
