/*
 * letter_case.h
 *		Kernels for lower() and upper(), and what ILIKE shares with them.
 */
#ifndef GV_KERNELS_LETTER_CASE_H
#define GV_KERNELS_LETTER_CASE_H

#include "eval/call.h"

extern const GvCallKernel gv_letter_case_kernels[];

/* Does the collation change the case of ASCII text as the C locale does? */
extern bool gv_has_plain_ascii_case(Oid collation);

/* Writes up to a word too many.  Returns false, leaving garbage, unless the string is ASCII. */
static inline bool
gv_change_ascii_case(GvString string, char *to, bool upper)
{
	uint64 from_first = GV_EACH_BYTE(0x80 - (upper ? 'a' : 'A'));
	uint64 past_last = GV_EACH_BYTE(0x7F - (upper ? 'z' : 'Z'));
	uint64 bits = 0;

	for (Size done = 0; done < string.length; done += sizeof(uint64))
	{
		uint64 word = gv_load_prefix(string.data + done, string.length - done);
		uint64 letters = ((word + from_first) ^ (word + past_last)) & GV_HIGH_BITS;

		/* The bit that tells the cases apart is two below the high bit. */
		bits |= word;
		word ^= letters >> 2;
		memcpy(to + done, &word, sizeof(word));
	}
	return (bits & GV_HIGH_BITS) == 0;
}

#endif /* GV_KERNELS_LETTER_CASE_H */
