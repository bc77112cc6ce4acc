/*
 * passes.c
 *		The steps that the engine's serial and parallel schedules are made of.
 *
 * A pass empties some tables and feeds them a run of rows.  A table takes the rows
 * of as many groups as fit, and refuses all rows of the others (table.c).  A refused
 * row is then in one of these states, until a later pass takes it:
 *
 * PARTITIONED at some level.  The table's overflow has dealt it out by its keys' hash
 * (overflow.c).  Each partition gets a pass with the whole budget to itself, and what
 * that refuses is PARTITIONED one level deeper, with the hash salted anew.  The newest
 * partition goes first, so that few wait at a time, and its tape is reused as it is
 * read.  Such a pass admits its first groups whatever they take, so even keys that no
 * hash tells apart run out in the end.
 *
 * BACKLOGGED.  Where several tables might refuse the same row, the first pass
 * partitions nothing, but keeps one copy for them all (backlog.c).  Each table in turn
 * then has passes over slices of that, and what those refuse is PARTITIONED.  One
 * slice's partitions are finished before the next slice begins.
 *
 * EXCHANGED.  In a parallel query's first pass, the partitions are the exchange's, and
 * so is the backlog.  Any process may take them (parallel.c).
 *
 * In any of these, a row is either evaluated or stored (forms.c).
 *
 * A grouping set and its DISTINCT filters go through each pass together.  The filters
 * see only the rows that the set has taken: a row that it refuses waits once, whole.
 * What a filter refuses is of a group that is in memory, so the filters' leftovers are
 * drained before the set's table is finished.  A parallel query departs from that after
 * its first pass: the values that its filters sent are of groups that have left memory.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/passes.h"
#include "engine/rollup.h"

/* Where the current batch of inputs comes from. */
typedef enum Origin
{
	FROM_CHILD,
	FROM_STORED,
	FROM_EVALUATED, /* so its stored columns are not there */
} Origin;

static const GvTableRole *const roles[] = {
	[GV_ROLE_GROUPS] = &gv_groups_role,
	[GV_ROLE_FILTER] = &gv_filter_role,
};

GvTable *
gv_begin_pass(GvEngine *engine, int t, int level, double expected_rows)
{
	GvWorkspace *workspace = &engine->workspace;
	const GvTableSpec *spec = &workspace->spec.tables[t];

	if (engine->tables[t] == NULL)
	{
		Size limit = workspace->budget.limit;

		/* The groups stay while their filters' leftovers need room. */
		if (spec->role == GV_ROLE_GROUPS && workspace->spec.nfilters > 0)
			limit /= 2;
		engine->tables[t] = gv_table_create(roles[spec->role], spec, workspace, limit);
	}

	GvTable *table = engine->tables[t];

	gv_table_begin_pass(table, level, expected_rows);
	if (spec->role == GV_ROLE_FILTER)
		gv_table_set_target(table, engine->tables[spec->target]);
	return table;
}

void
gv_end_pass(GvEngine *engine, int t)
{
	List *partitions = gv_table_end_pass(engine->tables[t]);

	if (engine->backlog != NULL)
		engine->load += gv_table_load(engine->tables[t]);
	if (partitions == NIL)
		return;

	engine->spilled = true;
	engine->stats.batches += list_length(partitions);
	if (engine->pending[t] == NIL)
		engine->pending[t] = partitions;
	else
	{
		engine->pending[t] = list_concat(engine->pending[t], partitions);
		list_free(partitions);
	}
}

void
gv_drop_tables(GvEngine *engine, int first, int last, int keep)
{
	for (int t = first; t < last; t++)
	{
		if (t == keep || engine->tables[t] == NULL)
			continue;
		gv_table_destroy(engine->tables[t]);
		engine->tables[t] = NULL;
	}
}

void
gv_drop_filters(GvEngine *engine)
{
	const GvTablesSpec *spec = &engine->workspace.spec;

	gv_drop_tables(engine, spec->nsets, spec->ntables, GV_NO_TABLE);
}

