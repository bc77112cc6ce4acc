/*
 * rollup.c
 *		Finds a grouping set's groups from those of a finer set.
 *
 * Rows that agree on (a, b) agree on (a).  So once one of them has been looked
 * up, the rest need only an array access.  Every set still sees every row, in
 * order, so no states are merged and floats round as the server's do.
 */
#include "postgres.h"

#include "engine/rollup.h"

/* The array has this many entries for each row of a batch, and so counts as scratch space. */
#define ENTRIES_PER_ROW 8

GvRows
gv_rollup_consume(GvTable *table, const GvTable *finer, const GvColumn *const *columns,
				  int nrows)
{
	uint32 nentries = table->workspace->capacity * ENTRIES_PER_ROW;
	GvRows rows = gv_rows_first(nrows);

	if (finer->closed || finer->groups->ngroups > nentries)
		return gv_table_consume(table, GV_FEED_INPUT, columns, rows);

	if (table->by_finer_id == NULL)
		table->by_finer_id =
			MemoryContextAlloc(table->budget.context, nentries * sizeof(uint32));
	while (table->nfiner_ids < finer->groups->ngroups)
		table->by_finer_id[table->nfiner_ids++] = GV_NO_GROUP;

	const uint32 *finer_ids = finer->ids;
	uint32 *known = table->by_finer_id;
	uint32 *ids = table->ids;
	uint32 all_ids = 0;
	uint16 buffer[GV_MAX_BATCH_ROWS];

#pragma GCC unroll 4
	for (int row = 0; row < nrows; row++)
	{
		ids[row] = known[finer_ids[row]];
		all_ids |= ids[row];
	}

	GvRows unknown =
		all_ids == GV_NO_GROUP ? gv_rows_by_group(rows, ids, false, buffer) : gv_rows_first(0);

	gv_workspace_count(table->workspace, GV_ROWS_ROLLED_UP, nrows - unknown.count);

	GvRows refused =
		gv_table_consume_partly_known(table, GV_FEED_INPUT, columns, rows, unknown);

	for (int i = 0; i < unknown.count; i++)
		known[finer_ids[unknown.index[i]]] = ids[unknown.index[i]];
	return refused;
}
