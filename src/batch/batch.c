/*
 * batch.c
 *		Columns and row selections.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "batch/batch.h"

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
