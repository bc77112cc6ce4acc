/*
 * parallel.c
 *		The engine's schedule when several processes share an aggregation.
 *
 * The exchange (exchange.c) has a lane for each feed of each table, divided into hash
 * partitions.  All processes go through its steps together:
 *
 * INPUT.  Each aggregates its share of the input into its own tables.  Rows that a
 * table refuses go to its lanes, or to the backlog's (backlog.c).  A filter only drops
 * repeats here: it cannot know what the others have seen, and sends every new value on.
 *
 * GROUPS.  Each claims partitions of the filters' lanes.  What it does with them depends
 * on whether any process has had to refuse a row of their set:
 *
 * - If none has, the values are filtered BY VALUE, so that all can work on one group.
 *   One that is new to the filter now is new to the whole query, and goes to this
 *   process's own table of groups, or failing that to the set's DISTINCT lane.
 * - Otherwise they are filtered BY GROUP.  The refused rows wait whole in the set's lanes,
 *   so that their keys are written only once, and the values join them there.
 *
 * When no partition is left, the process sends its groups to the STATES lanes.
 *
 * FINISH.  Each claims partitions of the sets' lanes.  All that anyone has of a
 * group is in one of them, so a pass over its feeds finishes the groups, and they are
 * handed out.  What such a pass refuses it keeps for passes of its own, as in a serial query.
 *
 * Whatever is written after the first step takes the pages of what has been read.  Only the
 * backlog stays to the end.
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

/* The most that one process needs. */
#define BACKLOG_SLICES 8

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

	/* With a backlog only the filters' lanes are written together, so they can be finer. */
	if (gv_backlog_needed(spec))
	{
		int affordable =
			engine->workspace.max_tapes * spec->ntables / Max(spec->ntables - spec->nsets, 1);
		int wanted = Min(affordable, nparticipants * BACKLOG_SLICES);

		npartitions = Max(npartitions, Max(wanted, BACKLOG_SLICES));
	}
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
	if (engine->exchange == NULL)
		return;
	gv_drop_leftovers(engine);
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
	for (int feed = 0; feed < spec->nfeeds; feed++)
	{
		for (int partition = first; partition < last; partition++)
		{
			if (gv_exchange_rows(exchange, lane + feed, partition) > 0)
				gv_consume_stream(engine, t, feed,
								  gv_exchange_take(exchange, lane + feed, partition));
		}
	}

	/* Last, since it may have values for the groups that the states have founded. */
	if (has_backlog)
		gv_consume_slice(engine, t);
	gv_end_later_pass(engine, t);
	return true;
}

static void
forward_values(GvEngine *engine, int t, int partition)
{
	int lane = first_lane(engine, t);

	for (int feed = 0; feed < engine->workspace.spec.tables[t].nfeeds; feed++)
	{
		if (gv_exchange_rows(engine->exchange, lane + feed, partition) > 0)
			gv_forward_stream(engine, t, feed,
							  gv_exchange_take(engine->exchange, lane + feed, partition));
	}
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

		const GvTableSpec *spec = &engine->workspace.spec.tables[t];

		if (spec->role == GV_ROLE_FILTER && gv_brings_filters(engine, spec->target))
		{
			forward_values(engine, t, share);
			continue;
		}

		/* Each share reads the whole backlog, so then there are as few as will do. */
		int nslices = engine->backlog != NULL
						  ? gv_backlog_slices(engine->backlog, t, gv_brings_filters(engine, t))
						  : 0;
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

/* Every process gets the same answer, at any time after the first step. */
static bool
has_refused_rows(const GvEngine *engine, int set)
{
	int lane = first_lane(engine, set);
	double nrows = 0;

	if (engine->backlog != NULL)
		return gv_backlog_has_rows(engine->backlog, set);
	for (int partition = 0; partition < gv_exchange_partitions(engine->exchange); partition++)
		nrows += gv_exchange_rows(engine->exchange, lane + GV_FEED_INPUT, partition) +
				 gv_exchange_rows(engine->exchange, lane + GV_FEED_STORED, partition);
	return nrows > 0;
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

	engine->workspace.spill_file.pool = gv_exchange_pool(exchange);
	engine->workspace.sort_space.pool = gv_exchange_pool(exchange);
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
	for (int t = 0; t < spec->nsets && spec->nfilters > 0; t++)
	{
		if (!has_refused_rows(engine, t))
			engine->by_value = bms_add_member(engine->by_value, t);
	}
	if (step == GV_EXCHANGE_GROUPS)
	{
		send_groups(engine);
		gv_exchange_end_step(exchange);
	}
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
