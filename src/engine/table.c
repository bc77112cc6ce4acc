/*
 * table.c
 *		One hash table: groups, their states, and the overflow of both.
 *
 * A batch's new groups are admitted all together or not at all.  After the first
 * refusal the table stays closed for the rest of the pass, even if memory comes
 * free: a group is then wholly in the table or wholly in one partition, and sees
 * its rows in input order either way.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/table.h"

/* More partitions than look necessary, since too few cost a whole pass more. */
#define PARTITION_MARGIN 1.5

/* The first pass knows only the planner's estimate of what is to come. */
#define MIN_FIRST_PARTITIONS 32
#define MIN_PARTITIONS 4

/* Larger requests get a block of their own, which is freed when they are. */
#define MAX_BLOCK_BYTES 8192

static void
init_states(GvTable *table)
{
	GvWorkspace *workspace = table->workspace;
	const GvGroupsSpec *groups = &table->spec->groups;

	table->states = gv_states_create(workspace->states, &table->arena, workspace->capacity,
									 workspace->aggregation->counters);
	if (!workspace->aggregation->exchanges_states)
		return;

	GvColumnType *exported;
	int nexported = gv_states_export_types(table->states, &exported);
	GvColumnType *types = palloc((groups->ncolumns + nexported) * sizeof(GvColumnType));

	for (int c = 0; c < groups->ncolumns + nexported; c++)
		types[c] = c < groups->ncolumns ? groups->types[c] : exported[c - groups->ncolumns];
	table->states_layout = (GvLayout){groups->ncolumns + nexported, types};
}

GvTable *
gv_table_create(const GvTableSpec *spec, GvWorkspace *workspace, Size limit)
{
	MemoryContext context =
		AllocSetContextCreate(workspace->budget.context, "GroupValues table", 0,
							  ALLOCSET_SMALL_INITSIZE, MAX_BLOCK_BYTES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	GvTable *table = palloc0(sizeof(GvTable));

	table->spec = spec;
	table->workspace = workspace;
	gv_budget_init(&table->budget, &workspace->budget, context, limit);
	gv_arena_init(&table->arena, context);
	table->groups = gv_groups_create(&spec->groups, &table->arena, &table->budget,
									 workspace->capacity, workspace->aggregation->counters);
	table->ids = palloc(workspace->capacity * sizeof(uint32));
	table->readers = palloc0(spec->nfeeds * sizeof(GvBlockReader *));
	if (spec->set != NULL)
		init_states(table);

	MemoryContextSwitchTo(caller);
	return table;
}

void
gv_table_destroy(GvTable *table)
{
	if (table->states != NULL)
		gv_states_destroy(table->states);
	gv_budget_set_outside(&table->budget, 0);
	MemoryContextDelete(table->budget.context);
}

void
gv_table_begin_pass(GvTable *table, int level, double expected_rows)
{
	if (table->states != NULL)
		gv_states_reset(table->states);
	gv_budget_set_outside(&table->budget, 0);
	gv_groups_reset(table->groups);
	gv_arena_reset(&table->arena);

	table->level = level;
	table->expected_rows = expected_rows;
	table->rows_seen = 0;
	table->nfiner_ids = 0;
	table->closed = false;
	table->exchange = table->spill = NULL;
}

static void
count_outside_bytes(GvTable *table)
{
	if (table->states != NULL)
		gv_budget_set_outside(&table->budget, gv_states_outside_bytes(table->states));
}

List *
gv_table_end_pass(GvTable *table)
{
	GvSink *spill = table->spill;

	count_outside_bytes(table);
	gv_budget_note_peak(&table->budget);
	table->spill = NULL;
	return spill != NULL ? gv_spill_end(spill) : NIL;
}

static GvLayout
feed_layout(const GvTable *table, int feed)
{
	return feed == GV_FEED_STATES ? table->states_layout : table->spec->feeds[feed].layout;
}

/* The rows seen so far filled the table once; plan for as many times again as remain. */
static int
choose_partitions(const GvTable *table)
{
	double tablefuls = (table->expected_rows - table->rows_seen) / Max(table->rows_seen, 1);
	double wanted = Max(ceil(tablefuls * PARTITION_MARGIN),
						table->level == 0 ? MIN_FIRST_PARTITIONS : MIN_PARTITIONS);
	int feeds = Max(table->spec->nfeeds - !table->workspace->aggregation->exchanges_states, 1);
	int most = Min(table->workspace->max_tapes / feeds, GV_MAX_PARTITIONS);

	return Max((int) Min(wanted, most), MIN_PARTITIONS);
}

/* An argument holds nothing where its FILTER failed, so it is written as NULL there. */
static const GvColumn *
mask_column(GvTable *table, int c, const GvColumn *column, const GvColumn *filter, GvRows rows)
{
	MemoryContext context = table->budget.context;

	if (table->masked == NULL)
		table->masked = MemoryContextAllocZero(
			context, table->spec->feeds[GV_FEED_INPUT].layout.ncolumns * sizeof(GvColumn));

	GvColumn *masked = &table->masked[c];
	bool *nulls = masked->nulls;

	if (nulls == NULL)
		nulls = MemoryContextAlloc(context, table->workspace->capacity);
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		nulls[row] = gv_column_is_null(filter, row) || !DatumGetBool(filter->values[row]) ||
					 gv_column_is_null(column, row);
	}
	*masked = *column;
	masked->nulls = nulls;
	masked->has_nulls = true;
	return masked;
}

