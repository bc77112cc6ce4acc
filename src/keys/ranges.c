/*
 * ranges.c
 *		Dividing keys that share a hash into ranges, as they are spilled.
 *
 * No hash partitioning separates them (see order.c), so each pass would remove only a
 * tableful.  Partitioning by range does, but the bounds cannot be chosen beforehand:
 * if the rows come in order, all that have been seen lie below all that will come.
 *
 * So the ranges are made on the way.  Each runs from one key that has been seen to
 * another, and never shrinks.  A key between two ranges is therefore new, and may go
 * anywhere.  It extends the neighbour that has had fewer rows, unless that has had its
 * share, and otherwise begins a range.  In random order the first few keys begin the
 * ranges, which then grow to meet.  In sorted order each range is a little larger than
 * the last.  Either way, none gets much more than its share.
 */
#include "postgres.h"

#include "utils/datum.h"
#include "utils/memutils.h"

#include "base/hash.h"
#include "keys/order.h"
#include "keys/ranges.h"

/* A range stops growing once it has had more than one in this many of the rows. */
#define SHARE_DIVISOR 8

/* The memory for ranges.  The least holds enough short keys for any number of rows. */
#define BUDGET_DIVISOR 16
#define MIN_BYTES ((Size) 32 * 1024)

typedef struct Range
{
	NullableDatum *low;
	NullableDatum *high;
	int64 nrows;
	int number;
} Range;

struct GvKeyRanges
{
	MemoryContext context;
	Size max_bytes;
	GvKeyOrder order;
	NullableDatum *sought;
	List *ranges; /* in ascending order */
	int64 nrows;
};

GvKeyRanges *
gv_key_ranges_create(GvGroups *groups)
{
	MemoryContext context = AllocSetContextCreate(groups->budget->context, "GroupValues ranges",
												  ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	GvKeyRanges *ranges = palloc0(sizeof(GvKeyRanges));

	ranges->context = context;
	ranges->max_bytes = Max(groups->budget->limit / BUDGET_DIVISOR, MIN_BYTES);
	ranges->order = gv_key_order(groups->spec.keys, groups->spec.nkeys);
	ranges->sought = palloc(ranges->order.count * sizeof(NullableDatum));
	MemoryContextSwitchTo(caller);
	return ranges;
}

void
gv_key_ranges_destroy(GvKeyRanges *ranges)
{
	MemoryContextDelete(ranges->context);
}

/* Makes a bound, or moves one, to the key sought. */
static void
set_bound(GvKeyRanges *ranges, NullableDatum **bound)
{
	const GvKeyOrder *order = &ranges->order;
	bool is_new = *bound == NULL;

	if (is_new)
		*bound = palloc(order->count * sizeof(NullableDatum));
	for (int i = 0; i < order->count; i++)
	{
		GvColumnType type = order->keys[order->numbers[i]].type;
		NullableDatum *value = &(*bound)[i];

		if (!is_new && !value->isnull && !type.byval)
			pfree(DatumGetPointer(value->value));
		*value = ranges->sought[i];
		if (!value->isnull)
			value->value = datumCopy(value->value, type.byval, type.typlen);
	}
}

/* Finds a range for a key that lies in the gap before the one at "position". */
static Range *
cover(GvKeyRanges *ranges, int position)
{
	int nranges = list_length(ranges->ranges);
	Range *below = position > 0 ? list_nth(ranges->ranges, position - 1) : NULL;
	Range *above = position < nranges ? list_nth(ranges->ranges, position) : NULL;
	Range *range =
		above == NULL || (below != NULL && below->nrows <= above->nrows) ? below : above;

	if (range != NULL &&
		(range->nrows * SHARE_DIVISOR <= ranges->nrows ||
		 MemoryContextMemAllocated(ranges->context, false) > ranges->max_bytes))
	{
		set_bound(ranges, range == below ? &range->high : &range->low);
		return range;
	}

	range = palloc0(sizeof(Range));
	range->number = nranges;
	set_bound(ranges, &range->low);
	set_bound(ranges, &range->high);
	ranges->ranges = list_insert_nth(ranges->ranges, position, range);
	return range;
}

static Range *
find_range(GvKeyRanges *ranges)
{
	int first = 0;
	int end = list_length(ranges->ranges);

	/* Look for the first range that does not end before the key. */
	while (first < end)
	{
		int middle = (first + end) / 2;
		Range *range = list_nth(ranges->ranges, middle);

		if (gv_key_order_compare(&ranges->order, range->high, ranges->sought) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	if (first < list_length(ranges->ranges))
	{
		Range *range = list_nth(ranges->ranges, first);

		if (gv_key_order_compare(&ranges->order, range->low, ranges->sought) <= 0)
			return range;
	}
	return cover(ranges, first);
}

void
gv_key_ranges_hash(GvKeyRanges *ranges, const GvColumn *const *columns, GvRows rows,
				   uint64 *hashes)
{
	MemoryContext caller = MemoryContextSwitchTo(ranges->context);

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		gv_key_order_read(&ranges->order, columns, row, ranges->sought);

		Range *range = find_range(ranges);

		range->nrows++;
		ranges->nrows++;
		hashes[row] = gv_hash_add(hashes[row], range->number);
	}
	MemoryContextSwitchTo(caller);
}
