/*
 * clustered.c
 *		The store for input in which equal keys arrive together.
 *
 * There is no table: a row begins a group if it differs from the one before.
 * The engine cuts each batch where its last group begins, emits everything up
 * to there and resets, so groups are never renumbered.
 */
#include "postgres.h"

#include "keys/clustered.h"

typedef struct Clustered
{
	GvGroups groups;
	bool *begins; /* by row */
	GvColumn *previous;
} Clustered;

int
gv_clustered_split(GvGroups *groups, const GvColumn *const *columns, int nrows)
{
	Clustered *store = (Clustered *) groups;
	GvColumn *previous = store->previous;
	uint32 last_group = groups->ngroups - 1;
	GvRows rows = gv_rows_first(nrows);
	uint16 undecided[GV_MAX_BATCH_ROWS];

	memset(store->begins, false, nrows);
	if (groups->ngroups == 0)
	{
		store->begins[0] = true;
		rows = (GvRows){rows.index + 1, nrows - 1};
	}

	/* The last key is the likeliest to differ. */
	for (int k = groups->spec.nkeys - 1; k >= 0; k--)
	{
		const GvColumn *column = columns[k];

		previous->has_nulls = false;
		if (groups->ngroups > 0)
			gv_values_gather(&groups->values[k], &last_group, gv_rows_first(1), previous);
		previous->nulls[0] = gv_column_is_null(previous, 0);
		previous->has_nulls = previous->nulls[0] || column->has_nulls;
		memcpy(previous->values + 1, column->values, (nrows - 1) * sizeof(Datum));
		if (column->has_nulls)
			memcpy(previous->nulls + 1, column->nulls, nrows - 1);
		else
			memset(previous->nulls + 1, false, nrows - 1);

		gv_key_compare(&groups->spec.keys[k], previous, column, rows, store->begins);
		rows = gv_rows_where(rows, store->begins, false, undecided);
	}

	int last = nrows - 1;

	while (last >= 0 && !store->begins[last])
		last--;
	return last;
}

static GvRows
clustered_find(GvGroups *groups, const GvColumn *const *columns, GvRows rows, uint32 *ids)
{
	const bool *begins = ((Clustered *) groups)->begins;
	uint32 last_group = groups->ngroups - 1;
	int known = 0;

	/* Nobody reads the ids of the only group that there can be. */
	if (groups->ngroups > 0 && groups->spec.nkeys == 0)
		return gv_rows_first(0);

	while (groups->ngroups > 0 && known < rows.count && !begins[rows.index[known]])
		known++;
	for (int i = 0; i < known; i++)
		ids[rows.index[i]] = last_group;
	for (int i = known; i < rows.count; i++)
		ids[rows.index[i]] = GV_NO_GROUP;
	return (GvRows){rows.index + known, rows.count - known};
}

static bool
clustered_reserve(GvGroups *groups, const GvColumn *const *columns, GvRows missing)
{
	return true;
}

static void
clustered_insert(GvGroups *groups, const GvColumn *const *columns, GvRows missing, uint32 *ids)
{
	const bool *begins = ((Clustered *) groups)->begins;
	uint32 id = GV_NO_GROUP;

	for (int i = 0; i < missing.count; i++)
	{
		int row = missing.index[i];

		if (i == 0 || begins[row])
			id = gv_store_new_group(groups, row);
		ids[row] = id;
	}
}

static void
clustered_reset(GvGroups *groups)
{
	/* The marks must stay: the batch's last group is still to come. */
}

static const GvStoreMethods clustered_methods = {
	clustered_find,
	clustered_reserve,
	clustered_insert,
	clustered_reset,
};

GvGroups *
gv_clustered_create(int capacity)
{
	Clustered *store = palloc0(sizeof(Clustered));

	store->groups.methods = &clustered_methods;
	store->begins = palloc0(capacity * sizeof(bool));
	store->previous = gv_column_create(capacity, false);
	return &store->groups;
}
