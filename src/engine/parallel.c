/*
 * parallel.c
 *		The engine's schedule when several processes share an aggregation.
 *
 * The exchange (exchange.c) has a lane for each feed of each table, divided into hash
 * partitions.  All processes go through its steps together:
 *
 * INPUT.  Each aggregates its share of the input into its own tables.  Rows that a
 * table refuses go to its lanes, or to the backlog's (backlog.c).  A filter sees all the rows
 *here, but only drops repeats: it cannot know what the others have seen, and sends every new
 *value on.
 *
 * GROUPS.  Each claims partitions of the filters' lanes, and runs them through a
 * filter again.  A value that is new there is new to the whole query, so it goes to
 * this process's own table of groups, or failing that to the set's DISTINCT lane.
 * When no partition is left, the process sends its groups to the STATES lanes.
 *
 * FINISH.  Each claims partitions of the sets' lanes.  All that anyone has of a
 * group is in one of them, so a pass over its feeds finishes the groups, and they are
 * handed out.  What such a pass refuses is spilled privately, as in a serial query.
 *
 * Collected rows are no smaller for having been in a table.  So with ordered aggregates
 * the one table admits no group until FINISH, and every row is sent as a refused one.
 *
 * Everyone waits at the end of the first two steps, and nobody returns a row before
 * the third.  A process that arrives late joins at the current step, with empty tables.
 */
#include "postgres.h"

#include "engine/passes.h"

/* Enough for the work to divide evenly, when memory does not allow more. */
#define MIN_PARTITIONS_PER_PARTICIPANT 2

/* Enough for the narrowest slices of a backlog. */
#define MIN_BACKLOG_PARTITIONS 8

/* Beyond this, a batch's blocks are too small to be worth their overhead. */
#define MAX_PARTITIONS 64

/* The exchange has a lane for each feed of each table, and then the backlog's. */
static int
first_lane(const GvEngine *engine, int table)
{
	int lane = 0;

	for (int t = 0; t < table; t++)
		lane += engine->workspace.spec.tables[t].nfeeds;
	return lane;
}

GvExchangeShape
gv_engine_exchange_shape(const GvEngine *engine, int nparticipants)
{
	const GvTablesSpec *spec = &engine->workspace.spec;
	int npartitions =
		Max(engine->workspace.max_tapes, nparticipants * MIN_PARTITIONS_PER_PARTICIPANT);

	if (gv_backlog_needed(spec))
		npartitions = Max(npartitions, MIN_BACKLOG_PARTITIONS);
	return (GvExchangeShape){
		.nparticipants = nparticipants,
		.nlanes = first_lane(engine, spec->ntables) + GV_BACKLOG_LANES,
		.npartitions = Min(npartitions, MAX_PARTITIONS),
		.ntallies = gv_backlog_tallies(spec),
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
	GvTable *table = gv_begin_pass(engine, t, GV_CHILD_LEVEL, 0);

	table->overflow.exchange = gv_exchange_sink(engine->exchange, first_lane(engine, t));
	table->closed = gv_states_sorters(engine->workspace.states) > 0;
	if (table->spec->role == GV_ROLE_FILTER)
		gv_table_set_target(table, NULL);
}

/*
 * Runs a pass over table t's partitions first .. last - 1, and its rows of them in the
 * backlog if it "has_backlog".  Returns false if there was nothing to do.
 */
static bool
pass_over_exchange(GvEngine *engine, int t, int first, int last, bool has_backlog)
{
	const GvTableSpec *spec = &engine->workspace.spec.tables[t];
	GvExchange *exchange = engine->exchange;
	int lane = first_lane(engine, t);
	double nrows =
		has_backlog ? gv_backlog_begin_partitions(engine->backlog, t, first, last) : 0;

	for (int feed = 0; feed < spec->nfeeds; feed++)
	{
		for (int partition = first; partition < last; partition++)
			nrows += gv_exchange_rows(exchange, lane + feed, partition);
	}
	if (nrows == 0 && !(spec->groups.nkeys == 0 && first == GV_KEYLESS_PARTITION))
		return false;

	gv_begin_later_pass(engine, t, GV_EXCHANGE_LEVEL, nrows);
	if (has_backlog)
		gv_consume_slice(engine, t);
	for (int feed = 0; feed < spec->nfeeds; feed++)
	{
		for (int partition = first; partition < last; partition++)
		{
			if (gv_exchange_rows(exchange, lane + feed, partition) > 0)
				gv_consume_stream(engine, t, feed,
								  gv_exchange_stream(exchange, lane + feed, partition));
		}
	}
	gv_end_pass(engine, t);
	return true;
}

/* Aggregates a share of one of the tables first .. last - 1, and returns which. */
static int
receive(GvEngine *engine, int first, int last)
{
	int npartitions = gv_exchange_partitions(engine->exchange);

	for (;;)
	{
		int claim = gv_exchange_claim(engine->exchange);
		int t = first + claim / npartitions;
		int share = claim % npartitions;

		if (t >= last)
			return GV_NO_TABLE;

		/* Each share reads the whole backlog, so then there are as few as will do. */
		int nslices = engine->backlog != NULL ? gv_backlog_slices(engine->backlog, t) : 0;
		int nshares = nslices > 0 ? nslices : npartitions;

		if (share < nshares &&
			pass_over_exchange(engine, t, share * npartitions / nshares,
							   (share + 1) * npartitions / nshares, nslices > 0))
			return t;
	}
}

static void
send_input(GvEngine *engine)
{
	const GvTablesSpec *spec = &engine->workspace.spec;

	for (int t = spec->nsets; t < spec->ntables; t++)
		begin_sending(engine, t);
	gv_consume_input(engine);
	if (engine->backlog != NULL)
		gv_backlog_publish(engine->backlog);
	gv_budget_note_peak(&engine->workspace.budget);
	gv_drop_filters(engine);
}

static void
send_groups(GvEngine *engine)
{
	const GvTablesSpec *spec = &engine->workspace.spec;
	int t;

	while ((t = receive(engine, spec->nsets, spec->ntables)) != GV_NO_TABLE)
		gv_drain_filter(engine, t);
	gv_drop_filters(engine);

	for (t = 0; t < spec->nsets; t++)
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
	const GvTablesSpec *spec = &engine->workspace.spec;
	GvExchange *exchange = engine->exchange;
	GvExchangeStep step = gv_exchange_join(exchange);

	if (gv_backlog_needed(spec))
		engine->backlog =
			gv_backlog_create(&engine->workspace, exchange, first_lane(engine, spec->ntables));
	for (int t = 0; t < spec->nsets; t++)
		begin_sending(engine, t);
	if (step == GV_EXCHANGE_INPUT)
	{
		send_input(engine);
		step = gv_exchange_end_step(exchange);
	}
	if (engine->backlog != NULL)
		gv_backlog_collect(engine->backlog);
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
	int t = receive(engine, 0, engine->workspace.spec.nsets);

	if (t == GV_NO_TABLE)
		return NULL;
	gv_table_ensure_group(engine->tables[t]);
	return engine->tables[t];
}
