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
 * INPUT.  It writes.  Each lane and partition has a buffer, which gathers blocks into
 * a chunk, and each chunk is linked to the one before.  Chunks go to dynamic shared
 * memory up to a limit, and then to the writer's own file for this step.  Only the
 * writer touches its lists, so nothing is locked.  gv_exchange_end_step() writes out
 * the buffers, closes the file, and waits at the barrier.
 *
 * GROUPS.  It claims partitions of some lanes and reads them, following every writer's
 * list in turn, while it writes to other lanes as before.  This step ends the same way.
 *
 * FINISH.  It has left the barrier.  It claims and reads, and writes nothing.  The
 * chunks and files last until the leader resets the exchange or the segment goes.
 *
 * It cannot deadlock.  The barrier counts only the processes that have joined,
 * so it never waits for a worker that did not start, or a leader that does not
 * take part.  A process that has joined returns no row until it has left the
 * barrier, so it cannot be blocked on a full tuple queue while others wait.
 */
#include "postgres.h"

#include <fcntl.h>

#include "access/parallel.h"
#include "miscadmin.h"
#include "storage/barrier.h"
#include "storage/sharedfileset.h"
#include "utils/dsa.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "base/compat.h"
#include "base/settings.h"
#include "exchange/exchange.h"

/* As much as a tape's buffer, whose part of the budget these take. */
#define CHUNK_BYTES BLCKSZ

/* Running out of shared memory is an error, and a container has only 64 MB by default. */
#define SLAB_BYTES ((Size) 128 * 1024)
#define MAX_SLABS 64

#define WRITING_STEPS GV_EXCHANGE_FINISH
#define IN_MEMORY (-1)

typedef struct ChunkLink
{
	uint64 size;	 /* of the chunk, link included; zero ends a list */
	uint64 position; /* a dsa_pointer, or an offset in a file's segment */
	int step;		 /* whose file it is in, or IN_MEMORY */
	int segment;
} ChunkLink;

typedef struct ChunkList
{
	ChunkLink newest;
	uint64 nrows;
} ChunkList;

struct GvExchangeShared
{
	GvExchangeShape shape;
	dsm_handle segment;
	SharedFileSet files;
	Barrier barrier;
	pg_atomic_uint32 claims[GV_EXCHANGE_FINISH + 1];
	pg_atomic_uint32 nslabs; /* asked for; those past MAX_SLABS were refused */
	dsa_pointer slabs[MAX_SLABS];
	ChunkList lists[FLEXIBLE_ARRAY_MEMBER]; /* by participant, lane and partition */
											/* each participant's tallies follow */
};

typedef struct OpenChunk
{
	char *data; /* NULL until first written */
	Size size;
} OpenChunk;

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
	int list; /* lane and partition */
	int writer;
	ChunkLink next;

	/* The rest of the current chunk, in one place or the other. */
	Size left;
	const char *memory;
	BufFile *file;
} Reader;

struct GvExchange
{
	GvExchangeShared *shared;
	GvExchangeShape shape;
	EState *estate;
	MemoryContext context;
	int participant;
	GvExchangeStep step;

	LaneSink *sinks;	/* by lane */
	OpenChunk *buffers; /* by lane and partition */
	int slabs_left;		/* that this process may still take */
	dsa_pointer slab_next;
	Size slab_room;
	BufFile *output;
	int64 disk_bytes;

	Reader reader;
	BufFile **inputs; /* by participant and step */
};

static int
lists_per_writer(GvExchangeShape shape)
{
	return shape.nlanes * shape.npartitions;
}

static ChunkList *
chunk_list(GvExchangeShared *shared, int writer, int list)
{
	return &shared->lists[(Size) writer * lists_per_writer(shared->shape) + list];
}

static double *
tallies_of(GvExchangeShared *shared, int writer)
{
	double *first = (double *) chunk_list(shared, shared->shape.nparticipants, 0);

	return first + (Size) writer * shared->shape.ntallies;
}

Size
gv_exchange_shared_size(GvExchangeShape shape)
{
	return offsetof(GvExchangeShared, lists) +
		   shape.nparticipants *
			   (lists_per_writer(shape) * sizeof(ChunkList) + shape.ntallies * sizeof(double));
}

static void
clear_shared(GvExchangeShared *shared)
{
	BarrierInit(&shared->barrier, 0);
	for (Size step = 0; step < lengthof(shared->claims); step++)
		pg_atomic_init_u32(&shared->claims[step], 0);
	pg_atomic_init_u32(&shared->nslabs, 0);
	memset(shared->lists, 0,
		   gv_exchange_shared_size(shared->shape) - offsetof(GvExchangeShared, lists));
}

