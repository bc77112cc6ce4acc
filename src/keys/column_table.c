/*
 * column_table.c
 *		A hash table for keys of any length, compared column by column.
 *
 * A slot holds 32 bits of hash and a group id, and no key bytes.  A batch goes
 * through four phases:
 *
 * 1. Hash it, a column at a time.
 * 2. Probe: each row stops at the first slot with its hash, or at a free one.
 * 3. Compare the rows with those candidates' values, a column at a time; a row
 *    drops out at its first difference.
 * 4. The rows that differed are true collisions.  They resume phase 2 at the
 *    next slot, until none is left.
 *
 * Equal rows always move together, and in order, so the first of them is the
 * one that founds their group.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/hash.h"
#include "keys/column_table.h"

typedef struct Slot
{
	uint32 hash;
	uint32 id_plus_one;
} Slot;

static inline Slot *
slot_at(GvCells cells, uint32 position)
{
	return (Slot *) gv_cell_at(cells, position, sizeof(Slot));
}

static inline uint32
hash_slot(const char *slot, Size width)
{
	return ((const Slot *) slot)->hash;
}

static void
move_slots(GvCells cells, uint32 first, uint32 count, StringInfo set_aside)
{
	gv_cells_move(cells, first, count, set_aside, sizeof(Slot), hash_slot);
}

static void
go_home(GvColumnTable *table, GvRows rows)
{
	uint32 capacity = table->cells.capacity;

	for (int i = 0; i < rows.count; i++)
		table->positions[rows.index[i]] =
			gv_hash_reduce(table->hashes[rows.index[i]], capacity);
}

/* Phase 2.  Returns the rows that have a candidate. */
static pg_attribute_always_inline GvRows
probe(GvColumnTable *table, GvGroups *groups, GvRows rows, uint32 *ids, uint16 *buffer,
	  bool inserting)
{
	GvCells cells = table->cells;
	const uint64 *hashes = table->hashes;
	uint32 *positions = table->positions;
	int count = 0;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		uint32 hash = hashes[row];
		uint32 position = positions[row];

		if (!inserting && i + GV_PREFETCH_ROWS < rows.count)
			gv_cells_prefetch(cells, positions[rows.index[i + GV_PREFETCH_ROWS]], sizeof(Slot));

		Slot *slot = slot_at(cells, position);

		while ((slot->id_plus_one != 0) & (slot->hash != hash))
			slot = (Slot *) gv_cells_step(cells, (char *) slot, &position, sizeof(Slot));

		uint32 id = slot->id_plus_one - 1;

		buffer[count] = row;
		count += id != GV_NO_GROUP;
		if (inserting && id == GV_NO_GROUP)
		{
			id = gv_store_new_group(groups, row);
			*slot = (Slot){hash, id + 1};
		}
		positions[row] = position;
		ids[row] = id;
	}
	return (GvRows){buffer, count};
}

/* Phase 3.  Returns the rows whose candidate is another key. */
static GvRows
compare(GvColumnTable *table, GvGroups *groups, const GvColumn *const *columns,
		GvRows candidates, const uint32 *ids, uint16 *buffer)
{
	bool differs[GV_MAX_BATCH_ROWS];
	uint16 alike[GV_MAX_BATCH_ROWS];
	GvRows rows = candidates;

	if (candidates.count == 0)
		return candidates;

	memset(differs, false, groups->capacity);
	for (int k = 0; k < groups->spec.nkeys; k++)
	{
		gv_values_gather(&groups->values[k], ids, rows, table->stored);
		gv_key_compare(&groups->spec.keys[k], columns[k], table->stored, rows, differs);
		if (memchr(differs, true, groups->capacity) != NULL)
			rows = gv_rows_where(rows, differs, false, alike);
	}
	if (rows.count == candidates.count)
		return gv_rows_first(0);
	return gv_rows_where(candidates, differs, true, buffer);
}

static pg_attribute_always_inline void
settle(GvColumnTable *table, GvGroups *groups, const GvColumn *const *columns, GvRows rows,
	   uint32 *ids, bool inserting)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];

	while (rows.count > 0)
	{
		CHECK_FOR_INTERRUPTS();
		rows = probe(table, groups, rows, ids, buffer, inserting);
		if (inserting)
			gv_store_keep_values(groups, columns);
		rows = compare(table, groups, columns, rows, ids, buffer);

		for (int i = 0; i < rows.count; i++)
			table->positions[rows.index[i]] =
				gv_cells_next(table->cells, table->positions[rows.index[i]]);
	}
}

void
gv_column_table_init(GvColumnTable *table)
{
	*table = (GvColumnTable){.cells.width = sizeof(Slot)};
}

void
gv_column_table_find(GvColumnTable *table, GvGroups *groups, const GvColumn *const *columns,
					 GvRows rows, uint32 *ids)
{
	if (table->hashes == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(groups->budget->context);

		table->hashes = palloc(groups->capacity * sizeof(uint64));
		table->positions = palloc(groups->capacity * sizeof(uint32));
		table->stored = gv_column_create(groups->capacity, false);
		MemoryContextSwitchTo(caller);
	}

	uint64 finisher = gv_hash_finisher();
	uint64 *hashes = table->hashes;

	gv_keys_hash(groups->spec.keys, groups->spec.nkeys, columns, rows, hashes);
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		hashes[row] = (hashes[row] * finisher) >> 32;
		ids[row] = GV_NO_GROUP;
	}

	table->cells.sought = rows.count;
	table->moved = table->cells.count == 0;
	if (table->cells.count > 0)
	{
		go_home(table, rows);
		settle(table, groups, columns, rows, ids, false);
	}
}

bool
gv_column_table_reserve(GvColumnTable *table, int more, GvBudget *budget)
{
	uint32 capacity = table->cells.capacity;
	bool granted = gv_cells_reserve(&table->cells, more, budget, move_slots);

	table->moved |= table->cells.capacity != capacity;
	return granted;
}

void
gv_column_table_insert(GvColumnTable *table, GvGroups *groups, const GvColumn *const *columns,
					   GvRows rows, uint32 *ids)
{
	uint32 before = groups->ngroups;

	if (table->moved)
		go_home(table, rows);
	settle(table, groups, columns, rows, ids, true);
	table->cells.count += groups->ngroups - before;
}
