/*
 * spill.h
 *		Partitions on logical tapes, which share one temporary file.
 */
#ifndef GV_SPILL_H
#define GV_SPILL_H

#include "nodes/pg_list.h"
#include "utils/logtape.h"

#include "spill/partition.h"

/* The temporary file, made at the first write. */
typedef struct GvSpillFile
{
	MemoryContext parent;
	MemoryContext context; /* holds the tapes, their buffers and the partitions; or NULL */
	LogicalTapeSet *tapes;
} GvSpillFile;

typedef struct GvTapeStream
{
	GvBlockStream stream;
	GvSpillFile *file;
	LogicalTape *tape; /* NULL if nothing was written */
} GvTapeStream;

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

/* Deletes the file, and frees everything in its context. */
extern void gv_spill_file_close(GvSpillFile *file);

#endif /* GV_SPILL_H */
