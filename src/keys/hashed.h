/*
 * hashed.h
 *		The store for input in any order.
 */
#ifndef GV_HASHED_H
#define GV_HASHED_H

#include "keys/store.h"

extern GvGroups *gv_hashed_create(const GvGroupsSpec *spec, int capacity);

/* Can any key of these columns fit inside a hash table's cell? */
extern bool gv_hashed_can_pack(const GvGroupsSpec *spec);

#endif /* GV_HASHED_H */
