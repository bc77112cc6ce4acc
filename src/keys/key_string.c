/*
 * key_string.c
 *		Keys that are equal when their bytes are: text and varchar under a
 *		deterministic collation, bytea, and bpchar without its trailing spaces.
 *
 * A toasted value is fetched, used and freed on the spot, so memory never holds
 * a batch of them.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "base/compat.h"
#include "base/cpu.h"
#include "base/hash.h"
#include "base/prefetch.h"
#include "keys/key.h"

StaticAssertDecl(GV_PACKED_BYTES == GV_PADDING, "a packed value is copied as one block");

typedef struct Payload
{
	const char *data; /* padded, if it is at most GV_PACKED_BYTES long */
	uint32 length;
	void *fetched; /* to be freed */
} Payload;

#if GV_X86
static inline GV_AVX2 uint32
trim_avx2(const char *data, uint32 length)
{
	if (unlikely(length > GV_PADDING))
		return gv_string_trim((GvString){data, length}).length;

	uint64 spaces = (uint32) _mm256_movemask_epi8(
		_mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i_u *) data), _mm256_set1_epi8(' ')));

	return pg_leftmost_one_pos64(_bzhi_u64(~spaces, length) << 1 | 1);
}
#endif

static pg_noinline Payload
fetch_payload(Datum value, bool trimmed)
{
	CHECK_FOR_INTERRUPTS();

	char *plain = (char *) detoast_attr((struct varlena *) DatumGetPointer(value));
	uint32 length = VARSIZE(plain) - VARHDRSZ;

	if (trimmed)
		length = gv_string_trim((GvString){VARDATA(plain), length}).length;
	if (length > GV_PACKED_BYTES)
		return (Payload){VARDATA(plain), length, plain};

	char *padded = palloc0(GV_PACKED_BYTES);

	memcpy(padded, VARDATA(plain), length);
	pfree(plain);
	return (Payload){padded, length, padded};
}

static pg_attribute_always_inline Payload
open_payload(Datum value, bool trimmed)
{
	GvString string;

	if (!gv_string_get(value, &string))
		return fetch_payload(value, trimmed);
	return (Payload){string.data,
					 trimmed ? gv_trimmed_length(string.data, string.length) : string.length};
}

static inline void
close_payload(Payload payload)
{
	if (unlikely(payload.fetched != NULL))
		pfree(payload.fetched);
}

static pg_attribute_always_inline void
hash_strings(const Datum *values, GvRows rows, uint64 *hashes, bool trimmed)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		Payload string = open_payload(values[row], trimmed);
		uint64 hash = hashes[row];

		if (string.length <= GV_SHORT_BYTES)
		{
			hash = gv_hash_add(hash, gv_string_word(string.data, string.length, 0));
			hash = gv_hash_add(hash + string.length,
							   gv_string_word(string.data, string.length, 1));
		}
		else
			hash = gv_hash_add(hash, gv_hash_bytes(string.data, string.length));
		hashes[row] = hash;
		close_payload(string);
	}
}

static inline bool
bytes_differ(const char *left, const char *right, uint32 length)
{
	if (length > GV_SHORT_BYTES)
		return memcmp(left, right, length) != 0;
	return ((gv_string_word(left, length, 0) ^ gv_string_word(right, length, 0)) |
			(gv_string_word(left, length, 1) ^ gv_string_word(right, length, 1))) != 0;
}

static pg_attribute_always_inline void
compare_strings(const Datum *left, const Datum *right, GvRows rows, bool *differs, bool trimmed)
{
	/* The right side is a group's stored key, and so may be anywhere. */
	for (int i = 0; i < rows.count; i++)
	{
		gv_prefetch_far(DatumGetPointer(right[rows.index[i]]));
		gv_prefetch_far(DatumGetPointer(right[rows.index[i]]) + GV_CACHE_LINE_BYTES - 1);
	}

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		Payload a = open_payload(left[row], trimmed);
		Payload b = open_payload(right[row], trimmed);

		gv_prefetch_ends(DatumGetPointer(right[gv_row_ahead(rows, i)]), GV_CACHE_LINE_BYTES);
		differs[row] |= a.length != b.length || bytes_differ(a.data, b.data, a.length);
		close_payload(a);
		close_payload(b);
	}
}

