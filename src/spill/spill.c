/*
 * spill.c
 *		Partitions that one process writes and reads, on tapes.
 *
 * A tape gives its blocks back as it is read, so a partition that spills again needs
 * no more disk.
 */
#include "postgres.h"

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

	Size got = gv_tape_read(feed->tape, into, size);

	if (got == size)
		return true;
	if (got > 0)
		elog(ERROR, "unexpected end of spilled rows");

	gv_tape_close(feed->tape);
	feed->tape = NULL;
	return false;
}

static GvPartition *
create_partition(Spill *spill)
{
	GvPartition *partition =
		MemoryContextAllocZero(spill->file->context, offsetof(GvPartition, feeds) +
														 spill->nfeeds * sizeof(GvTapeStream));

	partition->level = spill->sink.level;
	for (int feed = 0; feed < spill->nfeeds; feed++)
		partition->feeds[feed].stream.read = read_tape;
	return partition;
}

static void
write_block(GvSink *sink, int feed, int number, const GvBlockBuffer *block)
{
	Spill *spill = (Spill *) sink;

	if (spill->partitions[number] == NULL)
		spill->partitions[number] = create_partition(spill);

	GvPartition *partition = spill->partitions[number];
	GvTapeStream *stream = &partition->feeds[feed];

	if (stream->tape == NULL)
		stream->tape = gv_tape_create(spill->file);
	gv_tape_write(stream->tape, block->data, block->size);
	partition->nrows += ((const GvBlockHeader *) block->data)->nrows;
}

GvSink *
gv_spill_begin(GvSpillFile *file, int nfeeds, int npartitions, int level)
{
	Spill *spill = MemoryContextAllocZero(gv_spill_file_context(file),
										  offsetof(Spill, partitions) +
											  npartitions * sizeof(GvPartition *));

	spill->sink = (GvSink){write_block, npartitions, level};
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
				gv_tape_rewind(partition->feeds[feed].tape);
		}
		finished = lappend(finished, partition);
	}

	pfree(spill);
	MemoryContextSwitchTo(caller);
	return finished;
}
