/*
 * table.c
 *		One hash table: which groups it admits, whatever its role does with them.
 *
 * In each pass a table is first OPEN.  Memory for a batch's new keys and records is
 * reserved beforehand, for all of them or for none.  After the first refusal the
 * table is CLOSED for the rest of the pass, even if memory comes free, and it hands
 * back every row whose group it lacks.  A group is then wholly in the table or
 * wholly outside, and sees its rows in input order either way.
 *
 * Some states have no size until they have had a row.  Their role finds that memory
 * has run out partway through a batch, and WITHDRAWS the groups that it has not
 * reached, which closes the table.  A key store cannot forget, so their keys stay;
 * but they count as missing from then on, and are never handed out.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/table.h"

/* Larger requests get a block of their own, which is freed when they are. */
#define MAX_BLOCK_BYTES 8192

/* The most that a key store takes for a group, beside its values. */
#define INDEX_BYTES_PER_GROUP 64

GvTable *
gv_table_create(const GvTableRole *role, const GvTableSpec *spec, GvWorkspace *workspace,
				Size limit)
{
	MemoryContext context =
		AllocSetContextCreate(workspace->budget.context, "GroupValues table", 0,
							  ALLOCSET_SMALL_INITSIZE, MAX_BLOCK_BYTES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	GvTable *table = palloc0(role->size);

	table->role = role;
	table->spec = spec;
	table->workspace = workspace;
	gv_budget_init(&table->budget, &workspace->budget, context, limit);
	gv_arena_init(&table->arena, context);
	table->groups = gv_groups_create(&spec->groups, &table->arena, &table->budget,
									 workspace->capacity, workspace->aggregation->counters);
	gv_overflow_init(&table->overflow, spec, table->groups, workspace);
	table->ids = palloc(workspace->capacity * sizeof(uint32));
	table->refused = palloc(workspace->capacity * sizeof(uint16));
	if (role->create != NULL)
		role->create(table);

	MemoryContextSwitchTo(caller);
	return table;
}

void
gv_table_destroy(GvTable *table)
{
	if (table->role->destroy != NULL)
		table->role->destroy(table);
	gv_budget_set_outside(&table->budget, 0);
	MemoryContextDelete(table->budget.context);
}

void
gv_table_begin_pass(GvTable *table, int level, double expected_rows)
{
	if (table->role->reset != NULL)
		table->role->reset(table);
	gv_budget_set_outside(&table->budget, 0);
	gv_groups_reset(table->groups);
	gv_arena_reset(&table->arena);
	gv_overflow_begin_pass(&table->overflow, level, expected_rows);

	table->must_admit = true;
	table->closed = false;
	table->nwithdrawn = 0;
	table->nfiner_ids = 0;
}

static void
count_outside_bytes(GvTable *table)
{
	if (table->role->outside_bytes != NULL)
		gv_budget_set_outside(&table->budget, table->role->outside_bytes(table));
}

List *
gv_table_end_pass(GvTable *table)
{
	count_outside_bytes(table);
	gv_budget_note_peak(&table->budget);
	return gv_overflow_end_pass(&table->overflow);
}

/* What the table may still take though the others have left it no room. */
static Size
room_below_floor(const GvTable *table)
{
	const GvWorkspace *workspace = table->workspace;
	Size used = gv_arena_used(&table->arena) + table->budget.outside;

	/* One state can pass any floor, so that must not be granted to every table. */
	if (workspace->budget.outside > workspace->budget.limit)
		return 0;
	return workspace->table_floor - Min(used, workspace->table_floor);
}

/* Reserves for the keys and for the role together, as if every missing row were a new group. */
static bool
reserve(GvTable *table, const GvColumn *const *columns, GvRows missing)
{
	GvGroups *groups = table->groups;
	GvBudget *budget = &table->budget;

	if (groups->ngroups == 0)
		gv_groups_fit_values(groups, columns, missing);

	Size bytes = gv_groups_bytes_needed(groups, columns, missing);

	count_outside_bytes(table);
	budget->insist = (groups->ngroups == 0 && table->must_admit) || groups->spec.clustered ||
					 bytes < room_below_floor(table);

	if (table->role->bytes_needed != NULL)
		bytes += table->role->bytes_needed(table, groups->ngroups + missing.count);

	/* States that have grown on their own close the table, even if the arena has room. */
	if (budget->outside > 0 && !gv_budget_allows(budget, 0))
		return false;
	return gv_groups_reserve(groups, columns, missing) &&
		   gv_arena_reserve(&table->arena, bytes, budget);
}

Size
gv_table_outside_allowed(GvTable *table)
{
	/* The server holds one such group at a time.  A few stay in cache, and cost no more. */
	if (table->spec->groups.clustered)
		return table->workspace->batch_bytes;
	return table->budget.outside + Max(gv_budget_room(&table->budget), room_below_floor(table));
}

void
gv_table_withdraw(GvTable *table, GvRows founders)
{
	int capacity = table->workspace->capacity;

	Assert(table->nwithdrawn == 0);
	if (table->withdrawn == NULL)
		table->withdrawn = MemoryContextAlloc(table->budget.context, capacity);
	memset(table->withdrawn, false, capacity);

	table->first_withdrawn = table->groups->ngroups - table->groups->nfounders;
	for (int i = 0; i < founders.count; i++)
		table->withdrawn[table->ids[founders.index[i]] - table->first_withdrawn] = true;
	table->nwithdrawn = founders.count;
	table->closed = true;
}

static inline bool
is_withdrawn(const GvTable *table, uint32 id)
{
	return id >= table->first_withdrawn && id < table->groups->ngroups &&
		   table->withdrawn[id - table->first_withdrawn];
}

GvRows
gv_table_hide_withdrawn(GvTable *table, GvRows rows, bool known, uint16 *buffer)
{
	for (int i = 0; i < rows.count; i++)
	{
		uint32 *id = &table->ids[rows.index[i]];

		if (is_withdrawn(table, *id))
			*id = GV_NO_GROUP;
	}
	return gv_rows_by_group(rows, table->ids, known, buffer);
}

GvRows
gv_table_missing(GvTable *table, const GvColumn *const *keys, GvRows rows)
{
	GvRows missing = gv_groups_find(table->groups, keys, rows, table->ids);

	return table->nwithdrawn > 0 ? gv_table_hide_withdrawn(table, rows, false, table->refused)
								 : missing;
}

GvRows
gv_table_consume_partly_known(GvTable *table, int feed, const GvColumn *const *columns,
							  GvRows rows, GvRows unknown)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];

	CHECK_FOR_INTERRUPTS();
	if (rows.count == 0)
		return rows;

	GvRows missing = gv_table_missing(table, columns, unknown);
	const GvGroupsSpec *groups = &table->spec->groups;
	bool may_found = feed < GV_FEED_DISTINCT || groups->ncolumns == groups->nkeys;

	if (feed < GV_FEED_DISTINCT)
		table->overflow.rows_seen += rows.count;
	if (missing.count > 0 && may_found && !table->closed)
		table->closed = !reserve(table, columns, missing);

	if (missing.count > 0 && may_found && !table->closed)
	{
		gv_groups_insert(table->groups, columns, missing, table->ids);
		table->role->new_rows(table, feed, columns, rows);
		count_outside_bytes(table);
		return table->closed ? gv_table_hide_withdrawn(table, rows, false, table->refused)
							 : gv_rows_first(0);
	}

	if (table->role->known_rows != NULL && missing.count < rows.count)
		table->role->known_rows(
			table, feed, columns,
			missing.count > 0 ? gv_rows_by_group(rows, table->ids, true, buffer) : rows);
	return missing;
}