/*
 * The packed form is a varlena with a short header.  That tells \x61 from \x6100,
 * and one column's end from the next one's start.  "trimmer" is a literal, or NULL.
 */
static pg_attribute_always_inline void
pack_strings(const Datum *values, GvRows rows, GvPackedRows packed,
			 uint32 (*trimmer)(const char *data, uint32 length))
{
	bool trimmed = trimmer != NULL;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		const char *pointer = DatumGetPointer(values[row]);
		char *end = gv_packed_end(packed, row);

		if (likely(gv_varlena_is_short(pointer)))
		{
			uint32 size = VARSIZE_1B(pointer);

			if (trimmed)
				size = VARHDRSZ_SHORT + trimmer(VARDATA_1B(pointer), size - VARHDRSZ_SHORT);
			gv_packed_advance(packed, row, size);
			gv_copy_block(end, pointer);
			if (trimmed)
				SET_VARSIZE_1B(end, size);
			continue;
		}

		Payload string = open_payload(values[row], trimmed);

		gv_packed_advance(packed, row, VARHDRSZ_SHORT + string.length);
		SET_VARSIZE_1B(end, VARHDRSZ_SHORT + string.length);
		memcpy(VARDATA_1B(end), string.data, GV_PACKED_BYTES);
		close_payload(string);
	}
}

static bool
measure_bytes_key(const Datum *values, GvRows rows, uint8 *lengths)
{
#pragma GCC unroll 4
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		const char *pointer = DatumGetPointer(values[row]);

		if (unlikely(!gv_varlena_is_short(pointer)))
			return false;
		lengths[row] = Min(VARSIZE_1B(pointer), GV_UNPACKABLE);
	}
	return true;
}

static void
hash_bytes_key(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes)
{
	hash_strings(values, rows, hashes, false);
}

static void
compare_bytes_key(GvKey *key, const Datum *left, const Datum *right, GvRows rows, bool *differs)
{
	compare_strings(left, right, rows, differs, false);
}

static void
pack_bytes(const Datum *values, GvRows rows, GvPackedRows packed)
{
	pack_strings(values, rows, packed, NULL);
}

GV_CLONE(void, pack_bytes, (const Datum *values, GvRows rows, GvPackedRows packed),
		 (values, rows, packed));

static void
pack_bytes_key(GvKey *key, const Datum *values, GvRows rows, GvPackedRows packed)
{
	pack_bytes_cloned(values, rows, packed);
}

static void
hash_bpchar_key(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes)
{
	hash_strings(values, rows, hashes, true);
}

static void
compare_bpchar_key(GvKey *key, const Datum *left, const Datum *right, GvRows rows,
				   bool *differs)
{
	compare_strings(left, right, rows, differs, true);
}

#if GV_X86
static GV_AVX2 __attribute__((flatten)) void
pack_bpchar_avx2(const Datum *values, GvRows rows, GvPackedRows packed)
{
	pack_strings(values, rows, packed, trim_avx2);
}
#endif

static void
pack_bpchar_key(GvKey *key, const Datum *values, GvRows rows, GvPackedRows packed)
{
#if GV_X86
	if (gv_cpu_level >= GV_CPU_AVX2)
	{
		pack_bpchar_avx2(values, rows, packed);
		return;
	}
#endif
	pack_strings(values, rows, packed, gv_trimmed_length);
}

const GvKeyKind gv_key_string = {hash_bytes_key, compare_bytes_key, pack_bytes_key,
								 .measure = measure_bytes_key};
const GvKeyKind gv_key_bpchar = {hash_bpchar_key, compare_bpchar_key, pack_bpchar_key};
