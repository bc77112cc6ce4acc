/*
 * pool.c
 *		Pages that several processes share, in memory and in files, and chains of them.
 *
 * A process writes first to the pages that it has consumed, wherever they are, then to
 * dynamic shared memory up to a limit, and only then at the end of its own file.  So
 * rows that are read and written again take no more room, however often that happens.
 *
 * A page has one owner at a time, and changes hands only across the caller's barriers,
 * so nothing is locked.  The files are not BufFiles, whose buffers would hold stale
 * copies of other owners' pages, and write them back.  Only its creator extends a file,
 * and only for one round.  As with the server's shared files, it counts against that
 * process's temp_file_limit until then.
 */
#include "postgres.h"

#include <fcntl.h>

#include "access/parallel.h"
#include "miscadmin.h"

#include "base/files.h"
#include "base/settings.h"
#include "spill/pool.h"

/* Running out of shared memory is an error, and a container has only 64 MB by default. */
#define SLAB_BYTES ((Size) 128 * 1024)

#define IN_MEMORY (-1)
#define NOWHERE ((GvPagePlace){0})

/* It takes BLCKSZ, as a tape's buffer does.  Only a chain's last page may be shorter. */
typedef struct GvPage
{
	GvPagePlace next;
	Size used;
	char data[FLEXIBLE_ARRAY_MEMBER];
} GvPage;

#define HEADER_BYTES offsetof(GvPage, data)
#define PAGE_CAPACITY (BLCKSZ - HEADER_BYTES)

struct GvPool
{
	GvPoolShared *shared;
	int nparticipants;
	EState *estate;
	MemoryContext context;

	int slabs_taken;
	dsa_pointer slab_next;
	Size slab_room;

	File *files; /* by round and participant; zero while closed */
	int own_file;
	int64 own_bytes;
	int64 earlier_bytes; /* in its files of earlier rounds */

	/* The places of consumed pages.  Each time that this fills, it goes into the next one. */
	GvPage *spare;
};

/* The processes share the one budget that the server's Finalize node would have. */
static int
slabs_per_process(int nparticipants)
{
	return (int) Min(get_hash_memory_limit() / nparticipants / SLAB_BYTES + 1,
					 GV_POOL_MAX_SLABS);
}

Size
gv_pool_memory(int nparticipants)
{
	return Min(slabs_per_process(nparticipants), GV_POOL_MAX_SLABS / nparticipants) *
		   SLAB_BYTES;
}

void
gv_pool_shared_init(GvPoolShared *shared, int nparticipants, dsm_segment *segment)
{
	shared->nparticipants = nparticipants;
	shared->segment = dsm_segment_handle(segment);
	SharedFileSetInit(&shared->files, segment);
	pg_atomic_init_u32(&shared->nslabs, 0);
}

void
gv_pool_shared_reinit(GvPoolShared *shared, dsa_area *area)
{
	for (uint32 i = 0; i < Min(pg_atomic_read_u32(&shared->nslabs), GV_POOL_MAX_SLABS); i++)
		dsa_free(area, shared->slabs[i]);
	pg_atomic_write_u32(&shared->nslabs, 0);
	SharedFileSetDeleteAll(&shared->files);
}

GvPool *
gv_pool_open(GvPoolShared *shared, int participant, EState *estate)
{
	GvPool *pool = palloc(sizeof(GvPool));

	*pool = (GvPool){
		.shared = shared,
		.nparticipants = shared->nparticipants,
		.estate = estate,
		.context = CurrentMemoryContext,
		.files = palloc0(GV_POOL_ROUNDS * shared->nparticipants * sizeof(File)),
		.own_file = participant,
	};

	/* After an error the leader leaves first; the last to leave must delete the files. */
	if (IsParallelWorker())
		SharedFileSetAttach(&shared->files, dsm_find_mapping(shared->segment));
	return pool;
}