void
gv_table_consume_or_overflow(GvTable *table, int feed, const GvColumn *const *columns,
							 GvRows rows)
{
	gv_overflow_rows(&table->overflow, feed, columns,
					 gv_table_consume(table, feed, columns, rows));
}

double
gv_table_load(GvTable *table)
{
	if (table->closed)
		return 1;

	const GvWorkspace *workspace = table->workspace;
	GvBudget *budget = &table->budget;
	Size taken = gv_arena_used(&table->arena) + budget->outside +
				 (Size) table->groups->ngroups * INDEX_BYTES_PER_GROUP;

	return Max((double) taken / (double) (gv_budget_used(budget) + gv_budget_room(budget)),
			   (double) workspace->unbounded_groups / (double) workspace->max_unbounded_groups);
}

GvRows
gv_table_groups(const GvTable *table, uint32 first, int count, uint16 *buffer)
{
	int ngroups = 0;

	if (table->nwithdrawn == 0 || first + count <= table->first_withdrawn)
		return gv_rows_first(count);

	for (int row = 0; row < count; row++)
	{
		buffer[ngroups] = row;
		ngroups += !is_withdrawn(table, first + row);
	}
	return (GvRows){buffer, ngroups};
}

void
gv_table_read_column(GvTable *table, int column, uint32 first, GvRows rows, GvColumn *result)
{
	for (int i = 0; i < rows.count; i++)
		table->ids[rows.index[i]] = first + rows.index[i];
	gv_values_gather(&table->groups->values[column], table->ids, rows, result);
}
