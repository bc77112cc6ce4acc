/*
 * hashed.c
 *		The store for input in any order.
 *
 * Each key has exactly one place, decided by its canonical form:
 *
 * - A lone integer in the direct index's range is found there.
 * - A key whose columns pack into 1 to 4 words is in the word table of that
 *   size class, and is compared without leaving the cell.
 * - Any other is in the column table: a long one, one with a generic column,
 *   or one with a NULL in a fixed-width column, which has no spare value.
 *
 * A batch is sorted by class first, so that each table gets a tight loop.  Each
 * grows from nothing on its own.
 */
#include "postgres.h"

#include "base/settings.h"
#include "keys/column_table.h"
#include "keys/direct.h"
#include "keys/hashed.h"
#include "keys/word_table.h"

/* One class for each word table, and the last for the column table. */
#define NCLASSES (GV_PACKED_WORDS + 1)
#define COLUMN_CLASS GV_PACKED_WORDS

/* If fewer than one in this many of a pass's first keys fit, packing is wasted work. */
#define WORTH_PACKING 4

typedef struct Hashed
{
	GvGroups groups;
	GvDirectIndex direct; /* unused if its width is zero */
	GvWordTable word_tables[GV_PACKED_WORDS];
	GvColumnTable column_table;

	bool packing;
	int fixed_bytes;	 /* of the fixed-width keys together */
	GvPackedRows packed; /* unused if the keys cannot be packed */
	Datum *packed_starts;
	GvWordKeys keys;
	GvRows classes[NCLASSES];
	uint16 *class_rows; /* "capacity" entries for each class */
	uint16 *missing;
	uint16 *outside;
} Hashed;

bool
gv_hashed_can_pack(const GvGroupsSpec *spec)
{
	int shortest = 0;

	for (int k = 0; k < spec->nkeys; k++)
	{
		if (spec->keys[k].kind->pack == NULL)
			return false;
		shortest += Max(spec->keys[k].kind->packed_width, 1);
	}
	return shortest <= GV_PACKED_BYTES;
}

/* Packs one column, at "offset" if it has a fixed width. */
static void
pack_column(GvPackedRows packed, GvKey *key, const GvColumn *column, GvRows rows, int offset)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvRows present = gv_rows_not_null(rows, column, buffer);

	key->kind->pack(key, column->values, present,
					(GvPackedRows){packed.bytes + offset, packed.lengths});
	if (present.count == rows.count)
		return;

	GvRows nulls = gv_rows_where(rows, column->nulls, true, buffer);

	for (int i = 0; i < nulls.count; i++)
	{
		*gv_packed_end(packed, nulls.index[i]) = 0;
		gv_packed_advance(packed, nulls.index[i],
						  key->kind->packed_width > 0 ? GV_UNPACKABLE : 1);
	}
}

/* Leaves a lone key's values where they are, if they are already in packed form. */
static bool
pack_in_place(Hashed *store, const GvColumn *column, GvRows rows)
{
	const GvKeyKind *kind = store->groups.spec.keys[0].kind;

	if (store->groups.spec.nkeys > 1 || kind->measure == NULL || column->has_nulls ||
		!kind->measure(column->values, rows, store->packed.lengths))
		return false;
	store->keys.starts = column->values;
	return true;
}

static void
pack(Hashed *store, const GvColumn *const *columns, GvRows rows)
{
	const GvGroupsSpec *spec = &store->groups.spec;
	int offset = 0;

	if (pack_in_place(store, columns[0], rows))
		return;

	store->keys.starts = store->packed_starts;
	memset(store->packed.lengths, store->fixed_bytes, store->groups.capacity);
	for (int k = 0; k < spec->nkeys; k++)
	{
		if (spec->keys[k].kind->packed_width > 0)
			pack_column(store->packed, &spec->keys[k], columns[k], rows, offset);
		offset += spec->keys[k].kind->packed_width;
	}
	for (int k = 0; k < spec->nkeys; k++)
	{
		if (spec->keys[k].kind->packed_width == 0)
			pack_column(store->packed, &spec->keys[k], columns[k], rows, 0);
	}
}

