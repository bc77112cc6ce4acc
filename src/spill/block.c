/*
 * block.c
 *		Rows of a batch as a block of bytes, column by column, and back.
 *
 * Each column is a byte that says whether null flags follow, those flags, and
 * the values:
 *
 * - by value: one of the type's width for every row;
 * - by reference: those that are not NULL, each MAXALIGNed unless it has a short
 *   header.  Padding is zero, which no short header is;
 * - decimal: the column's scale, each row's if they differ, the integers, and
 *   then the boxed values as above.
 *
 * Decoded values point into the block.
 */
#include "postgres.h"

#include "utils/datum.h"

#include "base/compat.h"
#include "batch/decimal.h"
#include "spill/block.h"

#define INITIAL_BUFFER_BYTES 1024

struct GvBlockReader
{
	GvLayout layout;
	int capacity;
	Size max_bytes;
	GvColumn **columns;
	GvArena arena;
	GvBlockHeader held; /* of a block that did not fit the last batch, if nrows > 0 */
};

/* Returns the buffer's end, with room for "bytes" and GV_PADDING more. */
static inline char *
make_room(GvBlockBuffer *buffer, Size bytes)
{
	Size needed = buffer->size + bytes + GV_PADDING;

	if (unlikely(needed > buffer->allocated))
	{
		buffer->allocated = Max(needed, 2 * buffer->allocated);
		buffer->data = repalloc_huge(buffer->data, buffer->allocated);
	}
	return buffer->data + buffer->size;
}

static inline char *
append(GvBlockBuffer *buffer, Size bytes)
{
	char *end = make_room(buffer, bytes);

	buffer->size += bytes;
	return end;
}

static inline void
align(GvBlockBuffer *buffer)
{
	memset(make_room(buffer, 0), 0, MAXIMUM_ALIGNOF);
	buffer->size = MAXALIGN(buffer->size);
}

static inline void
encode_bytes(GvBlockBuffer *buffer, const void *bytes, GvRows rows)
{
	char *to = append(buffer, rows.count);

	for (int i = 0; i < rows.count; i++)
		to[i] = ((const char *) bytes)[rows.index[i]];
}

/* Narrow types travel as 32 bits, which keep whatever extension their Datums had. */
static inline void
encode_words(GvBlockBuffer *buffer, const Datum *values, GvRows rows, int typlen)
{
	char *to = append(buffer, rows.count * (typlen == 8 ? sizeof(int64) : sizeof(int32)));

	if (typlen == 8)
	{
		for (int i = 0; i < rows.count; i++)
			memcpy(to + i * sizeof(int64), &values[rows.index[i]], sizeof(int64));
		return;
	}
	for (int i = 0; i < rows.count; i++)
	{
		int32 word = DatumGetInt32(values[rows.index[i]]);

		memcpy(to + i * sizeof(int32), &word, sizeof(int32));
	}
}

static inline void
encode_reference(GvBlockBuffer *buffer, Datum value, int typlen)
{
	const char *from = DatumGetPointer(value);

	if (typlen == -1 && VARATT_IS_1B(from))
	{
		Size size = VARSIZE_ANY(from);

		gv_copy_padded(append(buffer, size), from, size);
		return;
	}

	Size size = typlen > 0 ? (Size) typlen : datumGetSize(value, false, typlen);

	align(buffer);
	gv_copy_padded(append(buffer, size), from, size);
}

static void
encode_decimals(GvBlockBuffer *buffer, const GvColumn *column, GvRows rows)
{
	*(int8 *) append(buffer, 1) = (int8) column->scale;
	encode_words(buffer, column->values, rows, sizeof(int64));
	if (column->scale != GV_DECIMAL_MIXED)
		return;

	encode_bytes(buffer, column->scales, rows);
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		if (!gv_column_is_null(column, row) && column->scales[row] == GV_DECIMAL_BOXED)
			encode_reference(buffer, column->values[row], -1);
	}
}

void
gv_block_encode(GvBlockBuffer *buffer, GvLayout layout, const GvColumn *const *columns,
				GvRows rows)
{
	uint16 present[GV_MAX_BATCH_ROWS];

	if (buffer->data == NULL)
	{
		buffer->data = MemoryContextAlloc(buffer->context, INITIAL_BUFFER_BYTES);
		buffer->allocated = INITIAL_BUFFER_BYTES;
	}
	buffer->size = sizeof(GvBlockHeader);
	for (int c = 0; c < layout.ncolumns; c++)
	{
		const GvColumn *column = columns[c];
		GvColumnType type = layout.types[c];

		*(bool *) append(buffer, 1) = column->has_nulls;
		if (column->has_nulls)
			encode_bytes(buffer, column->nulls, rows);

		if (type.decimal)
			encode_decimals(buffer, column, rows);
		else if (type.byval)
			encode_words(buffer, column->values, rows, type.typlen);
		else
		{
			GvRows values = gv_rows_not_null(rows, column, present);

			for (int i = 0; i < values.count; i++)
				encode_reference(buffer, column->values[values.index[i]], type.typlen);
		}
	}
	align(buffer);

	Size units = (buffer->size - sizeof(GvBlockHeader)) / MAXIMUM_ALIGNOF;

	if (units > PG_UINT32_MAX)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("rows are too large to be written to a temporary file")));
	*(GvBlockHeader *) buffer->data = (GvBlockHeader){units, rows.count};
}

