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

const GvTableRole gv_filter_role = {
	.size = sizeof(FilterTable),
	.new_rows = pass_on_founders,
};
