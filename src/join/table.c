/*
 * table.c
 *		A hash join's table: its records, and a directory of chains over them.
 *
 * A direct directory is an array of handles.  A hashed one has 64 bits a slot: the
 * handle, and above it a small Bloom filter of the chain's hashes.  Either way most
 * rows that have no match learn so without touching a record.
 *
 * Integer keys that are too sparse for an array may still suit a bitmap.  A private
 * table then has one as well, by which a scan can drop rows without hashing them.
 */
#include "postgres.h"

#include "access/tupmacs.h"
#include "port/atomics.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "base/hash.h"
#include "base/prefetch.h"
#include "batch/integer.h"
#include "join/table.h"

/* A direct directory may be this sparse; or far more so, while it stays near the cache. */
#define DIRECT_SLOTS_PER_ROW 8
#define CACHED_DIRECT_SLOTS_PER_ROW 128
#define CACHED_DIRECT_SLOTS ((uint64) 256 * 1024)

/* A hashed one likewise.  Chains of one record make for branches that can be predicted. */
#define HASHED_SLOTS_PER_ROW 2
#define CACHED_HASHED_SLOTS_PER_ROW 8
#define CACHED_HASHED_SLOTS ((uint64) 32 * 1024)

/* A bitmap may be as large as the directory, or as the nearest cache. */
#define CACHED_BITMAP_BYTES ((Size) 32 * 1024)

#define LINKED_AT_ONCE 256

/* An array by code is worth having while it stays near the cache. */
#define MAX_CODES (512 * 1024)

static const GvJoinSummary empty_summary = {.low = PG_INT64_MAX, .high = PG_INT64_MIN};

static uint64 ntables_made = 0;

void
gv_join_table_header_init(GvJoinTableHeader *header, Size limit)
{
	*header = (GvJoinTableHeader){.summary = empty_summary};
	gv_store_totals_init(&header->totals, limit);
}

void
gv_join_table_free_shared(GvJoinTableHeader *header, dsa_area *area)
{
	gv_store_free_shared(&header->totals, area);
	if (DsaPointerIsValid(header->directory))
		dsa_free(area, header->directory);
	header->directory = InvalidDsaPointer;
}

GvJoinTable *
gv_join_table_create(MemoryContext parent, GvJoinKeys keys, const GvRecordFormat *format,
					 GvJoinTableHeader *header, dsa_area *area)
{
	MemoryContext context = AllocSetContextCreate(
		parent, "GroupValues join table", 0, ALLOCSET_SMALL_INITSIZE, ALLOCSET_SMALL_INITSIZE);
	GvJoinTable *table = MemoryContextAlloc(context, sizeof(GvJoinTable));

	*table =
		(GvJoinTable){keys, {format, &header->totals, area, context}, header, empty_summary};
	table->dictionary = ++ntables_made;
	return table;
}

void
gv_join_table_destroy(GvJoinTable *table)
{
	MemoryContextDelete(table->store.context);
}

static inline uint64
nullable_bit(int column)
{
	return UINT64CONST(1) << Min(column, 63);
}

static void
summarise(GvJoinTable *table, const GvColumn *const *columns, GvRows rows)
{
	GvJoinSummary summary = table->added;
	GvLayout layout = table->store.format->layout;
	uint16 buffer[GV_MAX_BATCH_ROWS];

	summary.nrows += rows.count;
	for (int c = 0; c < layout.ncolumns; c++)
		summary.nullable |= columns[c]->has_nulls ? nullable_bit(c) : 0;

	if (gv_join_keys_one_integer(table->keys))
	{
		rows = gv_rows_not_null(rows, columns[0], buffer);
		for (int i = 0; i < rows.count; i++)
		{
			int64 key = gv_widen(columns[0]->values[rows.index[i]], layout.types[0].typlen);

			summary.low = Min(summary.low, key);
			summary.high = Max(summary.high, key);
		}
	}
	table->added = summary;
}

GvRows
gv_join_table_add(GvJoinTable *table, const GvColumn *const *columns, GvRows rows,
				  const uint64 *hashes)
{
	GvRecord *records[GV_MAX_BATCH_ROWS];
	uint64 finisher = gv_hash_finisher();
	int count = gv_store_add(&table->store, columns, rows, records);

	for (int i = 0; i < count; i++)
		*records[i] = (GvRecord){.hash = gv_record_hash(hashes[rows.index[i]], finisher)};
	summarise(table, columns, (GvRows){rows.index, count});
	return (GvRows){rows.index + count, rows.count - count};
}

