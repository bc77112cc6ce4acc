/*
 * key_tree.c
 *		A search tree for the keys whose hash another key has taken.
 *
 * It is ordered by the hash, and then as order.c says.
 */
#include "postgres.h"

#include "keys/key_tree.h"

typedef struct GvKeyNode
{
	RBTNode node;
	uint32 hash;
	uint32 id;
	NullableDatum values[FLEXIBLE_ARRAY_MEMBER]; /* they point to the group's own */
} GvKeyNode;

static Size
node_bytes(const GvKeyTree *tree)
{
	return offsetof(GvKeyNode, values) + tree->order.count * sizeof(NullableDatum);
}

static int
compare_nodes(const RBTNode *a, const RBTNode *b, void *tree)
{
	const GvKeyNode *left = (const GvKeyNode *) a;
	const GvKeyNode *right = (const GvKeyNode *) b;

	if (left->hash != right->hash)
		return left->hash < right->hash ? -1 : 1;
	return gv_key_order_compare(&((GvKeyTree *) tree)->order, left->values, right->values);
}

static void
keep_first(RBTNode *existing, const RBTNode *tying, void *tree)
{
}

static RBTNode *
allocate_node(void *tree)
{
	return (RBTNode *) gv_arena_alloc(&((GvKeyTree *) tree)->arena, node_bytes(tree),
									  MAXIMUM_ALIGNOF);
}

void
gv_key_tree_init(GvKeyTree *tree, const GvGroupsSpec *spec)
{
	*tree = (GvKeyTree){gv_key_order(spec->keys, spec->nkeys)};
	tree->sought = palloc0(node_bytes(tree));
	gv_arena_init(&tree->arena, CurrentMemoryContext);
}

void
gv_key_tree_reset(GvKeyTree *tree)
{
	if (tree->nodes != NULL)
		pfree(tree->nodes);
	tree->nodes = NULL;
	gv_arena_reset(&tree->arena);
}

bool
gv_key_tree_reserve(GvKeyTree *tree, int more, GvBudget *budget)
{
	return gv_arena_reserve(&tree->arena, more * node_bytes(tree) + MAXIMUM_ALIGNOF, budget);
}

static RBTNode *
seek(GvKeyTree *tree, const GvColumn *const *columns, const uint64 *hashes, int row)
{
	tree->sought->hash = (uint32) hashes[row];
	gv_key_order_read(&tree->order, columns, row, tree->sought->values);
	return &tree->sought->node;
}

GvRows
gv_key_tree_find(GvKeyTree *tree, const GvColumn *const *columns, const uint64 *hashes,
				 GvRows rows, uint32 *ids, uint16 *buffer)
{
	int count = 0;

	for (int i = 0; tree->nodes != NULL && i < rows.count; i++)
	{
		int row = rows.index[i];
		GvKeyNode *node = (GvKeyNode *) rbt_find(tree->nodes, seek(tree, columns, hashes, row));

		if (node == NULL)
			continue;
		ids[row] = node->id;
		buffer[count++] = row;
	}
	return (GvRows){buffer, count};
}

static void
found_group(GvKeyTree *tree, GvKeyNode *node, GvGroups *groups, const GvColumn *const *columns,
			int row)
{
	node->id = gv_store_new_group(groups, row);
	gv_store_keep_values(groups, columns);
	for (int i = 0; i < tree->order.count; i++)
	{
		GvColumn stored = {&node->values[i].value, &node->values[i].isnull};

		gv_values_gather(&groups->values[tree->order.numbers[i]], &node->id, gv_rows_first(1),
						 &stored);
	}
	groups->ncollided++;
}

GvRows
gv_key_tree_insert(GvKeyTree *tree, GvGroups *groups, const GvColumn *const *columns,
				   const uint64 *hashes, GvRows rows, uint32 *ids, uint16 *buffer)
{
	int count = 0;

	if (tree->nodes == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(tree->arena.context);

		tree->nodes =
			rbt_create(node_bytes(tree), compare_nodes, keep_first, allocate_node, NULL, tree);
		MemoryContextSwitchTo(caller);
	}

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		bool is_new;
		GvKeyNode *node =
			(GvKeyNode *) rbt_insert(tree->nodes, seek(tree, columns, hashes, row), &is_new);

		if (is_new)
			found_group(tree, node, groups, columns, row);
		else
			buffer[count++] = row;
		ids[row] = node->id;
	}
	return (GvRows){buffer, count};
}
