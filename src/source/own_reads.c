/*
 * own_reads.c
 *		Reading a large table's pages without the server's I/O workers.
 *
 * From 18 on, a read stream has other processes fill a ring of some megabytes.  That hides
 * a disk's delay.  But when the kernel has the table in its cache, a read is a copy, and
 * most of our scan's time.  It costs far less if this process makes it, into a ring that
 * stays in the processor's cache for the checksum and for decoding.
 *
 * So we read for ourselves until the kernel first has to go to storage.
 */
#include "postgres.h"

#include <sys/resource.h>

#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "source/own_reads.h"

#if GV_HAS_IO_WORKERS

#include "storage/aio.h"

/* The size that rings had before there were I/O workers. */
#define RING_KB (2 * GV_OWN_READ_PAGES * (BLCKSZ / 1024))

static long
blocks_from_storage(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_inblock;
}

void
gv_own_reads_begin(GvOwnReads *reads)
{
	if (reads->ring == NULL && io_method == IOMETHOD_WORKER)
		*reads = (GvOwnReads){GetAccessStrategyWithSize(BAS_BULKREAD, RING_KB),
							  blocks_from_storage()};
}

int
gv_own_read_limit(void)
{
	return Max(Min(Min(GV_OWN_READ_PAGES, io_combine_limit), GetAdditionalPinLimit()), 1);
}

void
gv_own_read(GvOwnReads *reads, Relation table, BlockNumber first, int count, Buffer *buffers)
{
	bool has_read = false;

	/* A call that stops short may leave later buffers pinned, for the next to take up. */
	memset(buffers, 0, count * sizeof(Buffer));
	for (int done = 0, started; done < count; done += started)
	{
		ReadBuffersOperation operation = {table, RelationGetSmgr(table),
										  table->rd_rel->relpersistence, MAIN_FORKNUM,
										  reads->ring};

		started = count - done;
		if (StartReadBuffers(&operation, buffers + done, first + done, &started,
							 READ_BUFFERS_SYNCHRONOUSLY))
		{
			WaitReadBuffers(&operation);
			has_read = true;
		}
	}
	if (has_read && blocks_from_storage() != reads->blocks_from_storage)
		gv_own_reads_end(reads);
}

void
gv_own_reads_end(GvOwnReads *reads)
{
	FreeAccessStrategy(reads->ring);
	reads->ring = NULL;
}

#endif /* GV_HAS_IO_WORKERS */
