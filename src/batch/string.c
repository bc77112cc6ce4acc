/*
 * string.c
 *		The bytes of text, bpchar and bytea values.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"

#include "batch/string.h"

/* memmem() skips by the length of what is sought, once it has made a table of that. */
#define MIN_SKIP_BYTES 32
#define MIN_SKIPS 8

const uint8 gv_length_masks[2 * GV_PADDING] = {
	0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF,
	0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF,
	0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF,
};

/* Sets the high bit of each byte that is zero, with the first in memory lowest. */
static inline uint64
zero_bytes(uint64 word)
{
#ifdef WORDS_BIGENDIAN
	word = pg_bswap64(word);
#endif
	return ~(((word & ~GV_HIGH_BITS) + ~GV_HIGH_BITS) | word) & GV_HIGH_BITS;
}

/* Tries eight places at a time for the first byte and the last, which few places both have. */
const char *
gv_string_find(const char *start, const char *end, GvString sought)
{
	if (sought.length == 0)
		return start;
	if (sought.length >= MIN_SKIP_BYTES && end - start >= (ptrdiff_t) sought.length * MIN_SKIPS)
		return memmem(start, end - start, sought.data, sought.length);

	Size last = sought.length - 1;
	uint64 firsts = GV_EACH_BYTE(sought.data[0]);
	uint64 lasts = GV_EACH_BYTE(sought.data[last]);

	for (; end - start > (ptrdiff_t) last; start += sizeof(uint64))
	{
		uint64 places =
			zero_bytes((gv_load_word(start) ^ firsts) | (gv_load_word(start + last) ^ lasts));

		for (; places != 0; places &= places - 1)
		{
			const char *place = start + pg_rightmost_one_pos64(places) / BITS_PER_BYTE;

			if (end - place <= (ptrdiff_t) last)
				return NULL;
			if (gv_strings_equal((GvString){place, sought.length}, sought))
				return place;
			CHECK_FOR_INTERRUPTS();
		}
	}
	return NULL;
}
