/*
 * spill.h
 *		Partitions that one process writes and reads: on tapes, or in a pool's pages.
 */
#ifndef GV_SPILL_H
#define GV_SPILL_H

#include "nodes/pg_list.h"
#include "utils/logtape.h"

#include "spill/partition.h"
#include "spill/pool.h"

/* The temporary file, made at the first write. */
typedef struct GvSpillFile
{
	MemoryContext parent;
	MemoryContext context; /* holds the tapes, their buffers and the partitions; or NULL */
	LogicalTapeSet *tapes;
	GvPool *pool; /* if set, its pages are used instead */
} GvSpillFile;

typedef struct GvTapeStream
{
	GvBlockStream stream;
	GvSpillFile *file;
	LogicalTape *tape; /* both are NULL if nothing was written */
	struct GvSpillChain *chain;
} GvTapeStream;

static inline bool
gv_stream_has_rows(const GvTapeStream *feed)
{
	return feed->tape != NULL || feed->chain != NULL;
}

/* A finished partition, waiting for its pass. */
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

extern int64 gv_spill_file_bytes(const GvSpillFile *file);

/* Deletes the file or forgets the pool, and frees everything in its context. */
extern void gv_spill_file_close(GvSpillFile *file);

#endif /* GV_SPILL_H */