void
gv_exchange_shared_init(GvExchangeShared *shared, GvExchangeShape shape, dsm_segment *segment)
{
	shared->shape = shape;
	shared->segment = dsm_segment_handle(segment);
	SharedFileSetInit(&shared->files, segment);
	clear_shared(shared);
}

void
gv_exchange_shared_reinit(GvExchangeShared *shared, dsa_area *area)
{
	for (uint32 i = 0; i < Min(pg_atomic_read_u32(&shared->nslabs), MAX_SLABS); i++)
		dsa_free(area, shared->slabs[i]);
	SharedFileSetDeleteAll(&shared->files);
	clear_shared(shared);
}

static void
name_file(char *name, int writer, int step)
{
	snprintf(name, MAXPGPATH, "p%d.s%d", writer, step);
}

/* Finds room in shared memory, if the limits allow. */
static bool
have_shared_room(GvExchange *exchange, Size size)
{
	if (size <= exchange->slab_room)
		return true;
	if (size > SLAB_BYTES || exchange->slabs_left == 0)
		return false;

	uint32 slab = pg_atomic_fetch_add_u32(&exchange->shared->nslabs, 1);

	if (slab >= MAX_SLABS)
	{
		exchange->slabs_left = 0;
		return false;
	}
	gv_failure_point("an allocation");
	exchange->slabs_left--;
	exchange->slab_next = dsa_allocate(exchange->estate->es_query_dsa, SLAB_BYTES);
	exchange->slab_room = SLAB_BYTES;
	exchange->shared->slabs[slab] = exchange->slab_next;
	return true;
}

static void
write_chunk(GvExchange *exchange, int number, char *data, Size size)
{
	ChunkList *list = chunk_list(exchange->shared, exchange->participant, number);
	ChunkLink link = {.size = sizeof(ChunkLink) + size};

	if (have_shared_room(exchange, link.size))
	{
		char *chunk = dsa_get_address(exchange->estate->es_query_dsa, exchange->slab_next);

		memcpy(chunk, &list->newest, sizeof(ChunkLink));
		memcpy(chunk + sizeof(ChunkLink), data, size);
		link.step = IN_MEMORY;
		link.position = exchange->slab_next;
		exchange->slab_next += link.size;
		exchange->slab_room -= link.size;
	}
	else
	{
		off_t offset;

		if (exchange->output == NULL)
		{
			char name[MAXPGPATH];

			name_file(name, exchange->participant, exchange->step);
			exchange->output = BufFileCreateFileSet(&exchange->shared->files.fs, name);
		}
		BufFileTell(exchange->output, &link.segment, &offset);
		BufFileWrite(exchange->output, &list->newest, sizeof(ChunkLink));
		BufFileWrite(exchange->output, data, size);
		link.step = exchange->step;
		link.position = offset;
		exchange->disk_bytes += (int64) link.size;
	}
	list->newest = link;
}

static void
flush_buffer(GvExchange *exchange, int number)
{
	OpenChunk *buffer = &exchange->buffers[number];

	if (buffer->size > 0)
		write_chunk(exchange, number, buffer->data, buffer->size);
	buffer->size = 0;
}

static void
write_block(GvSink *sink, int feed, int partition, const GvBlockBuffer *block)
{
	GvExchange *exchange = ((LaneSink *) sink)->exchange;
	int number = (((LaneSink *) sink)->lane + feed) * sink->npartitions + partition;
	OpenChunk *buffer = &exchange->buffers[number];
	Size capacity = CHUNK_BYTES - sizeof(ChunkLink);
	MemoryContext caller = MemoryContextSwitchTo(exchange->context);

	if (buffer->size + block->size > capacity)
		flush_buffer(exchange, number);
	if (block->size > capacity)
		write_chunk(exchange, number, block->data, block->size);
	else
	{
		if (buffer->data == NULL)
			buffer->data = palloc(capacity);
		memcpy(buffer->data + buffer->size, block->data, block->size);
		buffer->size += block->size;
	}
	chunk_list(exchange->shared, exchange->participant, number)->nrows +=
		((const GvBlockHeader *) block->data)->nrows;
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
	MemoryContext caller = MemoryContextSwitchTo(exchange->context);

	for (int number = 0; number < lists_per_writer(exchange->shape); number++)
	{
		OpenChunk *buffer = &exchange->buffers[number];

		if (buffer->data == NULL)
			continue;
		flush_buffer(exchange, number);
		pfree(buffer->data);
		buffer->data = NULL;
	}
	MemoryContextSwitchTo(caller);
}

static BufFile *
input_file(GvExchange *exchange, int writer, int step)
{
	BufFile **file = &exchange->inputs[writer * WRITING_STEPS + step];

	if (*file == NULL)
	{
		char name[MAXPGPATH];
		MemoryContext caller = MemoryContextSwitchTo(exchange->context);

		name_file(name, writer, step);
		*file = BufFileOpenFileSet(&exchange->shared->files.fs, name, O_RDONLY, false);
		MemoryContextSwitchTo(caller);
	}
	return *file;
}

