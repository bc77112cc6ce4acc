/*
 * store.c
 *		What every key store is built on.
 */
#include "postgres.h"

#include "keys/store.h"

void
gv_store_keep_values(GvGroups *groups, const GvColumn *const *columns)
{
	int count = groups->nfounders - groups->nstored;

	if (count == 0)
		return;
	for (int i = 0; i < groups->spec.ncolumns; i++)
		gv_values_append(&groups->values[i], groups->ngroups - count, columns[i],
						 groups->founders + groups->nstored, count);
	groups->nstored = groups->nfounders;
}

GvRows
gv_rows_by_group(GvRows rows, const uint32 *ids, bool known, uint16 *buffer)
{
	bool marks[GV_MAX_BATCH_ROWS];

	if (gv_rows_dense(rows))
	{
		for (int row = 0; row < rows.count; row++)
			marks[row] = (ids[row] != GV_NO_GROUP) == known;
	}
	else
	{
		for (int i = 0; i < rows.count; i++)
			marks[i] = (ids[rows.index[i]] != GV_NO_GROUP) == known;
	}
	return gv_rows_marked(rows, marks, buffer);
}
