/*
 * table.h
 *		A hash join's table: its records, and a directory of chains over them.
 *
 * The directory is made once every row is in, so it never grows, and is chosen by
 * the keys that really came.  Each step is taken by every process that shares the
 * table, except as noted, and all finish one before any begins the next:
 *
 *		gv_join_table_add()			for each batch
 *		gv_join_table_publish()
 *		gv_join_table_allocate()	by one process
 *		gv_join_table_link()
 *		gv_join_table_find()		for each batch; it writes nothing
 *
 * A chain has its newest record first, as the server's do.
 */
#ifndef GV_JOIN_TABLE_H
#define GV_JOIN_TABLE_H

#include "join/keys.h"
#include "join/store.h"

/* What is known of a table's rows. */
typedef struct GvJoinSummary
{
	uint64 nrows;
	uint64 nullable; /* a bit for each column that has a NULL; the last serves the rest */
	int64 low;		 /* of a key that is one integer */
	int64 high;
} GvJoinSummary;

/* The part of a table that lies in shared memory, if it is shared. */
typedef struct GvJoinTableHeader
{
	GvStoreTotals totals; /* whose lock also covers the summary */
	GvJoinSummary summary;

	bool direct;  /* a key's slot is its distance from summary.low */
	bool chained; /* some chain has several records */
	uint32 nslots;
	dsa_pointer directory;
} GvJoinTableHeader;

typedef struct GvJoinTable
{
	GvJoinKeys keys;
	GvStore store;
	GvJoinTableHeader *header;
	GvJoinSummary added; /* by this process */
	void *directory;
	uint64 *bitmap; /* of the keys, from summary.low on; or NULL */
	Size bitmap_bytes;
	uint64 dictionary; /* tells this table from any other that the process has had */
} GvJoinTable;

extern void gv_join_table_header_init(GvJoinTableHeader *header, Size limit);

/* Frees what a header holds in shared memory.  Nobody may be using it. */
extern void gv_join_table_free_shared(GvJoinTableHeader *header, dsa_area *area);

/* "area" is NULL for a private table.  Destroying a shared one ends only our view of it. */
extern GvJoinTable *gv_join_table_create(MemoryContext parent, GvJoinKeys keys,
										 const GvRecordFormat *format,
										 GvJoinTableHeader *header, dsa_area *area);
extern void gv_join_table_destroy(GvJoinTable *table);

/* Adds the first of the rows, as many as fit, and returns the rest.  A key may be NULL. */
extern GvRows gv_join_table_add(GvJoinTable *table, const GvColumn *const *columns, GvRows rows,
								const uint64 *hashes);

extern void gv_join_table_publish(GvJoinTable *table);
extern void gv_join_table_allocate(GvJoinTable *table);
extern void gv_join_table_link(GvJoinTable *table);

/*
 * Sets heads[row] to the chain where each row's key would be, and returns the rows
 * for which that is not empty.  A direct table needs no hashes, and is exact.
 */
extern GvRows gv_join_table_find(const GvJoinTable *table, const GvColumn *const *keys,
								 GvRows rows, const uint64 *hashes, uint32 *heads,
								 uint16 *buffer);

/* For a table that has a bitmap: narrows to the rows that have a match. */
extern GvRows gv_join_table_select(const GvJoinTable *table, const GvColumn *key, GvRows rows,
								   uint16 *buffer);

extern void gv_join_table_gather(const GvJoinTable *table, GvRecordList *list, int column,
								 GvColumn *result);

/* Makes codes of some handles, unless the table is too large for an array by code to pay. */
extern void gv_join_table_codes(const GvJoinTable *table, const uint32 *handles, int count,
								GvCodes *codes);

extern Size gv_join_table_bytes(const GvJoinTable *table);

/* What a record keeps of its key's hash.  "finisher" is gv_hash_finisher(). */
static inline uint32
gv_record_hash(uint64 hash, uint64 finisher)
{
	return (hash * finisher) >> 32;
}

#endif /* GV_JOIN_TABLE_H */
