/*
 * records.c
 *		The inner rows of a hash join, as they lie in its table.
 *
 * As in a heap tuple, a varlena with a four-byte header is aligned by zeroes, which
 * no short header is.  A NULL of variable width is stored as an empty value, so that
 * stepping over it needs no test.
 */
#include "postgres.h"

#include "access/tupmacs.h"

#include "join/records.h"

/* A by-reference type's alignment is not known here, so it gets the strictest. */
static int
field_alignment(GvColumnType type)
{
	return type.byval ? type.typlen : MAXIMUM_ALIGNOF;
}

GvRecordFormat
gv_record_format(GvLayout layout)
{
	GvRecordFormat format = {
		.layout = layout,
		.places = palloc(layout.ncolumns * sizeof(int)),
		.variable = palloc(layout.ncolumns * sizeof(int)),
	};
	int offset = sizeof(GvRecord);

	for (int alignment = MAXIMUM_ALIGNOF; alignment > 0; alignment /= 2)
	{
		for (int c = 0; c < layout.ncolumns; c++)
		{
			if (layout.types[c].typlen < 0 || field_alignment(layout.types[c]) != alignment)
				continue;
			format.places[c] = offset;
			offset += (int) TYPEALIGN(alignment, layout.types[c].typlen);
		}
	}
	for (int c = 0; c < layout.ncolumns; c++)
	{
		if (layout.types[c].typlen > 0)
			continue;
		format.places[c] = format.nvariable;
		format.variable[format.nvariable++] = c;
	}
	format.flags = offset;
	format.fixed_bytes = offset + layout.ncolumns / 8 + 1;
	return format;
}

static inline Size
value_size(const char *value, int typlen)
{
	if (likely(typlen == -1 && gv_varlena_is_short(value)))
		return VARSIZE_1B(value);
	return att_addlength_pointer(0, typlen, value);
}

static inline bool
needs_alignment(const char *value, int typlen)
{
	return typlen == -1 && !VARATT_IS_1B(value);
}

void
gv_records_measure(const GvRecordFormat *format, const GvColumn *const *columns, GvRows rows,
				   Size *sizes)
{
	for (int i = 0; i < rows.count; i++)
		sizes[i] = format->fixed_bytes;

	for (int v = 0; v < format->nvariable; v++)
	{
		const GvColumn column = *columns[format->variable[v]];
		int typlen = format->layout.types[format->variable[v]].typlen;

		for (int i = 0; i < rows.count; i++)
		{
			const char *value = DatumGetPointer(column.values[rows.index[i]]);

			if (gv_column_is_null(&column, rows.index[i]))
				sizes[i]++;
			else
				sizes[i] = (needs_alignment(value, typlen) ? MAXALIGN(sizes[i]) : sizes[i]) +
						   value_size(value, typlen);
		}
	}
	for (int i = 0; i < rows.count; i++)
		sizes[i] = MAXALIGN(sizes[i]);
}

/* Copying overruns each value, so this goes first, and a record at a time. */
static void
write_variable(const GvRecordFormat *format, const GvColumn *const *columns, int row, char *to)
{
	for (int v = 0; v < format->nvariable; v++)
	{
		const GvColumn *column = columns[format->variable[v]];
		int typlen = format->layout.types[format->variable[v]].typlen;
		const char *value = DatumGetPointer(column->values[row]);

		if (gv_column_is_null(column, row))
		{
			if (typlen == -1)
				SET_VARSIZE_1B(to, VARHDRSZ_SHORT);
			else
				*to = '\0';
			to++;
			continue;
		}
		while (needs_alignment(value, typlen) && (uintptr_t) to % MAXIMUM_ALIGNOF != 0)
			*to++ = 0;

		Size size = value_size(value, typlen);

		gv_copy_padded(to, value, size);
		to += size;
	}
}

static pg_attribute_always_inline void
write_words(const Datum *values, GvRows rows, GvRecord *const *records, int offset, int width)
{
	for (int i = 0; i < rows.count; i++)
		store_att_byval((char *) records[i] + offset, values[rows.index[i]], width);
}