static void
overflow(GvTable *table, int feed, const GvColumn *const *columns, GvRows rows)
{
	const GvTableSpec *spec = table->spec;
	GvWorkspace *workspace = table->workspace;
	GvLayout layout = feed_layout(table, feed);
	const int *guards = spec->feeds[feed].guards;
	const GvColumn **written = palloc(layout.ncolumns * sizeof(GvColumn *));
	uint64 hashes[GV_MAX_BATCH_ROWS];

	for (int c = 0; c < layout.ncolumns; c++)
		written[c] = guards == NULL || guards[c] == GV_UNFILTERED
						 ? columns[c]
						 : mask_column(table, c, columns[c], columns[guards[c]], rows);

	if (table->exchange == NULL && table->spill == NULL)
		table->spill = gv_spill_begin(&workspace->spill_file, spec->nfeeds,
									  choose_partitions(table), table->level + 1);
	gv_keys_hash(spec->groups.keys, spec->groups.nkeys, columns, rows, hashes);
	gv_partition_rows(table->exchange != NULL ? table->exchange : table->spill, feed, layout,
					  written, rows, spec->groups.nkeys > 0 ? hashes : NULL, &workspace->block);
	workspace->aggregation->counters
		->of[table->exchange != NULL ? GV_ROWS_EXCHANGED : GV_ROWS_SPILLED] += rows.count;
	pfree(written);
}

/* Reserves keys and states together, as if every missing row were a new group. */
static bool
reserve(GvTable *table, const GvColumn *const *columns, GvRows missing)
{
	GvGroups *groups = table->groups;
	GvBudget *budget = &table->budget;

	if (groups->ngroups == 0)
		gv_groups_fit_values(groups, columns, missing);

	Size bytes = gv_groups_bytes_needed(groups, columns, missing);

	count_outside_bytes(table);
	budget->insist =
		groups->ngroups == 0 || groups->spec.clustered ||
		gv_arena_used(&table->arena) + budget->outside + bytes < table->workspace->table_floor;

	if (table->states != NULL)
		bytes += gv_states_bytes_needed(table->states, groups->ngroups + missing.count);

	/* States that have grown on their own close the table, even if the arena has room. */
	if (budget->outside > 0 && !gv_budget_allows(budget, 0))
		return false;
	return gv_groups_reserve(groups, columns, missing) &&
		   gv_arena_reserve(&table->arena, bytes, budget);
}

static void
admit(GvTable *table, const GvColumn *const *columns, GvRows missing)
{
	gv_groups_insert(table->groups, columns, missing, table->ids);
	if (table->states != NULL)
	{
		gv_states_extend(table->states, table->groups->ngroups);
		return;
	}

	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvRows founders = gv_groups_founders(table->groups, buffer);

	if (table->target != NULL)
		gv_table_consume(table->target, table->spec->target_feed, columns, founders);
	else
		overflow(table, GV_FEED_INPUT, columns, founders);
}

