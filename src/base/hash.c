/*
 * hash.c
 *		Hashing of byte strings, by xxHash.
 *
 * The library is compiled in, so that nothing is needed at run time.
 */
#include "postgres.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/hash.h"

uint64
gv_hash_bytes(const char *data, Size length)
{
	return XXH3_64bits(data, length);
}
