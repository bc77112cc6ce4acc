/*
 * word_table.c
 *		A hash table for packed keys of one size class, kept inside the cells.
 */
#include "postgres.h"

#include "base/cpu.h"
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

#pragma GCC unroll 4
	for (int w = 0; w < nwords - 1; w++)
		key.word[w] = gv_load_word(bytes + w * 8);
	key.word[nwords - 1] = gv_string_word(bytes, keys.lengths[row], nwords - 1);
	return key;
}

static pg_attribute_always_inline uint64
fold_words(Words key, int nwords)
{
	uint64 hash = GV_HASH_SEED;

#pragma GCC unroll 4
	for (int w = 0; w < nwords; w++)
		hash = gv_hash_add(hash, key.word[w]);
	return hash;
}

#if GV_X86
/* CRC32C is linear: alone, it would give one hash to all values that end in their own CRC. */
static inline GV_AVX2 uint64
crc_words(Words key, int nwords)
{
	uint64 crc = PG_UINT32_MAX;

#pragma GCC unroll 4
	for (int w = 0; w < nwords; w++)
		crc = _mm_crc32_u64(crc, key.word[w]);
	return crc + key.word[nwords - 1];
}
#endif

/* One of those two.  The loops below take it as a literal. */
typedef uint64 (*Mix)(Words key, int nwords);

static pg_attribute_always_inline uint32
home(GvCells cells, Words key, uint64 finisher, int nwords, Mix mix)
{
	return gv_hash_reduce((mix(key, nwords) * finisher) >> 32, cells.capacity);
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

#pragma GCC unroll 4
	for (int w = 0; w < nwords; w++)
		difference |= gv_load_word(cell + w * 8) ^ key.word[w];
	return difference != 0;
}

/* Goes on from "cell", at *position, to the key's cell or to the free one where it belongs. */
static pg_attribute_always_inline char *
probe(GvCells cells, char *cell, Words key, uint32 *position, int nwords)
{
	while (unlikely(cell_differs(cell, key, nwords) & (cell_id(cell, nwords) != GV_NO_GROUP)))
		cell = gv_cells_step(cells, cell, position, CELL_BYTES(nwords));
	return cell;
}

/* The table is sparse, so nearly every key is at home. */
static pg_attribute_always_inline bool
find_cached(GvCells cells, GvWordKeys keys, GvRows rows, uint32 *ids, int nwords, Mix mix,
			bool one_segment)
{
	char *first_segment = cells.segments[0];
	uint64 finisher = gv_hash_finisher();
	uint32 all_ids = 0;

#pragma GCC unroll 2
	for (int i = 0; i < rows.count; i++)
	{
		Size row = rows.index[i];
		Words key = load_key(keys, row, nwords);
		uint32 position = home(cells, key, finisher, nwords, mix);
		char *cell = one_segment ? first_segment + position * CELL_BYTES(nwords)
								 : cell_at(cells, position, nwords);

		if (unlikely(cell_differs(cell, key, nwords)))
			cell = probe(cells, cell, key, &position, nwords);

		uint32 id = cell_id(cell, nwords);

		keys.positions[row] = position;
		ids[row] = id;
		all_ids |= id;
	}
	return all_ids == GV_NO_GROUP;
}

/*
 * Sets each row's position to its home, and begins to fetch that cell.  Returns how many
 * have the same home as the row before.
 */
static pg_attribute_always_inline int
go_home(GvCells cells, GvWordKeys keys, GvRows rows, int nwords, Mix mix)
{
	uint64 finisher = gv_hash_finisher();
	uint32 last = PG_UINT32_MAX;
	int repeats = 0;

	for (int i = 0; i < rows.count; i++)
	{
		Size row = rows.index[i];
		uint32 position = home(cells, load_key(keys, row, nwords), finisher, nwords, mix);

		keys.positions[row] = position;
		gv_cells_prefetch(cells, position, CELL_BYTES(nwords));
		repeats += position == last;
		last = position;
	}
	return repeats;
}

/* Marks and returns the first row of each run of equal keys. */
static pg_attribute_always_inline GvRows
heads_of_runs(GvWordKeys keys, GvRows rows, bool *heads, uint16 *buffer, int nwords)
{
	Words last = load_key(keys, rows.index[0], nwords);

	heads[0] = true;
	for (int i = 1; i < rows.count; i++)
	{
		Words key = load_key(keys, rows.index[i], nwords);

		heads[i] = cell_differs((const char *) last.word, key, nwords);
		last = key;
	}
	return gv_rows_marked(rows, heads, buffer);
}

