/*
 * group_table.c
 *		The role of a grouping set's table: it keeps each group's states.
 *
 * Most states are a few words in a record, which was reserved with the key.  Others
 * swell: they take memory of their own, and nothing tells how much until they have
 * had a row.  Those are advanced from one new group to the next, and as in the
 * server, each new group is admitted only if memory has not run out by then.
 *
 * An admitted state is never refused, however it grows.  So where states have no
 * bound, we admit no more groups than the server would, though ours start smaller.
 * Where the server would sort, that is not enough, and their growth is confined.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/roles.h"

typedef struct GroupTable
{
	GvTable table;
	GvStates *states;
	bool unbounded;		   /* its groups count in workspace->unbounded_groups */
	uint64 counted_groups; /* so many of them */
	Size reserved_bytes;   /* outside, for each group */
} GroupTable;

GvStates *
gv_table_states(const GvTable *table)
{
	Assert(table->role == &gv_groups_role);
	return ((const GroupTable *) table)->states;
}

static void
create_states(GvTable *table)
{
	GroupTable *self = (GroupTable *) table;
	GvWorkspace *workspace = table->workspace;

	self->states = gv_states_create(workspace->states, &table->arena, workspace->capacity,
									workspace->aggregation->counters, &workspace->sort_space);
	self->unbounded = gv_states_unbounded(workspace->states) && !table->spec->groups.clustered;
	if (workspace->aggregation->replaces_sort)
		self->reserved_bytes =
			gv_states_confine(self->states, &workspace->shelf_space, &table->budget);
}

static void
reset_states(GvTable *table)
{
	GroupTable *self = (GroupTable *) table;

	gv_states_reset(self->states);
	table->workspace->unbounded_groups -= self->counted_groups;
	self->counted_groups = 0;
}

static void
destroy_states(GvTable *table)
{
	reset_states(table);
	gv_states_destroy(gv_table_states(table));
}

static Size
states_bytes_needed(const GvTable *table, uint32 ngroups)
{
	return gv_states_bytes_needed(gv_table_states(table), ngroups);
}

static Size
states_outside_bytes(GvTable *table)
{
	GroupTable *self = (GroupTable *) table;
	Size bytes = gv_states_outside_bytes(self->states);

	return Max(bytes, table->groups->ngroups * self->reserved_bytes);
}

static inline void
find_arguments(const GvUpdate *update, const GvColumn *const *columns, const GvColumn **args)
{
	for (int a = 0; a < update->nargs; a++)
		args[a] = columns[update->args[a]];
}

static inline GvRows
filter_rows(const GvUpdate *update, const GvColumn *const *columns, GvRows rows, uint16 *buffer)
{
	return update->filter == GV_UNFILTERED
			   ? rows
			   : gv_rows_true(rows, columns[update->filter], buffer);
}

/* The rows have been located. */
static void
run_updates(GvStates *states, const List *updates, const GvColumn *const *columns, GvRows rows)
{
	const GvColumn *args[FUNC_MAX_ARGS];
	uint16 buffer[GV_MAX_BATCH_ROWS];
	ListCell *cell;

	foreach(cell, updates)
	{
		const GvUpdate *update = lfirst(cell);

		find_arguments(update, columns, args);
		gv_states_update(states, update->transno, args,
						 filter_rows(update, columns, rows, buffer));
	}
	gv_states_end_updates(states);
}

static void
advance_states(GvTable *table, int feed, const GvColumn *const *columns, GvRows rows)
{
	GvStates *states = gv_table_states(table);
	const List *updates = table->spec->feeds[feed].updates;

	if (feed != GV_FEED_STATES && updates == NIL)
		return;

	gv_states_locate(states, table->ids, rows);
	if (feed == GV_FEED_STATES)
		gv_states_merge(states, columns + table->spec->groups.ncolumns, rows);
	run_updates(states, updates, columns, rows);
}

static bool
may_swell(GvStates *states, const GvUpdate *update, const GvColumn *const *columns, GvRows rows)
{
	const GvColumn *args[FUNC_MAX_ARGS];
	uint16 buffer[GV_MAX_BATCH_ROWS];

	find_arguments(update, columns, args);
	return gv_states_may_swell(states, update->transno, args,
							   filter_rows(update, columns, rows, buffer));
}

