/*
 * hash.h
 *		Hashing of machine words and byte strings.
 *
 * Every table takes its position from a hash's high bits.
 */
#ifndef GV_HASH_H
#define GV_HASH_H

#include "base/settings.h"

/* Odd constants with evenly mixed bits: the fractions of phi and of the root of 3. */
#define GV_HASH_MULTIPLIER UINT64CONST(0x9E3779B97F4A7C15)
#define GV_HASH_SEED UINT64CONST(0xBB67AE8584CAA73B)

/* Adds a word to a running hash, by folding the halves of a 128-bit product. */
static inline uint64
gv_hash_add(uint64 hash, uint64 word)
{
	uint128 product = (uint128) (hash ^ word) * GV_HASH_MULTIPLIER;

	return (uint64) product ^ (uint64) (product >> 64);
}

/*
 * Ends a running hash.  After one fold alone, keys in arithmetic progression
 * can still fall in clusters.
 */
static inline uint64
gv_hash_finish(uint64 hash)
{
	return hash * GV_HASH_SEED;
}

/* What gv_hash_finish() multiplies by, unless a test wants a key's hash cut short. */
static inline uint64
gv_hash_finisher(void)
{
	return gv_debug_hash_bits == 0 ? 0 : GV_HASH_SEED << (64 - gv_debug_hash_bits);
}

/* Maps 32 bits of hash onto 0 .. range - 1, keeping their order. */
static inline uint32
gv_hash_reduce(uint32 hash, uint32 range)
{
	return (uint32) (((uint64) hash * range) >> 32);
}

extern uint64 gv_hash_bytes(const char *data, Size length);

#endif /* GV_HASH_H */