static void
take_bytes(Reader *reader, void *into, Size size)
{
	Assert(size <= reader->left);
	reader->left -= size;
	if (reader->file != NULL)
		BufFileReadExact(reader->file, into, size);
	else
	{
		memcpy(into, reader->memory, size);
		reader->memory += size;
	}
}

static bool
load_next_chunk(Reader *reader)
{
	GvExchange *exchange = reader->exchange;

	while (reader->next.size == 0)
	{
		if (reader->writer + 1 == exchange->shape.nparticipants)
			return false;
		reader->next = chunk_list(exchange->shared, ++reader->writer, reader->list)->newest;
	}

	ChunkLink link = reader->next;

	if (link.step == IN_MEMORY)
	{
		reader->file = NULL;
		reader->memory = dsa_get_address(exchange->estate->es_query_dsa, link.position);
	}
	else
	{
		reader->file = input_file(exchange, reader->writer, link.step);
		if (BufFileSeek(reader->file, link.segment, (off_t) link.position, SEEK_SET) != 0)
			ereport(ERROR, (errcode_for_file_access(),
							errmsg("could not seek in shared temporary file")));
	}
	reader->left = link.size;
	take_bytes(reader, &reader->next, sizeof(ChunkLink));
	return true;
}

static bool
read_chunks(GvBlockStream *stream, void *into, Size size)
{
	Reader *reader = (Reader *) stream;

	if (reader->left == 0 && !load_next_chunk(reader))
		return false;
	take_bytes(reader, into, size);
	return true;
}

GvBlockStream *
gv_exchange_stream(GvExchange *exchange, int lane, int partition)
{
	exchange->reader = (Reader){
		.stream = {read_chunks},
		.exchange = exchange,
		.list = lane * exchange->shape.npartitions + partition,
		.writer = -1,
	};
	return &exchange->reader.stream;
}

double
gv_exchange_rows(const GvExchange *exchange, int lane, int partition)
{
	int list = lane * exchange->shape.npartitions + partition;
	uint64 nrows = 0;

	for (int writer = 0; writer < exchange->shape.nparticipants; writer++)
		nrows += chunk_list(exchange->shared, writer, list)->nrows;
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

int64
gv_exchange_disk_bytes(const GvExchange *exchange)
{
	return exchange->disk_bytes;
}

static GvExchangeStep
enter_step(GvExchange *exchange, int phase)
{
	exchange->step = phase;
	if (exchange->step == GV_EXCHANGE_FINISH)
		BarrierDetach(&exchange->shared->barrier);
	return exchange->step;
}

/* The processes share the one budget that the server's Finalize node would have. */
static int
slabs_per_process(int nparticipants)
{
	return (int) Min(get_hash_memory_limit() / nparticipants / SLAB_BYTES + 1, MAX_SLABS);
}

Size
gv_exchange_memory(int nparticipants)
{
	return Min(slabs_per_process(nparticipants), MAX_SLABS / nparticipants) * SLAB_BYTES;
}

GvExchangeStep
gv_exchange_join(GvExchange *exchange)
{
	exchange->slabs_left = slabs_per_process(exchange->shape.nparticipants);
	exchange->slab_room = 0;
	exchange->disk_bytes = 0;
	return enter_step(exchange, BarrierAttach(&exchange->shared->barrier));
}

GvExchangeStep
gv_exchange_end_step(GvExchange *exchange)
{
	gv_exchange_flush(exchange);
	if (exchange->output != NULL)
		BufFileClose(exchange->output);
	exchange->output = NULL;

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
	exchange->estate = estate;
	exchange->context = context;
	exchange->participant = ParallelWorkerNumber + 1;
	exchange->sinks = palloc(shared->shape.nlanes * sizeof(LaneSink));
	exchange->buffers = palloc0(lists_per_writer(shared->shape) * sizeof(OpenChunk));
	exchange->inputs = palloc0(sizeof(BufFile *) * shared->shape.nparticipants * WRITING_STEPS);
	MemoryContextSwitchTo(caller);

	/* After an error the leader leaves first; the last to leave must delete the files. */
	if (IsParallelWorker())
		SharedFileSetAttach(&shared->files, dsm_find_mapping(shared->segment));
	return exchange;
}

void
gv_exchange_rescan(GvExchange *exchange)
{
	for (int i = 0; i < exchange->shape.nparticipants * WRITING_STEPS; i++)
	{
		if (exchange->inputs[i] != NULL)
			BufFileClose(exchange->inputs[i]);
		exchange->inputs[i] = NULL;
	}
}

void
gv_exchange_close(GvExchange *exchange)
{
	gv_exchange_rescan(exchange);
	MemoryContextDelete(exchange->context);
}
