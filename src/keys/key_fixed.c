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

/* Defines a kind, with methods such as hash_int32() in which the width is a literal. */
#define WORD_KIND(name, width, is_float)                                                       \
	static void hash_##name(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes)      \
	{                                                                                          \
		hash_words(values, rows, hashes, width, is_float);                                     \
	}                                                                                          \
	static void compare_##name(GvKey *key, const Datum *left, const Datum *right, GvRows rows, \
							   bool *differs)                                                  \
	{                                                                                          \
		compare_words(left, right, rows, differs, width, is_float);                            \
	}                                                                                          \
	static void pack_##name(GvKey *key, const Datum *values, GvRows rows, GvPackedRows packed) \
	{                                                                                          \
		pack_words(values, rows, packed, width, is_float);                                     \
	}                                                                                          \
	const GvKeyKind gv_key_##name = {hash_##name, compare_##name, pack_##name, width,          \
									 .integer = !(is_float)}

WORD_KIND(byte, 1, false);
WORD_KIND(int16, 2, false);
WORD_KIND(int32, 4, false);
WORD_KIND(int64, 8, false);
WORD_KIND(float4, 4, true);
WORD_KIND(float8, 8, true);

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

const GvKeyKind gv_key_uuid = {hash_uuid, compare_uuid, pack_uuid, UUID_LEN};
