/*
 * batch.h
 *		Columns and row selections: what every stage passes to the next.
 *
 * A batch is an array of columns and a selection.  A column is indexed by row
 * number; only the selected rows hold anything, and a NULL row has no value.
 * Whoever produces a column owns it, and it lasts until that producer's next
 * batch.
 *
 * A by-reference value in a column lives in an arena, or well inside a page, so
 * GV_PADDING bytes after it can be read.  A varlena may have a short header,
 * be compressed or point into a TOAST table; it is never expanded or indirect.
 * Only the type's own width of a by-value Datum is meaningful.
 */
#ifndef GV_BATCH_H
#define GV_BATCH_H

#include "base/compat.h"
#include "base/prefetch.h"
#include "memory/arena.h"

/* Enough rows to hide a call per batch, few enough for the columns to stay in cache. */
#define GV_MAX_BATCH_ROWS 1024

/* A selection: row numbers in ascending order. */
typedef struct GvRows
{
	const uint16 *index;
	int count;
} GvRows;

/*
 * Small numbers that stand for a column's values, such as which row of a join's table
 * they are from.  Within a dictionary, rows with the same code have the same value in
 * every batch, and all of a batch's columns have the same codes.
 */
typedef struct GvCodes
{
	uint64 dictionary; /* 0 if there are no codes */
	uint32 range;
	uint32 *of; /* by row */
} GvCodes;

typedef struct GvColumn
{
	Datum *values;
	bool *nulls; /* meaningless, and not kept up, unless has_nulls */
	bool has_nulls;

	/* Only for a numeric column in decimal form; see decimal.h. */
	int scale;
	uint8 *scales;

	GvCodes codes;
} GvColumn;

/* How a column's values are laid out. */
typedef struct GvColumnType
{
	int16 typlen;
	bool byval;
	bool decimal; /* numeric, in decimal form */
} GvColumnType;

extern uint16 gv_row_numbers[GV_MAX_BATCH_ROWS];

extern void gv_batch_startup(void);

/* Allocates a column of zeroes in the current memory context. */
extern GvColumn *gv_column_create(int capacity, bool decimal);

extern GvColumnType gv_column_type(Oid type);

/* Copies some rows into a column of the same type, in which they are not NULL. */
extern void gv_column_merge(GvColumn *result, const GvColumn *source, GvRows rows);

/* Gives "matches" the value "truth", and the rest of "rows" its opposite. */
extern void gv_column_set_truth(GvColumn *result, GvRows rows, GvRows matches, bool truth);

/*
 * The narrowing functions write their result to "buffer", which may be the
 * one that "rows" uses, or return "rows" itself if nothing is removed.
 */
extern GvRows gv_rows_where(GvRows rows, const bool *flags, bool wanted, uint16 *buffer);
extern GvRows gv_rows_not_null(GvRows rows, const GvColumn *column, uint16 *buffer);
extern GvRows gv_rows_true(GvRows rows, const GvColumn *column, uint16 *buffer);

/*
 * Keeps rows.index[i] if marks[i].  A loop that tests rows should mark them, and not append
 * them to a list.  Virtual machines often disable speculative store bypass, and then every
 * load waits until it is known where the last row goes, so no two rows' work overlaps.
 */
extern GvRows gv_rows_marked(GvRows rows, const bool *marks, uint16 *buffer);

/* "removed" is a subset of "rows", and may use "buffer" too. */
extern GvRows gv_rows_except(GvRows rows, GvRows removed, uint16 *buffer);

/* Selects rows 0 .. count - 1. */
static inline GvRows
gv_rows_first(int count)
{
	return (GvRows){gv_row_numbers, count};
}

/* Is this a selection of rows 0 .. count - 1?  A kernel can then ignore the index. */
static inline bool
gv_rows_dense(GvRows rows)
{
	return rows.count == 0 || rows.index[rows.count - 1] == rows.count - 1;
}

/* The row to prefetch for, while a loop is at rows.index[i]. */
static inline int
gv_row_ahead(GvRows rows, int i)
{
	return rows.index[Min(i + GV_PREFETCH_DISTANCE, rows.count - 1)];
}

static inline bool
gv_column_is_null(const GvColumn *column, int row)
{
	return column->has_nulls && column->nulls[row];
}

static inline void
gv_column_set_null(GvColumn *column, int row)
{
	column->nulls[row] = true;
	column->has_nulls = true;
}

/* Is this the usual varlena, stored whole behind a one-byte header? */
static inline bool
gv_varlena_is_short(const char *varlena)
{
	return VARATT_IS_1B(varlena) && !VARATT_IS_1B_E(varlena);
}

#endif /* GV_BATCH_H */