static void
close_file(GvPool *pool, int number)
{
	if (pool->files[number] > 0)
		FileClose(pool->files[number]);
	pool->files[number] = 0;
}

void
gv_pool_end_round(GvPool *pool)
{
	close_file(pool, pool->own_file);
	pool->own_file += pool->nparticipants;
	Assert(pool->own_file < GV_POOL_ROUNDS * pool->nparticipants);
	pool->earlier_bytes += pool->own_bytes;
	pool->own_bytes = 0;
}

void
gv_pool_reset(GvPool *pool)
{
	for (int number = 0; number < GV_POOL_ROUNDS * pool->nparticipants; number++)
		close_file(pool, number);
	if (pool->spare != NULL)
		pfree(pool->spare);
	pool->spare = NULL;
	pool->slabs_taken = 0;
	pool->slab_room = 0;
	pool->own_file %= pool->nparticipants;
	pool->own_bytes = pool->earlier_bytes = 0;
}

int64
gv_pool_disk_bytes(const GvPool *pool)
{
	return pool->earlier_bytes + pool->own_bytes;
}

static File
file_of(GvPool *pool, int number)
{
	File *file = &pool->files[number];

	if (*file > 0)
		return *file;

	FileSet *set = &pool->shared->files.fs;
	char name[MAXPGPATH];

	snprintf(name, sizeof(name), "f%d", number);
	*file =
		number == pool->own_file ? FileSetCreate(set, name) : FileSetOpen(set, name, O_RDWR);
	if (*file <= 0)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not open shared temporary file \"%s\": %m", name)));
	return *file;
}

static GvPage *
address_of(const GvPool *pool, GvPagePlace place)
{
	return dsa_get_address(pool->estate->es_query_dsa, place.position);
}

static GvPage *
create_page(MemoryContext context)
{
	GvPage *page = MemoryContextAlloc(context, BLCKSZ);

	page->next = NOWHERE;
	page->used = 0;
	return page;
}

static void
store_page(GvPool *pool, GvPagePlace place, const GvPage *page)
{
	Size size = HEADER_BYTES + page->used;

	Assert(size <= place.size);
	if (place.file == IN_MEMORY)
		memcpy(address_of(pool, place), page, size);
	else
		gv_file_write(file_of(pool, place.file), place.position, page, size);
}

static void
read_page(GvPool *pool, GvPagePlace place, GvPage *page)
{
	Size size = gv_file_read(file_of(pool, place.file), place.position, page, place.size);

	/* The file may end before the page does. */
	if (size < HEADER_BYTES || size < HEADER_BYTES + page->used)
		elog(ERROR, "unexpected end of shared temporary file");
}

static void
release_page(GvPool *pool, GvPagePlace place)
{
	if (place.size < BLCKSZ)
		return;
	if (pool->spare == NULL)
		pool->spare = create_page(pool->context);

	GvPage *spare = pool->spare;

	if (spare->used + sizeof(GvPagePlace) <= PAGE_CAPACITY)
	{
		memcpy(spare->data + spare->used, &place, sizeof(GvPagePlace));
		spare->used += sizeof(GvPagePlace);
		return;
	}
	store_page(pool, place, spare);
	spare->next = place;
	spare->used = 0;
}

static GvPagePlace
reuse_page(GvPool *pool)
{
	GvPage *spare = pool->spare;

	if (spare == NULL)
		return NOWHERE;

	GvPagePlace place = spare->next;

	if (spare->used > 0)
	{
		spare->used -= sizeof(GvPagePlace);
		memcpy(&place, spare->data + spare->used, sizeof(GvPagePlace));
	}
	else if (place.file == IN_MEMORY)
		memcpy(spare, address_of(pool, place), BLCKSZ);
	else if (place.size > 0)
		read_page(pool, place, spare);
	return place;
}

