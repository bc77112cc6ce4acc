/*
 * spill.c
 *		Partitions on logical tapes, which share one temporary file.
 *
 * A tape gives its blocks back as it is read, so a partition that spills again
 * needs no more disk.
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
		partition->feeds[feed] = (GvTapeStream){{read_tape}, spill->file};
	return partition;
}

static void
write_tape(GvSink *sink, int feed, int number, const GvBlockBuffer *block)
{
	Spill *spill = (Spill *) sink;
	MemoryContext caller = MemoryContextSwitchTo(spill->file->context);

	/* Preallocating blocks to tapes would write each block twice, first as zeroes. */
	if (spill->file->tapes == NULL)
		spill->file->tapes = LogicalTapeSetCreate(false, NULL, -1);
	if (spill->partitions[number] == NULL)
		spill->partitions[number] = create_partition(spill);

	GvPartition *partition = spill->partitions[number];

	if (partition->feeds[feed].tape == NULL)
		partition->feeds[feed].tape = LogicalTapeCreate(spill->file->tapes);
	LogicalTapeWrite(partition->feeds[feed].tape, block->data, block->size);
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

	spill->sink = (GvSink){write_tape, npartitions, level};
	spill->file = file;
	spill->nfeeds = nfeeds;
	return &spill->sink;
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
		{
			if (partition->feeds[feed].tape != NULL)
				LogicalTapeRewindForRead(partition->feeds[feed].tape, BLCKSZ);
		}
		finished = lappend(finished, partition);
	}

	pfree(spill);
	MemoryContextSwitchTo(caller);
	return finished;
}

int64
gv_spill_file_bytes(const GvSpillFile *file)
{
	return file->tapes != NULL ? LogicalTapeSetBlocks(file->tapes) * BLCKSZ : 0;
}

void
gv_spill_file_close(GvSpillFile *file)
{
	if (file->tapes != NULL)
		LogicalTapeSetClose(file->tapes);
	file->tapes = NULL;
	if (file->context != NULL)
		MemoryContextReset(file->context);
}