/* Runs the swelling updates, admitting the new groups one by one.  Returns the rows taken. */
static GvRows
admit_one_by_one(GroupTable *self, const List *swelling, const GvColumn *const *columns,
				 GvRows rows, uint16 *buffer)
{
	GvTable *table = &self->table;
	GvWorkspace *workspace = table->workspace;
	uint16 founding[GV_MAX_BATCH_ROWS];
	GvRows founders = gv_groups_founders(table->groups, founding);
	Size allowed = gv_table_outside_allowed(table);
	bool is_first = table->groups->ngroups == founders.count && table->must_admit;
	int done = 0;

	for (int f = 0; f < founders.count; f++, is_first = false)
	{
		int before = done;

		while (rows.index[done] < founders.index[f])
			done++;
		if (done > before)
			run_updates(self->states, swelling, columns,
						(GvRows){rows.index + before, done - before});

		if (!is_first && (gv_states_outside_bytes(self->states) > allowed ||
						  gv_states_shelved(self->states) ||
						  (self->unbounded &&
						   workspace->unbounded_groups >= workspace->max_unbounded_groups)))
		{
			gv_table_withdraw(table, (GvRows){founders.index + f, founders.count - f});
			rows = gv_table_hide_withdrawn(table, rows, true, buffer);
			break;
		}
		self->counted_groups += self->unbounded;
		workspace->unbounded_groups += self->unbounded;
	}
	run_updates(self->states, swelling, columns,
				(GvRows){rows.index + done, rows.count - done});
	return rows;
}

static void
begin_groups(GvTable *table, int feed, const GvColumn *const *columns, GvRows rows)
{
	GroupTable *self = (GroupTable *) table;
	List *updates = table->spec->feeds[feed].updates;
	List *swelling = NIL;
	uint16 buffer[GV_MAX_BATCH_ROWS];
	ListCell *cell;

	gv_states_extend(self->states, table->groups->ngroups);
	foreach(cell, updates)
	{
		if (table->spec->groups.nkeys > 0 &&
			may_swell(self->states, lfirst(cell), columns, rows))
			swelling = lappend(swelling, lfirst(cell));
	}
	if (swelling == NIL)
	{
		advance_states(table, feed, columns, rows);
		return;
	}

	List *steady = list_difference_ptr(updates, swelling);

	gv_states_locate(self->states, table->ids, rows);
	rows = admit_one_by_one(self, swelling, columns, rows, buffer);
	run_updates(self->states, steady, columns, rows);
	list_free(swelling);
	list_free(steady);
}

const GvTableRole gv_groups_role = {
	.size = sizeof(GroupTable),
	.new_rows = begin_groups,
	.known_rows = advance_states,
	.create = create_states,
	.reset = reset_states,
	.destroy = destroy_states,
	.bytes_needed = states_bytes_needed,
	.outside_bytes = states_outside_bytes,
};

void
gv_table_ensure_group(GvTable *table)
{
	if (!table->spec->set->always_one_group || table->groups->ngroups > 0)
		return;

	Datum value = 0;
	bool isnull = true;
	GvColumn null_column = {&value, &isnull, true};
	const GvColumn **columns = palloc(table->spec->groups.ncolumns * sizeof(GvColumn *));

	for (int c = 0; c < table->spec->groups.ncolumns; c++)
		columns[c] = &null_column;
	gv_groups_insert(table->groups, columns, gv_rows_first(1), table->ids);
	gv_states_extend(gv_table_states(table), 1);
	pfree(columns);
}

int
gv_table_fitting(GvTable *table, uint32 first)
{
	const GvWorkspace *workspace = table->workspace;
	int count = (int) Min(table->groups->ngroups - first, (uint32) workspace->capacity);

	return gv_states_fitting(gv_table_states(table), first, count, workspace->batch_bytes);
}

void
gv_table_send_states(GvTable *table)
{
	MemoryContext context = AllocSetContextCreate(table->budget.context, "GroupValues export",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	int ncolumns = table->spec->feeds[GV_FEED_STATES].layout.ncolumns;
	int nvalues = table->spec->groups.ncolumns;
	GvColumn **columns = palloc(ncolumns * sizeof(GvColumn *));
	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvArena arena;

	gv_arena_init(&arena, context);
	for (int c = 0; c < ncolumns; c++)
		columns[c] = gv_column_create(table->workspace->capacity, false);

	for (uint32 first = 0, count; first < table->groups->ngroups; first += count)
	{
		count = gv_table_fitting(table, first);

		GvRows rows = gv_table_groups(table, first, (int) count, buffer);

		CHECK_FOR_INTERRUPTS();
		gv_arena_reset(&arena);
		for (int c = 0; c < nvalues; c++)
			gv_table_read_column(table, c, first, rows, columns[c]);
		gv_states_export(gv_table_states(table), first, rows, columns + nvalues, &arena);
		gv_overflow_rows(&table->overflow, GV_FEED_STATES, (const GvColumn *const *) columns,
						 rows);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
