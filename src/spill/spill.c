/*
 * spill.c
 *		Partitions that one process writes and reads: on tapes, or in a pool's pages.
 *
 * The tapes share one temporary file.  A tape or a chain gives its blocks back as it is
 * read, so a partition that spills again needs no more disk.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "spill/spill.h"

typedef struct Spill
{
	GvSink sink;
	GvSpillFile *file;
	int nfeeds;
	GvPartition *partitions[FLEXIBLE_ARRAY_MEMBER]; /* NULL while empty */
} Spill;

typedef struct GvSpillChain
{
	GvPagePlace first;
	GvChainWriter writer;
	GvChainReader reader;
} GvSpillChain;

static bool
read_chain(GvBlockStream *stream, void *into, Size size)
{
	GvTapeStream *feed = (GvTapeStream *) stream;

	if (feed->chain == NULL)
		return false;
	if (gv_chain_read(&feed->chain->reader, into, size))
		return true;

	pfree(feed->chain);
	feed->chain = NULL;
	return false;
}

static bool
read_tape(GvBlockStream *stream, void *into, Size size)
{
	GvTapeStream *feed = (GvTapeStream *) stream;

	if (feed->tape == NULL)
		return false;

	/* A tape allocates its buffer at first use. */
	MemoryContext caller = MemoryContextSwitchTo(feed->file->context);
	Size got = LogicalTapeRead(feed->tape, into, size);

	MemoryContextSwitchTo(caller);
	if (got == size)
		return true;
	if (got > 0)
		elog(ERROR, "unexpected end of spilled rows");

	LogicalTapeClose(feed->tape);
	feed->tape = NULL;
	return false;
}

static GvPartition *
create_partition(Spill *spill)
{
	GvPartition *partition =
		palloc0(offsetof(GvPartition, feeds) + spill->nfeeds * sizeof(GvTapeStream));

	partition->level = spill->sink.level;
	for (int feed = 0; feed < spill->nfeeds; feed++)
		partition->feeds[feed] =
			(GvTapeStream){{spill->file->pool != NULL ? read_chain : read_tape}, spill->file};
	return partition;
}

static void
write_tape(GvTapeStream *feed, const GvBlockBuffer *block)
{
	/* Preallocating blocks to tapes would write each block twice, first as zeroes. */
	if (feed->file->tapes == NULL)
		feed->file->tapes = LogicalTapeSetCreate(false, NULL, -1);
	if (feed->tape == NULL)
		feed->tape = LogicalTapeCreate(feed->file->tapes);
	LogicalTapeWrite(feed->tape, block->data, block->size);
}

static void
write_chain(GvTapeStream *feed, const GvBlockBuffer *block)
{
	if (feed->chain == NULL)
	{
		feed->chain = palloc0(sizeof(GvSpillChain));
		feed->chain->writer.link = &feed->chain->first;
	}
	gv_chain_write(feed->file->pool, &feed->chain->writer, block->data, block->size);
}

static void
write_block(GvSink *sink, int feed, int number, const GvBlockBuffer *block)
{
	Spill *spill = (Spill *) sink;
	MemoryContext caller = MemoryContextSwitchTo(spill->file->context);

	if (spill->partitions[number] == NULL)
		spill->partitions[number] = create_partition(spill);

	GvPartition *partition = spill->partitions[number];

	if (spill->file->pool != NULL)
		write_chain(&partition->feeds[feed], block);
	else
		write_tape(&partition->feeds[feed], block);
	partition->nrows += ((const GvBlockHeader *) block->data)->nrows;
	MemoryContextSwitchTo(caller);
}

GvSink *
gv_spill_begin(GvSpillFile *file, int nfeeds, int npartitions, int level)
{
	if (file->context == NULL)
		file->context =
			AllocSetContextCreate(file->parent, "GroupValues spill", ALLOCSET_SMALL_SIZES);

	Spill *spill = MemoryContextAllocZero(
		file->context, offsetof(Spill, partitions) + npartitions * sizeof(GvPartition *));

	spill->sink = (GvSink){write_block, npartitions, level};
	spill->file = file;
	spill->nfeeds = nfeeds;
	return &spill->sink;
}

static void
rewind_feed(GvTapeStream *feed)
{
	if (feed->tape != NULL)
		LogicalTapeRewindForRead(feed->tape, BLCKSZ);
	else if (feed->chain != NULL)
	{
		gv_chain_end(feed->file->pool, &feed->chain->writer);
		feed->chain->reader = gv_chain_reader(feed->file->pool, feed->chain->first, true);
	}
}

List *
gv_spill_end(GvSink *sink)
{
	Spill *spill = (Spill *) sink;
	GvSpillFile *file = spill->file;
	MemoryContext caller = MemoryContextSwitchTo(file->context);
	List *finished = NIL;

	for (int number = 0; number < sink->npartitions; number++)
	{
		GvPartition *partition = spill->partitions[number];

		if (partition == NULL)
			continue;
		for (int feed = 0; feed < spill->nfeeds; feed++)
			rewind_feed(&partition->feeds[feed]);
		finished = lappend(finished, partition);
	}

	pfree(spill);
	MemoryContextSwitchTo(caller);
	return finished;
}

int64
gv_spill_file_bytes(const GvSpillFile *file)
{
	if (file->pool != NULL)
		return gv_pool_disk_bytes(file->pool);
	return file->tapes != NULL ? LogicalTapeSetBlocks(file->tapes) * BLCKSZ : 0;
}

void
gv_spill_file_close(GvSpillFile *file)
{
	if (file->tapes != NULL)
		LogicalTapeSetClose(file->tapes);
	file->tapes = NULL;
	file->pool = NULL;
	if (file->context != NULL)
		MemoryContextReset(file->context);
}