int64
gv_peak_disk(const GvEngine *engine)
{
	int64 bytes = gv_spill_file_bytes(&engine->workspace.spill_file);

	/* No file shrinks before it is deleted. */
	if (engine->exchange != NULL)
		bytes += gv_pool_disk_bytes(gv_exchange_pool(engine->exchange));
	if (engine->backlog != NULL)
		bytes += gv_backlog_disk_bytes(engine->backlog);
	return Max(engine->stats.peak_disk, bytes);
}

void
gv_drop_leftovers(GvEngine *engine)
{
	engine->stats.peak_disk = gv_peak_disk(engine);
	gv_spill_file_close(&engine->workspace.spill_file);
	engine->workspace.sort_space.pool = NULL;
	memset(engine->pending, 0, engine->workspace.spec.ntables * sizeof(List *));
	if (engine->backlog != NULL)
		gv_backlog_destroy(engine->backlog);
	engine->backlog = NULL;
	bms_free(engine->by_value);
	engine->by_value = NULL;
}

const GvColumn *const *
gv_input_columns(GvEngine *engine, int t)
{
	return gv_feed_columns(&engine->workspace,
						   &engine->workspace.spec.tables[t].feeds[GV_FEED_INPUT],
						   engine->feed_columns);
}

static void
put_aside(GvEngine *engine, int t, GvRows refused, Origin origin)
{
	if (refused.count == 0)
		return;

	if (origin != FROM_CHILD || !gv_backlog_needed(&engine->workspace.spec))
	{
		GvTable *table = engine->tables[t];

		if (table->spec->numbered)
			refused = gv_table_spill_numbered(table, gv_input_columns(engine, t), refused);
		gv_overflow_input(&table->overflow, refused, origin != FROM_EVALUATED);
		return;
	}
	if (engine->backlog == NULL)
		engine->backlog = gv_backlog_create(&engine->workspace, NULL, 0);
	engine->spilled = true;
	gv_backlog_mark(engine->backlog, t, refused);
}

/* Returns whether the table took every row. */
static bool
feed_table(GvEngine *engine, int t, GvRows rows, Origin origin)
{
	GvTable *table = engine->tables[t];
	const GvColumn *const *columns = gv_input_columns(engine, t);
	int finer = origin == FROM_CHILD ? table->spec->finer : GV_NO_TABLE;
	GvRows refused = finer != GV_NO_TABLE
						 ? gv_rollup_consume(table, engine->tables[finer], columns, rows.count)
						 : gv_table_consume(table, GV_FEED_INPUT, columns, rows);

	put_aside(engine, t, refused, origin);
	return refused.count == 0;
}

/* Feeds a set's filters.  Every aggregate whose DISTINCT is hashed ignores NULLs. */
static void
feed_filters(GvEngine *engine, int set, GvRows rows, Origin origin)
{
	const GvTablesSpec *spec = &engine->workspace.spec;
	const GvColumn *const *inputs = engine->workspace.inputs.columns;
	uint16 buffer[GV_MAX_BATCH_ROWS];

	for (int t = gv_first_filter(spec, set); t < gv_first_filter(spec, set + 1); t++)
	{
		const GvTableSpec *table = &spec->tables[t];
		int argument = table->feeds[GV_FEED_INPUT].inputs[table->groups.nkeys - 1];
		GvRows passed = table->filter == GV_UNFILTERED
							? rows
							: gv_rows_true(rows, inputs[table->filter], buffer);

		feed_table(engine, t, gv_rows_not_null(passed, inputs[argument], buffer), origin);
	}
}

bool
gv_brings_filters(const GvEngine *engine, int t)
{
	const GvTablesSpec *spec = &engine->workspace.spec;

	return t < spec->nsets && spec->nfilters > 0 && !bms_is_member(t, engine->by_value);
}

