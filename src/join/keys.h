/*
 * keys.h
 *		The keys of a hash join, which are the first columns of either side.
 *
 * They are hashed and compared by the kinds of key that grouping uses.  But the two
 * sides' types may differ, and a NULL matches nothing.
 */
#ifndef GV_JOIN_KEYS_H
#define GV_JOIN_KEYS_H

#include "nodes/primnodes.h"

#include "join/side.h"
#include "keys/key.h"

typedef struct GvJoinKey
{
	bool integer; /* on both sides, though perhaps of different widths */
	GvKey sides[GV_NSIDES];
} GvJoinKey;

typedef struct GvJoinKeys
{
	int count;
	GvJoinKey *keys;
} GvJoinKeys;

/* Each clause is a strict, hashable OpExpr with the outer side on its left. */
extern GvJoinKeys gv_join_keys_create(List *clauses);

static inline bool
gv_join_keys_one_integer(GvJoinKeys keys)
{
	return keys.count == 1 && keys.keys[0].integer;
}

/* Narrows to the rows that have no NULL key.  The functions below take only those. */
extern GvRows gv_join_keys_present(GvJoinKeys keys, const GvColumn *const *columns, GvRows rows,
								   uint16 *buffer);

/* Sets hashes[row].  Equal keys hash alike on both sides, and in every process. */
extern void gv_join_keys_hash(GvJoinKeys keys, GvSide side, const GvColumn *const *columns,
							  GvRows rows, uint64 *hashes);

/* Sets differs[row] where the two values are not equal, and leaves the rest. */
extern void gv_join_key_compare(GvJoinKey *key, const Datum *outer, const Datum *inner,
								GvRows rows, bool *differs);

#endif /* GV_JOIN_KEYS_H */
