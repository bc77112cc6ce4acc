/*
 * engine.c
 *		Runs an aggregation, and hands out its groups a tableful at a time.
 *
 * One pass over the input feeds every table.  The DISTINCT arguments' spilled
 * partitions come next, since they still have values for the groups.  Then the
 * grouping sets' tables are handed out, and after them each spilled partition,
 * aggregated with the whole budget to itself.  A partition may spill again.
 *
 * A streaming aggregation has one table, never spills, and alternates between
 * consuming and handing out.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "engine/passes.h"
#include "keys/clustered.h"

/* The parts of the budget for batches' arrays, their by-reference values, and tape buffers. */
#define SCRATCH_DIVISOR 8
#define BATCH_BYTES_DIVISOR 32
#define TAPES_DIVISOR 8

/* What a row costs in scratch space, roughly: a column is held at two or three stages. */
#define SCRATCH_PER_INPUT 32
#define SCRATCH_PER_TABLE 160

#define MIN_CAPACITY 16
#define MAX_BATCH_BYTES ((Size) 1024 * 1024)

/* A tape has a buffer of one block, and some bookkeeping. */
#define TAPE_BYTES (BLCKSZ + 256)

/*
 * A partial table that fills up having reduced its rows by less than this is of
 * little use.  It shrinks to a size that stays in cache, and all but passes the
 * rows through.
 */
#define USEFUL_REDUCTION 1.2
#define PASS_THROUGH_BYTES ((Size) 1024 * 1024)

/* As in the server's hash aggregate, a cursor keeps the work_mem that it was declared with. */
static void
divide_budget(GvEngine *engine, MemoryContext context)
{
	GvWorkspace *workspace = &engine->workspace;
	Size limit = get_hash_memory_limit();
	Size row_bytes = (Size) list_length(engine->inputs.inputs) * SCRATCH_PER_INPUT +
					 (Size) engine->ntables * SCRATCH_PER_TABLE;
	Size capacity = Min(limit / SCRATCH_DIVISOR / row_bytes, GV_MAX_BATCH_ROWS);
	Size tapes =
		Min(limit / TAPES_DIVISOR / TAPE_BYTES, (Size) GV_MAX_PARTITIONS * engine->ntables);

	workspace->capacity = (int) pg_prevpower2_32(Max(capacity, MIN_CAPACITY));
	workspace->batch_bytes = Min(limit / BATCH_BYTES_DIVISOR, MAX_BATCH_BYTES);
	workspace->table_floor = limit / SCRATCH_DIVISOR / engine->ntables;
	workspace->max_tapes = (int) (tapes / engine->ntables);

	/* Held back, since tapes and their reader come just when memory has run out. */
	engine->held_back = tapes * TAPE_BYTES + 2 * workspace->batch_bytes;
	gv_budget_init(&workspace->budget, NULL, context, limit - engine->held_back);
}

GvEngine *
gv_engine_create(const GvAggregation *aggregation)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "GroupValues", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	GvEngine *engine = palloc0(sizeof(GvEngine));
	GvWorkspace *workspace = &engine->workspace;
	int max_columns = 0;
	ListCell *cell;

	workspace->states = gv_states_spec_create(aggregation->aggstate);
	engine->specs = gv_plan_tables(aggregation, workspace->states, &engine->inputs);
	engine->nsets = list_length(aggregation->sets);
	engine->ntables = list_length(engine->specs);
	engine->tables = palloc0(engine->ntables * sizeof(GvTable *));
	engine->pending = palloc0(engine->ntables * sizeof(List *));
	foreach(cell, engine->specs)
		max_columns = Max(max_columns,
						  ((GvTableSpec *) lfirst(cell))->feeds[GV_FEED_INPUT].layout.ncolumns);
	engine->feed_columns = palloc(max_columns * sizeof(GvColumn *));

	workspace->aggregation = aggregation;
	workspace->spill_file.parent = context;
	workspace->block.context = context;
	divide_budget(engine, context);
	gv_inputs_prepare(&engine->inputs, aggregation->child, workspace->capacity,
					  workspace->batch_bytes);

	MemoryContextSwitchTo(caller);
	return engine;
}

void
gv_engine_destroy(GvEngine *engine)
{
	gv_engine_detach_exchange(engine);
	gv_drop_tables(engine, 0, engine->ntables, GV_NO_TABLE);
	gv_spill_file_close(&engine->workspace.spill_file);
	MemoryContextDelete(engine->workspace.budget.context);
}

static double
expected_input_rows(const GvEngine *engine)
{
	return engine->workspace.aggregation->child->plan->plan_rows;
}

