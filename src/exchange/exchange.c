/*
 * exchange.c
 *		Repartitions blocks of rows among the processes of a parallel query.
 *
 * A process is in one of these states, each of which but the first is a phase of the
 * shared barrier.  What it sends in each is told in engine/parallel.c.
 *
 * OPEN.  It has its end of the exchange, and nobody waits for it.  gv_exchange_join()
 * attaches it to the barrier, at whatever step the others have reached.
 *
 * INPUT.  It writes a chain of pages (spill/pool.c) for each lane and partition.  Only the
 * writer touches its chains, so nothing is locked.  gv_exchange_end_step() ends them,
 * and waits at the barrier.
 *
 * GROUPS.  It claims partitions of some lanes and reads them, following every writer's
 * chain in turn, while it writes to other lanes, in the pages that it has read.  This
 * step ends the same way.
 *
 * FINISH.  It has left the barrier.  It claims and reads, and sends nothing.  The pool
 * lasts until the leader resets the exchange or the segment goes.
 *
 * It cannot deadlock.  The barrier counts only the processes that have joined,
 * so it never waits for a worker that did not start, or a leader that does not
 * take part.  A process that has joined returns no row until it has left the
 * barrier, so it cannot be blocked on a full tuple queue while others wait.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "storage/barrier.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "exchange/exchange.h"

StaticAssertDecl(GV_EXCHANGE_FINISH < GV_POOL_ROUNDS, "each step is a round");

typedef struct Chain
{
	GvPagePlace first;
	uint64 nrows;
} Chain;

struct GvExchangeShared
{
	GvExchangeShape shape;
	GvPoolShared pool;
	Barrier barrier;
	pg_atomic_uint32 claims[GV_EXCHANGE_FINISH + 1];
	Chain chains[FLEXIBLE_ARRAY_MEMBER]; /* by participant, lane and partition */
										 /* each participant's tallies follow */
};

typedef struct LaneSink
{
	GvSink sink;
	GvExchange *exchange;
	int lane;
} LaneSink;

typedef struct Reader
{
	GvBlockStream stream;
	GvExchange *exchange;
	int number; /* of the lane and partition */
	int writer;
	GvChainReader chain;
} Reader;

struct GvExchange
{
	GvExchangeShared *shared;
	GvExchangeShape shape;
	MemoryContext context;
	int participant;
	GvExchangeStep step;
	GvPool *pool;

	LaneSink *sinks;		/* by lane */
	GvChainWriter *writers; /* by lane and partition */
	Reader reader;
};

static int
chains_per_writer(GvExchangeShape shape)
{
	return shape.nlanes * shape.npartitions;
}

static Chain *
chain_of(GvExchangeShared *shared, int writer, int number)
{
	return &shared->chains[(Size) writer * chains_per_writer(shared->shape) + number];
}

static double *
tallies_of(GvExchangeShared *shared, int writer)
{
	double *first = (double *) chain_of(shared, shared->shape.nparticipants, 0);

	return first + (Size) writer * shared->shape.ntallies;
}

Size
gv_exchange_shared_size(GvExchangeShape shape)
{
	return offsetof(GvExchangeShared, chains) +
		   shape.nparticipants *
			   (chains_per_writer(shape) * sizeof(Chain) + shape.ntallies * sizeof(double));
}

static void
clear_shared(GvExchangeShared *shared)
{
	BarrierInit(&shared->barrier, 0);
	for (Size step = 0; step < lengthof(shared->claims); step++)
		pg_atomic_init_u32(&shared->claims[step], 0);
	memset(shared->chains, 0,
		   gv_exchange_shared_size(shared->shape) - offsetof(GvExchangeShared, chains));
}

void
gv_exchange_shared_init(GvExchangeShared *shared, GvExchangeShape shape, dsm_segment *segment)
{
	shared->shape = shape;
	gv_pool_shared_init(&shared->pool, shape.nparticipants, segment);
	clear_shared(shared);
}

void
gv_exchange_shared_reinit(GvExchangeShared *shared, dsa_area *area)
{
	gv_pool_shared_reinit(&shared->pool, area);
	clear_shared(shared);
}

static void
write_block(GvSink *sink, int feed, int partition, const GvBlockBuffer *block)
{
	GvExchange *exchange = ((LaneSink *) sink)->exchange;
	int number = (((LaneSink *) sink)->lane + feed) * sink->npartitions + partition;
	Chain *chain = chain_of(exchange->shared, exchange->participant, number);
	MemoryContext caller = MemoryContextSwitchTo(exchange->context);

	if (chain->nrows == 0)
		exchange->writers[number] = (GvChainWriter){&chain->first};
	gv_chain_write(exchange->pool, &exchange->writers[number], block->data, block->size);
	chain->nrows += ((const GvBlockHeader *) block->data)->nrows;
	MemoryContextSwitchTo(caller);
}

GvSink *
gv_exchange_sink(GvExchange *exchange, int lane)
{
	exchange->sinks[lane] = (LaneSink){
		{write_block, exchange->shape.npartitions, GV_EXCHANGE_LEVEL}, exchange, lane};
	return &exchange->sinks[lane].sink;
}

