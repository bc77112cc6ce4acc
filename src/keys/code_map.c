/*
 * code_map.c
 *		Finding groups by the codes of their key columns, where those have any.
 *
 * When all the keys come from one row of a join's table, every outer row that meets
 * that row has the same group.  So its keys are looked up once, however long they are,
 * and the other rows need only an array access.
 */
#include "postgres.h"

#include "keys/code_map.h"

/* The part of the table's budget that the array may take. */
#define BUDGET_DIVISOR 8

struct GvCodeMap
{
	uint64 dictionary; /* that "ids" is for; 0 if none */
	uint32 *ids;	   /* by code: the group id plus one.  NULL if there was no room. */
};

GvCodeMap *
gv_code_map_create(void)
{
	return palloc0(sizeof(GvCodeMap));
}

void
gv_code_map_reset(GvCodeMap *map)
{
	if (map->ids != NULL)
		pfree(map->ids);
	*map = (GvCodeMap){0};
}

static bool
keys_have_codes(const GvGroups *groups, const GvColumn *const *columns)
{
	for (int k = 0; k < groups->spec.nkeys; k++)
	{
		if (columns[k]->codes.dictionary != columns[0]->codes.dictionary)
			return false;
	}
	return columns[0]->codes.dictionary != 0;
}

static void
switch_dictionary(GvCodeMap *map, GvBudget *budget, GvCodes codes)
{
	Size bytes = codes.range * sizeof(uint32);

	gv_code_map_reset(map);
	map->dictionary = codes.dictionary;
	if (bytes <= Min(budget->limit / BUDGET_DIVISOR, gv_budget_room(budget) / 2))
		map->ids = MemoryContextAllocZero(budget->context, bytes);
}

GvRows
gv_code_map_find(GvCodeMap *map, GvGroups *groups, const GvColumn *const *columns, GvRows rows,
				 uint32 *ids)
{
	GvCodes codes = columns[0]->codes;
	uint16 buffer[GV_MAX_BATCH_ROWS];
	uint32 all_ids = 0;

	if (!keys_have_codes(groups, columns))
		return groups->methods->find(groups, columns, rows, ids);
	if (codes.dictionary != map->dictionary)
		switch_dictionary(map, groups->budget, codes);

	uint32 *known = map->ids;

	if (known == NULL)
		return groups->methods->find(groups, columns, rows, ids);

#pragma GCC unroll 4
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		ids[row] = known[codes.of[row]] - 1;
		all_ids |= ids[row];
	}

	GvRows unknown =
		all_ids == GV_NO_GROUP ? gv_rows_by_group(rows, ids, false, buffer) : gv_rows_first(0);

	groups->counters->of[GV_ROWS_GROUPED_BY_CODE] += rows.count - unknown.count;
	if (unknown.count == 0)
		return unknown;

	GvRows missing = groups->methods->find(groups, columns, unknown, ids);

	for (int i = 0; i < unknown.count; i++)
		known[codes.of[unknown.index[i]]] = ids[unknown.index[i]] + 1;
	return missing;
}
