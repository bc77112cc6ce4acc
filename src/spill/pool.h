/*
 * pool.h
 *		Pages that several processes share, in memory and in files, and chains of them.
 *
 * One process writes a chain, and may read it at once.  The others may in a later round,
 * after all have met at a barrier.  A reader that consumes the chain then owns its pages.
 */
#ifndef GV_POOL_H
#define GV_POOL_H

#include "nodes/execnodes.h"
#include "storage/sharedfileset.h"
#include "utils/dsa.h"

#define GV_POOL_MAX_SLABS 64
#define GV_POOL_ROUNDS 3

typedef struct GvPoolShared
{
	int nparticipants;
	dsm_handle segment;
	SharedFileSet files;
	pg_atomic_uint32 nslabs; /* asked for; those past GV_POOL_MAX_SLABS were refused */
	dsa_pointer slabs[GV_POOL_MAX_SLABS];
} GvPoolShared;

typedef struct GvPool GvPool;

/* Where a page is. */
typedef struct GvPagePlace
{
	uint64 position; /* a dsa_pointer, or an offset */
	int32 file;		 /* its number, unless the page is in memory */
	uint32 size;	 /* zero for nowhere */
} GvPagePlace;

/* Set "link" to where the place of the first page is to be noted, and zero the rest. */
typedef struct GvChainWriter
{
	GvPagePlace *link;	  /* to the next page, unless that had to be reserved */
	GvPagePlace reserved; /* since the last page went to a file, and had to name it */
	struct GvPage *page;
} GvChainWriter;

typedef struct GvChainReader
{
	GvPool *pool;
	bool consumes;
	GvPagePlace place; /* of the current page */
	GvPagePlace next;
	const char *unread;
	Size left;
	struct GvPage *buffer;
} GvChainReader;

/* What each process can write before it has to use a file. */
extern Size gv_pool_memory(int nparticipants);

/* For the leader, while there are no workers. */
extern void gv_pool_shared_init(GvPoolShared *shared, int nparticipants, dsm_segment *segment);
extern void gv_pool_shared_reinit(GvPoolShared *shared, dsa_area *area);

/* One process's end.  It lives in the current memory context. */
extern GvPool *gv_pool_open(GvPoolShared *shared, int participant, EState *estate);

/* Call when every chain has been ended, before waiting for the others. */
extern void gv_pool_end_round(GvPool *pool);

/* Closes its files and forgets its pages, without touching shared memory. */
extern void gv_pool_reset(GvPool *pool);

/* The size of the files that this process has made, which never shrink. */
extern int64 gv_pool_disk_bytes(const GvPool *pool);

/* Writing and reading allocate a chain's buffer in the current memory context. */
extern void gv_chain_write(GvPool *pool, GvChainWriter *writer, const char *data, Size size);

/* Writes out the last page, if there is one.  Nothing can be added afterwards. */
extern void gv_chain_end(GvPool *pool, GvChainWriter *writer);

static inline GvChainReader
gv_chain_reader(GvPool *pool, GvPagePlace first, bool consumes)
{
	return (GvChainReader){.pool = pool, .consumes = consumes, .next = first};
}

/* Returns fewer than "size" bytes only at the end, and has then freed the buffer. */
extern Size gv_chain_read(GvChainReader *reader, void *into, Size size);

#endif /* GV_POOL_H */
