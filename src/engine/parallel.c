/*
 * parallel.c
 *		The engine's schedule when several processes share an aggregation.
 *
 * 1. Each aggregates its share of the input into its own tables.  What does not
 *    fit goes to the exchange as rows.  A DISTINCT argument's table only drops
 *    repeats here, and sends every new value on.
 * 2. Each claims partitions of those values, and feeds the distinct ones to its
 *    own groups.  Then it sends its groups, with their states, to the exchange.
 * 3. Each claims partitions of the groups, and finishes them.
 *
 * Everyone waits at the end of the first two steps, and nobody returns a row
 * before the third.  A process that arrives late joins at the current step.
 */
#include "postgres.h"

#include "engine/passes.h"

/* Enough for the work to divide evenly, when memory does not allow more. */
#define MIN_PARTITIONS_PER_PARTICIPANT 2

/* Beyond this, a batch's blocks are too small to be worth their overhead. */
#define MAX_PARTITIONS 64

/* The exchange has a lane for each feed of each table. */
static int
first_lane(const GvEngine *engine, int table)
{
	int lane = 0;

	for (int t = 0; t < table; t++)
		lane += ((GvTableSpec *) list_nth(engine->specs, t))->nfeeds;
	return lane;
}

GvExchangeShape
gv_engine_exchange_shape(const GvEngine *engine, int nparticipants)
{
	int npartitions =
		Max(engine->workspace.max_tapes, nparticipants * MIN_PARTITIONS_PER_PARTICIPANT);

	return (GvExchangeShape){
		.nparticipants = nparticipants,
		.nlanes = first_lane(engine, engine->ntables),
		.npartitions = Min(npartitions, MAX_PARTITIONS),
	};
}

void
gv_engine_attach_exchange(GvEngine *engine, GvExchangeShared *shared)
{
	GvWorkspace *workspace = &engine->workspace;

	engine->exchange = gv_exchange_open(shared, workspace->aggregation->child->state,
										workspace->budget.context);
}

void
gv_engine_detach_exchange(GvEngine *engine)
{
	if (engine->exchange != NULL)
		gv_exchange_close(engine->exchange);
	engine->exchange = NULL;
}

static void
begin_sending(GvEngine *engine, int t)
{
	GvTable *table = gv_begin_pass(engine, t, 0, 0);

	table->exchange = gv_exchange_sink(engine->exchange, first_lane(engine, t));
	table->target = NULL;
}

/* Aggregates a partition of one of the tables first .. last - 1, and returns which. */
static int
receive(GvEngine *engine, int first, int last)
{
	GvExchange *exchange = engine->exchange;
	int npartitions = gv_exchange_partitions(exchange);

	for (;;)
	{
		int claim = gv_exchange_claim(exchange);
		int t = first + claim / npartitions;
		int partition = claim % npartitions;

		if (t >= last)
			return GV_NO_TABLE;

		const GvTableSpec *spec = list_nth(engine->specs, t);
		int lane = first_lane(engine, t);
		double nrows = 0;

		for (int feed = 0; feed < spec->nfeeds; feed++)
			nrows += gv_exchange_rows(exchange, lane + feed, partition);
		if (nrows == 0 && !(spec->groups.nkeys == 0 && partition == GV_KEYLESS_PARTITION))
			continue;

		gv_drop_tables(engine, first, last, t);

		GvTable *table = gv_begin_pass(engine, t, GV_EXCHANGE_LEVEL, nrows);

		for (int feed = 0; feed < spec->nfeeds; feed++)
		{
			if (gv_exchange_rows(exchange, lane + feed, partition) > 0)
				gv_table_consume_stream(table, feed,
										gv_exchange_stream(exchange, lane + feed, partition));
		}
		gv_end_pass(engine, t);
		return t;
	}
}

static void
send_input(GvEngine *engine)
{
	for (int t = engine->nsets; t < engine->ntables; t++)
		begin_sending(engine, t);
	gv_consume_input(engine);
	gv_budget_note_peak(&engine->workspace.budget);
	gv_drop_tables(engine, engine->nsets, engine->ntables, GV_NO_TABLE);
}

static void
send_groups(GvEngine *engine)
{
	int t;

	while ((t = receive(engine, engine->nsets, engine->ntables)) != GV_NO_TABLE)
		gv_drain_distinct(engine, t);
	gv_drop_tables(engine, engine->nsets, engine->ntables, GV_NO_TABLE);

	for (t = 0; t < engine->nsets; t++)
	{
		/* The rows' buffers make way for the states'. */
		gv_exchange_flush(engine->exchange);
		gv_table_send_states(engine->tables[t]);
		gv_end_pass(engine, t);
	}
}

void
gv_parallel_send(GvEngine *engine)
{
	GvExchange *exchange = engine->exchange;
	GvExchangeStep step = gv_exchange_join(exchange);

	for (int t = 0; t < engine->nsets; t++)
		begin_sending(engine, t);
	if (step == GV_EXCHANGE_INPUT)
	{
		send_input(engine);
		step = gv_exchange_end_step(exchange);
	}
	if (step == GV_EXCHANGE_GROUPS)
	{
		send_groups(engine);
		gv_exchange_end_step(exchange);
	}
	engine->exchange_disk = gv_exchange_disk_bytes(exchange);
}

GvTable *
gv_parallel_receive(GvEngine *engine)
{
	int t = receive(engine, 0, engine->nsets);

	if (t == GV_NO_TABLE)
		return NULL;
	gv_table_ensure_group(engine->tables[t]);
	return engine->tables[t];
}
