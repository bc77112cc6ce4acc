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
 *
 * If the hash may be weak (see order.c), a new key that has collided goes to a tree,
 * and a lookup that collides and finds no slot looks there.  The tree too only names
 * a candidate.  In the rare case that this is another key, the new one takes a slot.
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

/* Also begins to fetch the slots. */
static void
go_home(GvColumnTable *table, GvRows rows)
{
	GvCells cells = table->cells;
	const uint64 *hashes = table->hashes;
	uint32 *positions = table->positions;

	for (int i = 0; i < rows.count; i++)
	{
		uint32 position = gv_hash_reduce(hashes[rows.index[i]], cells.capacity);

		positions[rows.index[i]] = position;
		gv_cells_prefetch(cells, position, sizeof(Slot));
	}
}

/* Moves the rows whose slot has another hash on to the next, and returns them. */
static GvRows
pass_other_hashes(GvColumnTable *table, GvRows rows, uint16 *buffer)
{
	GvCells cells = table->cells;
	const uint64 *hashes = table->hashes;
	uint32 *positions = table->positions;
	bool marks[GV_MAX_BATCH_ROWS];

	for (int i = 0; i < rows.count; i++)
	{
		Size row = rows.index[i];
		Slot slot = *slot_at(cells, positions[row]);
		bool other = (slot.id_plus_one != 0) & (slot.hash != (uint32) hashes[row]);
		uint32 position = positions[row] + other;

		__builtin_prefetch(slot_at(cells, positions[gv_row_ahead(rows, i)]));
		positions[row] = position == cells.capacity ? 0 : position;
		marks[i] = other;
	}
	return gv_rows_marked(rows, marks, buffer);
}

/* Phase 2.  Returns the rows that have a candidate. */
static pg_attribute_always_inline GvRows
probe(GvColumnTable *table, GvGroups *groups, GvRows rows, uint32 *ids, uint16 *buffer,
	  bool inserting)
{
	GvCells cells = table->cells;
	const uint64 *hashes = table->hashes;
	uint32 *positions = table->positions;
	bool marks[GV_MAX_BATCH_ROWS];

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		uint32 hash = hashes[row];
		uint32 position = positions[row];
		Slot *slot = slot_at(cells, position);

		while ((slot->id_plus_one != 0) & (slot->hash != hash))
			slot = (Slot *) gv_cells_step(cells, (char *) slot, &position, sizeof(Slot));

		uint32 id = slot->id_plus_one - 1;

		marks[i] = id != GV_NO_GROUP;
		if (inserting && id == GV_NO_GROUP)
		{
			id = gv_store_new_group(groups, row);
			*slot = (Slot){hash, id + 1};
		}
		positions[row] = position;
		ids[row] = id;
	}
	return gv_rows_marked(rows, marks, buffer);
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
		gv_values_prefetch(&groups->values[k], ids, rows);
		gv_values_gather(&groups->values[k], ids, rows, table->stored);
		gv_key_compare(&groups->spec.keys[k], columns[k], table->stored, rows, differs);
		if (memchr(differs, true, groups->capacity) != NULL)
			rows = gv_rows_where(rows, differs, false, alike);
	}
	if (rows.count == candidates.count)
		return gv_rows_first(0);
	return gv_rows_where(candidates, differs, true, buffer);
}

/* Phases 2 and 3, and the step of phase 4.  Returns the rows that collided. */
static pg_attribute_always_inline GvRows
try_next_slot(GvColumnTable *table, GvGroups *groups, const GvColumn *const *columns,
			  GvRows rows, uint32 *ids, uint16 *buffer, bool inserting)
{
	CHECK_FOR_INTERRUPTS();
	rows = probe(table, groups, rows, ids, buffer, inserting);
	if (inserting)
		gv_store_keep_values(groups, columns);
	rows = compare(table, groups, columns, rows, ids, buffer);

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		table->positions[row] = gv_cells_next(table->cells, table->positions[row]);
		table->collided[row] = true;
	}
	return rows;
}

static void
find_in_tree(GvColumnTable *table, GvGroups *groups, const GvColumn *const *columns,
			 GvRows rows, uint32 *ids)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];

	rows = gv_rows_where(rows, table->collided, true, buffer);
	rows = gv_rows_by_group(rows, ids, false, buffer);
	rows = gv_key_tree_find(&table->tree, columns, table->hashes, rows, ids, buffer);
	rows = compare(table, groups, columns, rows, ids, buffer);
	for (int i = 0; i < rows.count; i++)
		ids[rows.index[i]] = GV_NO_GROUP;
}

/* Returns the rows that tied with another key. */
static GvRows
insert_in_tree(GvColumnTable *table, GvGroups *groups, const GvColumn *const *columns,
			   GvRows rows, uint32 *ids, uint16 *buffer)
{
	rows = gv_key_tree_insert(&table->tree, groups, columns, table->hashes, rows, ids, buffer);
	return compare(table, groups, columns, rows, ids, buffer);
}

void
gv_column_table_init(GvColumnTable *table, const GvGroupsSpec *spec)
{
	*table = (GvColumnTable){.cells.width = sizeof(Slot)};
	gv_key_tree_init(&table->tree, spec);
}

void
gv_column_table_reset(GvColumnTable *table)
{
	gv_cells_reset(&table->cells);
	gv_key_tree_reset(&table->tree);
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
		table->collided = palloc(groups->capacity * sizeof(bool));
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
	memset(table->collided, false, groups->capacity);
	if (table->cells.count == 0)
		return;

	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvRows rest = rows;

	/* Most of phase 2 is done in rounds, which have no branch to mispredict. */
	go_home(table, rows);
	for (int round = 0; round < GV_PROBE_ROUNDS; round++)
		rest = pass_other_hashes(table, rest, buffer);
	for (rest = rows; rest.count > 0;)
		rest = try_next_slot(table, groups, columns, rest, ids, buffer, false);
	if (table->tree.nodes != NULL)
		find_in_tree(table, groups, columns, rows, ids);
}

bool
gv_column_table_reserve(GvColumnTable *table, int more, GvBudget *budget)
{
	uint32 capacity = table->cells.capacity;
	bool granted = gv_cells_reserve(&table->cells, more, budget, move_slots);

	table->moved |= table->cells.capacity != capacity;

	/* Most tables never need a tree, so its first batch of nodes is not asked for. */
	return granted &&
		   (table->tree.nodes == NULL || gv_key_tree_reserve(&table->tree, more, budget));
}

void
gv_column_table_insert(GvColumnTable *table, GvGroups *groups, const GvColumn *const *columns,
					   GvRows rows, uint32 *ids)
{
	uint32 before = groups->ngroups;
	uint32 tree_before = groups->ncollided;
	uint16 buffer[GV_MAX_BATCH_ROWS];

	if (table->moved)
		go_home(table, rows);

	/* A row that has not collided yet either takes a free slot, or collides now. */
	if (table->tree.order.count > 0 && rows.count > 0)
	{
		try_next_slot(table, groups, columns,
					  gv_rows_where(rows, table->collided, false, buffer), ids, buffer, true);
		rows = gv_rows_where(rows, table->collided, true, buffer);
		if (rows.count > 0)
			rows = insert_in_tree(table, groups, columns, rows, ids, buffer);
	}
	while (rows.count > 0)
		rows = try_next_slot(table, groups, columns, rows, ids, buffer, true);

	uint32 in_tree = groups->ncollided - tree_before;

	table->cells.count += groups->ngroups - before - in_tree;
	groups->counters->of[GV_GROUPS_IN_TREE] += in_tree;
}
