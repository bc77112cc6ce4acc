/*
 * rows.c
 *		How rows that wait to be sorted are packed, and how they compare.
 *
 * A packed row is a bit for each NULL, and then the other values, end to end.  Only
 * a by-reference value is aligned, and not even that if it has a one-byte header,
 * which is never zero and so cannot be taken for padding.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "common/hashfn.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "base/hash.h"
#include "batch/string.h"
#include "sort/order_key.h"
#include "sort/rows.h"

/* Strings that agree for longer are compared whole. */
#define MAX_PREFIX_WORDS 16

GvRowFormat *
gv_row_format_create(List *tlist, List *clauses, bool nullable, bool weighted)
{
	GvRowFormat *format = palloc0(sizeof(GvRowFormat));
	ListCell *cell;

	format->types = palloc(list_length(tlist) * sizeof(GvColumnType));
	foreach(cell, tlist)
		format->types[format->ncolumns++] =
			gv_column_type(exprType((Node *) lfirst_node(TargetEntry, cell)->expr));

	format->keys = palloc(list_length(clauses) * sizeof(GvOrderKey));
	foreach(cell, clauses)
	{
		GvOrderKey *key = &format->keys[format->nkeys++];

		gv_order_key_init(key, lfirst(cell), tlist, key == format->keys);
		format->ncompared = Max(format->ncompared, key->column + 1);
	}

	format->null_bytes = nullable ? BITMAPLEN(format->ncolumns) : 0;
	format->weighted = weighted;
	format->bare = format->ncolumns == 1 && format->types[0].byval && !nullable && !weighted;

	/* A NULL has the same prefix as the least or the greatest value. */
	format->prefix_decides =
		format->nkeys == 0 || (format->nkeys == 1 && format->keys[0].exact && !nullable);
	format->left = palloc(format->ncompared * sizeof(NullableDatum));
	format->right = palloc(format->ncompared * sizeof(NullableDatum));
	return format;
}

static inline Size
reference_size(Datum value, int16 typlen)
{
	return typlen == -1 ? VARSIZE_ANY(DatumGetPointer(value))
						: datumGetSize(value, false, typlen);
}

Size
gv_row_bytes(const GvRowFormat *format, const GvColumn *const *columns, int row)
{
	Size size = format->null_bytes + format->ncolumns * sizeof(Datum);

	for (int c = 0; c < format->ncolumns; c++)
	{
		if (!format->types[c].byval && !gv_column_is_null(columns[c], row))
			size += reference_size(columns[c]->values[row], format->types[c].typlen);
	}
	return gv_packed_bytes(size + sizeof(Datum));
}

uint32
gv_row_hash(const GvRowFormat *format, const GvColumn *const *columns, int row, uint32 seed)
{
	uint64 state = gv_hash_add(GV_HASH_SEED, seed);

	for (int c = 0; c < format->ncolumns; c++)
	{
		Datum value = gv_column_is_null(columns[c], row) ? 0 : columns[c]->values[row];

		if (format->types[c].byval || value == 0)
		{
			state = gv_hash_add(state, value);
			continue;
		}

		const char *data = DatumGetPointer(value);
		Size length = reference_size(value, format->types[c].typlen);

		if (length > GV_PADDING)
			state = gv_hash_add(state, hash_bytes((const unsigned char *) data, (int) length));
		for (Size word = 0; length <= GV_PADDING && word * sizeof(uint64) < length; word++)
			state = gv_hash_add(state, gv_string_word(data, length, word));
	}
	return gv_hash_finish(state) >> 32;
}

/* Writes a whole Datum, of which the value's own bytes come first. */
static inline void
write_by_value(char *to, Datum value, int16 typlen)
{
#ifdef WORDS_BIGENDIAN
	value <<= BITS_PER_BYTE * (sizeof(Datum) - typlen);
#endif
	memcpy(to, &value, sizeof(Datum));
}

static inline Datum
read_by_value(const char *from, int16 typlen)
{
	int16 half;
	int32 word;
	Datum whole;

	switch (typlen)
	{
		case sizeof(char):
			return CharGetDatum(*from);
		case sizeof(int16):
			memcpy(&half, from, sizeof(half));
			return Int16GetDatum(half);
		case sizeof(int32):
			memcpy(&word, from, sizeof(word));
			return Int32GetDatum(word);
		default:
			memcpy(&whole, from, sizeof(whole));
			return whole;
	}
}

