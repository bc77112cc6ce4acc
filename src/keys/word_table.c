/*
 * word_table.c
 *		A hash table for packed keys of one size class, kept inside the cells.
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
load_key(GvWordKeys keys, Size row, int nwords)
{
	const char *bytes = DatumGetPointer(keys.starts[row]);
	Words key = {0};

	for (int w = 0; w < nwords - 1; w++)
		key.word[w] = gv_load_word(bytes + w * 8);
	key.word[nwords - 1] = gv_string_word(bytes, keys.lengths[row], nwords - 1);
	return key;
}

static pg_attribute_always_inline uint32
hash_key(Words key, uint64 finisher, int nwords)
{
	uint64 hash = GV_HASH_SEED;

	for (int w = 0; w < nwords; w++)
		hash = gv_hash_add(hash, key.word[w]);
	return (hash * finisher) >> 32;
}

static pg_attribute_always_inline uint32
home(GvCells cells, Words key, uint64 finisher, int nwords)
{
	return gv_hash_reduce(hash_key(key, finisher, nwords), cells.capacity);
}

static pg_attribute_always_inline char *
cell_at(GvCells cells, uint32 position, int nwords)
{
	return gv_cell_at(cells, position, CELL_BYTES(nwords));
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

/* Goes on from *position to the key's cell, or to the free one where it belongs. */
static pg_attribute_always_inline char *
probe(GvCells cells, Words key, uint32 *position, int nwords)
{
	char *cell = cell_at(cells, *position, nwords);

	while (unlikely(cell_differs(cell, key, nwords)) && cell_id(cell, nwords) != GV_NO_GROUP)
		cell = gv_cells_step(cells, cell, position, CELL_BYTES(nwords));
	return cell;
}

static pg_attribute_always_inline void
go_home(GvCells cells, GvWordKeys keys, GvRows rows, int nwords)
{
	uint64 finisher = gv_hash_finisher();

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		keys.positions[row] = home(cells, load_key(keys, row, nwords), finisher, nwords);
	}
}

static pg_attribute_always_inline bool
find_cached(GvCells cells, GvWordKeys keys, GvRows rows, uint32 *ids, int nwords)
{
	uint64 finisher = gv_hash_finisher();
	uint32 all_ids = 0;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		Words key = load_key(keys, row, nwords);
		uint32 position = home(cells, key, finisher, nwords);
		uint32 id = cell_id(probe(cells, key, &position, nwords), nwords);

		keys.positions[row] = position;
		ids[row] = id;
		all_ids |= id;
	}
	return all_ids == GV_NO_GROUP;
}

/* A row that repeats the last one's key starts where that one's probe ended. */
static pg_attribute_always_inline bool
find_prefetching(GvCells cells, GvWordKeys keys, GvRows rows, uint32 *ids, int nwords)
{
	uint32 all_ids = 0;
	uint32 last_home = PG_UINT32_MAX;
	uint32 position = 0;

	go_home(cells, keys, rows, nwords);
	for (int i = 0; i < Min(rows.count, GV_PREFETCH_ROWS); i++)
		gv_cells_prefetch(cells, keys.positions[rows.index[i]], CELL_BYTES(nwords));

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		Words key = load_key(keys, row, nwords);

		if (likely(i + GV_PREFETCH_ROWS < rows.count))
			gv_cells_prefetch(cells, keys.positions[rows.index[i + GV_PREFETCH_ROWS]],
							  CELL_BYTES(nwords));
		if (keys.positions[row] != last_home ||
			cell_differs((const char *) load_key(keys, rows.index[i - 1], nwords).word, key,
						 nwords))
			position = last_home = keys.positions[row];

		uint32 id = cell_id(probe(cells, key, &position, nwords), nwords);

		keys.positions[row] = position;
		ids[row] = id;
		all_ids |= id;
	}
	return all_ids == GV_NO_GROUP;
}