static void
feed(GvEngine *engine, int t, GvRows rows, Origin origin)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];
	bool took_all = feed_table(engine, t, rows, origin);

	if (gv_brings_filters(engine, t))
		feed_filters(engine, t,
					 took_all ? rows
							  : gv_rows_by_group(rows, engine->tables[t]->ids, true, buffer),
					 origin);
}

void
gv_consume_input(GvEngine *engine)
{
	GvWorkspace *workspace = &engine->workspace;
	int nrows;

	/* With a backlog, each table will have passes of its own to make progress in. */
	for (int t = 0; t < workspace->spec.ntables && gv_backlog_needed(&workspace->spec); t++)
		engine->tables[t]->must_admit = workspace->spec.tables[t].groups.nkeys == 0;

	for (int64 seen = 0; (nrows = gv_inputs_next(&workspace->inputs)) > 0;)
	{
		seen += nrows;
		gv_workspace_note_input(workspace, seen);
		for (int t = 0; t < workspace->spec.nsets; t++)
			feed(engine, t, gv_rows_first(nrows), FROM_CHILD);
		if (engine->backlog != NULL)
			gv_backlog_write(engine->backlog, nrows);
	}
}

/* Finishes the filters first .. last - 1, whose sets are in memory. */
static void
finish_filters(GvEngine *engine, int first, int last)
{
	for (int t = first; t < last; t++)
		gv_end_pass(engine, t);

	double load = engine->load;

	for (int t = first; t < last; t++)
		gv_drain_filter(engine, t);
	gv_drop_filters(engine);
	engine->load = load;
}

void
gv_pass_over_input(GvEngine *engine)
{
	GvWorkspace *workspace = &engine->workspace;
	const GvTablesSpec *spec = &workspace->spec;

	for (int t = 0; t < spec->ntables; t++)
		gv_begin_pass(engine, t, GV_CHILD_LEVEL,
					  workspace->aggregation->child->plan->plan_rows);
	gv_consume_input(engine);

	finish_filters(engine, spec->nsets, spec->ntables);
	for (int t = 0; t < spec->nsets; t++)
	{
		gv_table_ensure_group(engine->tables[t]);
		gv_end_pass(engine, t);
	}
}

static void
restore_inputs(GvEngine *engine, const GvFeed *form, const GvColumn *const *columns)
{
	for (int c = 0; c < form->layout.ncolumns; c++)
		engine->workspace.inputs.columns[form->inputs[c]] = columns[c];
}

/* Once refused rows go on in stored form, those that are sure to be need no evaluating. */
static GvRows
skip_refused(GvEngine *engine, int t, GvRows rows, uint16 *buffer)
{
	GvTable *table = engine->tables[t];

	if (!table->overflow.forms.stored || table->spec->computed_keys || rows.count == 0)
		return rows;

	Assert(table->closed);
	gv_overflow_input(&table->overflow,
					  gv_table_missing(table, gv_input_columns(engine, t), rows), true);
	return gv_rows_by_group(rows, table->ids, true, buffer);
}

/* The inputs have been restored from these columns of the stored form. */
static void
start_replay(GvEngine *engine, int t, const GvColumn *const *columns, GvRows rows)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];

	CHECK_FOR_INTERRUPTS();
	if (engine->replay == NULL)
		engine->replay = gv_replay_create(&engine->workspace);
	gv_replay_start(engine->replay, columns, skip_refused(engine, t, rows, buffer));
}

/* Feeds table t with rows whose inputs have been restored from these columns. */
static void
feed_restored(GvEngine *engine, int t, bool stored, const GvColumn *const *columns, GvRows rows)
{
	int nrows;

	if (!stored)
	{
		feed(engine, t, rows, FROM_EVALUATED);
		return;
	}
	start_replay(engine, t, columns, rows);
	while ((nrows = gv_inputs_next_piece(&engine->workspace.inputs)) > 0)
		feed(engine, t, gv_rows_first(nrows), FROM_STORED);
}

