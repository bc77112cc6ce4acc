/*
 * hashed.c
 *		The store for input in any order.
 *
 * Each key has exactly one place, decided by its canonical form:
 *
 * - A lone integer inside the window is indexed directly.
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
#include "keys/hashed.h"
#include "keys/window.h"
#include "keys/word_table.h"

/* One class for each word table, and the last for the column table. */
#define NCLASSES (GV_PACKED_WORDS + 1)
#define COLUMN_CLASS GV_PACKED_WORDS

/* If fewer than one in this many of a pass's first keys fit, packing is wasted work. */
#define WORTH_PACKING 4

typedef struct Hashed
{
	GvGroups groups;
	GvWindow window; /* unused if its width is zero */
	GvWordTable word_tables[GV_PACKED_WORDS];
	GvColumnTable column_table;

	bool packing;
	GvPackedRows packed; /* unused if the keys cannot be packed */
	GvRows classes[NCLASSES];
	uint16 *class_rows; /* "capacity" entries for each cls */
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

static void
pack_nulls(GvPackedRows packed, const GvKeyKind *kind, GvRows rows)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		*gv_packed_end(packed, row) = 0;
		gv_packed_advance(packed, row, kind->packed_width > 0 ? GV_UNPACKABLE : 1);
	}
}

static void
pack(Hashed *store, const GvColumn *const *columns, GvRows rows)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];

	memset(store->packed.lengths, 0, store->groups.capacity);
	for (int k = 0; k < store->groups.spec.nkeys; k++)
	{
		GvKey *key = &store->groups.spec.keys[k];
		GvRows present = gv_rows_not_null(rows, columns[k], buffer);

		key->kind->pack(key, columns[k]->values, present, store->packed);
		if (present.count < rows.count)
			pack_nulls(store->packed, key->kind,
					   gv_rows_where(rows, columns[k]->nulls, true, buffer));
	}
}

static inline int
size_class(int length)
{
	return (length - 1) >> 3;
}

static void
sort_by_class(Hashed *store, GvRows rows)
{
	const uint8 *lengths = store->packed.lengths;

	memset(store->classes, 0, sizeof(store->classes));
	if (!store->packing)
	{
		store->classes[COLUMN_CLASS] = rows;
		return;
	}

	uint32 present = 0;

	for (int i = 0; i < rows.count; i++)
		present |= 1U << size_class(lengths[rows.index[i]]);

	for (int cls = 0; cls < NCLASSES; cls++)
	{
		uint16 *members = store->class_rows + (Size) cls * store->groups.capacity;
		int count = 0;

		if (present == 1U << cls)
			store->classes[cls] = rows;
		else if (present & (1U << cls))
		{
			for (int i = 0; i < rows.count; i++)
			{
				int row = rows.index[i];

				members[count] = row;
				count += size_class(lengths[row]) == cls;
			}
			store->classes[cls] = (GvRows){members, count};
		}
	}
}

static GvRows
hashed_find(GvGroups *groups, const GvColumn *const *columns, GvRows rows, uint32 *ids)
{
	Hashed *store = (Hashed *) groups;

	rows = gv_window_find(&store->window, columns[0], rows, ids, store->missing);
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
		sort_by_class(store, rows);
	}

	for (int cls = 0; cls < COLUMN_CLASS; cls++)
		gv_word_table_find(&store->word_tables[cls], store->packed, store->classes[cls], ids);
	if (store->classes[COLUMN_CLASS].count > 0)
		gv_column_table_find(&store->column_table, groups, columns,
							 store->classes[COLUMN_CLASS], ids);

	/* Only GV_NO_GROUP has the top bit set, and most batches have none. */
	uint32 all_ids = 0;

	for (int i = 0; i < rows.count; i++)
		all_ids |= ids[rows.index[i]];
	if (all_ids != GV_NO_GROUP)
		return gv_rows_first(0);
	return gv_rows_by_group(rows, ids, false, store->missing);
}

static bool
hashed_reserve(GvGroups *groups, const GvColumn *const *columns, GvRows missing)
{
	Hashed *store = (Hashed *) groups;

	if (store->window.width > 0)
		missing = gv_window_cover(&store->window, groups, columns[0], missing, store->outside);
	sort_by_class(store, missing);

	for (int cls = 0; cls < COLUMN_CLASS; cls++)
	{
		if (!gv_word_table_reserve(&store->word_tables[cls], store->classes[cls].count,
								   groups->budget))
			return false;
	}
	return gv_column_table_reserve(&store->column_table, store->classes[COLUMN_CLASS].count,
								   groups->budget);
}

static void
hashed_insert(GvGroups *groups, const GvColumn *const *columns, GvRows missing, uint32 *ids)
{
	Hashed *store = (Hashed *) groups;

	gv_window_insert(&store->window, groups, columns[0], missing, ids);
	for (int cls = 0; cls < COLUMN_CLASS; cls++)
		gv_word_table_insert(&store->word_tables[cls], store->packed, store->classes[cls],
							 groups, ids);
	gv_column_table_insert(&store->column_table, groups, columns, store->classes[COLUMN_CLASS],
						   ids);
}

static void
hashed_reset(GvGroups *groups)
{
	Hashed *store = (Hashed *) groups;

	gv_window_reset(&store->window);
	for (int cls = 0; cls < COLUMN_CLASS; cls++)
		gv_cells_reset(&store->word_tables[cls].cells);
	gv_cells_reset(&store->column_table.cells);
}

static const GvStoreMethods hashed_methods = {
	hashed_find,
	hashed_reserve,
	hashed_insert,
	hashed_reset,
};

GvGroups *
gv_hashed_create(const GvGroupsSpec *spec, int capacity)
{
	Hashed *store = palloc0(sizeof(Hashed));

	store->groups.methods = &hashed_methods;
	store->missing = palloc(capacity * sizeof(uint16));
	for (int cls = 0; cls < COLUMN_CLASS; cls++)
		gv_word_table_init(&store->word_tables[cls], cls + 1);
	gv_column_table_init(&store->column_table);

	/* Under a truncated hash the tables are what is being tested. */
	if (spec->nkeys == 1 && spec->keys[0].kind->integer && gv_debug_hash_bits == 64)
	{
		store->window.width = spec->keys[0].kind->packed_width;
		store->outside = palloc(capacity * sizeof(uint16));
	}
	if (gv_hashed_can_pack(spec))
	{
		store->packed.bytes = palloc((Size) capacity * GV_PACKED_STRIDE);
		store->packed.lengths = palloc(capacity);
		store->class_rows = palloc(capacity * sizeof(uint16) * NCLASSES);
	}
	return &store->groups;
}
