/*
 * spill.c
 *		The rows that one pass of a hash join leaves for later passes.
 */
#include "postgres.h"

#include <math.h>

#include "utils/memutils.h"

#include "join/spill.h"

/* More partitions than look necessary, since too few cost a whole pass more. */
#define PARTITION_MARGIN 1.5

/* The first pass knows only the planner's estimate of what is to come. */
#define MIN_FIRST_PARTITIONS 16
#define MIN_PARTITIONS 4

/* With 16 bits a key, the filter lets through about one row in a hundred. */
#define FILTER_KEYS_PER_WORD 4
#define MIN_FILTER_WORDS 1024

void
gv_join_spill_begin(GvJoinSpill *spill, int level, double tablefuls, double nrows)
{
	Size share = spill->allowance / 2;
	double wanted = Max(ceil(tablefuls * PARTITION_MARGIN),
						level == 1 ? MIN_FIRST_PARTITIONS : MIN_PARTITIONS);
	int most = (int) Min(share / ((Size) GV_NSIDES * BLCKSZ), GV_MAX_PARTITIONS);

	spill->sink = gv_spill_begin(&spill->file, GV_NSIDES,
								 Max((int) Min(wanted, most), MIN_PARTITIONS), level);
	spill->filter_words = (uint32) Min(Max(nrows / FILTER_KEYS_PER_WORD, MIN_FILTER_WORDS),
									   (double) Min(share, MaxAllocSize) / sizeof(uint64));
	spill->filter =
		MemoryContextAllocZero(spill->file.context, spill->filter_words * sizeof(uint64));
	spill->one_hash = true;
	spill->inner_rows = 0;
}

void
gv_join_spill_begin_outer(GvJoinSpill *spill, int level)
{
	spill->sink = gv_spill_begin(&spill->file, GV_NSIDES, 1, level);
}

static inline uint64 *
filter_word(const GvJoinSpill *spill, uint64 finished)
{
	return &spill->filter[gv_hash_reduce(finished >> 32, spill->filter_words)];
}

static inline uint64
filter_bits(uint64 finished)
{
	return (UINT64CONST(1) << (finished >> 8) % 64) |
		   (UINT64CONST(1) << (finished >> 14) % 64) |
		   (UINT64CONST(1) << (finished >> 20) % 64);
}

static void
note_inner(GvJoinSpill *spill, GvRows rows, const uint64 *hashes)
{
	uint64 finisher = gv_hash_finisher();
	uint64 differences = 0;

	if (spill->inner_rows == 0)
		spill->first_hash = hashes[rows.index[0]] * finisher;
	spill->inner_rows += rows.count;
	for (int i = 0; i < rows.count; i++)
	{
		uint64 finished = hashes[rows.index[i]] * finisher;

		*filter_word(spill, finished) |= filter_bits(finished);
		differences |= finished ^ spill->first_hash;
	}
	spill->one_hash &= differences == 0;
}

void
gv_join_spill_write(GvJoinSpill *spill, GvSide side, const GvColumn *const *columns,
					GvRows rows, const uint64 *hashes)
{
	if (rows.count == 0)
		return;
	if (side == GV_INNER)
		note_inner(spill, rows, hashes);
	gv_partition_rows(spill->sink, side, spill->layouts[side], columns, rows,
					  spill->filter != NULL ? hashes : NULL, &spill->block);
}

GvRows
gv_join_spill_select(const GvJoinSpill *spill, GvRows rows, const uint64 *hashes,
					 uint16 *buffer)
{
	uint64 finisher = gv_hash_finisher();
	bool marks[GV_MAX_BATCH_ROWS];

	if (spill->filter == NULL)
		return rows;
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		uint64 finished = hashes[row] * finisher;
		uint64 bits = filter_bits(finished);

		marks[i] = (*filter_word(spill, finished) & bits) == bits;
	}
	return gv_rows_marked(rows, marks, buffer);
}

void
gv_join_spill_end(GvJoinSpill *spill)
{
	List *partitions = gv_spill_end(spill->sink);
	MemoryContext caller = MemoryContextSwitchTo(spill->file.context);
	ListCell *cell;

	foreach(cell, partitions)
	{
		GvJoinPass *pass = palloc(sizeof(GvJoinPass));

		*pass = (GvJoinPass){lfirst(cell), spill->inner_rows / list_length(partitions),
							 spill->one_hash};
		spill->passes = lappend(spill->passes, pass);
	}
	list_free(partitions);
	if (spill->filter != NULL)
		pfree(spill->filter);
	spill->filter = NULL;
	spill->sink = NULL;
	MemoryContextSwitchTo(caller);
}

GvJoinPass *
gv_join_spill_next(GvJoinSpill *spill)
{
	if (spill->passes == NIL)
		return NULL;

	GvJoinPass *pass = llast(spill->passes);

	spill->passes = list_delete_last(spill->passes);
	return pass;
}

void
gv_join_spill_reset(GvJoinSpill *spill)
{
	gv_spill_file_close(&spill->file);
	spill->passes = NIL;
	spill->sink = NULL;
	spill->filter = NULL;
}
