/*
 * word_table.c
 *		A hash table for packed keys of one size class, kept inside the cells.
 *
 * A lookup first tries every row's home cell without branching, which settles
 * most rows and lets the processor overlap their cache misses.  Only the rest
 * walk the table.
 */
#include "postgres.h"

#include "base/hash.h"
#include "keys/word_table.h"

#define CELL_BYTES(nwords) ((Size) (nwords) * sizeof(uint64) + sizeof(uint32))

typedef struct Words
{
	uint64 word[GV_PACKED_WORDS];
} Words;

/* Only the last word of a key in this class can reach past the key's end. */
static pg_attribute_always_inline Words
load_key(GvPackedRows packed, int row, int nwords)
{
	const char *bytes = packed.bytes + row * GV_PACKED_STRIDE;
	Words key = {0};

	for (int w = 0; w < nwords - 1; w++)
		key.word[w] = gv_load_word(bytes + w * 8);
	key.word[nwords - 1] = gv_string_word(bytes, packed.lengths[row], nwords - 1);
	return key;
}

static pg_attribute_always_inline uint32
home(GvCells cells, Words key, uint64 mask, int nwords)
{
	uint64 hash = GV_HASH_SEED;

	for (int w = 0; w < nwords; w++)
		hash = gv_hash_add(hash, key.word[w]);
	return gv_hash_reduce((gv_hash_finish(hash) & mask) >> 32, cells.capacity);
}

static pg_attribute_always_inline char *
cell_at(GvCells cells, uint32 position, int nwords)
{
	return cells.data + position * CELL_BYTES(nwords);
}

/* GV_NO_GROUP if the cell is free. */
static pg_attribute_always_inline uint32
cell_id(const char *cell, int nwords)
{
	return *(const uint32 *) (cell + nwords * sizeof(uint64)) - 1;
}

static pg_attribute_always_inline bool
cell_differs(const char *cell, Words key, int nwords)
{
	uint64 difference = 0;

	for (int w = 0; w < nwords; w++)
		difference |= gv_load_word(cell + w * 8) ^ key.word[w];
	return difference != 0;
}

/* The key's cell, or the free one where it belongs. */
static pg_attribute_always_inline char *
probe(GvCells cells, Words key, uint32 position, int nwords)
{
	for (;; position = gv_cells_next(cells, position))
	{
		char *cell = cell_at(cells, position, nwords);

		if (!(cell_differs(cell, key, nwords) & (cell_id(cell, nwords) != GV_NO_GROUP)))
			return cell;
	}
}

static pg_attribute_always_inline void
find(GvCells cells, GvPackedRows packed, GvRows rows, uint32 *ids, int nwords, bool prefetch)
{
	uint64 mask = gv_hash_mask();
	uint32 homes[GV_MAX_BATCH_ROWS];
	uint16 displaced[GV_MAX_BATCH_ROWS];
	int ndisplaced = 0;

	for (int i = 0; prefetch && i < rows.count; i++)
	{
		homes[i] = home(cells, load_key(packed, rows.index[i], nwords), mask, nwords);
		__builtin_prefetch(cell_at(cells, homes[i], nwords));
		__builtin_prefetch(cell_at(cells, homes[i] + 2, nwords));
	}

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		Words key = load_key(packed, row, nwords);
		const char *cell =
			cell_at(cells, prefetch ? homes[i] : home(cells, key, mask, nwords), nwords);
		uint32 id = cell_id(cell, nwords);

		ids[row] = id;
		displaced[ndisplaced] = row;
		ndisplaced += cell_differs(cell, key, nwords) & (id != GV_NO_GROUP);
	}

	for (int i = 0; i < ndisplaced; i++)
	{
		Words key = load_key(packed, displaced[i], nwords);
		uint32 position = gv_cells_next(cells, home(cells, key, mask, nwords));

		ids[displaced[i]] = cell_id(probe(cells, key, position, nwords), nwords);
	}
}

static pg_attribute_always_inline void
find_in_class(GvCells cells, GvPackedRows packed, GvRows rows, uint32 *ids, int nwords)
{
	if (gv_cells_cached(cells))
		find(cells, packed, rows, ids, nwords, false);
	else
		find(cells, packed, rows, ids, nwords, true);
}

static pg_attribute_always_inline void
insert(GvCells cells, GvPackedRows packed, GvRows rows, GvGroups *groups, uint32 *ids,
	   int nwords)
{
	uint64 mask = gv_hash_mask();

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		Words key = load_key(packed, row, nwords);
		char *cell = probe(cells, key, home(cells, key, mask, nwords), nwords);
		uint32 id = cell_id(cell, nwords);

		if (id == GV_NO_GROUP)
		{
			id = gv_groups_found(groups, row);
			for (int w = 0; w < nwords; w++)
				memcpy(cell + w * 8, &key.word[w], sizeof(uint64));
			*(uint32 *) (cell + nwords * sizeof(uint64)) = id + 1;
		}
		ids[row] = id;
	}
}

static pg_attribute_always_inline void
rehash(GvCells to, const char *old, uint32 count, int nwords)
{
	uint64 mask = gv_hash_mask();

	for (uint32 i = 0; i < count; i++, old += CELL_BYTES(nwords))
	{
		if (cell_id(old, nwords) == GV_NO_GROUP)
			continue;

		Words key = {0};

		for (int w = 0; w < nwords; w++)
			key.word[w] = gv_load_word(old + w * 8);
		memcpy(probe(to, key, home(to, key, mask, nwords), nwords), old, CELL_BYTES(nwords));
	}
}

StaticAssertDecl(GV_PACKED_WORDS == 4, "each size class has its case below");

static void
rehash_cells(GvCells to, const char *old, uint32 count)
{
	if (to.width == CELL_BYTES(1))
		rehash(to, old, count, 1);
	else if (to.width == CELL_BYTES(2))
		rehash(to, old, count, 2);
	else if (to.width == CELL_BYTES(3))
		rehash(to, old, count, 3);
	else
		rehash(to, old, count, 4);
}

void
gv_word_table_init(GvWordTable *table, int nwords)
{
	*table = (GvWordTable){.cells.width = CELL_BYTES(nwords), .nwords = nwords};
}

void
gv_word_table_find(const GvWordTable *table, GvPackedRows packed, GvRows rows, uint32 *ids)
{
	if (table->cells.count == 0)
	{
		for (int i = 0; i < rows.count; i++)
			ids[rows.index[i]] = GV_NO_GROUP;
	}
	else if (table->nwords == 1)
		find_in_class(table->cells, packed, rows, ids, 1);
	else if (table->nwords == 2)
		find_in_class(table->cells, packed, rows, ids, 2);
	else if (table->nwords == 3)
		find_in_class(table->cells, packed, rows, ids, 3);
	else
		find_in_class(table->cells, packed, rows, ids, 4);
}

bool
gv_word_table_reserve(GvWordTable *table, int more, GvBudget *budget)
{
	return gv_cells_reserve(&table->cells, more, budget, rehash_cells);
}

void
gv_word_table_insert(GvWordTable *table, GvPackedRows packed, GvRows rows, GvGroups *groups,
					 uint32 *ids)
{
	uint32 before = groups->ngroups;

	if (table->nwords == 1)
		insert(table->cells, packed, rows, groups, ids, 1);
	else if (table->nwords == 2)
		insert(table->cells, packed, rows, groups, ids, 2);
	else if (table->nwords == 3)
		insert(table->cells, packed, rows, groups, ids, 3);
	else
		insert(table->cells, packed, rows, groups, ids, 4);
	table->cells.count += groups->ngroups - before;
}