void
gv_exchange_flush(GvExchange *exchange)
{
	for (int number = 0; number < chains_per_writer(exchange->shape); number++)
		gv_chain_end(exchange->pool, &exchange->writers[number]);
}

static bool
read_chains(GvBlockStream *stream, void *into, Size size)
{
	Reader *reader = (Reader *) stream;
	GvExchange *exchange = reader->exchange;
	MemoryContext caller = MemoryContextSwitchTo(exchange->context);
	Size got;

	while ((got = gv_chain_read(&reader->chain, into, size)) == 0 &&
		   reader->writer + 1 < exchange->shape.nparticipants)
	{
		const Chain *next = chain_of(exchange->shared, ++reader->writer, reader->number);

		reader->chain = gv_chain_reader(exchange->pool, next->first, reader->chain.consumes);
	}
	MemoryContextSwitchTo(caller);
	if (got > 0 && got < size)
		elog(ERROR, "unexpected end of exchanged rows");
	return got > 0;
}

static GvBlockStream *
begin_reading(GvExchange *exchange, int lane, int partition, bool consumes)
{
	int number = lane * exchange->shape.npartitions + partition;

	exchange->reader = (Reader){
		.stream = {read_chains},
		.exchange = exchange,
		.number = number,
		.chain = gv_chain_reader(exchange->pool, chain_of(exchange->shared, 0, number)->first,
								 consumes),
	};
	return &exchange->reader.stream;
}

GvBlockStream *
gv_exchange_take(GvExchange *exchange, int lane, int partition)
{
	return begin_reading(exchange, lane, partition, true);
}

GvBlockStream *
gv_exchange_read(GvExchange *exchange, int lane, int partition)
{
	return begin_reading(exchange, lane, partition, false);
}

double
gv_exchange_rows(const GvExchange *exchange, int lane, int partition)
{
	int number = lane * exchange->shape.npartitions + partition;
	uint64 nrows = 0;

	for (int writer = 0; writer < exchange->shape.nparticipants; writer++)
		nrows += chain_of(exchange->shared, writer, number)->nrows;
	return (double) nrows;
}

void
gv_exchange_set_tallies(GvExchange *exchange, const double *tallies)
{
	Assert(exchange->step == GV_EXCHANGE_INPUT);
	memcpy(tallies_of(exchange->shared, exchange->participant), tallies,
		   exchange->shape.ntallies * sizeof(double));
}

void
gv_exchange_sum_tallies(const GvExchange *exchange, double *sums)
{
	memset(sums, 0, exchange->shape.ntallies * sizeof(double));
	for (int writer = 0; writer < exchange->shape.nparticipants; writer++)
	{
		for (int i = 0; i < exchange->shape.ntallies; i++)
			sums[i] += tallies_of(exchange->shared, writer)[i];
	}
}

int
gv_exchange_partitions(const GvExchange *exchange)
{
	return exchange->shape.npartitions;
}

int
gv_exchange_claim(GvExchange *exchange)
{
	return (int) pg_atomic_fetch_add_u32(&exchange->shared->claims[exchange->step], 1);
}

GvPool *
gv_exchange_pool(const GvExchange *exchange)
{
	return exchange->pool;
}

static GvExchangeStep
enter_step(GvExchange *exchange, int phase)
{
	exchange->step = phase;
	if (exchange->step == GV_EXCHANGE_FINISH)
		BarrierDetach(&exchange->shared->barrier);
	return exchange->step;
}

GvExchangeStep
gv_exchange_join(GvExchange *exchange)
{
	return enter_step(exchange, BarrierAttach(&exchange->shared->barrier));
}

GvExchangeStep
gv_exchange_end_step(GvExchange *exchange)
{
	gv_exchange_flush(exchange);
	gv_pool_end_round(exchange->pool);
	BarrierArriveAndWait(&exchange->shared->barrier, PG_WAIT_EXTENSION);
	return enter_step(exchange, (int) exchange->step + 1);
}

GvExchange *
gv_exchange_open(GvExchangeShared *shared, EState *estate, MemoryContext parent)
{
	MemoryContext context =
		AllocSetContextCreate(parent, "GroupValues exchange", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	GvExchange *exchange = palloc0(sizeof(GvExchange));

	exchange->shared = shared;
	exchange->shape = shared->shape;
	exchange->context = context;
	exchange->participant = ParallelWorkerNumber + 1;
	exchange->sinks = palloc(shared->shape.nlanes * sizeof(LaneSink));
	exchange->writers = palloc0(chains_per_writer(shared->shape) * sizeof(GvChainWriter));
	exchange->pool = gv_pool_open(&shared->pool, exchange->participant, estate);
	MemoryContextSwitchTo(caller);
	return exchange;
}

void
gv_exchange_rescan(GvExchange *exchange)
{
	gv_pool_reset(exchange->pool);
}

void
gv_exchange_close(GvExchange *exchange)
{
	gv_exchange_rescan(exchange);
	MemoryContextDelete(exchange->context);
}