/* Filter t's keys begin with its set's, which are attributes, and so known in either form. */
static void
overflow_values(GvEngine *engine, int t, bool stored, const GvColumn *const *columns,
				GvRows rows)
{
	const GvTableSpec *filter = &engine->workspace.spec.tables[t];
	const GvColumn *const *keys = gv_input_columns(engine, t);

	gv_overflow_keyed(&engine->tables[filter->target]->overflow, filter->values_feed + stored,
					  keys, stored ? columns : keys, rows);
}

/* Restored rows for filter t alone wait with their group, if the set has refused that. */
static void
feed_values(GvEngine *engine, int t, bool stored, const GvColumn *const *columns, GvRows rows)
{
	GvTable *set = engine->tables[engine->workspace.spec.tables[t].target];
	uint16 buffer[GV_MAX_BATCH_ROWS];

	CHECK_FOR_INTERRUPTS();
	if (rows.count == 0)
		return;

	GvRows missing = gv_table_missing(set, gv_input_columns(engine, t), rows);

	Assert(missing.count == 0 || set->closed);
	overflow_values(engine, t, stored, columns, missing);
	feed_restored(engine, t, stored, columns, gv_rows_by_group(rows, set->ids, true, buffer));
}

void
gv_consume_stream(GvEngine *engine, int t, int number, GvBlockStream *stream)
{
	GvTable *table = engine->tables[t];
	const GvFeed *form = &table->spec->feeds[number];
	GvBlockReader *reader = gv_overflow_reader(&table->overflow, number);
	const GvColumn *const *columns;
	int nrows;

	while ((nrows = gv_block_reader_next(reader, stream, &columns)) > 0)
	{
		GvRows rows = gv_rows_first(nrows);

		if (number <= GV_FEED_STORED)
		{
			restore_inputs(engine, form, columns);
			feed_restored(engine, t, form->stored, columns, rows);
		}
		else if (table->spec->numbered)
		{
			restore_inputs(engine, &table->spec->feeds[GV_FEED_INPUT],
						   gv_table_numbered_input(table, columns, nrows));
			feed(engine, t, rows, FROM_EVALUATED);
		}
		else if (form->inputs != NULL)
		{
			restore_inputs(engine, form, columns);
			feed_values(engine, form->filter_table, form->stored, columns, rows);
		}
		else
			gv_table_consume_or_overflow(table, number, columns, rows);
	}
}

void
gv_forward_stream(GvEngine *engine, int t, int number, GvBlockStream *stream)
{
	const GvTableSpec *filter = &engine->workspace.spec.tables[t];
	const GvFeed *form = &filter->feeds[number];
	GvBlockReader *reader = gv_overflow_reader(&engine->tables[filter->target]->overflow,
											   filter->values_feed + number);
	const GvColumn *const *columns;
	int nrows;

	while ((nrows = gv_block_reader_next(reader, stream, &columns)) > 0)
	{
		restore_inputs(engine, form, columns);
		overflow_values(engine, t, form->stored, columns, gv_rows_first(nrows));
	}
}

/* Picks out the slice's rows as early as their keys are known, to evaluate no others. */
static void
consume_backlogged(GvEngine *engine, int t, GvBacklogBatch batch)
{
	const GvTablesSpec *spec = &engine->workspace.spec;
	bool stored = batch.form->stored;
	bool keys_known = !stored || !spec->tables[t].computed_keys;
	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvRows rows = batch.rows;

	CHECK_FOR_INTERRUPTS();
	restore_inputs(engine, batch.form, batch.columns);
	if (keys_known)
		rows = gv_backlog_in_slice(engine->backlog, gv_input_columns(engine, t), rows, buffer);
	if (!stored)
	{
		feed(engine, t, rows, FROM_EVALUATED);
		return;
	}

	start_replay(engine, t, batch.columns, rows);
	while ((rows = gv_rows_first(gv_inputs_next_piece(&engine->workspace.inputs))).count > 0)
	{
		if (!keys_known)
			rows =
				gv_backlog_in_slice(engine->backlog, gv_input_columns(engine, t), rows, buffer);
		feed(engine, t, rows, FROM_STORED);
	}
}