void
gv_join_table_publish(GvJoinTable *table)
{
	GvJoinSummary *summary = &table->header->summary;

	SpinLockAcquire(&table->header->totals.lock);
	summary->nrows += table->added.nrows;
	summary->nullable |= table->added.nullable;
	summary->low = Min(summary->low, table->added.low);
	summary->high = Max(summary->high, table->added.high);
	SpinLockRelease(&table->header->totals.lock);
}

/* A direct directory has one more slot, which stays empty, for the keys outside it. */
static Size
directory_bytes(const GvJoinTableHeader *header)
{
	return header->direct ? ((Size) header->nslots + 1) * sizeof(uint32)
						  : header->nslots * sizeof(uint64);
}

static void
choose_directory(GvJoinTableHeader *header)
{
	const GvStoreTotals *totals = &header->totals;
	uint64 nrows = Max(header->summary.nrows, 1);
	uint64 span = (uint64) header->summary.high - (uint64) header->summary.low;
	uint64 room = Max(totals->limit - Min(totals->chunk_bytes, totals->limit),
					  nrows * GV_DIRECTORY_BYTES_PER_RECORD);
	uint64 direct = Max(nrows * DIRECT_SLOTS_PER_ROW,
						Min(nrows * CACHED_DIRECT_SLOTS_PER_ROW, CACHED_DIRECT_SLOTS));
	uint64 hashed = Max(nrows * HASHED_SLOTS_PER_ROW,
						Min(nrows * CACHED_HASHED_SLOTS_PER_ROW, CACHED_HASHED_SLOTS));

	/* Under a truncated hash the chains are what is being tested. */
	header->direct = header->summary.low <= header->summary.high && gv_debug_hash_bits == 64 &&
					 span < Min(Min(direct, room / sizeof(uint32) - 1), PG_INT32_MAX);
	header->nslots =
		header->direct ? span + 1 : Min(Min(hashed, room / sizeof(uint64)), PG_INT32_MAX);
}

/* Its last bit stays clear, for the keys outside it. */
static void
consider_bitmap(GvJoinTable *table)
{
	const GvJoinTableHeader *header = table->header;
	uint64 span = (uint64) header->summary.high - (uint64) header->summary.low;
	Size bytes = (span / 64 + 2) * sizeof(uint64);

	if (header->direct || header->summary.low > header->summary.high ||
		bytes > Max(directory_bytes(header), CACHED_BITMAP_BYTES) ||
		gv_join_table_bytes(table) + bytes > header->totals.limit)
		return;
	table->bitmap = memset(gv_alloc_block(table->store.context, bytes), 0, bytes);
	table->bitmap_bytes = bytes;
}

void
gv_join_table_allocate(GvJoinTable *table)
{
	GvJoinTableHeader *header = table->header;

	choose_directory(header);
	if (table->store.area != NULL)
	{
		gv_failure_point("an allocation");
		header->directory = dsa_allocate_extended(table->store.area, directory_bytes(header),
												  DSA_ALLOC_HUGE | DSA_ALLOC_ZERO);
	}
	else
	{
		table->directory = memset(gv_alloc_block(table->store.context, directory_bytes(header)),
								  0, directory_bytes(header));
		consider_bitmap(table);
	}
}

/* Two of a slot's upper 32 bits, chosen by the bits of hash that its position uses least. */
static inline uint64
filter_bits(uint32 hash)
{
	return (UINT64CONST(1) << (32 + hash % 32)) | (UINT64CONST(1) << (32 + hash / 32 % 32));
}

StaticAssertDecl(sizeof(pg_atomic_uint32) == sizeof(uint32) &&
					 sizeof(pg_atomic_uint64) == sizeof(uint64),
				 "slots are updated in place");

/* Each makes a record the head of a slot's chain, and returns the previous head. */
static inline uint32
push_direct(uint32 *slot, uint32 handle, bool shared)
{
	uint32 previous;

	if (shared)
		return pg_atomic_exchange_u32((pg_atomic_uint32 *) slot, handle);
	previous = *slot;
	*slot = handle;
	return previous;
}

