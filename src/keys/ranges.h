/*
 * ranges.h
 *		Dividing keys that share a hash into ranges, as they are spilled.
 */
#ifndef GV_RANGES_H
#define GV_RANGES_H

#include "keys/store.h"

typedef struct GvKeyRanges GvKeyRanges;

/* Lives under the groups' budget, but does not depend on what they hold. */
extern GvKeyRanges *gv_key_ranges_create(GvGroups *groups);
extern void gv_key_ranges_destroy(GvKeyRanges *ranges);

/* Adds each row's range to hashes[row].  Equal keys get the same one, in every call. */
extern void gv_key_ranges_hash(GvKeyRanges *ranges, const GvColumn *const *columns, GvRows rows,
							   uint64 *hashes);

#endif /* GV_RANGES_H */
