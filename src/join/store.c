/*
 * store.c
 *		The memory of a hash join's table: chunks of records, private or shared.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/settings.h"
#include "join/store.h"

#define PAGE_BYTES ((Size) GV_PAGE_UNITS * MAXIMUM_ALIGNOF)
#define MAX_PAGES (PG_UINT32_MAX / GV_PAGE_UNITS)

/* A chunk adds this fraction to the store, which bounds the unused tail. */
#define GROWTH_DIVISOR 4
#define MIN_CHUNK_BYTES 1024
#define MAX_CHUNK_BYTES ((Size) 16 * 1024 * 1024)

/* Shared memory is taken in full at once, and each process may leave a chunk unfilled. */
#define MAX_SHARED_CHUNK_BYTES ((Size) 256 * 1024)

/* A chunk's first page begins with this, so no record has the handle 0. */
typedef struct Chunk
{
	dsa_pointer older;
	Size size; /* from the start of this header, without the padding that follows */
	Size used;
	Size first_page;
} Chunk;

void
gv_store_totals_init(GvStoreTotals *totals, Size limit)
{
	*totals = (GvStoreTotals){.limit = limit};
	SpinLockInit(&totals->lock);
}

void
gv_store_free_shared(GvStoreTotals *totals, dsa_area *area)
{
	while (DsaPointerIsValid(totals->newest))
	{
		dsa_pointer chunk = totals->newest;

		totals->newest = ((Chunk *) dsa_get_address(area, chunk))->older;
		dsa_free(area, chunk);
	}
}

static Size
pages_for(Size bytes)
{
	return (bytes + PAGE_BYTES - 1) / PAGE_BYTES;
}

/* Reserves a chunk for records like one of "record_bytes".  Its size is 0 if none fits. */
static Chunk
reserve_chunk(GvStore *store, Size record_bytes)
{
	GvStoreTotals *totals = store->totals;
	double markup = 1 + (double) GV_DIRECTORY_BYTES_PER_RECORD / (double) record_bytes;
	Size least = sizeof(Chunk) + record_bytes;
	Size most = store->area != NULL ? MAX_SHARED_CHUNK_BYTES : MAX_CHUNK_BYTES;
	Chunk chunk = {.used = sizeof(Chunk)};

	SpinLockAcquire(&totals->lock);

	Size room =
		(Size) ((double) (totals->limit - Min(totals->reserved, totals->limit)) / markup);
	Size size = Max(Min(totals->chunk_bytes / GROWTH_DIVISOR, most), MIN_CHUNK_BYTES);

	/* Long records would leave much of a chunk unused, unless they divide it. */
	size = Min(size, room) - Min(Min(size, room), sizeof(Chunk));
	size = Max(size / record_bytes, 1) * record_bytes + sizeof(Chunk);
	totals->full |=
		(least > room && totals->npages > 0) || totals->npages + pages_for(size) > MAX_PAGES;
	if (!totals->full)
	{
		chunk.size = size;
		chunk.first_page = totals->npages;
		totals->npages += pages_for(size);
		totals->chunk_bytes += size + GV_PADDING;
		totals->reserved += (Size) ((double) size * markup) + GV_PADDING;
	}
	SpinLockRelease(&totals->lock);
	return chunk;
}

static Chunk *
allocate_shared(GvStore *store, Chunk header)
{
	gv_failure_point("an allocation");

	dsa_pointer pointer =
		dsa_allocate_extended(store->area, header.size + GV_PADDING, DSA_ALLOC_HUGE);
	Chunk *chunk = dsa_get_address(store->area, pointer);

	*chunk = header;
	SpinLockAcquire(&store->totals->lock);
	chunk->older = store->totals->newest;
	store->totals->newest = pointer;
	SpinLockRelease(&store->totals->lock);
	return chunk;
}

static Chunk *
add_chunk(GvStore *store, Size record_bytes)
{
	gv_failure_point("a reservation");

	Chunk header = reserve_chunk(store, record_bytes);
	Chunk *chunk;

	if (header.size == 0)
		return NULL;
	if (store->area != NULL)
		chunk = allocate_shared(store, header);
	else
	{
		chunk = gv_alloc_block(store->context, header.size + GV_PADDING);
		*chunk = header;
	}

	MemoryContext caller = MemoryContextSwitchTo(store->context);

	store->own = lappend(store->own, chunk);
	MemoryContextSwitchTo(caller);
	return chunk;
}

int
gv_store_add(GvStore *store, const GvColumn *const *columns, GvRows rows, GvRecord **records)
{
	Chunk *chunk = store->own != NIL ? llast(store->own) : NULL;
	Size sizes[GV_MAX_BATCH_ROWS];
	int count = 0;

	gv_records_measure(store->format, columns, rows, sizes);
	for (; count < rows.count; count++)
	{
		if (unlikely(chunk == NULL || chunk->used + sizes[count] > chunk->size))
			chunk = add_chunk(store, sizes[count]);
		if (chunk == NULL)
			break;
		records[count] = (GvRecord *) ((char *) chunk + chunk->used);
		chunk->used += sizes[count];
	}
	gv_records_write(store->format, columns, (GvRows){rows.index, count}, records);
	return count;
}

void
gv_store_map(GvStore *store)
{
	MemoryContext caller = MemoryContextSwitchTo(store->context);
	ListCell *cell;

	store->all = store->area == NULL ? store->own : NIL;
	for (dsa_pointer next = store->totals->newest; DsaPointerIsValid(next);)
	{
		Chunk *chunk = dsa_get_address(store->area, next);

		store->all = lappend(store->all, chunk);
		next = chunk->older;
	}

	store->pages = palloc(store->totals->npages * sizeof(char *));
	foreach(cell, store->all)
	{
		Chunk *chunk = lfirst(cell);

		for (Size page = 0; page < pages_for(chunk->size); page++)
			store->pages[chunk->first_page + page] = (char *) chunk + page * PAGE_BYTES;
	}
	MemoryContextSwitchTo(caller);
}

int
gv_store_scan(const GvStore *store, GvStoreScan *scan, int most, GvRecord **records,
			  uint32 *handles)
{
	const GvRecordFormat *format = store->format;
	Size fixed_size = format->nvariable == 0 ? MAXALIGN(format->fixed_bytes) : 0;
	int count = 0;

	CHECK_FOR_INTERRUPTS();
	while (count < most && scan->chunk < list_length(scan->chunks))
	{
		const Chunk *chunk = list_nth(scan->chunks, scan->chunk);
		Size offset = Max(scan->offset, sizeof(Chunk));

		for (; count < most && offset < chunk->used; count++)
		{
			records[count] = (GvRecord *) ((const char *) chunk + offset);
			if (handles != NULL)
				handles[count] = chunk->first_page * GV_PAGE_UNITS + offset / MAXIMUM_ALIGNOF;
			offset += fixed_size > 0 ? fixed_size : gv_record_size(format, records[count]);
		}
		scan->chunk += offset == chunk->used;
		scan->offset = offset == chunk->used ? 0 : offset;
	}
	return count;
}
