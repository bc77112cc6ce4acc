/*
 * partition.h
 *		Dealing rows out to hash partitions.
 *
 * A table sends the rows that it cannot take to a sink: the tapes of its own
 * spill, or the exchange between workers.  A table may be fed rows of several
 * layouts, so a partition has one stream of blocks for each "feed".
 */
#ifndef GV_PARTITION_H
#define GV_PARTITION_H

#include "base/hash.h"
#include "spill/block.h"

#define GV_MIN_PARTITIONS 4
#define GV_MAX_PARTITIONS 256

typedef struct GvSink
{
	void (*write)(struct GvSink *sink, int feed, int partition, const GvBlockBuffer *block);
	int npartitions;
	int level; /* each level deals the same hashes out differently */
} GvSink;

/* Where a key falls among all keys, as the partitions of one level divide them. */
static inline uint32
gv_partition_position(uint64 hash, uint64 salt, uint64 finisher)
{
	return gv_hash_finish(gv_hash_add(salt, hash * finisher)) >> 32;
}

static inline uint64
gv_partition_salt(int level)
{
	return gv_hash_add(GV_HASH_SEED, level);
}

/* The partition that a key with no columns goes to. */
#define GV_KEYLESS_PARTITION 0

/*
 * Writes the selected rows, in order, to the partitions that their hashes
 * choose.  With no hashes, all go to GV_KEYLESS_PARTITION.
 */
extern void gv_partition_rows(GvSink *sink, int feed, GvLayout layout,
							  const GvColumn *const *columns, GvRows rows, const uint64 *hashes,
							  GvBlockBuffer *buffer);

#endif /* GV_PARTITION_H */
