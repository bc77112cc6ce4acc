/*
 * key_fixed.c
 *		Keys of fixed width: integers and their like, floats, and uuid.
 */
#include "postgres.h"

#include <math.h>

#include "utils/uuid.h"

#include "base/hash.h"
#include "keys/key.h"

/*
 * The bits that stand for a value.  All NaNs are equal, and so are both zeroes.
 * The rest of a narrow Datum depends on who made it.
 */
static pg_attribute_always_inline uint64
canonical(Datum value, int width, bool is_float)
{
	if (is_float)
	{
		float8 number = width == 4 ? DatumGetFloat4(value) : DatumGetFloat8(value);

		if (number == 0)
			return 0;
		if (isnan(number))
			value = ~(Datum) 0;
	}
	return value & (PG_UINT64_MAX >> (64 - 8 * width));
}

static pg_attribute_always_inline void
hash_words(const Datum *values, GvRows rows, uint64 *hashes, int width, bool is_float)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		hashes[row] = gv_hash_add(hashes[row], canonical(values[row], width, is_float));
	}
}

static pg_attribute_always_inline void
compare_words(const Datum *left, const Datum *right, GvRows rows, bool *differs, int width,
			  bool is_float)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		differs[row] |=
			canonical(left[row], width, is_float) != canonical(right[row], width, is_float);
	}
}

static pg_attribute_always_inline void
pack_words(const Datum *values, GvRows rows, GvPackedRows packed, int width, bool is_float)
{
#pragma GCC unroll 4
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		uint64 word = canonical(values[row], width, is_float);

#ifdef WORDS_BIGENDIAN
		word <<= 64 - 8 * width;
#endif
		memcpy(gv_packed_start(packed, row), &word, sizeof(word));
	}
}

static void
hash_int8(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes)
{
	hash_words(values, rows, hashes, 1, false);
}

static void
compare_int8(GvKey *key, const Datum *left, const Datum *right, GvRows rows, bool *differs)
{
	compare_words(left, right, rows, differs, 1, false);
}

static void
pack_int8(GvKey *key, const Datum *values, GvRows rows, GvPackedRows packed)
{
	pack_words(values, rows, packed, 1, false);
}

static void
hash_int16(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes)
{
	hash_words(values, rows, hashes, 2, false);
}

static void
compare_int16(GvKey *key, const Datum *left, const Datum *right, GvRows rows, bool *differs)
{
	compare_words(left, right, rows, differs, 2, false);
}

static void
pack_int16(GvKey *key, const Datum *values, GvRows rows, GvPackedRows packed)
{
	pack_words(values, rows, packed, 2, false);
}

static void
hash_int32(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes)
{
	hash_words(values, rows, hashes, 4, false);
}

static void
compare_int32(GvKey *key, const Datum *left, const Datum *right, GvRows rows, bool *differs)
{
	compare_words(left, right, rows, differs, 4, false);
}

static void
pack_int32(GvKey *key, const Datum *values, GvRows rows, GvPackedRows packed)
{
	pack_words(values, rows, packed, 4, false);
}

static void
hash_int64(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes)
{
	hash_words(values, rows, hashes, 8, false);
}

static void
compare_int64(GvKey *key, const Datum *left, const Datum *right, GvRows rows, bool *differs)
{
	compare_words(left, right, rows, differs, 8, false);
}

static void
pack_int64(GvKey *key, const Datum *values, GvRows rows, GvPackedRows packed)
{
	pack_words(values, rows, packed, 8, false);
}

static void
hash_float4(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes)
{
	hash_words(values, rows, hashes, 4, true);
}

static void
compare_float4(GvKey *key, const Datum *left, const Datum *right, GvRows rows, bool *differs)
{
	compare_words(left, right, rows, differs, 4, true);
}

static void
pack_float4(GvKey *key, const Datum *values, GvRows rows, GvPackedRows packed)
{
	pack_words(values, rows, packed, 4, true);
}

static void
hash_float8(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes)
{
	hash_words(values, rows, hashes, 8, true);
}

static void
compare_float8(GvKey *key, const Datum *left, const Datum *right, GvRows rows, bool *differs)
{
	compare_words(left, right, rows, differs, 8, true);
}

static void
pack_float8(GvKey *key, const Datum *values, GvRows rows, GvPackedRows packed)
{
	pack_words(values, rows, packed, 8, true);
}

static void
hash_uuid(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		const char *uuid = DatumGetPointer(values[row]);

		hashes[row] =
			gv_hash_add(gv_hash_add(hashes[row], gv_load_word(uuid)), gv_load_word(uuid + 8));
	}
}

static void
compare_uuid(GvKey *key, const Datum *left, const Datum *right, GvRows rows, bool *differs)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		differs[row] |=
			memcmp(DatumGetPointer(left[row]), DatumGetPointer(right[row]), UUID_LEN) != 0;
	}
}

static void
pack_uuid(GvKey *key, const Datum *values, GvRows rows, GvPackedRows packed)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		memcpy(gv_packed_start(packed, row), DatumGetPointer(values[row]), UUID_LEN);
	}
}

const GvKeyKind gv_key_int8 = {hash_int8, compare_int8, pack_int8, 1, .integer = true};
const GvKeyKind gv_key_int16 = {hash_int16, compare_int16, pack_int16, 2, .integer = true};
const GvKeyKind gv_key_int32 = {hash_int32, compare_int32, pack_int32, 4, .integer = true};
const GvKeyKind gv_key_int64 = {hash_int64, compare_int64, pack_int64, 8, .integer = true};
const GvKeyKind gv_key_float4 = {hash_float4, compare_float4, pack_float4, 4};
const GvKeyKind gv_key_float8 = {hash_float8, compare_float8, pack_float8, 8};
const GvKeyKind gv_key_uuid = {hash_uuid, compare_uuid, pack_uuid, UUID_LEN};
