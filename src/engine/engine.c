/*
 * engine.c
 *		Runs an aggregation, and hands out its groups a tableful at a time.
 *
 * Each call of gv_engine_next() moves through these phases until it has a table:
 *
 * IDLE.  Nothing has been read.  A streaming aggregation goes on to STREAMING.  Any
 * other makes one pass over the input, which feeds every table (passes.c).  In a
 * parallel query that pass sends everything to the exchange (parallel.c).
 *
 * STREAMING.  There is one table.  It consumes until it refuses a row, is handed out,
 * and starts afresh with that row.  Clustered input is also cut before each batch's
 * last group, which may go on in the next.  A partial aggregation's groups may come
 * again, and the nodes above pay for each repeat, far more than spilling costs.  So
 * unless the full table has reduced its rows greatly, it stays, and the rest of the
 * input is an ordinary first pass.
 *
 * FIRST TABLES.  The tables of the first pass are handed out, one for each grouping
 * set.  If nothing spilled, a rescan can come back here.
 *
 * LEFTOVERS.  Each call runs a pass over rows that have waited, or else over a
 * partition of the exchange.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "engine/passes.h"
#include "keys/clustered.h"

/* With so many rows for each group handed out, even repeats cost less than spilling would. */
#define FLUSHING_REDUCTION 10

GvEngine *
gv_engine_create(const GvAggregation *aggregation)
{
	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "GroupValues", ALLOCSET_SMALL_SIZES));
	GvEngine *engine = palloc0(sizeof(GvEngine));
	const GvTablesSpec *spec = &engine->workspace.spec;
	int max_columns = 0;

	gv_workspace_init(&engine->workspace, aggregation);
	engine->tables = palloc0(spec->ntables * sizeof(GvTable *));
	engine->pending = palloc0(spec->ntables * sizeof(List *));
	for (int t = 0; t < spec->ntables; t++)
		max_columns = Max(max_columns, spec->tables[t].feeds[GV_FEED_INPUT].layout.ncolumns);
	engine->feed_columns = palloc(max_columns * sizeof(GvColumn *));

	MemoryContextSwitchTo(caller);
	return engine;
}

void
gv_engine_destroy(GvEngine *engine)
{
	gv_engine_detach_exchange(engine);
	gv_drop_tables(engine, 0, engine->workspace.spec.ntables, GV_NO_TABLE);
	gv_drop_leftovers(engine);
	if (engine->workspace.sort_space.budget.context != NULL)
		MemoryContextDelete(engine->workspace.sort_space.budget.context);
	MemoryContextDelete(engine->workspace.budget.context);
}

static void
start(GvEngine *engine)
{
	GvWorkspace *workspace = &engine->workspace;

	/* A rescan may have no workers where the last run had, and tables are made for either. */
	if (workspace->exchanging != (engine->exchange != NULL))
		gv_drop_tables(engine, 0, workspace->spec.ntables, GV_NO_TABLE);
	workspace->exchanging = engine->exchange != NULL;
	engine->stats.batches = 1;
	engine->next_set = 0;

	if (workspace->aggregation->streaming != GV_STREAM_NEVER)
		engine->phase = GV_PHASE_STREAMING;
	else if (workspace->exchanging)
	{
		gv_parallel_send(engine);
		engine->phase = GV_PHASE_LEFTOVERS;
	}
	else
	{
		gv_pass_over_input(engine);
		engine->phase = GV_PHASE_FIRST_TABLES;
	}
}

/* Makes the next batch the "rest".  Returns false at the end of the input. */
static bool
read_batch(GvEngine *engine, GvTable *table)
{
	int nrows = gv_inputs_next(&engine->workspace.inputs);

	engine->rest = gv_rows_first(nrows);
	if (nrows > 0 && table->spec->groups.clustered)
		engine->last_cluster =
			gv_clustered_split(table->groups, gv_input_columns(engine, 0), nrows);
	return nrows > 0;
}

/* A clustered table refuses only whole groups, and then all that follow. */
static void
consume_clustered(GvEngine *engine, GvTable *table)
{
	GvRows rest = engine->rest;
	int before_last = engine->last_cluster - rest.index[0];
	int taken = rest.count;

	if (before_last > 0 || (before_last == 0 && table->groups->ngroups > 0))
		taken = before_last;
	taken -= gv_table_consume(table, GV_FEED_INPUT, gv_input_columns(engine, 0),
							  (GvRows){rest.index, taken})
				 .count;
	engine->rest = (GvRows){rest.index + taken, rest.count - taken};
}