static void
update_states(GvTable *table, int feed, const GvColumn *const *columns, GvRows rows)
{
	const GvColumn *args[FUNC_MAX_ARGS];
	uint16 buffer[GV_MAX_BATCH_ROWS];
	ListCell *cell;

	gv_states_locate(table->states, table->ids, rows);
	if (feed == GV_FEED_STATES)
		gv_states_merge(table->states, columns + table->spec->groups.ncolumns, rows);

	foreach(cell, table->spec->feeds[feed].updates)
	{
		const GvUpdate *update = lfirst(cell);

		for (int a = 0; a < update->nargs; a++)
			args[a] = columns[update->args[a]];
		gv_states_update(table->states, update->transno, args,
						 update->filter == GV_UNFILTERED
							 ? rows
							 : gv_rows_true(rows, columns[update->filter], buffer));
	}
}

bool
gv_table_consume_partly_known(GvTable *table, int feed, const GvColumn *const *columns,
							  GvRows rows, GvRows unknown)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];

	CHECK_FOR_INTERRUPTS();
	if (rows.count == 0)
		return true;

	GvRows missing = gv_groups_find(table->groups, columns, unknown, table->ids);
	bool may_found = feed < GV_FEED_DISTINCT;

	if (missing.count > 0 && may_found && !table->closed)
		table->closed = !reserve(table, columns, missing);
	if (table->closed && table->workspace->aggregation->streaming == GV_STREAM_WHEN_FULL)
		return false;
	if (may_found)
		table->rows_seen += rows.count;

	if (missing.count > 0 && may_found && !table->closed)
		admit(table, columns, missing);
	else if (missing.count > 0)
	{
		overflow(table, feed, columns, missing);
		rows = gv_rows_by_group(rows, table->ids, true, buffer);
	}

	if (table->states != NULL && rows.count > 0 &&
		(feed == GV_FEED_STATES || table->spec->feeds[feed].updates != NIL))
		update_states(table, feed, columns, rows);
	return true;
}

void
gv_table_consume_stream(GvTable *table, int feed, GvBlockStream *stream)
{
	GvWorkspace *workspace = table->workspace;
	const GvColumn *const *columns;
	int nrows;

	if (table->readers[feed] == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(table->budget.context);

		table->readers[feed] = gv_block_reader_create(
			feed_layout(table, feed), workspace->capacity, workspace->batch_bytes);
		MemoryContextSwitchTo(caller);
	}
	while ((nrows = gv_block_reader_next(table->readers[feed], stream, &columns)) > 0)
		gv_table_consume(table, feed, columns, gv_rows_first(nrows));
}

void
gv_table_ensure_group(GvTable *table)
{
	if (!table->spec->set->always_one_group || table->groups->ngroups > 0)
		return;

	Datum value = 0;
	bool isnull = true;
	GvColumn null_column = {&value, &isnull, true};
	const GvColumn **columns = palloc(table->spec->groups.ncolumns * sizeof(GvColumn *));

	for (int c = 0; c < table->spec->groups.ncolumns; c++)
		columns[c] = &null_column;
	admit(table, columns, gv_rows_first(1));
	pfree(columns);
}

void
gv_table_read_column(GvTable *table, int column, uint32 first, GvRows rows, GvColumn *result)
{
	for (int i = 0; i < rows.count; i++)
		table->ids[rows.index[i]] = first + rows.index[i];
	gv_values_gather(&table->groups->values[column], table->ids, rows, result);
}

void
gv_table_send_states(GvTable *table)
{
	MemoryContext context = AllocSetContextCreate(table->budget.context, "GroupValues export",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	int capacity = table->workspace->capacity;
	int nvalues = table->spec->groups.ncolumns;
	GvColumn **columns = palloc(table->states_layout.ncolumns * sizeof(GvColumn *));
	GvArena arena;

	gv_arena_init(&arena, context);
	for (int c = 0; c < table->states_layout.ncolumns; c++)
		columns[c] = gv_column_create(capacity, false);

	for (uint32 first = 0; first < table->groups->ngroups; first += capacity)
	{
		GvRows rows =
			gv_rows_first((int) Min(table->groups->ngroups - first, (uint32) capacity));

		CHECK_FOR_INTERRUPTS();
		gv_arena_reset(&arena);
		for (int c = 0; c < nvalues; c++)
			gv_table_read_column(table, c, first, rows, columns[c]);
		gv_states_export(table->states, first, rows.count, columns + nvalues, &arena);
		overflow(table, GV_FEED_STATES, (const GvColumn *const *) columns, rows);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
