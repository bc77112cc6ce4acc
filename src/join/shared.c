/*
 * shared.c
 *		A hash join's schedule when each process sees only part of the inner side.
 *
 * As under the server's Parallel Hash, the processes pool their budgets for one table
 * in shared memory.  A barrier takes them through these phases, and one that comes
 * late joins in wherever they are:
 *
 * LOAD			Each adds its share of the inner rows, in chunks of its own.
 * ALLOCATE		One makes the directory.
 * LINK			Each enters its own records in it.
 * PROBE		Each joins its share of the outer rows, and leaves without waiting.
 * FINISHED		The last to leave returns the unmatched inner rows, and frees the table.
 *
 * If the table fills up, LOAD is the only phase.  Each process then deals its records,
 * the rest of its inner rows and all its outer rows to the exchange.  Afterwards each
 * claims partitions of that, and joins them privately.
 *
 * Nobody waits once any row may have been returned, so a process that is blocked on
 * a full tuple queue holds up no other.
 */
#include "postgres.h"

#include <math.h>

#include "storage/barrier.h"
#include "utils/wait_event.h"

#include "join/passes.h"
#include "join/shared.h"

typedef enum Phase
{
	LOAD,
	ALLOCATE,
	LINK,
	PROBE,
	FINISHED,
} Phase;

/* Partitions should fit a private table with room to spare, and divide the work evenly. */
#define PARTITION_MARGIN 2
#define MIN_PARTITIONS_PER_PARTICIPANT 4
#define MAX_PARTITIONS 64

struct GvJoinShared
{
	Barrier barrier;
	Size limit;
	GvJoinTableHeader header; /* the exchange follows */
};

static GvExchangeShared *
shared_exchange(GvJoinShared *shared)
{
	return (GvExchangeShared *) ((char *) shared + MAXALIGN(sizeof(GvJoinShared)));
}

static GvExchangeShape
exchange_shape(const GvJoin *join, int nparticipants)
{
	double wanted =
		ceil(join->spec.expected_bytes * PARTITION_MARGIN / (double) join->spec.limit);
	double affordable = Min(wanted, (double) join->spill.allowance / BLCKSZ);

	return (GvExchangeShape){
		.nparticipants = nparticipants,
		.nlanes = GV_NSIDES,
		.npartitions = (int) Min(
			Max(affordable, nparticipants * MIN_PARTITIONS_PER_PARTICIPANT), MAX_PARTITIONS),
	};
}

Size
gv_join_shared_size(const GvJoin *join, int nparticipants)
{
	return MAXALIGN(sizeof(GvJoinShared)) +
		   gv_exchange_shared_size(exchange_shape(join, nparticipants));
}

void
gv_join_shared_init(const GvJoin *join, GvJoinShared *shared, int nparticipants,
					dsm_segment *segment)
{
	shared->limit = join->spec.limit * nparticipants;
	BarrierInit(&shared->barrier, 0);
	gv_join_table_header_init(&shared->header, shared->limit);
	gv_exchange_shared_init(shared_exchange(shared), exchange_shape(join, nparticipants),
							segment);
}

void
gv_join_shared_reinit(const GvJoin *join, GvJoinShared *shared)
{
	gv_join_table_free_shared(&shared->header, join->estate->es_query_dsa);
	BarrierInit(&shared->barrier, 0);
	gv_join_table_header_init(&shared->header, shared->limit);
	gv_exchange_shared_reinit(shared_exchange(shared), join->estate->es_query_dsa);
}

static void
join_exchange(GvJoin *join)
{
	if (join->exchange == NULL)
		join->exchange =
			gv_exchange_open(shared_exchange(join->shared), join->estate, join->context);
	join->step = gv_exchange_join(join->exchange);
}

static void
deal(GvJoin *join, GvSide side, const GvColumn *const *columns, GvRows rows)
{
	gv_partition_rows(gv_exchange_sink(join->exchange, 0), side, join->stored[side], columns,
					  rows, join->hashes, &join->spill.block);
	join->spec.counters->of[GV_JOIN_ROWS_SPILLED] += rows.count;
}

