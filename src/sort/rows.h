/*
 * rows.h
 *		How rows that wait to be sorted are packed, and how they compare.
 *
 * What moves in a sort is an entry: a row, and a number that is in the order of its
 * first key.  Rows whose prefixes differ need no other comparison.
 */
#ifndef GV_SORT_ROWS_H
#define GV_SORT_ROWS_H

#include "nodes/pg_list.h"

#include "batch/batch.h"

/* It is MAXALIGNed, and its padding is zero, so equal bytes mean equal values. */
typedef struct GvPackedRow
{
	uint32 size;   /* of data */
	uint32 weight; /* how many rows it stands for */
	char data[FLEXIBLE_ARRAY_MEMBER];
} GvPackedRow;

typedef struct GvEntry
{
	uint64 prefix;
	Datum row; /* a GvPackedRow, or the value itself if the format is bare */
} GvEntry;

typedef struct GvRowFormat
{
	int ncolumns;
	GvColumnType *types;
	int nkeys;
	struct GvOrderKey *keys;
	int null_bytes;		 /* at the head of a packed row */
	bool weighted;		 /* identical rows may be kept as one */
	bool bare;			 /* a row is one Datum, which is never NULL */
	bool prefix_decides; /* rows with equal prefixes tie */
	int ncompared;		 /* no key is beyond so many columns */
	NullableDatum *left; /* scratch for comparing */
	NullableDatum *right;
} GvRowFormat;

/*
 * Describes rows of a target list's columns, in the order of some SortGroupClauses.
 * This reads the catalogs.  Unless "nullable", no column is ever NULL.
 */
extern GvRowFormat *gv_row_format_create(List *tlist, List *clauses, bool nullable,
										 bool weighted);

/* The most that a row takes when packed, with its header. */
extern Size gv_row_bytes(const GvRowFormat *format, const GvColumn *const *columns, int row);

/* Rows that would be identical when packed nearly always have the same hash. */
extern uint32 gv_row_hash(const GvRowFormat *format, const GvColumn *const *columns, int row,
						  uint32 seed);

/* Packs a row with a weight of one.  It is padded to a multiple of MAXIMUM_ALIGNOF. */
extern void gv_row_pack(const GvRowFormat *format, const GvColumn *const *columns, int row,
						GvPackedRow *packed);

/* Reads the first "ncolumns" of an entry's row.  By-reference values point into it. */
extern void gv_row_unpack(const GvRowFormat *format, Datum row, int ncolumns,
						  NullableDatum *values);

extern uint64 gv_row_prefix(const GvRowFormat *format, Datum row);

/* Do rows that agree up to this word of their first key, and in it, have a next one? */
extern bool gv_prefix_goes_on(const GvRowFormat *format, uint64 prefix, int word);
extern uint64 gv_row_later_prefix(const GvRowFormat *format, Datum row, int word);

extern int gv_rows_compare(const GvRowFormat *format, Datum left, Datum right);

static inline GvPackedRow *
gv_packed_row(Datum row)
{
	return (GvPackedRow *) DatumGetPointer(row);
}

static inline Size
gv_packed_bytes(Size size)
{
	return offsetof(GvPackedRow, data) + MAXALIGN(size);
}

static inline bool
gv_rows_identical(const GvPackedRow *left, const GvPackedRow *right)
{
	return left->size == right->size && memcmp(left->data, right->data, left->size) == 0;
}

static inline int
gv_entries_compare(const GvRowFormat *format, const GvEntry *left, const GvEntry *right)
{
	if (left->prefix != right->prefix)
		return left->prefix < right->prefix ? -1 : 1;
	return format->prefix_decides ? 0 : gv_rows_compare(format, left->row, right->row);
}

#endif /* GV_SORT_ROWS_H */