static inline uint32
push_hashed(uint64 *slot, uint32 handle, uint32 hash, bool shared)
{
	uint64 added = filter_bits(hash) | handle;
	uint64 previous = *(volatile uint64 *) slot;

	if (!shared)
		*slot = (previous & ~(uint64) PG_UINT32_MAX) | added;
	while (shared &&
		   !pg_atomic_compare_exchange_u64((pg_atomic_uint64 *) slot, &previous,
										   (previous & ~(uint64) PG_UINT32_MAX) | added))
		;
	return (uint32) previous;
}

/* Rows with a NULL key are kept only to be returned unmatched. */
static int
drop_null_keys(const GvJoinTable *table, GvRecord **records, uint32 *handles, int count)
{
	for (int k = 0; k < table->keys.count; k++)
	{
		int kept = 0;

		if ((table->header->summary.nullable & nullable_bit(k)) == 0)
			continue;
		for (int i = 0; i < count; i++)
		{
			records[kept] = records[i];
			handles[kept] = handles[i];
			kept += !gv_record_is_null(table->store.format, records[i], k);
		}
		count = kept;
	}
	return count;
}

/* How far a record's key, which is one integer, lies above the lowest. */
static inline uint64
key_distance(const GvRecordFormat *format, const GvRecord *record, int64 low)
{
	int typlen = format->layout.types[0].typlen;
	const char *key = (const char *) record + format->places[0];

	return (uint64) gv_widen(fetch_att(key, true, typlen), typlen) - (uint64) low;
}

static void
mark_keys(GvJoinTable *table, GvRecord **records, int count)
{
	for (int i = 0; i < count; i++)
	{
		uint64 bit = key_distance(table->store.format, records[i], table->header->summary.low);

		table->bitmap[bit / 64] |= UINT64CONST(1) << (bit % 64);
	}
}

static pg_attribute_always_inline void
link_records(GvJoinTable *table, GvRecord **records, const uint32 *handles, int count,
			 bool direct)
{
	const GvJoinTableHeader header = *table->header;
	const GvRecordFormat *format = table->store.format;
	Size width = direct ? sizeof(uint32) : sizeof(uint64);
	bool shared = table->store.area != NULL;
	char *slots[LINKED_AT_ONCE];
	uint32 any_next = 0;

	for (int i = 0; i < count; i++)
	{
		uint64 slot = direct ? key_distance(format, records[i], header.summary.low)
							 : gv_hash_reduce(records[i]->hash, header.nslots);

		slots[i] = (char *) table->directory + slot * width;
		gv_prefetch_far(slots[i]);
	}
	for (int i = 0; i < count; i++)
	{
		records[i]->next =
			direct ? push_direct((uint32 *) slots[i], handles[i], shared)
				   : push_hashed((uint64 *) slots[i], handles[i], records[i]->hash, shared);
		any_next |= records[i]->next;
	}
	if (any_next != 0 && !header.chained)
		table->header->chained = true;
}

void
gv_join_table_link(GvJoinTable *table)
{
	GvStoreScan scan = {table->store.own};
	GvRecord *records[LINKED_AT_ONCE];
	uint32 handles[LINKED_AT_ONCE];
	int count;

	gv_store_map(&table->store);
	if (table->store.area != NULL)
		table->directory = dsa_get_address(table->store.area, table->header->directory);

	while ((count = gv_store_scan(&table->store, &scan, LINKED_AT_ONCE, records, handles)) > 0)
	{
		count = drop_null_keys(table, records, handles, count);
		if (table->header->direct)
			link_records(table, records, handles, count, true);
		else
			link_records(table, records, handles, count, false);
		if (table->bitmap != NULL)
			mark_keys(table, records, count);
	}
}