/* Returns false if the limits allow no more. */
static bool
take_slab(GvPool *pool)
{
	if (pool->slabs_taken >= slabs_per_process(pool->nparticipants))
		return false;

	uint32 slab = pg_atomic_fetch_add_u32(&pool->shared->nslabs, 1);

	if (slab >= GV_POOL_MAX_SLABS)
	{
		pool->slabs_taken = GV_POOL_MAX_SLABS;
		return false;
	}
	gv_failure_point("an allocation");
	pool->slabs_taken++;
	pool->slab_next = dsa_allocate(pool->estate->es_query_dsa, SLAB_BYTES);
	pool->slab_room = SLAB_BYTES;
	pool->shared->slabs[slab] = pool->slab_next;
	return true;
}

static GvPagePlace
allocate_page(GvPool *pool, uint32 size)
{
	GvPagePlace place = size <= pool->slab_room ? NOWHERE : reuse_page(pool);

	if (place.size > 0)
		return place;
	if (size <= pool->slab_room || take_slab(pool))
	{
		place = (GvPagePlace){pool->slab_next, IN_MEMORY, size};
		pool->slab_next += size;
		pool->slab_room -= size;
		return place;
	}

	/* Whole pages keep to the file system's blocks, which it then need not read to write. */
	if (size == BLCKSZ)
		pool->own_bytes = (int64) TYPEALIGN64(BLCKSZ, pool->own_bytes);
	place = (GvPagePlace){pool->own_bytes, pool->own_file, size};
	pool->own_bytes += size;
	return place;
}

static void
write_page(GvPool *pool, GvChainWriter *writer, bool is_last)
{
	GvPage *page = writer->page;
	GvPagePlace place = writer->reserved;

	if (writer->link != NULL)
		place = *writer->link = allocate_page(pool, MAXALIGN(HEADER_BYTES + page->used));

	bool in_memory = place.file == IN_MEMORY;

	page->next = is_last || in_memory ? NOWHERE : allocate_page(pool, BLCKSZ);
	store_page(pool, place, page);
	page->used = 0;
	writer->reserved = page->next;
	writer->link = in_memory && !is_last ? &address_of(pool, place)->next : NULL;
}

void
gv_chain_write(GvPool *pool, GvChainWriter *writer, const char *data, Size size)
{
	Assert(writer->link != NULL || writer->reserved.size > 0);
	if (writer->page == NULL)
		writer->page = create_page(CurrentMemoryContext);

	for (GvPage *page = writer->page; size > 0;)
	{
		if (page->used == PAGE_CAPACITY)
			write_page(pool, writer, false);

		Size part = Min(size, PAGE_CAPACITY - page->used);

		memcpy(page->data + page->used, data, part);
		page->used += part;
		data += part;
		size -= part;
	}
}

void
gv_chain_end(GvPool *pool, GvChainWriter *writer)
{
	if (writer->page == NULL)
		return;
	write_page(pool, writer, true);
	pfree(writer->page);
	writer->page = NULL;
}

static bool
turn_page(GvChainReader *reader)
{
	GvPool *pool = reader->pool;
	const GvPage *page;

	if (reader->consumes)
		release_page(pool, reader->place);
	reader->place = reader->next;
	if (reader->place.size == 0)
	{
		if (reader->buffer != NULL)
			pfree(reader->buffer);
		reader->buffer = NULL;
		return false;
	}

	if (reader->place.file == IN_MEMORY)
		page = address_of(pool, reader->place);
	else
	{
		if (reader->buffer == NULL)
			reader->buffer = create_page(CurrentMemoryContext);
		read_page(pool, reader->place, reader->buffer);
		page = reader->buffer;
	}
	reader->next = page->next;
	reader->unread = page->data;
	reader->left = page->used;
	return true;
}

Size
gv_chain_read(GvChainReader *reader, void *into, Size size)
{
	Size done = 0;

	while (done < size && (reader->left > 0 || turn_page(reader)))
	{
		Size part = Min(size - done, reader->left);

		memcpy((char *) into + done, reader->unread, part);
		reader->unread += part;
		reader->left -= part;
		done += part;
	}
	return done;
}