static inline int
size_class(int length)
{
	return (length - 1) >> 3;
}

/* The classes that the rows may be in.  Looking at the rows between lets it vectorise. */
static void
bound_classes(const uint8 *lengths, GvRows rows, int *lowest, int *highest)
{
	uint8 shortest = PG_UINT8_MAX;
	uint8 longest = 0;

	for (int row = rows.index[0]; row <= rows.index[rows.count - 1]; row++)
	{
		shortest = Min(shortest, lengths[row]);
		longest = Max(longest, lengths[row]);
	}
	*lowest = size_class(Max(shortest, 1));
	*highest = size_class(longest);
}

static uint16 *
class_buffer(const Hashed *store, int cls)
{
	return store->class_rows + (Size) cls * store->groups.capacity;
}

/* For a dense selection, a pass over each class costs less than one that sorts. */
static void
select_class(Hashed *store, GvRows rows, int cls)
{
	const uint8 *lengths = store->packed.lengths;
	uint8 shortest = cls * 8 + 1;
	bool belongs[GV_MAX_BATCH_ROWS];

	for (int row = 0; row < rows.count; row++)
		belongs[row] = (uint8) (lengths[row] - shortest) < 8;
	store->classes[cls] = gv_rows_where(rows, belongs, true, class_buffer(store, cls));
}

static void
deal_to_classes(Hashed *store, GvRows rows)
{
	const uint8 *lengths = store->packed.lengths;
	uint16 *ends[NCLASSES];

	for (int cls = 0; cls < NCLASSES; cls++)
		store->classes[cls].index = ends[cls] = class_buffer(store, cls);
#pragma GCC unroll 4
	for (int i = 0; i < rows.count; i++)
		*ends[size_class(lengths[rows.index[i]])]++ = rows.index[i];
	for (int cls = 0; cls < NCLASSES; cls++)
		store->classes[cls].count = (int) (ends[cls] - store->classes[cls].index);
}

static void
sort_by_class(Hashed *store, GvRows rows)
{
	int lowest = COLUMN_CLASS;
	int highest = COLUMN_CLASS;

	memset(store->classes, 0, sizeof(store->classes));
	if (rows.count == 0)
		return;
	if (store->packing)
		bound_classes(store->packed.lengths, rows, &lowest, &highest);

	if (lowest == highest)
		store->classes[lowest] = rows;
	else if (!gv_rows_dense(rows))
		deal_to_classes(store, rows);
	else
	{
		for (int cls = lowest; cls <= highest; cls++)
			select_class(store, rows, cls);
	}
}

static GvRows
hashed_find(GvGroups *groups, const GvColumn *const *columns, GvRows rows, uint32 *ids)
{
	Hashed *store = (Hashed *) groups;

	rows = gv_direct_find(&store->direct, columns[0], rows, ids, store->missing);
	if (rows.count == 0)
		return rows;

	if (groups->ngroups == 0)
		store->packing = store->packed.bytes != NULL;
	if (store->packing)
		pack(store, columns, rows);
	sort_by_class(store, rows);

	/* A lone key is cheap to pack, and its first values may be no guide: say, all NULL. */
	if (groups->ngroups == 0 && groups->spec.nkeys > 1 &&
		(rows.count - store->classes[COLUMN_CLASS].count) * WORTH_PACKING < rows.count)
	{
		store->packing = false;
		groups->counters->of[GV_PASSES_WITHOUT_PACKING]++;
		sort_by_class(store, rows);
	}

	bool may_miss = store->classes[COLUMN_CLASS].count > 0;

	if (may_miss)
		gv_column_table_find(&store->column_table, groups, columns,
							 store->classes[COLUMN_CLASS], ids);
	for (int cls = 0; cls < COLUMN_CLASS; cls++)
		may_miss |=
			gv_word_table_find(&store->word_tables[cls], store->keys, store->classes[cls], ids);
	return may_miss ? gv_rows_by_group(rows, ids, false, store->missing) : gv_rows_first(0);
}