static const char *
decode_nulls(const char *from, GvColumn *column, int first, int count)
{
	bool has_nulls = *(const bool *) from++;

	if (has_nulls && !column->has_nulls)
		memset(column->nulls, false, first);
	column->has_nulls |= has_nulls;

	if (has_nulls)
		memcpy(column->nulls + first, from, count);
	else if (column->has_nulls)
		memset(column->nulls + first, false, count);
	return has_nulls ? from + count : from;
}

static const char *
decode_words(const char *from, Datum *values, int count, int typlen)
{
	if (typlen == 8)
	{
		memcpy(values, from, count * sizeof(int64));
		return from + count * sizeof(int64);
	}
	for (int i = 0; i < count; i++, from += sizeof(int32))
	{
		int32 word;

		memcpy(&word, from, sizeof(int32));
		values[i] = Int32GetDatum(word);
	}
	return from;
}

static inline const char *
decode_reference(const char *from, Datum *value, int typlen)
{
	if (typlen == -1 && VARATT_IS_1B(from))
	{
		*value = PointerGetDatum(from);
		return from + VARSIZE_ANY(from);
	}
	from += -(uintptr_t) from & (MAXIMUM_ALIGNOF - 1);
	*value = PointerGetDatum(from);
	return from + (typlen > 0 ? (Size) typlen : datumGetSize(*value, false, typlen));
}

static const char *
decode_decimals(const char *from, GvColumn *column, int first, int count)
{
	int scale = (int) *(const int8 *) from++;

	from = decode_words(from, column->values + first, count, sizeof(int64));
	column->scale = first == 0 || scale == column->scale ? scale : GV_DECIMAL_MIXED;
	if (scale != GV_DECIMAL_MIXED)
	{
		memset(column->scales + first, scale, count);
		return from;
	}

	memcpy(column->scales + first, from, count);
	from += count;
	for (int row = first; row < first + count; row++)
	{
		if (!gv_column_is_null(column, row) && column->scales[row] == GV_DECIMAL_BOXED)
			from = decode_reference(from, &column->values[row], -1);
	}
	return from;
}

static void
decode(GvBlockReader *reader, const char *from, int first, int count)
{
	for (int c = 0; c < reader->layout.ncolumns; c++)
	{
		GvColumn *column = reader->columns[c];
		GvColumnType type = reader->layout.types[c];

		from = decode_nulls(from, column, first, count);
		if (type.decimal)
			from = decode_decimals(from, column, first, count);
		else if (type.byval)
			from = decode_words(from, column->values + first, count, type.typlen);
		else
		{
			for (int row = first; row < first + count; row++)
			{
				if (!gv_column_is_null(column, row))
					from = decode_reference(from, &column->values[row], type.typlen);
			}
		}
	}
}

GvBlockReader *
gv_block_reader_create(GvLayout layout, int capacity, Size max_bytes)
{
	GvBlockReader *reader = palloc(sizeof(GvBlockReader));

	*reader = (GvBlockReader){.layout = layout, .capacity = capacity, .max_bytes = max_bytes};
	reader->columns = palloc(layout.ncolumns * sizeof(GvColumn *));
	for (int c = 0; c < layout.ncolumns; c++)
		reader->columns[c] = gv_column_create(capacity, layout.types[c].decimal);
	gv_arena_init(&reader->arena, CurrentMemoryContext);
	return reader;
}

int
gv_block_reader_next(GvBlockReader *reader, GvBlockStream *stream,
					 const GvColumn *const **columns)
{
	GvBlockHeader *header = &reader->held;
	int nrows = 0;

	gv_arena_reset(&reader->arena);
	for (int c = 0; c < reader->layout.ncolumns; c++)
		reader->columns[c]->has_nulls = false;

	while ((nrows == 0 || gv_arena_used(&reader->arena) < reader->max_bytes) &&
		   (header->nrows > 0 || stream->read(stream, header, sizeof(GvBlockHeader))) &&
		   nrows + (int) header->nrows <= reader->capacity)
	{
		Size size = (Size) header->size * MAXIMUM_ALIGNOF;
		char *body = gv_arena_alloc(&reader->arena, size, MAXIMUM_ALIGNOF);

		if (size > 0 && !stream->read(stream, body, size))
			elog(ERROR, "unexpected end of spilled rows");
		decode(reader, body, nrows, (int) header->nrows);
		nrows += (int) header->nrows;
		header->nrows = 0;
	}
	if (nrows == 0 && header->nrows > 0)
		elog(ERROR, "spilled block has more rows than a batch");
	*columns = (const GvColumn *const *) reader->columns;
	return nrows;
}
