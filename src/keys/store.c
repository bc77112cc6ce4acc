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
	int count = 0;

	if (gv_rows_dense(rows))
	{
		bool missing[GV_MAX_BATCH_ROWS];

		for (int row = 0; row < rows.count; row++)
			missing[row] = ids[row] == GV_NO_GROUP;
		return gv_rows_where(rows, missing, !known, buffer);
	}

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		buffer[count] = row;
		count += (ids[row] != GV_NO_GROUP) == known;
	}
	return (GvRows){buffer, count};
}