static void
run_first_pass(GvEngine *engine)
{
	for (int t = 0; t < engine->ntables; t++)
		gv_begin_pass(engine, t, 0, expected_input_rows(engine));
	gv_consume_input(engine);

	for (int t = engine->nsets; t < engine->ntables; t++)
		gv_end_pass(engine, t);
	for (int t = engine->nsets; t < engine->ntables; t++)
		gv_drain_distinct(engine, t);
	gv_drop_tables(engine, engine->nsets, engine->ntables, GV_NO_TABLE);

	for (int t = 0; t < engine->nsets; t++)
	{
		gv_table_ensure_group(engine->tables[t]);
		gv_end_pass(engine, t);
	}
}

static GvTable *
next_after_all_input(GvEngine *engine)
{
	if (!engine->started && engine->exchange != NULL)
	{
		gv_parallel_send(engine);
		engine->next_set = engine->nsets;
	}
	else if (!engine->started)
		run_first_pass(engine);

	if (engine->next_set < engine->nsets)
		return engine->tables[engine->next_set++];

	for (int t = 0; t < engine->nsets; t++)
	{
		if (engine->pending[t] == NIL)
			continue;
		gv_drop_tables(engine, 0, engine->nsets, t);
		return gv_pass_over_spill(engine, t);
	}

	GvTable *table = engine->exchange != NULL ? gv_parallel_receive(engine) : NULL;

	/* Give the disk back now: the query may run on for long. */
	if (table == NULL)
		gv_spill_file_close(&engine->workspace.spill_file);
	return table;
}

/* Consumes what of a new batch may go before the table is handed out; returns the rest. */
static GvRows
consume_streamed(GvEngine *engine, GvTable *table, int nrows)
{
	const GvColumn *const *columns = gv_input_columns(engine, 0);
	int taken = nrows;

	if (table->spec->groups.clustered)
	{
		int last_group = gv_clustered_split(table->groups, columns, nrows);

		if (last_group > 0 || (last_group == 0 && table->groups->ngroups > 0))
			taken = last_group;
	}
	if (!gv_table_consume(table, GV_FEED_INPUT, columns, gv_rows_first(taken)))
		taken = 0;
	return (GvRows){gv_row_numbers + taken, nrows - taken};
}

static GvTable *
next_streamed(GvEngine *engine)
{
	if (engine->input_ended)
		return NULL;

	GvTable *table = engine->tables[0];

	if (engine->started && table->closed &&
		table->rows_seen < table->groups->ngroups * USEFUL_REDUCTION &&
		table->budget.limit > PASS_THROUGH_BYTES)
	{
		gv_drop_tables(engine, 0, 1, GV_NO_TABLE);
		gv_begin_pass(engine, 0, 0, 0)->budget.limit = PASS_THROUGH_BYTES;
		engine->workspace.table_floor = 0;
	}
	table = gv_begin_pass(engine, 0, 0, 0);
	if (engine->rest.count > 0)
		gv_table_consume(table, GV_FEED_INPUT, gv_input_columns(engine, 0), engine->rest);

	do
	{
		int nrows = gv_inputs_next(&engine->inputs);

		engine->input_ended = nrows == 0;
		engine->rest = nrows == 0 ? gv_rows_first(0) : consume_streamed(engine, table, nrows);
	} while (!engine->input_ended && engine->rest.count == 0);

	engine->stats.batches += table->closed;
	engine->workspace.aggregation->counters->of[GV_PARTIAL_FLUSHES] += table->closed;
	gv_end_pass(engine, 0);
	return table;
}

GvTable *
gv_engine_next(GvEngine *engine)
{
	MemoryContext caller = MemoryContextSwitchTo(engine->workspace.budget.context);

	if (!engine->started)
		engine->stats.batches = 1;

	GvTable *table = engine->workspace.aggregation->streaming == GV_STREAM_NEVER
						 ? next_after_all_input(engine)
						 : next_streamed(engine);

	engine->started = true;
	MemoryContextSwitchTo(caller);
	return table;
}

bool
gv_engine_rewind(GvEngine *engine)
{
	const GvAggregation *aggregation = engine->workspace.aggregation;

	if (!engine->started || engine->spilled || aggregation->exchanges_states ||
		aggregation->streaming != GV_STREAM_NEVER)
		return false;
	engine->next_set = 0;
	return true;
}

void
gv_engine_rescan(GvEngine *engine)
{
	gv_spill_file_close(&engine->workspace.spill_file);
	memset(engine->pending, 0, engine->ntables * sizeof(List *));
	gv_inputs_rescan(&engine->inputs);
	if (engine->exchange != NULL)
		gv_exchange_rescan(engine->exchange);

	engine->started = engine->input_ended = engine->spilled = false;
	engine->next_set = 0;
	engine->rest = gv_rows_first(0);
}

int
gv_engine_capacity(const GvEngine *engine)
{
	return engine->workspace.capacity;
}

GvBudget *
gv_engine_budget(GvEngine *engine)
{
	return &engine->workspace.budget;
}

Size
gv_engine_output_bytes(const GvEngine *engine)
{
	return engine->held_back;
}

GvSource *
gv_engine_source(const GvEngine *engine)
{
	return engine->inputs.source;
}