static pg_attribute_always_inline GvRows
find_direct(const GvJoinTable *table, const Datum *keys, GvRows rows, uint32 *heads,
			uint16 *buffer, int width)
{
	const uint32 *directory = table->directory;
	uint64 low = table->header->summary.low;
	uint64 nslots = table->header->nslots;
	uint32 least = PG_UINT32_MAX;
	bool marks[GV_MAX_BATCH_ROWS];

#pragma GCC unroll 4
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		uint64 slot = (uint64) gv_widen(keys[row], width) - low;
		uint32 head = directory[Min(slot, nslots)];

		heads[row] = head;
		least = Min(least, head);
	}

	/* Through a foreign key, every row finds one. */
	if (least != 0)
		return (GvRows){memmove(buffer, rows.index, rows.count * sizeof(uint16)), rows.count};

	for (int i = 0; i < rows.count; i++)
		marks[i] = heads[rows.index[i]] != 0;
	return gv_rows_marked(rows, marks, buffer);
}

static GvRows
find_hashed(const GvJoinTable *table, const uint64 *hashes, GvRows rows, uint32 *heads,
			uint16 *buffer)
{
	const uint64 *directory = table->directory;
	uint64 finisher = gv_hash_finisher();
	uint32 nslots = table->header->nslots;
	const uint64 *slots[GV_MAX_BATCH_ROWS];
	bool marks[GV_MAX_BATCH_ROWS];

	for (int i = 0; i < rows.count; i++)
	{
		slots[i] =
			directory + gv_hash_reduce(gv_record_hash(hashes[rows.index[i]], finisher), nslots);
		gv_prefetch_far(slots[i]);
	}

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		uint64 bits = filter_bits(gv_record_hash(hashes[row], finisher));

		heads[row] = (uint32) *slots[i];
		marks[i] = (*slots[i] & bits) == bits;
	}
	return gv_rows_marked(rows, marks, buffer);
}

GvRows
gv_join_table_find(const GvJoinTable *table, const GvColumn *const *keys, GvRows rows,
				   const uint64 *hashes, uint32 *heads, uint16 *buffer)
{
	int width = table->keys.keys[0].sides[GV_OUTER].type.typlen;

	if (!table->header->direct)
		return find_hashed(table, hashes, rows, heads, buffer);
	if (width == 4)
		return find_direct(table, keys[0]->values, rows, heads, buffer, 4);
	if (width == 8)
		return find_direct(table, keys[0]->values, rows, heads, buffer, 8);
	return find_direct(table, keys[0]->values, rows, heads, buffer, width);
}

static pg_attribute_always_inline GvRows
select_marked(const GvJoinTable *table, const Datum *keys, GvRows rows, uint16 *buffer,
			  int width)
{
	const uint64 *bitmap = table->bitmap;
	uint64 low = table->header->summary.low;
	uint64 last = table->bitmap_bytes * BITS_PER_BYTE - 1;
	bool marks[GV_MAX_BATCH_ROWS];

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		uint64 bit = Min((uint64) gv_widen(keys[row], width) - low, last);

		marks[i] = (bitmap[bit / 64] >> (bit % 64)) & 1;
	}
	return gv_rows_marked(rows, marks, buffer);
}

GvRows
gv_join_table_select(const GvJoinTable *table, const GvColumn *key, GvRows rows, uint16 *buffer)
{
	int width = table->keys.keys[0].sides[GV_OUTER].type.typlen;

	if (width == 4)
		return select_marked(table, key->values, rows, buffer, 4);
	return select_marked(table, key->values, rows, buffer, width);
}

void
gv_join_table_gather(const GvJoinTable *table, GvRecordList *list, int column, GvColumn *result)
{
	gv_records_gather(table->store.format, list, column,
					  (table->header->summary.nullable & nullable_bit(column)) != 0, result);
}

void
gv_join_table_codes(const GvJoinTable *table, const uint32 *handles, int count, GvCodes *codes)
{
	/* Two records' handles differ by at least the size of the shortest. */
	int shift =
		pg_leftmost_one_pos32(MAXALIGN(table->store.format->fixed_bytes) / MAXIMUM_ALIGNOF);
	uint64 range = ((uint64) table->header->totals.npages * GV_PAGE_UNITS >> shift) + 1;
	uint32 *of = codes->of;

	codes->dictionary = range <= MAX_CODES ? table->dictionary : 0;
	if (codes->dictionary == 0)
		return;
	codes->range = (uint32) range;
	for (int i = 0; i < count; i++)
		of[i] = handles[i] >> shift;
}

Size
gv_join_table_bytes(const GvJoinTable *table)
{
	return table->header->totals.chunk_bytes + directory_bytes(table->header) +
		   table->bitmap_bytes;
}
