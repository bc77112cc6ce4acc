/*
 * tape.h
 *		Bytes that one process writes and then reads once, in a file or in a pool's pages.
 */
#ifndef GV_TAPE_H
#define GV_TAPE_H

#include "utils/logtape.h"

#include "spill/pool.h"

/* The temporary file that some tapes share, made with the first of them. */
typedef struct GvSpillFile
{
	MemoryContext parent;
	MemoryContext context; /* holds the tapes and their buffers; or NULL */
	LogicalTapeSet *tapes;
	GvPool *pool; /* if set, its pages are used instead */
} GvSpillFile;

typedef struct GvTape GvTape;

/* Makes its context, if it has none yet. */
extern MemoryContext gv_spill_file_context(GvSpillFile *file);

/* A pool's pages do not count. */
extern int64 gv_spill_file_bytes(const GvSpillFile *file);

/* Deletes the file or forgets the pool, and frees everything in its context. */
extern void gv_spill_file_close(GvSpillFile *file);

/* A tape has a buffer of BLCKSZ while it is written, and while it is read. */
extern GvTape *gv_tape_create(GvSpillFile *file);
extern void gv_tape_write(GvTape *tape, char *data, Size size);
extern void gv_tape_rewind(GvTape *tape);

/* Returns fewer than "size" bytes only at the end, after which the tape can be closed. */
extern Size gv_tape_read(GvTape *tape, void *into, Size size);
extern void gv_tape_close(GvTape *tape);

#endif /* GV_TAPE_H */