static void
write_fixed(const GvColumn *column, GvColumnType type, GvRows rows, GvRecord *const *records,
			int offset)
{
	if (type.byval && type.typlen == 8)
		write_words(column->values, rows, records, offset, 8);
	else if (type.byval && type.typlen == 4)
		write_words(column->values, rows, records, offset, 4);
	else if (type.byval)
		write_words(column->values, rows, records, offset, type.typlen);
	else
	{
		for (int i = 0; i < rows.count; i++)
		{
			if (!gv_column_is_null(column, rows.index[i]))
				memcpy((char *) records[i] + offset,
					   DatumGetPointer(column->values[rows.index[i]]), type.typlen);
		}
	}
}

void
gv_records_write(const GvRecordFormat *format, const GvColumn *const *columns, GvRows rows,
				 GvRecord *const *records)
{
	for (int i = 0; format->nvariable > 0 && i < rows.count; i++)
		write_variable(format, columns, rows.index[i],
					   (char *) records[i] + format->fixed_bytes);

	for (int offset = format->flags; offset < format->fixed_bytes; offset++)
	{
		for (int i = 0; i < rows.count; i++)
			((char *) records[i])[offset] = 0;
	}

	for (int c = 0; c < format->layout.ncolumns; c++)
	{
		const GvColumn *column = columns[c];

		if (format->layout.types[c].typlen > 0)
			write_fixed(column, format->layout.types[c], rows, records, format->places[c]);
		for (int i = 0; column->has_nulls && i < rows.count; i++)
			gv_record_flags(format, records[i])[(c + 1) / 8] |= column->nulls[rows.index[i]]
																<< ((c + 1) % 8);
	}
}

/* Finds the value that is at or just after "at", and returns its end. */
static inline const char *
step(const char *at, int typlen, Datum *value)
{
	if (unlikely(typlen == -1 && !VARATT_NOT_PAD_BYTE(at)))
		at += -(uintptr_t) at & (MAXIMUM_ALIGNOF - 1);
	*value = PointerGetDatum(at);
	return at + value_size(at, typlen);
}

Size
gv_record_size(const GvRecordFormat *format, const GvRecord *record)
{
	const char *end = (const char *) record + format->fixed_bytes;
	Datum unused;

	for (int v = 0; v < format->nvariable; v++)
		end = step(end, format->layout.types[format->variable[v]].typlen, &unused);
	return MAXALIGN(end - (const char *) record);
}

static void
gather_variable(const GvRecordFormat *format, GvRecordList *list, int number, Datum *values)
{
	const char **cursors = list->cursors;
	int count = list->count;

	if (list->nstepped == 0 || list->nstepped > number)
	{
		for (int i = 0; i < count; i++)
			cursors[i] = (const char *) list->records[i] + format->fixed_bytes;
		list->nstepped = 0;
	}
	for (; list->nstepped <= number; list->nstepped++)
	{
		int typlen = format->layout.types[format->variable[list->nstepped]].typlen;

		for (int i = 0; i < count; i++)
			cursors[i] = step(cursors[i], typlen, &values[i]);
	}
}

static pg_attribute_always_inline void
gather_fixed(const GvRecordList *list, int offset, Datum *values, bool byval, int width)
{
	GvRecord *const *records = list->records;
	int count = list->count;

#pragma GCC unroll 4
	for (int i = 0; i < count; i++)
		values[i] = fetch_att((const char *) records[i] + offset, byval, width);
}

void
gv_records_gather(const GvRecordFormat *format, GvRecordList *list, int column, bool nullable,
				  GvColumn *result)
{
	GvColumnType type = format->layout.types[column];
	int place = format->places[column];

	if (type.typlen < 0)
		gather_variable(format, list, place, result->values);
	else if (!type.byval)
		gather_fixed(list, place, result->values, false, type.typlen);
	else if (type.typlen == 8)
		gather_fixed(list, place, result->values, true, 8);
	else if (type.typlen == 4)
		gather_fixed(list, place, result->values, true, 4);
	else
		gather_fixed(list, place, result->values, true, type.typlen);

	bool any = false;

	for (int i = 0; nullable && i < list->count; i++)
	{
		result->nulls[i] = gv_record_is_null(format, list->records[i], column);
		any |= result->nulls[i];
	}
	result->has_nulls = any;
}
