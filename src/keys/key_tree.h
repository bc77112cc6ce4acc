/*
 * key_tree.h
 *		A search tree for the keys whose hash another key has taken.
 */
#ifndef GV_KEY_TREE_H
#define GV_KEY_TREE_H

#include "lib/rbtree.h"

#include "keys/order.h"
#include "keys/store.h"

typedef struct GvKeyTree
{
	GvKeyOrder order;
	RBTree *nodes; /* NULL until the first */
	struct GvKeyNode *sought;
	GvArena arena;
} GvKeyTree;

/* Lives in the current memory context.  It is of no use if order.count is zero. */
extern void gv_key_tree_init(GvKeyTree *tree, const GvGroupsSpec *spec);
extern void gv_key_tree_reset(GvKeyTree *tree);
extern bool gv_key_tree_reserve(GvKeyTree *tree, int more, GvBudget *budget);

/*
 * Both set ids[row] to the group that ties with the row, and return the rows that
 * have one.  That is only a candidate.  Insertion makes groups of the other rows.
 */
extern GvRows gv_key_tree_find(GvKeyTree *tree, const GvColumn *const *columns,
							   const uint64 *hashes, GvRows rows, uint32 *ids, uint16 *buffer);
extern GvRows gv_key_tree_insert(GvKeyTree *tree, GvGroups *groups,
								 const GvColumn *const *columns, const uint64 *hashes,
								 GvRows rows, uint32 *ids, uint16 *buffer);

#endif /* GV_KEY_TREE_H */