void
gv_row_pack(const GvRowFormat *format, const GvColumn *const *columns, int row,
			GvPackedRow *packed)
{
	char *data = packed->data;
	Size size = format->null_bytes;

	for (int i = 0; i < format->null_bytes; i++)
		data[i] = 0;
	for (int c = 0; c < format->ncolumns; c++)
	{
		GvColumnType type = format->types[c];
		Datum value = columns[c]->values[row];

		if (gv_column_is_null(columns[c], row))
			data[c / BITS_PER_BYTE] |= 1 << (c % BITS_PER_BYTE);
		else if (type.byval)
		{
			write_by_value(data + size, value, type.typlen);
			size += type.typlen;
		}
		else
		{
			Size length = reference_size(value, type.typlen);

			if (type.typlen != -1 || !VARATT_IS_1B(DatumGetPointer(value)))
			{
				memset(data + size, 0, MAXIMUM_ALIGNOF);
				size = MAXALIGN(size);
			}
			memcpy(data + size, DatumGetPointer(value), length);
			size += length;
		}
	}
	memset(data + size, 0, MAXIMUM_ALIGNOF);

	if (!AllocSizeIsValid(size))
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("an aggregate's arguments are too large to be sorted")));
	packed->size = size;
	packed->weight = 1;
}

static inline void
unpack(const GvRowFormat *format, Datum row, int ncolumns, NullableDatum *values)
{
	if (format->bare)
	{
		values[0] = (NullableDatum){.value = row};
		return;
	}

	const char *data = gv_packed_row(row)->data;
	Size offset = format->null_bytes;

	for (int c = 0; c < ncolumns; c++)
	{
		GvColumnType type = format->types[c];

		if (format->null_bytes > 0 && (data[c / BITS_PER_BYTE] & (1 << (c % BITS_PER_BYTE))))
			values[c] = (NullableDatum){.isnull = true};
		else if (type.byval)
		{
			values[c] = (NullableDatum){.value = read_by_value(data + offset, type.typlen)};
			offset += type.typlen;
		}
		else
		{
			if (type.typlen != -1 || data[offset] == 0)
				offset = MAXALIGN(offset);
			values[c] = (NullableDatum){.value = PointerGetDatum(data + offset)};
			offset += reference_size(values[c].value, type.typlen);
		}
	}
}

void
gv_row_unpack(const GvRowFormat *format, Datum row, int ncolumns, NullableDatum *values)
{
	unpack(format, row, ncolumns, values);
}

uint64
gv_row_prefix(const GvRowFormat *format, Datum row)
{
	GvOrderKey *key = format->keys;

	if (format->nkeys == 0)
		return 0;
	if (format->bare)
		return gv_order_key_prefix(key, (NullableDatum){.value = row});
	unpack(format, row, key->column + 1, format->left);
	return gv_order_key_prefix(key, format->left[key->column]);
}

/* Text has no zero byte before its end.  NULLs are among the least or the greatest prefixes. */
bool
gv_prefix_goes_on(const GvRowFormat *format, uint64 prefix, int word)
{
	return format->keys[0].bytewise && word + 1 < MAX_PREFIX_WORDS && prefix != 0 &&
		   prefix != PG_UINT64_MAX && (uint8) (prefix ^ format->keys[0].inversion) != 0;
}

uint64
gv_row_later_prefix(const GvRowFormat *format, Datum row, int word)
{
	const GvOrderKey *key = format->keys;

	unpack(format, row, key->column + 1, format->left);
	return gv_order_key_word(format->left[key->column].value, word) ^ key->inversion;
}

int
gv_rows_compare(const GvRowFormat *format, Datum left, Datum right)
{
	int result = 0;

	if (!format->bare && gv_rows_identical(gv_packed_row(left), gv_packed_row(right)))
		return 0;

	unpack(format, left, format->ncompared, format->left);
	unpack(format, right, format->ncompared, format->right);
	for (int k = 0; k < format->nkeys && result == 0; k++)
	{
		GvOrderKey *key = &format->keys[k];

		result =
			gv_order_key_compare(key, format->left[key->column], format->right[key->column]);
	}
	return result;
}