/* Gives the other rows of each run what its head has found. */
static void
follow_heads(GvRows rows, const bool *heads, uint32 *positions, uint32 *ids)
{
	int head = rows.index[0];

	for (int i = 1; i < rows.count; i++)
	{
		int row = rows.index[i];

		head += (row - head) & -heads[i];
		positions[row] = positions[head];
		ids[row] = ids[head];
	}
}

/* Looks at one cell for each row, the next if "onward".  Returns those that met another key. */
static pg_attribute_always_inline GvRows
try_cells(GvCells cells, GvWordKeys keys, GvRows rows, uint32 *ids, uint16 *buffer, int nwords,
		  bool onward)
{
	bool marks[GV_MAX_BATCH_ROWS];

	for (int i = 0; i < rows.count; i++)
	{
		Size row = rows.index[i];
		uint32 position = keys.positions[row];

		if (onward)
			keys.positions[row] = position = gv_cells_next(cells, position);
		else
			gv_prefetch_ends(cell_at(cells, keys.positions[gv_row_ahead(rows, i)], nwords),
							 CELL_BYTES(nwords));

		const char *cell = cell_at(cells, position, nwords);
		uint32 id = cell_id(cell, nwords);

		ids[row] = id;
		marks[i] =
			cell_differs(cell, load_key(keys, row, nwords), nwords) & (id != GV_NO_GROUP);
	}
	return gv_rows_marked(rows, marks, buffer);
}

/*
 * In a fuller table, how far a probe goes cannot be predicted, and a wrong guess would
 * wait for memory.  So all rows take the first steps together, without a branch.
 */
static pg_attribute_always_inline void
find_in_rounds(GvCells cells, GvWordKeys keys, GvRows rows, uint32 *ids, int nwords, Mix mix)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];
	bool heads[GV_MAX_BATCH_ROWS];
	bool in_runs = go_home(cells, keys, rows, nwords, mix) >= rows.count / 2;
	GvRows rest = in_runs ? heads_of_runs(keys, rows, heads, buffer, nwords) : rows;

	rest = try_cells(cells, keys, rest, ids, buffer, nwords, false);
	for (int round = 1; round < GV_PROBE_ROUNDS; round++)
		rest = try_cells(cells, keys, rest, ids, buffer, nwords, true);

	/* What is left are long probes, which run past the cells that were fetched. */
	for (int i = 0; i < rest.count; i++)
		gv_prefetch_ends(cell_at(cells, keys.positions[rest.index[i]], nwords) +
							 GV_CACHE_LINE_BYTES,
						 GV_CACHE_LINE_BYTES + 1);
	for (int i = 0; i < rest.count; i++)
	{
		Size row = rest.index[i];
		uint32 position = gv_cells_next(cells, keys.positions[row]);
		char *cell = cell_at(cells, position, nwords);

		ids[row] =
			cell_id(probe(cells, cell, load_key(keys, row, nwords), &position, nwords), nwords);
		keys.positions[row] = position;
	}
	if (in_runs)
		follow_heads(rows, heads, keys.positions, ids);
}

static pg_attribute_always_inline bool
find(GvCells cells, GvWordKeys keys, GvRows rows, uint32 *ids, int nwords, Mix mix)
{
	if (cells.capacity <= GV_SEGMENT_CELLS)
		return find_cached(cells, keys, rows, ids, nwords, mix, true);
	if (gv_cells_cached(cells))
		return find_cached(cells, keys, rows, ids, nwords, mix, false);
	find_in_rounds(cells, keys, rows, ids, nwords, mix);
	return true;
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
			cell = probe(cells, cell, key, &position, nwords);

		uint32 id = cell_id(cell, nwords);

		if (id == GV_NO_GROUP)
		{
			id = gv_store_new_group(groups, row);
#pragma GCC unroll 4
			for (int w = 0; w < nwords; w++)
				memcpy(cell + w * 8, &key.word[w], sizeof(uint64));
			*(uint32 *) (cell + nwords * sizeof(uint64)) = id + 1;
		}
		ids[row] = id;
	}
}