static bool
hashed_reserve(GvGroups *groups, const GvColumn *const *columns, GvRows missing)
{
	Hashed *store = (Hashed *) groups;

	if (store->direct.width > 0)
		missing = gv_direct_cover(&store->direct, groups, columns[0], missing, store->outside);
	sort_by_class(store, missing);

	for (int cls = 0; cls < COLUMN_CLASS; cls++)
	{
		if (!gv_word_table_reserve(&store->word_tables[cls], store->keys, store->classes[cls],
								   groups->budget))
			return false;
	}
	return gv_column_table_reserve(&store->column_table, store->classes[COLUMN_CLASS].count,
								   groups->budget);
}

/* Credits a counter with the groups made since there were *counted. */
static void
count_groups(GvGroups *groups, GvCounter counter, uint32 *counted)
{
	groups->counters->of[counter] += groups->ngroups - *counted;
	*counted = groups->ngroups;
}

static void
hashed_insert(GvGroups *groups, const GvColumn *const *columns, GvRows missing, uint32 *ids)
{
	Hashed *store = (Hashed *) groups;
	uint32 counted = groups->ngroups;

	gv_direct_insert(&store->direct, groups, columns[0], missing, ids);
	count_groups(groups, GV_GROUPS_INDEXED_DIRECTLY, &counted);
	for (int cls = 0; cls < COLUMN_CLASS; cls++)
		gv_word_table_insert(&store->word_tables[cls], store->keys, store->classes[cls], groups,
							 ids);
	count_groups(groups, GV_GROUPS_IN_WORD_TABLES, &counted);
	gv_column_table_insert(&store->column_table, groups, columns, store->classes[COLUMN_CLASS],
						   ids);
	count_groups(groups, GV_GROUPS_IN_COLUMN_TABLE, &counted);
}

static void
hashed_reset(GvGroups *groups)
{
	Hashed *store = (Hashed *) groups;

	gv_direct_reset(&store->direct);
	for (int cls = 0; cls < COLUMN_CLASS; cls++)
		gv_cells_reset(&store->word_tables[cls].cells);
	gv_column_table_reset(&store->column_table);
}

static const GvStoreMethods hashed_methods = {
	hashed_find,
	hashed_reserve,
	hashed_insert,
	hashed_reset,
};

static void
prepare_packing(Hashed *store, const GvGroupsSpec *spec, int capacity)
{
	char *bytes = palloc((Size) capacity * GV_PACKED_STRIDE + GV_CACHE_LINE_BYTES);

	store->packed.bytes = bytes + (-(uintptr_t) bytes & (GV_CACHE_LINE_BYTES - 1));
	store->packed.lengths = palloc0(capacity);
	store->packed_starts = palloc(capacity * sizeof(Datum));
	for (int row = 0; row < capacity; row++)
		store->packed_starts[row] = PointerGetDatum(gv_packed_start(store->packed, row));
	for (int k = 0; k < spec->nkeys; k++)
		store->fixed_bytes += spec->keys[k].kind->packed_width;

	store->keys.lengths = store->packed.lengths;
	store->keys.positions = palloc(capacity * sizeof(uint32));
	store->class_rows = palloc(capacity * sizeof(uint16) * NCLASSES);
}

GvGroups *
gv_hashed_create(const GvGroupsSpec *spec, int capacity)
{
	Hashed *store = palloc0(sizeof(Hashed));

	store->groups.methods = &hashed_methods;
	store->missing = palloc(capacity * sizeof(uint16));
	for (int cls = 0; cls < COLUMN_CLASS; cls++)
		gv_word_table_init(&store->word_tables[cls], cls + 1);
	gv_column_table_init(&store->column_table, spec);

	/* Under a truncated hash the tables are what is being tested. */
	if (spec->nkeys == 1 && spec->keys[0].kind->integer && gv_debug_hash_bits == 64)
	{
		store->direct.width = spec->keys[0].kind->packed_width;
		store->outside = palloc(capacity * sizeof(uint16));
	}
	if (gv_hashed_can_pack(spec))
		prepare_packing(store, spec, capacity);
	return &store->groups;
}
