/*
 * store.h
 *		The memory of a hash join's table: chunks of records, private or shared.
 *
 * A record is named by a handle of 32 bits, which means the same in every process.
 * Handles count MAXALIGNed units in an address space that the chunks are laid out in,
 * and each process has a page table from that space to its own.
 */
#ifndef GV_JOIN_STORE_H
#define GV_JOIN_STORE_H

#include "storage/spin.h"
#include "utils/dsa.h"

#include "join/records.h"

#define GV_PAGE_UNITS 4096

/* What each record sets aside for the directory that will index it. */
#define GV_DIRECTORY_BYTES_PER_RECORD 10

/* What the processes that fill one store have in common. */
typedef struct GvStoreTotals
{
	slock_t lock;
	bool full; /* has refused a record */
	Size limit;
	Size reserved; /* for the chunks and their share of the directory */
	Size chunk_bytes;
	uint32 npages;
	dsa_pointer newest; /* of the chunks, if they are shared */
} GvStoreTotals;

typedef struct GvStore
{
	const GvRecordFormat *format;
	GvStoreTotals *totals;
	dsa_area *area;		   /* NULL if the chunks are private */
	MemoryContext context; /* for everything private */
	List *own;			   /* the chunks that this process has filled, oldest first */
	List *all;			   /* once mapped */
	char **pages;
} GvStore;

/* A position in a list of chunks.  It starts as {chunks}. */
typedef struct GvStoreScan
{
	List *chunks;
	int chunk;
	Size offset;
} GvStoreScan;

extern void gv_store_totals_init(GvStoreTotals *totals, Size limit);

/* Frees every shared chunk.  Nobody may be using them. */
extern void gv_store_free_shared(GvStoreTotals *totals, dsa_area *area);

/*
 * Adds the first of the selected rows, as many as the limit allows, and returns how
 * many.  Sets records[i] for each.  An empty store always takes one.
 */
extern int gv_store_add(GvStore *store, const GvColumn *const *columns, GvRows rows,
						GvRecord **records);

/* Once all processes have added their rows, makes every handle usable. */
extern void gv_store_map(GvStore *store);

/* Gives up to "most" further records, with their handles if asked, and returns how many. */
extern int gv_store_scan(const GvStore *store, GvStoreScan *scan, int most, GvRecord **records,
						 uint32 *handles);

static inline GvRecord *
gv_store_record(char *const *pages, uint32 handle)
{
	return (GvRecord *) (pages[handle / GV_PAGE_UNITS] +
						 (Size) (handle % GV_PAGE_UNITS) * MAXIMUM_ALIGNOF);
}

#endif /* GV_JOIN_STORE_H */