StaticAssertDecl(GV_PACKED_WORDS == 4, "each size class has its case below");

static pg_attribute_always_inline bool
find_in_class(GvWordTable *table, GvWordKeys keys, GvRows rows, uint32 *ids, Mix mix)
{
	if (table->nwords == 1)
		return find(table->cells, keys, rows, ids, 1, mix);
	if (table->nwords == 2)
		return find(table->cells, keys, rows, ids, 2, mix);
	if (table->nwords == 3)
		return find(table->cells, keys, rows, ids, 3, mix);
	return find(table->cells, keys, rows, ids, 4, mix);
}

static pg_attribute_always_inline uint32
hash_cell(const char *cell, Size width, Mix mix)
{
	Words key = {0};

	memcpy(key.word, cell, width - sizeof(uint32));
	return (mix(key, (int) (width / sizeof(uint64))) * gv_hash_finisher()) >> 32;
}

static pg_attribute_always_inline void
move_in_class(GvCells cells, uint32 first, uint32 count, StringInfo set_aside, GvCellHash hash)
{
	if (cells.width == CELL_BYTES(1))
		gv_cells_move(cells, first, count, set_aside, CELL_BYTES(1), hash);
	else if (cells.width == CELL_BYTES(2))
		gv_cells_move(cells, first, count, set_aside, CELL_BYTES(2), hash);
	else if (cells.width == CELL_BYTES(3))
		gv_cells_move(cells, first, count, set_aside, CELL_BYTES(3), hash);
	else
		gv_cells_move(cells, first, count, set_aside, CELL_BYTES(4), hash);
}

static inline uint32
fold_cell(const char *cell, Size width)
{
	return hash_cell(cell, width, fold_words);
}

static void
move_by_fold(GvCells cells, uint32 first, uint32 count, StringInfo set_aside)
{
	move_in_class(cells, first, count, set_aside, fold_cell);
}

static bool
find_by_fold(GvWordTable *table, GvWordKeys keys, GvRows rows, uint32 *ids)
{
	return find_in_class(table, keys, rows, ids, fold_words);
}

#if GV_X86
static inline GV_AVX2 uint32
crc_cell(const char *cell, Size width)
{
	return hash_cell(cell, width, crc_words);
}

static GV_AVX2 __attribute__((flatten)) void
move_by_crc(GvCells cells, uint32 first, uint32 count, StringInfo set_aside)
{
	move_in_class(cells, first, count, set_aside, crc_cell);
}

static GV_AVX2 __attribute__((flatten)) bool
find_by_crc(GvWordTable *table, GvWordKeys keys, GvRows rows, uint32 *ids)
{
	return find_in_class(table, keys, rows, ids, crc_words);
}
#endif

struct GvWordMethods
{
	bool (*find)(GvWordTable *table, GvWordKeys keys, GvRows rows, uint32 *ids);
	GvMove move;
};

void
gv_word_table_init(GvWordTable *table, int nwords)
{
	static const struct GvWordMethods by_fold = {find_by_fold, move_by_fold};

	*table =
		(GvWordTable){.cells.width = CELL_BYTES(nwords), .nwords = nwords, .methods = &by_fold};
#if GV_X86
	static const struct GvWordMethods by_crc = {find_by_crc, move_by_crc};

	if (gv_cpu_level >= GV_CPU_AVX2)
		table->methods = &by_crc;
#endif
}

bool
gv_word_table_find(GvWordTable *table, GvWordKeys keys, GvRows rows, uint32 *ids)
{
	table->cells.sought = rows.count;
	if (table->cells.capacity > 0 && rows.count > 0)
		return table->methods->find(table, keys, rows, ids);

	for (int i = 0; i < rows.count; i++)
		ids[rows.index[i]] = GV_NO_GROUP;
	return rows.count > 0;
}

bool
gv_word_table_reserve(GvWordTable *table, GvWordKeys keys, GvRows rows, GvBudget *budget)
{
	uint32 capacity = table->cells.capacity;
	uint32 ids[GV_MAX_BATCH_ROWS];
	bool granted = gv_cells_reserve(&table->cells, rows.count, budget, table->methods->move);

	/* The rows' places have moved. */
	if (table->cells.capacity != capacity)
		table->methods->find(table, keys, rows, ids);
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