static void
deal_own_records(GvJoin *join)
{
	MemoryContext caller = MemoryContextSwitchTo(join->table->store.context);
	int ncolumns = join->format.layout.ncolumns;
	GvColumn **columns = palloc(ncolumns * sizeof(GvColumn *));
	GvStoreScan scan = {join->table->store.own};
	GvRecordList *list = &join->probe->pairs.inner;

	/* Fewer than a full batch if they are long, since each is copied into a block. */
	Size bytes =
		join->shared->header.totals.chunk_bytes / Max(join->shared->header.summary.nrows, 1);
	int most =
		(int) Max(Min(join->spill.allowance / Max(bytes, 1), (Size) join->spec.capacity), 1);

	for (int c = 0; c < ncolumns; c++)
		columns[c] = gv_column_create(most, false);
	MemoryContextSwitchTo(caller);

	while ((list->count =
				gv_store_scan(&join->table->store, &scan, most, list->records, NULL)) > 0)
	{
		const GvColumn *const *batch = (const GvColumn *const *) columns;

		list->nstepped = 0;
		for (int c = 0; c < ncolumns; c++)
			gv_join_table_gather(join->table, list, c, columns[c]);
		deal(join, GV_INNER, batch,
			 gv_join_hash_batch(join, GV_INNER, batch, list->count, join->hashes,
								join->unloaded_buffer));
	}
}

static void
deal_inner(GvJoin *join)
{
	if (join->step != GV_EXCHANGE_INPUT)
		return;
	while (gv_join_fetch_inner(join))
	{
		deal(join, GV_INNER, join->columns[GV_INNER], join->unloaded);
		join->unloaded.count = 0;
	}
	deal_own_records(join);
	join->step = gv_exchange_end_step(join->exchange);
}

GvJoinState
gv_join_shared_build(GvJoin *join)
{
	GvJoinShared *shared = join->shared;
	Phase phase = BarrierAttach(&shared->barrier);
	bool elected = false;

	join->table = gv_join_table_create(join->context, join->spec.keys, &join->format,
									   &shared->header, join->estate->es_query_dsa);

	/* Whoever holds rows must be in the exchange before anyone can move it on. */
	if (phase == LOAD || shared->header.totals.full)
		join_exchange(join);
	if (phase == LOAD)
	{
		gv_join_load(join);
		gv_join_table_publish(join->table);
		elected = BarrierArriveAndWait(&shared->barrier, WAIT_EVENT_HASH_BUILD_HASH_INNER);
		phase++;
	}

	if (shared->header.totals.full || phase == FINISHED)
	{
		BarrierDetach(&shared->barrier);
		if (phase == FINISHED)
			return GV_JOIN_DONE;
		gv_join_note_table(join);
		deal_inner(join);
		return GV_JOIN_DEALING;
	}

	if (elected)
		gv_join_table_allocate(join->table);
	if (phase == ALLOCATE)
	{
		BarrierArriveAndWait(&shared->barrier, WAIT_EVENT_HASH_BUILD_ALLOCATE);
		phase++;
	}
	gv_join_table_link(join->table);
	if (phase == LINK)
		BarrierArriveAndWait(&shared->barrier, WAIT_EVENT_HASH_BUILD_HASH_INNER);
	gv_join_note_table(join);
	return GV_JOIN_NEEDS_OUTER;
}

void
gv_join_shared_deal(GvJoin *join)
{
	const GvColumn **columns = palloc(join->stored[GV_OUTER].ncolumns * sizeof(GvColumn *));

	gv_join_drop_table(join);
	if (join->step == GV_EXCHANGE_GROUPS)
	{
		if (gv_exchange_claim(join->exchange) == 0)
			gv_join_shared_free(join);
		while ((join->nouter = gv_join_read(join, GV_OUTER)) > 0)
		{
			gv_join_stored_outer(join, NULL, columns);
			deal(join, GV_OUTER, columns,
				 gv_join_hash_batch(join, GV_OUTER, columns, join->nouter, join->hashes,
									join->unloaded_buffer));
		}
		join->step = gv_exchange_end_step(join->exchange);
	}
	join->stats.npasses = Max(join->stats.npasses, gv_exchange_partitions(join->exchange));
	pfree(columns);
}

bool
gv_join_shared_claim(GvJoin *join)
{
	GvExchange *exchange = join->exchange;

	if (join->step != GV_EXCHANGE_FINISH)
		return false;
	while ((join->partition = gv_exchange_claim(exchange)) < gv_exchange_partitions(exchange))
	{
		join->level = GV_EXCHANGE_LEVEL;
		join->pass_rows = gv_exchange_rows(exchange, GV_INNER, join->partition);
		join->streams[GV_OUTER] = join->streams[GV_INNER] = NULL;
		if (gv_join_pass_matters(join,
								 gv_exchange_rows(exchange, GV_OUTER, join->partition) > 0,
								 join->pass_rows > 0))
			return true;
	}
	return false;
}

bool
gv_join_shared_leave(GvJoin *join)
{
	return BarrierArriveAndDetach(&join->shared->barrier);
}

void
gv_join_shared_free(GvJoin *join)
{
	gv_join_table_free_shared(&join->shared->header, join->estate->es_query_dsa);
}
