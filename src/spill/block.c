/*
 * block.c
 *		Rows of a batch as a block of bytes, column by column, and back.
 *
 * Each column is a byte that says whether null flags follow, those flags as bits,
 * and the values that are not NULL:
 *
 * - by value: each of the type's width;
 * - by reference: each MAXALIGNed unless it has a short header.  Padding is
 *   zero, which no short header is;
 * - decimal: the column's scale, each row's if they differ, the integers, and
 *   then the boxed values as above.
 *
 * Decoded values point into the block.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tupmacs.h"
#include "utils/datum.h"

#include "base/compat.h"
#include "batch/decimal.h"
#include "spill/block.h"

#define INITIAL_BUFFER_BYTES 1024

/* A batch that takes little memory may take far more here: a join repeats long values. */
#define MAX_BLOCK_BYTES ((Size) 1024 * 1024)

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

static void
encode_nulls(GvBlockBuffer *buffer, const bool *nulls, GvRows rows)
{
	uint8 *bits = (uint8 *) append(buffer, BITMAPLEN(rows.count));

	memset(bits, 0, BITMAPLEN(rows.count));
	for (int i = 0; i < rows.count; i++)
		bits[i / BITS_PER_BYTE] |= nulls[rows.index[i]] << (i % BITS_PER_BYTE);
}

/* A by-value Datum of any width, for copying to and from places that are not aligned. */
typedef union Word
{
	char one;
	int16 two;
	int32 four;
	Datum eight;
} Word;

static pg_attribute_always_inline void
pack_words(char *to, const Datum *values, GvRows rows, int typlen)
{
	for (int i = 0; i < rows.count; i++, to += typlen)
	{
		Word word;

		store_att_byval(&word, values[rows.index[i]], typlen);
		memcpy(to, &word, typlen);
	}
}

static inline void
encode_words(GvBlockBuffer *buffer, const Datum *values, GvRows rows, int typlen)
{
	char *to = append(buffer, (Size) rows.count * typlen);

	if (typlen == 8)
		pack_words(to, values, rows, 8);
	else if (typlen == 4)
		pack_words(to, values, rows, 4);
	else if (typlen == 2)
		pack_words(to, values, rows, 2);
	else
		pack_words(to, values, rows, 1);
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

		if (column->scales[row] == GV_DECIMAL_BOXED)
			encode_reference(buffer, column->values[row], -1);
	}
}

/* Gives up if there are several rows, and they are too long for one block. */
static bool
encode_columns(GvBlockBuffer *buffer, GvLayout layout, const GvColumn *const *columns,
			   GvRows rows)
{
	uint16 selection[GV_MAX_BATCH_ROWS];
	Size most = rows.count > 1 ? MAX_BLOCK_BYTES : SIZE_MAX;

	buffer->size = sizeof(GvBlockHeader);
	for (int c = 0; c < layout.ncolumns; c++)
	{
		const GvColumn *column = columns[c];
		GvColumnType type = layout.types[c];
		GvRows present = gv_rows_not_null(rows, column, selection);

		*(bool *) append(buffer, 1) = present.count < rows.count;
		if (present.count < rows.count)
			encode_nulls(buffer, column->nulls, rows);

		if (type.decimal)
			encode_decimals(buffer, column, present);
		else if (type.byval)
			encode_words(buffer, column->values, present, type.typlen);
		else
		{
			for (int i = 0; i < present.count; i++)
			{
				if (unlikely(buffer->size > most))
					return false;
				encode_reference(buffer, column->values[present.index[i]], type.typlen);
			}
		}
	}
	align(buffer);
	return true;
}

GvRows
gv_block_encode(GvBlockBuffer *buffer, GvLayout layout, const GvColumn *const *columns,
				GvRows *rows)
{
	GvRows taken = *rows;

	if (buffer->data == NULL)
	{
		buffer->data = MemoryContextAlloc(buffer->context, INITIAL_BUFFER_BYTES);
		buffer->allocated = INITIAL_BUFFER_BYTES;
	}
	while (!encode_columns(buffer, layout, columns, taken))
		taken.count /= 2;

	Size units = (buffer->size - sizeof(GvBlockHeader)) / MAXIMUM_ALIGNOF;

	if (units > PG_UINT32_MAX)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("rows are too large to be written to a temporary file")));
	*(GvBlockHeader *) buffer->data = (GvBlockHeader){units, taken.count};
	*rows = (GvRows){rows->index + taken.count, rows->count - taken.count};
	return taken;
}

static inline Size
reference_bytes(Datum value, int typlen)
{
	if (typlen == -1 && VARATT_IS_1B(DatumGetPointer(value)))
		return VARSIZE_ANY(DatumGetPointer(value));
	return MAXALIGN(datumGetSize(value, false, typlen));
}

