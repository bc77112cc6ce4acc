/*
 * passes.c
 *		The steps that the engine's serial and parallel schedules are made of.
 */
#include "postgres.h"

#include "engine/passes.h"
#include "engine/rollup.h"

GvTable *
gv_begin_pass(GvEngine *engine, int t, int level, double expected_rows)
{
	const GvTableSpec *spec = list_nth(engine->specs, t);

	if (engine->tables[t] == NULL)
	{
		Size limit = engine->workspace.budget.limit;

		/* The groups stay while their DISTINCT arguments' partitions need room. */
		if (spec->set != NULL && engine->ntables > engine->nsets)
			limit /= 2;
		engine->tables[t] = gv_table_create(spec, &engine->workspace, limit);
	}

	GvTable *table = engine->tables[t];

	gv_table_begin_pass(table, level, expected_rows);
	table->target = spec->set == NULL ? engine->tables[spec->target] : NULL;
	return table;
}

void
gv_end_pass(GvEngine *engine, int t)
{
	List *partitions = gv_table_end_pass(engine->tables[t]);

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

const GvColumn *const *
gv_input_columns(GvEngine *engine, int t)
{
	const GvTableSpec *spec = list_nth(engine->specs, t);

	for (int c = 0; c < spec->feeds[GV_FEED_INPUT].layout.ncolumns; c++)
		engine->feed_columns[c] = engine->inputs.columns[spec->inputs[c]];
	return engine->feed_columns;
}

void
gv_consume_input(GvEngine *engine)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];
	int nrows;

	while ((nrows = gv_inputs_next(&engine->inputs)) > 0)
	{
		for (int t = 0; t < engine->ntables; t++)
		{
			const GvTableSpec *spec = engine->tables[t]->spec;
			const GvColumn *const *columns = gv_input_columns(engine, t);
			GvRows rows = gv_rows_first(nrows);

			/* Every aggregate whose DISTINCT is hashed ignores NULLs. */
			if (spec->filter != GV_UNFILTERED)
				rows = gv_input(&engine->inputs, spec->filter)->passed;
			if (spec->set == NULL)
				rows = gv_rows_not_null(rows, columns[spec->groups.nkeys - 1], buffer);

			if (spec->finer != GV_NO_TABLE)
				gv_rollup_consume(engine->tables[t], engine->tables[spec->finer], columns,
								  nrows);
			else
				gv_table_consume(engine->tables[t], GV_FEED_INPUT, columns, rows);
		}
	}
}

GvTable *
gv_pass_over_spill(GvEngine *engine, int t)
{
	/* The newest first, so that few partitions wait at a time. */
	GvPartition *partition = llast(engine->pending[t]);
	GvTable *table = gv_begin_pass(engine, t, partition->level, partition->nrows);

	engine->pending[t] = list_delete_last(engine->pending[t]);
	for (int feed = 0; feed < table->spec->nfeeds; feed++)
	{
		if (partition->feeds[feed].tape != NULL)
			gv_table_consume_stream(table, feed, &partition->feeds[feed].stream);
	}
	pfree(partition);
	gv_end_pass(engine, t);
	return table;
}

void
gv_drain_distinct(GvEngine *engine, int t)
{
	gv_drop_tables(engine, engine->nsets, engine->ntables, t);
	while (engine->pending[t] != NIL)
		gv_pass_over_spill(engine, t);
}
