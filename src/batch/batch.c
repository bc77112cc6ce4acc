/*
 * batch.c
 *		Columns and row selections.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"
#include "utils/lsyscache.h"

#include "batch/batch.h"
#include "batch/decimal.h"

#define EIGHT_ONES UINT64CONST(0x0101010101010101)

/* Multiplying by this brings the lowest bit of each byte into the highest byte. */
#define BIT_GATHERER UINT64CONST(0x0102040810204080)

uint16 gv_row_numbers[GV_MAX_BATCH_ROWS];

/* Eight row numbers.  The compiler adds them with whatever vectors the baseline has. */
typedef uint16 EightRows __attribute__((vector_size(8 * sizeof(uint16))));

/* For each byte, the numbers of its bits that are set. */
static EightRows set_bits[256];

void
gv_batch_startup(void)
{
	for (int row = 0; row < GV_MAX_BATCH_ROWS; row++)
		gv_row_numbers[row] = row;

	/* A byte's list is its lowest bit's number, and then the list of the rest. */
	for (int byte = 1; byte < lengthof(set_bits); byte++)
	{
		set_bits[byte][0] = pg_rightmost_one_pos32(byte);
		memcpy((uint16 *) &set_bits[byte] + 1, &set_bits[byte & (byte - 1)],
			   7 * sizeof(uint16));
	}
}

GvColumn *
gv_column_create(int capacity, bool decimal)
{
	GvColumn *column = palloc0(sizeof(GvColumn));

	column->values = palloc0(capacity * sizeof(Datum));
	column->nulls = palloc0(capacity * sizeof(bool));
	if (decimal)
		column->scales = palloc0(capacity * sizeof(uint8));
	return column;
}

GvColumnType
gv_column_type(Oid type)
{
	GvColumnType result = {0};

	get_typlenbyval(type, &result.typlen, &result.byval);
	return result;
}

/* Lists the places of the flags that are as wanted, eight at a time.  Returns how many. */
static inline int
list_places(const bool *flags, int count, bool wanted, uint16 *places)
{
	uint64 inversion = wanted ? 0 : EIGHT_ONES;
	EightRows first = {0};
	uint16 *end = places;
	int done = 0;

	for (; done + 8 <= count; done += 8, first += 8)
	{
		uint64 word;

		memcpy(&word, flags + done, sizeof(word));
#ifdef WORDS_BIGENDIAN
		word = pg_bswap64(word);
#endif
		word ^= inversion;

		EightRows selected = set_bits[(word * BIT_GATHERER) >> 56] + first;

		memcpy(end, &selected, sizeof(selected));
		end += (word * EIGHT_ONES) >> 56;
	}
	for (; done < count; done++)
	{
		*end = done;
		end += flags[done] == wanted;
	}
	return (int) (end - places);
}

GvRows
gv_rows_marked(GvRows rows, const bool *marks, uint16 *buffer)
{
	if (gv_rows_dense(rows))
		return (GvRows){buffer, list_places(marks, rows.count, true, buffer)};

	uint16 places[GV_MAX_BATCH_ROWS];
	int count = list_places(marks, rows.count, true, places);

#pragma GCC unroll 4
	for (int i = 0; i < count; i++)
		buffer[i] = rows.index[places[i]];
	return (GvRows){buffer, count};
}

GvRows
gv_rows_where(GvRows rows, const bool *flags, bool wanted, uint16 *buffer)
{
	if (gv_rows_dense(rows))
		return (GvRows){buffer, list_places(flags, rows.count, wanted, buffer)};

	bool marks[GV_MAX_BATCH_ROWS];

#pragma GCC unroll 4
	for (int i = 0; i < rows.count; i++)
		marks[i] = flags[rows.index[i]] == wanted;
	return gv_rows_marked(rows, marks, buffer);
}

GvRows
gv_rows_not_null(GvRows rows, const GvColumn *column, uint16 *buffer)
{
	return column->has_nulls ? gv_rows_where(rows, column->nulls, false, buffer) : rows;
}

GvRows
gv_rows_true(GvRows rows, const GvColumn *column, uint16 *buffer)
{
	const Datum *values = column->values;
	bool marks[GV_MAX_BATCH_ROWS];

	rows = gv_rows_not_null(rows, column, buffer);
	for (int i = 0; i < rows.count; i++)
		marks[i] = DatumGetBool(values[rows.index[i]]);
	return gv_rows_marked(rows, marks, buffer);
}

void
gv_column_merge(GvColumn *result, const GvColumn *source, GvRows rows)
{
	const Datum *from = source->values;
	Datum *to = result->values;

	for (int i = 0; i < rows.count; i++)
		to[rows.index[i]] = from[rows.index[i]];

	if (source->has_nulls)
	{
		bool any = false;

		for (int i = 0; i < rows.count; i++)
		{
			bool isnull = source->nulls[rows.index[i]];

			result->nulls[rows.index[i]] = isnull;
			any |= isnull;
		}
		result->has_nulls |= any;
	}

	if (result->scales != NULL)
	{
		for (int i = 0; i < rows.count; i++)
			result->scales[rows.index[i]] = gv_decimal_scale(source, rows.index[i]);
	}
}

void
gv_column_set_truth(GvColumn *result, GvRows rows, GvRows matches, bool truth)
{
	Datum *values = result->values;

	for (int i = 0; i < rows.count; i++)
		values[rows.index[i]] = BoolGetDatum(!truth);
	for (int i = 0; i < matches.count; i++)
		values[matches.index[i]] = BoolGetDatum(truth);
}

GvRows
gv_rows_except(GvRows rows, GvRows removed, uint16 *buffer)
{
	if (removed.count == 0)
		return rows;

	bool keep[GV_MAX_BATCH_ROWS];
	int first = rows.index[0];

	memset(keep + first, true, rows.index[rows.count - 1] + 1 - first);
	for (int i = 0; i < removed.count; i++)
		keep[removed.index[i]] = false;
	return gv_rows_where(rows, keep, true, buffer);
}