static Size
column_bytes(const GvColumn *column, GvColumnType type, GvRows present)
{
	Size bytes = 0;

	if (type.decimal && column->scale != GV_DECIMAL_MIXED)
		return present.count * sizeof(int64);
	if (type.typlen > 0)
		return (Size) present.count * type.typlen;

	for (int i = 0; i < present.count; i++)
	{
		int row = present.index[i];

		if (type.decimal)
			bytes += sizeof(int64) + sizeof(uint8);
		if (!type.decimal || column->scales[row] == GV_DECIMAL_BOXED)
			bytes += reference_bytes(column->values[row], type.typlen);
	}
	return bytes;
}

Size
gv_block_bytes(GvLayout layout, const GvColumn *const *columns, GvRows rows)
{
	uint16 selection[GV_MAX_BATCH_ROWS];
	Size bytes = 0;

	for (int c = 0; c < layout.ncolumns; c++)
	{
		GvRows present = gv_rows_not_null(rows, columns[c], selection);

		if (present.count < rows.count)
			bytes += BITMAPLEN(rows.count);
		bytes += column_bytes(columns[c], layout.types[c], present);
	}
	return bytes;
}

/* Narrows "rows", which are consecutive, to those that have a value. */
static const char *
decode_nulls(const char *from, GvColumn *column, GvRows *rows, uint16 *selection)
{
	bool has_nulls = *(const bool *) from++;
	int first = rows->index[0];
	int count = rows->count;

	if (has_nulls && !column->has_nulls)
		memset(column->nulls, false, first);
	column->has_nulls |= has_nulls;
	if (!has_nulls)
	{
		if (column->has_nulls)
			memset(column->nulls + first, false, count);
		return from;
	}

	for (int i = 0; i < count; i++)
		column->nulls[first + i] = (from[i / BITS_PER_BYTE] >> (i % BITS_PER_BYTE)) & 1;
	*rows = gv_rows_not_null(*rows, column, selection);
	return from + BITMAPLEN(count);
}

static pg_attribute_always_inline void
unpack_words(const char *from, Datum *values, GvRows rows, int typlen)
{
	for (int i = 0; i < rows.count; i++, from += typlen)
	{
		Word word;

		memcpy(&word, from, typlen);
		values[rows.index[i]] = fetch_att(&word, true, typlen);
	}
}

static const char *
decode_words(const char *from, Datum *values, GvRows rows, int typlen)
{
	bool no_gaps = rows.count > 0 && rows.index[rows.count - 1] - rows.index[0] < rows.count;

	if (typlen == 8 && no_gaps)
		memcpy(values + rows.index[0], from, rows.count * sizeof(Datum));
	else if (typlen == 8)
		unpack_words(from, values, rows, 8);
	else if (typlen == 4)
		unpack_words(from, values, rows, 4);
	else if (typlen == 2)
		unpack_words(from, values, rows, 2);
	else
		unpack_words(from, values, rows, 1);
	return from + (Size) rows.count * typlen;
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
decode_decimals(const char *from, GvColumn *column, int first, int count, GvRows present)
{
	int scale = (int) *(const int8 *) from++;

	from = decode_words(from, column->values, present, sizeof(int64));
	column->scale = first == 0 || scale == column->scale ? scale : GV_DECIMAL_MIXED;
	memset(column->scales + first, Max(scale, 0), count);
	if (scale != GV_DECIMAL_MIXED)
		return from;

	const uint8 *scales = (const uint8 *) from;

	from += present.count;
	for (int i = 0; i < present.count; i++)
	{
		int row = present.index[i];

		column->scales[row] = scales[i];
		if (scales[i] == GV_DECIMAL_BOXED)
			from = decode_reference(from, &column->values[row], -1);
	}
	return from;
}

static void
decode(GvBlockReader *reader, const char *from, int first, int count)
{
	uint16 selection[GV_MAX_BATCH_ROWS];

	for (int c = 0; c < reader->layout.ncolumns; c++)
	{
		GvColumn *column = reader->columns[c];
		GvColumnType type = reader->layout.types[c];
		GvRows present = {gv_row_numbers + first, count};

		from = decode_nulls(from, column, &present, selection);
		if (type.decimal)
			from = decode_decimals(from, column, first, count, present);
		else if (type.byval)
			from = decode_words(from, column->values, present, type.typlen);
		else
		{
			for (int i = 0; i < present.count; i++)
				from = decode_reference(from, &column->values[present.index[i]], type.typlen);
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

void
gv_block_reader_reset(GvBlockReader *reader)
{
	reader->held.nrows = 0;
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
