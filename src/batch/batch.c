/*
 * batch.c
 *		Columns and row selections.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "batch/batch.h"
#include "batch/decimal.h"

uint16 gv_row_numbers[GV_MAX_BATCH_ROWS];

void
gv_batch_startup(void)
{
	for (int row = 0; row < GV_MAX_BATCH_ROWS; row++)
		gv_row_numbers[row] = row;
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

GvRows
gv_rows_where(GvRows rows, const bool *flags, bool wanted, uint16 *buffer)
{
	uint16 *end = buffer;

#pragma GCC unroll 4
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		*end = row;
		end += flags[row] ^ !wanted;
	}
	return (GvRows){buffer, (int) (end - buffer)};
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
	int count = 0;

	rows = gv_rows_not_null(rows, column, buffer);
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		buffer[count] = row;
		count += DatumGetBool(values[row]);
	}
	return (GvRows){buffer, count};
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
	int count = 0;

	memset(keep + first, true, rows.index[rows.count - 1] + 1 - first);
	for (int i = 0; i < removed.count; i++)
		keep[removed.index[i]] = false;
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		buffer[count] = row;
		count += keep[row];
	}
	return (GvRows){buffer, count};
}