static pg_attribute_always_inline bool
find(GvCells cells, GvWordKeys keys, GvRows rows, uint32 *ids, int nwords)
{
	return gv_cells_cached(cells) ? find_cached(cells, keys, rows, ids, nwords)
								  : find_prefetching(cells, keys, rows, ids, nwords);
}

static pg_attribute_always_inline void
insert(GvCells cells, GvWordKeys keys, GvRows rows, GvGroups *groups, uint32 *ids, int nwords)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		Words key = load_key(keys, row, nwords);
		uint32 position = keys.positions[row];
		char *cell = cell_at(cells, position, nwords);

		/* The cell is still free, unless an earlier row of this batch has taken it. */
		if (cell_id(cell, nwords) != GV_NO_GROUP)
			cell = probe(cells, key, &position, nwords);

		uint32 id = cell_id(cell, nwords);

		if (id == GV_NO_GROUP)
		{
			id = gv_store_new_group(groups, row);
			for (int w = 0; w < nwords; w++)
				memcpy(cell + w * 8, &key.word[w], sizeof(uint64));
			*(uint32 *) (cell + nwords * sizeof(uint64)) = id + 1;
		}
		ids[row] = id;
	}
}

static pg_attribute_always_inline uint32
hash_cell(const char *cell, Size width)
{
	Words key = {0};

	memcpy(key.word, cell, width - sizeof(uint32));
	return hash_key(key, gv_hash_finisher(), (int) (width / sizeof(uint64)));
}

StaticAssertDecl(GV_PACKED_WORDS == 4, "each size class has its case below");

static void
move_cells(GvCells cells, uint32 first, uint32 count, StringInfo set_aside)
{
	if (cells.width == CELL_BYTES(1))
		gv_cells_move(cells, first, count, set_aside, CELL_BYTES(1), hash_cell);
	else if (cells.width == CELL_BYTES(2))
		gv_cells_move(cells, first, count, set_aside, CELL_BYTES(2), hash_cell);
	else if (cells.width == CELL_BYTES(3))
		gv_cells_move(cells, first, count, set_aside, CELL_BYTES(3), hash_cell);
	else
		gv_cells_move(cells, first, count, set_aside, CELL_BYTES(4), hash_cell);
}

void
gv_word_table_init(GvWordTable *table, int nwords)
{
	*table = (GvWordTable){.cells.width = CELL_BYTES(nwords), .nwords = nwords};
}

bool
gv_word_table_find(GvWordTable *table, GvWordKeys keys, GvRows rows, uint32 *ids)
{
	table->cells.sought = rows.count;
	if (table->cells.capacity == 0)
	{
		for (int i = 0; i < rows.count; i++)
			ids[rows.index[i]] = GV_NO_GROUP;
		return rows.count > 0;
	}
	if (table->nwords == 1)
		return find(table->cells, keys, rows, ids, 1);
	if (table->nwords == 2)
		return find(table->cells, keys, rows, ids, 2);
	if (table->nwords == 3)
		return find(table->cells, keys, rows, ids, 3);
	return find(table->cells, keys, rows, ids, 4);
}

bool
gv_word_table_reserve(GvWordTable *table, GvWordKeys keys, GvRows rows, GvBudget *budget)
{
	uint32 capacity = table->cells.capacity;
	bool granted = gv_cells_reserve(&table->cells, rows.count, budget, move_cells);

	if (table->cells.capacity != capacity)
		go_home(table->cells, keys, rows, table->nwords);
	return granted;
}

void
gv_word_table_insert(GvWordTable *table, GvWordKeys keys, GvRows rows, GvGroups *groups,
					 uint32 *ids)
{
	uint32 before = groups->ngroups;

	if (table->nwords == 1)
		insert(table->cells, keys, rows, groups, ids, 1);
	else if (table->nwords == 2)
		insert(table->cells, keys, rows, groups, ids, 2);
	else if (table->nwords == 3)
		insert(table->cells, keys, rows, groups, ids, 3);
	else
		insert(table->cells, keys, rows, groups, ids, 4);
	table->cells.count += groups->ngroups - before;
}
