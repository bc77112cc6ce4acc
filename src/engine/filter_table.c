/*
 * filter_table.c
 *		The role of a DISTINCT argument's table: it passes on each value of a group once.
 */
#include "postgres.h"

#include "engine/roles.h"

typedef struct FilterTable
{
	GvTable table;
	GvTable *target;

	/* For GV_FEED_NUMBERED; made at first use. */
	GvColumn *ids;
	GvColumn **input;
} FilterTable;

void
gv_table_set_target(GvTable *table, GvTable *target)
{
	Assert(table->role == &gv_filter_role);
	((FilterTable *) table)->target = target;
}

/* Rows that go to the exchange are always fresh from the child, so either form will do. */
static void
pass_on_founders(GvTable *table, int feed, const GvColumn *const *columns, GvRows rows)
{
	GvTable *target = ((FilterTable *) table)->target;
	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvRows founders = gv_groups_founders(table->groups, buffer);

	if (target != NULL)
		gv_table_consume_or_overflow(target, table->spec->target_feed, columns, founders);
	else
		gv_overflow_input(&table->overflow, founders, true);
}

static void
create_columns(FilterTable *self)
{
	MemoryContext caller = MemoryContextSwitchTo(self->table.budget.context);
	int capacity = self->table.workspace->capacity;
	int nkeys = self->target->spec->groups.nkeys;

	self->ids = gv_column_create(capacity, false);
	self->input = palloc((nkeys + 1) * sizeof(GvColumn *));
	for (int k = 0; k < nkeys; k++)
		self->input[k] = gv_column_create(capacity, false);
	MemoryContextSwitchTo(caller);
}

/* A computed value that is longer than the keys may be better off in stored form. */
static bool
has_long_values(const GvTable *table, const GvColumn *const *input, GvRows rows)
{
	const GvFeed *feed = &table->spec->feeds[GV_FEED_INPUT];
	int nkeys = feed->layout.ncolumns - 1;

	return feed->computed && !feed->layout.types[nkeys].byval &&
		   gv_block_bytes((GvLayout){1, &feed->layout.types[nkeys]}, &input[nkeys], rows) >
			   gv_block_bytes((GvLayout){nkeys, feed->layout.types}, input, rows);
}

GvRows
gv_table_spill_numbered(GvTable *table, const GvColumn *const *input, GvRows rows)
{
	FilterTable *self = (FilterTable *) table;
	GvTable *target = self->target;
	uint16 buffer[GV_MAX_BATCH_ROWS];

	if (target == NULL || has_long_values(table, input, rows))
		return rows;
	if (self->ids == NULL)
		create_columns(self);

	GvRows missing = gv_table_missing(target, input, rows);
	GvRows known = gv_rows_by_group(rows, target->ids, true, buffer);
	const GvColumn *columns[] = {self->ids, input[target->spec->groups.nkeys]};

	for (int i = 0; i < known.count; i++)
		self->ids->values[known.index[i]] = UInt32GetDatum(target->ids[known.index[i]]);
	gv_overflow_keyed(&table->overflow, GV_FEED_NUMBERED, input, columns, known);
	return missing;
}

const GvColumn *const *
gv_table_numbered_input(GvTable *table, const GvColumn *const *numbered, int nrows)
{
	FilterTable *self = (FilterTable *) table;
	GvTable *target = self->target;
	int nkeys = target->spec->groups.nkeys;

	if (self->ids == NULL)
		create_columns(self);
	for (int row = 0; row < nrows; row++)
		table->ids[row] = DatumGetUInt32(numbered[0]->values[row]);
	for (int k = 0; k < nkeys; k++)
		gv_values_gather(&target->groups->values[k], table->ids, gv_rows_first(nrows),
						 self->input[k]);
	self->input[nkeys] = unconstify(GvColumn *, numbered[1]);
	return (const GvColumn *const *) self->input;
}

const GvTableRole gv_filter_role = {
	.size = sizeof(FilterTable),
	.new_rows = pass_on_founders,
};
