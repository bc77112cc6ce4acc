/*
 * tape.c
 *		Bytes that one process writes and then reads once, in a file or in a pool's pages.
 *
 * A tape is one of the server's, or a chain (pool.c).  Either allocates its buffer at
 * first use, and gives its blocks back as it is read.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "spill/tape.h"

struct GvTape
{
	GvSpillFile *file;
	LogicalTape *logical; /* or else the chain */
	GvPagePlace first;
	GvChainWriter writer;
	GvChainReader reader;
};

MemoryContext
gv_spill_file_context(GvSpillFile *file)
{
	if (file->context == NULL)
		file->context =
			AllocSetContextCreate(file->parent, "GroupValues spill", ALLOCSET_SMALL_SIZES);
	return file->context;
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
	file->pool = NULL;
	if (file->context != NULL)
		MemoryContextReset(file->context);
}

GvTape *
gv_tape_create(GvSpillFile *file)
{
	MemoryContext caller = MemoryContextSwitchTo(gv_spill_file_context(file));
	GvTape *tape = palloc(sizeof(GvTape));

	*tape = (GvTape){file, .writer = {&tape->first}};
	if (file->pool == NULL)
	{
		/* Preallocating blocks to tapes would write each block twice, first as zeroes. */
		if (file->tapes == NULL)
			file->tapes = LogicalTapeSetCreate(false, NULL, -1);
		tape->logical = LogicalTapeCreate(file->tapes);
	}
	MemoryContextSwitchTo(caller);
	return tape;
}

void
gv_tape_write(GvTape *tape, char *data, Size size)
{
	MemoryContext caller = MemoryContextSwitchTo(tape->file->context);

	if (tape->logical != NULL)
		LogicalTapeWrite(tape->logical, data, size);
	else
		gv_chain_write(tape->file->pool, &tape->writer, data, size);
	MemoryContextSwitchTo(caller);
}

void
gv_tape_rewind(GvTape *tape)
{
	if (tape->logical != NULL)
		LogicalTapeRewindForRead(tape->logical, BLCKSZ);
	else
	{
		gv_chain_end(tape->file->pool, &tape->writer);
		tape->reader = gv_chain_reader(tape->file->pool, tape->first, true);
	}
}

Size
gv_tape_read(GvTape *tape, void *into, Size size)
{
	MemoryContext caller = MemoryContextSwitchTo(tape->file->context);
	Size got = tape->logical != NULL ? LogicalTapeRead(tape->logical, into, size)
									 : gv_chain_read(&tape->reader, into, size);

	MemoryContextSwitchTo(caller);
	return got;
}

void
gv_tape_close(GvTape *tape)
{
	if (tape->logical != NULL)
		LogicalTapeClose(tape->logical);
	pfree(tape);
}
