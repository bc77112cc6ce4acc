/*
 * own_reads.h
 *		Reading a large table's pages without the server's I/O workers, where it has them.
 */
#ifndef GV_OWN_READS_H
#define GV_OWN_READS_H

#include "storage/buf.h"
#include "storage/block.h"
#include "utils/relcache.h"

/* The most pages in one read. */
#define GV_OWN_READ_PAGES 16

typedef struct GvOwnReads
{
	BufferAccessStrategy ring; /* NULL unless they are worth making */
	long blocks_from_storage;  /* the process's count at their start */
} GvOwnReads;

/* Starts them, if this server would otherwise hand reads to another process. */
extern void gv_own_reads_begin(GvOwnReads *reads);

/* How many pages the next read may have. */
extern int gv_own_read_limit(void);

/* Pins consecutive pages.  If that took more than a copy, it ends the reads. */
extern void gv_own_read(GvOwnReads *reads, Relation table, BlockNumber first, int count,
						Buffer *buffers);

extern void gv_own_reads_end(GvOwnReads *reads);

#endif /* GV_OWN_READS_H */
