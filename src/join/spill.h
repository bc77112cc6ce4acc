/*
 * spill.h
 *		The rows that one pass of a hash join leaves for later passes.
 */
#ifndef GV_JOIN_SPILL_H
#define GV_JOIN_SPILL_H

#include "join/side.h"
#include "spill/spill.h"

/* The rows of one pass that does not read the join's own inputs. */
typedef struct GvJoinPass
{
	GvPartition *partition; /* whose feeds are the sides */
	double inner_rows;		/* about */
	bool one_hash;			/* partitioning its inner rows again would not part them */
} GvJoinPass;

typedef struct GvJoinSpill
{
	GvSpillFile file;
	GvBlockBuffer block;
	const GvLayout *layouts; /* by side */
	Size allowance;			 /* for the tapes' buffers and the filter */
	List *passes;			 /* of GvJoinPass, the next one last */

	/* For the pass under way; the sink is NULL unless it has overflowed. */
	GvSink *sink;
	uint64 *filter; /* a Bloom filter of the inner rows' hashes; or NULL to take any row */
	uint32 filter_words;
	double inner_rows;
	uint64 first_hash;
	bool one_hash;
} GvJoinSpill;

/* Opens partitions for about so many more tablefuls of inner rows. */
extern void gv_join_spill_begin(GvJoinSpill *spill, int level, double tablefuls, double nrows);

/* Opens one partition for outer rows, while the rest of the inner ones stay where they are. */
extern void gv_join_spill_begin_outer(GvJoinSpill *spill, int level);

extern void gv_join_spill_write(GvJoinSpill *spill, GvSide side, const GvColumn *const *columns,
								GvRows rows, const uint64 *hashes);

/* Narrows outer rows to those that an overflowed inner row may match. */
extern GvRows gv_join_spill_select(const GvJoinSpill *spill, GvRows rows, const uint64 *hashes,
								   uint16 *buffer);

/* Queues the partitions as passes. */
extern void gv_join_spill_end(GvJoinSpill *spill);

/* The next pass, which the caller frees with its partition; or NULL. */
extern GvJoinPass *gv_join_spill_next(GvJoinSpill *spill);

/* Forgets every pass, and deletes the file. */
extern void gv_join_spill_reset(GvJoinSpill *spill);

#endif /* GV_JOIN_SPILL_H */
