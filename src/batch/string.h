/*
 * string.h
 *		The bytes of text, bpchar and bytea values.
 */
#ifndef GV_STRING_H
#define GV_STRING_H

#include "fmgr.h"
#include "mb/pg_wchar.h"
#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"

#include "batch/batch.h"

typedef struct GvString
{
	const char *data;
	Size length;
} GvString;

/* Finds a varlena's bytes, or returns false if it would need detoasting. */
static inline bool
gv_string_get(Datum value, GvString *string)
{
	const char *pointer = DatumGetPointer(value);

	if (likely(gv_varlena_is_short(pointer)))
		*string = (GvString){VARDATA_SHORT(pointer), VARSIZE_SHORT(pointer) - VARHDRSZ_SHORT};
	else if (VARATT_IS_4B_U(pointer))
		*string = (GvString){VARDATA(pointer), VARSIZE(pointer) - VARHDRSZ};
	else
		return false;
	return true;
}

/* Finds a varlena's bytes, detoasting it in the current context if need be. */
static inline GvString
gv_string_detoast(Datum value)
{
	struct varlena *plain = PG_DETOAST_DATUM_PACKED(value);

	return (GvString){VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain)};
}

/* Drops the trailing spaces that bpchar ignores. */
static inline GvString
gv_string_trim(GvString string)
{
	while (string.length > 0 && string.data[string.length - 1] == ' ')
		string.length--;
	return string;
}

static inline uint64
gv_load_word(const void *from)
{
	uint64 word;

	memcpy(&word, from, sizeof(word));
	return word;
}

extern const uint8 gv_length_masks[2 * GV_PADDING];

/* The word'th word of a padded string of at most GV_PADDING, zero past its end. */
static inline uint64
gv_string_word(const char *data, Size length, Size word)
{
	return gv_load_word(data + word * 8) &
		   gv_load_word(gv_length_masks + GV_PADDING - length + word * 8);
}

/* The rest is for padded strings too. */

/* Up to here, two masked words beat a loop, or a call to memcmp() or to the byte hash. */
#define GV_SHORT_BYTES (2 * sizeof(uint64))

#define GV_EACH_BYTE(byte) (UINT64CONST(0x0101010101010101) * (uint8) (byte))
#define GV_HIGH_BITS GV_EACH_BYTE(0x80)

/* Loads up to eight bytes, and zeroes for the rest. */
static inline uint64
gv_load_prefix(const char *data, Size length)
{
	return gv_string_word(data, Min(length, sizeof(uint64)), 0);
}

/* How many of a word's bytes come before its trailing zeroes, in memory order. */
static inline uint32
gv_bytes_in_use(uint64 word)
{
#ifdef WORDS_BIGENDIAN
	word = pg_bswap64(word);
#endif
	return (pg_leftmost_one_pos64(word | 1) >> 3) + (word != 0);
}

/* Short codes differ in length from row to row, which would mispredict gv_string_trim(). */
static inline uint32
gv_trimmed_length(const char *data, uint32 length)
{
	if (length == 0 || data[length - 1] != ' ')
		return length;
	if (length > GV_SHORT_BYTES)
		return gv_string_trim((GvString){data, length}).length;

	const uint8 *mask = gv_length_masks + GV_PADDING - length;
	uint64 spaces = GV_EACH_BYTE(' ');
	uint32 first = gv_bytes_in_use((gv_load_word(data) ^ spaces) & gv_load_word(mask));

	if (length <= 8)
		return first;

	uint32 second = gv_bytes_in_use((gv_load_word(data + 8) ^ spaces) & gv_load_word(mask + 8));

	return first + ((8 + second - first) & -(uint32) (second != 0));
}

/* Settles short strings, and most unequal ones, without a branch on the outcome. */
static inline bool
gv_strings_equal(GvString a, GvString b)
{
	uint64 difference = (a.length ^ b.length) |
						(gv_load_prefix(a.data, b.length) ^ gv_load_prefix(b.data, b.length));

	if (b.length > sizeof(uint64) && difference == 0)
		return memcmp(a.data, b.data, b.length) == 0;
	return difference == 0;
}

/* In every server encoding, an ASCII byte is a whole character. */
static inline bool
gv_string_is_ascii(GvString string)
{
	Size done = 0;

	for (; done + sizeof(uint64) < string.length; done += sizeof(uint64))
	{
		if (gv_load_word(string.data + done) & GV_HIGH_BITS)
			return false;
	}
	return (gv_load_prefix(string.data + done, string.length - done) & GV_HIGH_BITS) == 0;
}

static inline int
gv_string_characters(GvString string)
{
	return gv_string_is_ascii(string) ? (int) string.length
									  : pg_mbstrlen_with_len(string.data, (int) string.length);
}

/* In other encodings, a character's bytes can be found in the middle of others. */
static inline bool
gv_can_search_bytes(void)
{
	return pg_database_encoding_max_length() == 1 || GetDatabaseEncoding() == PG_UTF8;
}

/* Returns the first place from "start" on where all of "sought" lies before "end", or NULL. */
extern const char *gv_string_find(const char *start, const char *end, GvString sought);

/* Makes a varlena whose bytes the caller fills in, and may write into the padding of. */
static inline char *
gv_varlena_alloc(GvArena *arena, Size length)
{
	char *varlena = gv_arena_alloc(arena, VARHDRSZ + length, ALIGNOF_INT);

	SET_VARSIZE(varlena, VARHDRSZ + length);
	return varlena;
}

static inline Datum
gv_string_to_text(GvArena *arena, GvString string)
{
	char *varlena = gv_varlena_alloc(arena, string.length);

	gv_copy_padded(VARDATA(varlena), string.data, string.length);
	return PointerGetDatum(varlena);
}

/* Makes a padded copy of a string that need not be padded. */
static inline GvString
gv_string_copy(GvArena *arena, GvString string)
{
	char *copy = gv_arena_alloc(arena, string.length, 1);

	return (GvString){memcpy(copy, string.data, string.length), string.length};
}

#endif /* GV_STRING_H */
