/*
 * direct.c
 *		Direct indexing for one integer key, while its values lie close together.
 *
 * The index grows with the keys for as long as it stays dense enough.  After
 * that it is frozen, and the keys outside it are hashed.
 */
#include "postgres.h"

#include "base/cpu.h"
#include "batch/integer.h"
#include "keys/direct.h"

/* An index this sparse is no larger than a hash table would be. */
#define ENTRIES_PER_GROUP 6

/*
 * Early on, a few keys already show the whole range, so each is granted far
 * more entries, up to a total that stays in cache.
 */
#define EARLY_ENTRIES_PER_GROUP 256
#define EARLY_MAX_ENTRIES ((uint64) 256 * 1024)

/* A first batch with fewer keys is not full, and may be all there is, whatever was expected. */
#define KEYS_TO_TRUST_ESTIMATE 8

/* Keys near the ends of int64 are hashed, which keeps the arithmetic here in range. */
#define MAX_MAGNITUDE (PG_INT64_MAX / 4)

/* The key's entry, or "size" if it has none. */
static pg_attribute_always_inline uint64
entry(GvDirectIndex direct, const GvColumn *column, int row, bool nullable)
{
	uint64 offset = (uint64) gv_widen(column->values[row], direct.width) - direct.base;

	if (nullable)
		offset |= -(uint64) column->nulls[row];
	return Min(offset, direct.size);
}

/* Returns false if every row has a group. */
static pg_attribute_always_inline bool
find(GvDirectIndex direct, GvColumn column, GvRows rows, uint32 *ids, bool nullable, bool dense)
{
	uint32 all_ids = 0;

#pragma GCC unroll 4
	for (int i = 0; i < rows.count; i++)
	{
		int row = dense ? i : rows.index[i];

		ids[row] = direct.ids[entry(direct, &column, row, nullable)] - 1;
		all_ids |= ids[row];
	}
	return all_ids == GV_NO_GROUP;
}

static bool
look_up(const GvDirectIndex *direct, const GvColumn *column, GvRows rows, uint32 *ids)
{
	if (column->has_nulls)
		return find(*direct, *column, rows, ids, true, false);
	if (gv_rows_dense(rows))
		return find(*direct, *column, rows, ids, false, true);
	return find(*direct, *column, rows, ids, false, false);
}

GV_CLONE(bool, look_up,
		 (const GvDirectIndex *direct, const GvColumn *column, GvRows rows, uint32 *ids),
		 (direct, column, rows, ids));

GvRows
gv_direct_find(const GvDirectIndex *direct, const GvColumn *column, GvRows rows, uint32 *ids,
			   uint16 *buffer)
{
	if (direct->size == 0)
		return rows;
	return look_up_cloned(direct, column, rows, ids)
			   ? gv_rows_by_group(rows, ids, false, buffer)
			   : gv_rows_first(0);
}

/* Tries to take in the keys low .. high, with a margin wherever an end moves. */
static bool
grow(GvDirectIndex *direct, GvGroups *groups, int64 low, int64 high, int nkeys)
{
	if (low < -MAX_MAGNITUDE || high > MAX_MAGNITUDE)
		return false;

	int64 old_low = direct->size > 0 ? direct->base : high + 1;
	int64 old_high = direct->size > 0 ? direct->base + (int64) direct->size - 1 : low - 1;
	uint64 seen = (uint64) groups->ngroups + nkeys;
	uint64 cached = Min(EARLY_MAX_ENTRIES, groups->budget->limit / 8 / sizeof(uint32));
	double expected = seen >= KEYS_TO_TRUST_ESTIMATE ? groups->spec.expected_groups : 0;
	double early = Max((double) seen * EARLY_ENTRIES_PER_GROUP, expected * ENTRIES_PER_GROUP);
	uint64 allowed = Max(seen * ENTRIES_PER_GROUP, (uint64) Min(early, (double) cached));
	int64 margin = direct->size > 0 ? (int64) direct->size / 2 : (high - low) / 16;

	low = low < old_low ? low - margin : old_low;
	high = high > old_high ? high + margin : old_high;

	uint64 size = high - low + 1;
	Size bytes = (size + 1) * sizeof(uint32);

	if (size > allowed || !gv_budget_allows(groups->budget, bytes))
		return false;

	uint32 *ids = gv_alloc_block(groups->budget->context, bytes);

	gv_budget_note_peak(groups->budget);
	memset(ids, 0, bytes);
	if (direct->size > 0)
	{
		memcpy(ids + (direct->base - low), direct->ids, direct->size * sizeof(uint32));
		pfree(direct->ids);
	}
	direct->ids = ids;
	direct->base = low;
	direct->size = size;
	return true;
}

static GvRows
rows_outside(const GvDirectIndex *direct, const GvColumn *column, GvRows rows, uint16 *buffer)
{
	int count = 0;

	if (direct->size == 0)
		return rows;
	for (int i = 0; i < rows.count; i++)
	{
		buffer[count] = rows.index[i];
		count += entry(*direct, column, buffer[count], column->has_nulls) == direct->size;
	}
	return (GvRows){buffer, count};
}

GvRows
gv_direct_cover(GvDirectIndex *direct, GvGroups *groups, const GvColumn *column, GvRows rows,
				uint16 *buffer)
{
	GvRows outside = rows_outside(direct, column, rows, buffer);
	int64 low = PG_INT64_MAX;
	int64 high = PG_INT64_MIN;

	if (direct->frozen)
		return outside;

	for (int i = 0; i < outside.count; i++)
	{
		if (gv_column_is_null(column, outside.index[i]))
			continue;

		int64 key = gv_widen(column->values[outside.index[i]], direct->width);

		low = Min(low, key);
		high = Max(high, key);
	}
	if (low > high)
		return outside;

	direct->frozen = !grow(direct, groups, low, high, rows.count);
	return rows_outside(direct, column, outside, buffer);
}

void
gv_direct_insert(GvDirectIndex *direct, GvGroups *groups, const GvColumn *column, GvRows rows,
				 uint32 *ids)
{
	for (int i = 0; direct->size > 0 && i < rows.count; i++)
	{
		int row = rows.index[i];
		uint64 offset = entry(*direct, column, row, column->has_nulls);

		if (offset == direct->size)
			continue;
		if (direct->ids[offset] == 0)
			direct->ids[offset] = gv_store_new_group(groups, row) + 1;
		ids[row] = direct->ids[offset] - 1;
	}
}

void
gv_direct_reset(GvDirectIndex *direct)
{
	if (direct->size > 0)
		pfree(direct->ids);
	*direct = (GvDirectIndex){.width = direct->width};
}
