/*
 * groups.c
 *		The group values: the choice of store, and the calls into it.
 */
#include "postgres.h"

#include "keys/clustered.h"
#include "keys/code_map.h"
#include "keys/groups.h"
#include "keys/hashed.h"

GvGroups *
gv_groups_create(const GvGroupsSpec *spec, GvArena *arena, GvBudget *budget, int capacity,
				 GvCounters *counters)
{
	/* With no keys, all rows are one cluster. */
	GvGroups *groups = spec->clustered || spec->nkeys == 0 ? gv_clustered_create(capacity)
														   : gv_hashed_create(spec, capacity);

	groups->spec = *spec;
	groups->budget = budget;
	groups->counters = counters;
	groups->capacity = capacity;
	if (!spec->clustered && spec->nkeys > 0 &&
		(spec->nkeys > 1 || !spec->keys[0].kind->integer))
		groups->code_map = gv_code_map_create();
	groups->founders = palloc(capacity * sizeof(uint16));
	groups->values = palloc(spec->ncolumns * sizeof(GvValues));
	for (int i = 0; i < spec->ncolumns; i++)
		gv_values_init(&groups->values[i], spec->types[i], arena, capacity);
	return groups;
}

const char *
gv_groups_store_name(const GvGroupsSpec *spec)
{
	if (spec->nkeys == 0)
		return "none";
	if (spec->clustered)
		return "clustered";
	if (!gv_hashed_can_pack(spec))
		return "columns";
	if (spec->nkeys > 1)
		return "packed";
	return spec->keys[0].kind->packed_width > 0 ? "single fixed" : "single string";
}

void
gv_groups_reset(GvGroups *groups)
{
	groups->methods->reset(groups);
	if (groups->code_map != NULL)
		gv_code_map_reset(groups->code_map);
	groups->ngroups = groups->ncollided = 0;
	for (int i = 0; i < groups->spec.ncolumns; i++)
		gv_values_reset(&groups->values[i]);
}

GvRows
gv_groups_find(GvGroups *groups, const GvColumn *const *columns, GvRows rows, uint32 *ids)
{
	return groups->code_map != NULL
			   ? gv_code_map_find(groups->code_map, groups, columns, rows, ids)
			   : groups->methods->find(groups, columns, rows, ids);
}

void
gv_groups_fit_values(GvGroups *groups, const GvColumn *const *columns, GvRows rows)
{
	for (int i = 0; i < groups->spec.ncolumns; i++)
		gv_values_fit_cells(&groups->values[i], columns[i], rows);
}

bool
gv_groups_reserve(GvGroups *groups, const GvColumn *const *columns, GvRows missing)
{
	return groups->ngroups + missing.count <= GV_MAX_GROUPS &&
		   groups->methods->reserve(groups, columns, missing);
}

Size
gv_groups_bytes_needed(const GvGroups *groups, const GvColumn *const *columns, GvRows missing)
{
	Size bytes = 0;

	for (int i = 0; i < groups->spec.ncolumns; i++)
		bytes +=
			gv_values_bytes_needed(&groups->values[i], groups->ngroups, columns[i], missing);
	return bytes;
}

void
gv_groups_insert(GvGroups *groups, const GvColumn *const *columns, GvRows missing, uint32 *ids)
{
	groups->nfounders = groups->nstored = 0;
	groups->methods->insert(groups, columns, missing, ids);
	gv_store_keep_values(groups, columns);
}

bool
gv_groups_hash_is_weak(const GvGroups *groups)
{
	return groups->ncollided > groups->ngroups / 2;
}

GvRows
gv_groups_founders(const GvGroups *groups, uint16 *buffer)
{
	bool founded[GV_MAX_BATCH_ROWS] = {0};
	int count = 0;

	for (int i = 0; i < groups->nfounders; i++)
		founded[groups->founders[i]] = true;
	for (int row = 0; count < groups->nfounders; row++)
	{
		buffer[count] = row;
		count += founded[row];
	}
	return (GvRows){buffer, count};
}