static void
consume_partial(GvEngine *engine, GvTable *table)
{
	GvRows refused =
		gv_table_consume(table, GV_FEED_INPUT, gv_input_columns(engine, 0), engine->rest);

	if (engine->rest_buffer == NULL)
		engine->rest_buffer = palloc(engine->workspace.capacity * sizeof(uint16));
	memcpy(engine->rest_buffer, refused.index, refused.count * sizeof(uint16));
	engine->rest = (GvRows){engine->rest_buffer, refused.count};
}

static GvTable *
next_streamed(GvEngine *engine)
{
	GvWorkspace *workspace = &engine->workspace;
	GvTable *table = gv_begin_pass(engine, 0, GV_CHILD_LEVEL,
								   workspace->aggregation->child->plan->plan_rows);
	bool clustered = table->spec->groups.clustered;

	while (engine->rest.count > 0 || read_batch(engine, table))
	{
		if (clustered)
			consume_clustered(engine, table);
		else
			consume_partial(engine, table);
		if (engine->rest.count > 0)
			break;
	}

	if (engine->rest.count == 0)
		engine->phase = GV_PHASE_LEFTOVERS;
	else if (!clustered &&
			 table->overflow.rows_seen - engine->rest.count <
				 (double) (table->groups->ngroups - table->nwithdrawn) * FLUSHING_REDUCTION)
	{
		gv_overflow_input(&table->overflow, engine->rest, true);
		gv_consume_input(engine);
		engine->phase = GV_PHASE_LEFTOVERS;
	}
	else if (!clustered)
	{
		engine->stats.batches++;
		gv_workspace_count(workspace, GV_PARTIAL_FLUSHES, 1);
	}
	gv_end_pass(engine, 0);
	return table;
}

static GvTable *
next_first_table(GvEngine *engine)
{
	GvTable *table = engine->tables[engine->next_set++];

	if (engine->next_set == engine->workspace.spec.nsets)
		engine->phase = GV_PHASE_LEFTOVERS;
	return table;
}

static GvTable *
next_leftovers(GvEngine *engine)
{
	for (int t = 0; t < engine->workspace.spec.nsets; t++)
	{
		if (gv_pass_over_leftovers(engine, t))
			return engine->tables[t];
	}

	GvTable *table = engine->exchange != NULL ? gv_parallel_receive(engine) : NULL;

	/* Give the disk back now: the query may run on for long. */
	if (table == NULL)
		gv_drop_leftovers(engine);
	return table;
}

GvTable *
gv_engine_next(GvEngine *engine)
{
	MemoryContext caller = MemoryContextSwitchTo(engine->workspace.budget.context);

	if (engine->phase == GV_PHASE_IDLE)
		start(engine);

	GvTable *table = engine->phase == GV_PHASE_STREAMING	  ? next_streamed(engine)
					 : engine->phase == GV_PHASE_FIRST_TABLES ? next_first_table(engine)
															  : next_leftovers(engine);

	MemoryContextSwitchTo(caller);
	return table;
}

bool
gv_engine_rewind(GvEngine *engine)
{
	const GvAggregation *aggregation = engine->workspace.aggregation;

	if (engine->phase == GV_PHASE_IDLE || engine->spilled || aggregation->exchanges_states ||
		aggregation->streaming != GV_STREAM_NEVER)
		return false;
	for (int t = 0; t < engine->workspace.spec.nsets; t++)
	{
		if (gv_states_spilled(gv_table_states(engine->tables[t])))
			return false;
	}
	engine->phase = GV_PHASE_FIRST_TABLES;
	engine->next_set = 0;
	return true;
}

void
gv_engine_rescan(GvEngine *engine)
{
	gv_drop_leftovers(engine);
	gv_inputs_rescan(&engine->workspace.inputs);
	if (engine->exchange != NULL)
		gv_exchange_rescan(engine->exchange);

	engine->phase = GV_PHASE_IDLE;
	engine->spilled = false;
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
	return engine->workspace.tape_bytes;
}

GvSource *
gv_engine_source(const GvEngine *engine)
{
	return engine->workspace.inputs.source;
}