static void
consume_backlogged_values(GvEngine *engine, int t, GvBacklogBatch batch)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvRows rows = gv_backlog_waiting(engine->backlog, t);

	restore_inputs(engine, batch.form, batch.columns);
	feed_values(
		engine, t, batch.form->stored, batch.columns,
		gv_backlog_in_slice(engine->backlog, gv_input_columns(engine, t), rows, buffer));
}

void
gv_consume_slice(GvEngine *engine, int t)
{
	const GvTablesSpec *spec = &engine->workspace.spec;
	bool with_values = engine->workspace.exchanging && gv_brings_filters(engine, t);
	GvBacklogBatch batch;

	while (gv_backlog_next(engine->backlog, &batch))
	{
		consume_backlogged(engine, t, batch);
		for (int f = 0; with_values && f < spec->nfilters; f++)
			consume_backlogged_values(engine, gv_first_filter(spec, t) + f, batch);
	}
}

void
gv_begin_later_pass(GvEngine *engine, int t, int level, double expected_rows)
{
	const GvTablesSpec *spec = &engine->workspace.spec;

	if (t >= spec->nsets)
		gv_drop_tables(engine, spec->nsets, spec->ntables, t);
	else
	{
		if (spec->ntables > 1 || gv_states_unbounded(engine->workspace.states))
			gv_workspace_expect_passes(&engine->workspace);
		gv_drop_tables(engine, 0, spec->nsets, t);
	}
	gv_begin_pass(engine, t, level, expected_rows);
	for (int f = 0; gv_brings_filters(engine, t) && f < spec->nfilters; f++)
		gv_begin_pass(engine, gv_first_filter(spec, t) + f, level, expected_rows);
}

void
gv_end_later_pass(GvEngine *engine, int t)
{
	const GvTablesSpec *spec = &engine->workspace.spec;

	if (gv_brings_filters(engine, t))
		finish_filters(engine, gv_first_filter(spec, t), gv_first_filter(spec, t + 1));
	gv_end_pass(engine, t);
}

static void
pass_over_partition(GvEngine *engine, int t)
{
	GvPartition *partition = llast(engine->pending[t]);

	engine->pending[t] = list_delete_last(engine->pending[t]);
	gv_begin_later_pass(engine, t, partition->level, partition->nrows);
	for (int number = 0; number < engine->tables[t]->spec->nfeeds; number++)
	{
		if (partition->feeds[number].tape != NULL)
			gv_consume_stream(engine, t, number, &partition->feeds[number].stream);
	}
	pfree(partition);
	gv_end_later_pass(engine, t);
}

static bool
pass_over_slice(GvEngine *engine, int t)
{
	GvBacklog *backlog = engine->backlog;
	double expected_rows;

	if (backlog == NULL || engine->workspace.exchanging ||
		!gv_backlog_begin_slice(backlog, t, &expected_rows))
		return false;

	engine->stats.batches++;
	engine->load = 0;
	gv_begin_later_pass(engine, t, GV_BACKLOG_LEVEL, expected_rows);
	gv_consume_slice(engine, t);
	gv_end_later_pass(engine, t);
	gv_backlog_end_slice(backlog, engine->load);
	return true;
}

bool
gv_pass_over_leftovers(GvEngine *engine, int t)
{
	if (engine->pending[t] == NIL)
		return pass_over_slice(engine, t);
	pass_over_partition(engine, t);
	return true;
}

void
gv_drain_filter(GvEngine *engine, int t)
{
	while (gv_pass_over_leftovers(engine, t))
		;
}
