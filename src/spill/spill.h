/*
 * spill.h
 *		Partitions that one process writes and reads, on tapes.
 */
#ifndef GV_SPILL_H
#define GV_SPILL_H

#include "nodes/pg_list.h"

#include "spill/partition.h"
#include "spill/tape.h"

typedef struct GvTapeStream
{
	GvBlockStream stream;
	GvTape *tape; /* NULL if nothing was written */
} GvTapeStream;

/* A finished partition, waiting for its pass in the file's context. */
typedef struct GvPartition
{
	int level;
	double nrows;
	GvTapeStream feeds[FLEXIBLE_ARRAY_MEMBER];
} GvPartition;

/* Each partition takes a buffer of BLCKSZ for each feed that it is sent. */
extern GvSink *gv_spill_begin(GvSpillFile *file, int nfeeds, int npartitions, int level);

/* Frees the sink, and returns the partitions that are not empty.  The caller frees those. */
extern List *gv_spill_end(GvSink *sink);

#endif /* GV_SPILL_H */
