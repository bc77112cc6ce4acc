/*
 * entries.c
 *		Sorting entries in memory, wholly or only as far as some places need.
 *
 * Entries are dealt into buckets by the leading bits in which their prefixes differ,
 * and those with one prefix are split three ways around a random pivot, unless it is a
 * string's, which has further words to deal by.  All these steps keep ties in order.
 * Selecting is the same, but leaves alone every part in which no place is wanted.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "sort/entries.h"

/* Up to so many are sorted by insertion: fewer if each comparison is a call. */
#define FEW_PREFIXES 24
#define FEW_ROWS 6

#define MAX_RADIX_BITS 11

typedef struct Sorting
{
	const GvRowFormat *format;
	GvEntry *entries;
	GvEntry *scratch;
	GvPlaces places;
	int word; /* of the first key, which the prefixes now hold */
} Sorting;

/* Is any of the places first .. end - 1 wanted? */
static inline bool
is_wanted(GvPlaces places, uint32 first, uint32 end)
{
	int low = 0;
	int high = places.count;

	if (places.index == NULL)
		return true;
	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (places.index[middle] < first)
			low = middle + 1;
		else
			high = middle;
	}
	return low < places.count && places.index[low] < end;
}

static void
insertion_sort(const GvRowFormat *format, GvEntry *entries, uint32 count)
{
	for (uint32 i = 1; i < count; i++)
	{
		GvEntry entry = entries[i];
		uint32 place = i;

		for (; place > 0 && gv_entries_compare(format, &entries[place - 1], &entry) > 0;
			 place--)
			entries[place] = entries[place - 1];
		entries[place] = entry;
	}
}

static bool
is_sorted(const GvRowFormat *format, const GvEntry *entries, uint32 count)
{
	for (uint32 i = 1; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (count - i > GV_ROWS_AHEAD && !format->bare)
			__builtin_prefetch(gv_packed_row(entries[i + GV_ROWS_AHEAD].row));
		if (gv_rows_compare(format, entries[i - 1].row, entries[i].row) > 0)
			return false;
	}
	return true;
}

/* The median of three rows, one from each third. */
static Datum
choose_pivot(const GvRowFormat *format, const GvEntry *entries, uint32 count)
{
	uint32 third = count / 3;
	uint32 offset = pg_prng_uint32(&pg_global_prng_state) % third;
	GvEntry sample[] = {entries[offset], entries[third + offset], entries[2 * third + offset]};

	insertion_sort(format, sample, lengthof(sample));
	return sample[1].row;
}

static void
sort_by_rows(const Sorting *sorting, uint32 first, uint32 end)
{
	const GvRowFormat *format = sorting->format;
	GvEntry *entries = sorting->entries + first;
	GvEntry *scratch = sorting->scratch;
	uint32 count = end - first;

	if (count < 2 || !is_wanted(sorting->places, first, end))
		return;
	if (count <= FEW_ROWS)
	{
		insertion_sort(format, entries, count);
		return;
	}
	if (is_sorted(format, entries, count))
		return;

	Datum pivot = choose_pivot(format, entries, count);
	uint32 less = 0;
	uint32 equal = 0;
	uint32 greater = 0;

	check_stack_depth();
	for (uint32 i = 0; i < count; i++)
	{
		int order =
			entries[i].row == pivot ? 0 : gv_rows_compare(format, entries[i].row, pivot);

		CHECK_FOR_INTERRUPTS();
		if (order < 0)
			entries[less++] = entries[i];
		else if (order == 0)
			scratch[equal++] = entries[i];
		else
			scratch[count - ++greater] = entries[i];
	}
	memcpy(entries + less, scratch, equal * sizeof(GvEntry));
	for (uint32 i = 0; i < greater; i++)
		entries[less + equal + i] = scratch[count - 1 - i];

	sort_by_rows(sorting, first, first + less);
	sort_by_rows(sorting, end - greater, end);
}

static void sort_by_prefixes(const Sorting *sorting, uint32 first, uint32 end);

/* The prefixes are between "least" and "greatest", which differ. */
static pg_noinline void
sort_in_buckets(const Sorting *sorting, uint32 first, uint32 end, uint64 least, uint64 greatest)
{
	GvEntry *entries = sorting->entries + first;
	GvEntry *scratch = sorting->scratch;
	uint32 count = end - first;
	int bits = Min(pg_leftmost_one_pos32(count) + 1, MAX_RADIX_BITS);
	int shift = Max(pg_leftmost_one_pos64(greatest - least) + 1 - bits, 0);
	uint32 nbuckets = ((greatest - least) >> shift) + 1;
	uint32 next[1 << MAX_RADIX_BITS];

	memset(next, 0, nbuckets * sizeof(uint32));
	for (uint32 i = 0; i < count; i++)
		next[(entries[i].prefix - least) >> shift]++;
	for (uint32 bucket = 0, start = 0; bucket < nbuckets; bucket++)
	{
		uint32 size = next[bucket];

		next[bucket] = start;
		start += size;
	}
	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < count; i++)
		scratch[next[(entries[i].prefix - least) >> shift]++] = entries[i];
	memcpy(entries, scratch, count * sizeof(GvEntry));

	for (uint32 bucket = 0, start = 0; bucket < nbuckets; start = next[bucket++])
	{
		if (next[bucket] - start > 1 &&
			is_wanted(sorting->places, first + start, first + next[bucket]))
			sort_by_prefixes(sorting, first + start, first + next[bucket]);
	}
}

/* The entries have one prefix, which they get back afterwards. */
static void
sort_by_next_word(const Sorting *sorting, uint32 first, uint32 end)
{
	Sorting deeper = *sorting;
	GvEntry *entries = sorting->entries;
	uint64 prefix = entries[first].prefix;

	deeper.word++;
	for (uint32 i = first; i < end; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (end - i > GV_ROWS_AHEAD)
			__builtin_prefetch(gv_packed_row(entries[i + GV_ROWS_AHEAD].row));
		entries[i].prefix = gv_row_later_prefix(sorting->format, entries[i].row, deeper.word);
	}
	sort_by_prefixes(&deeper, first, end);
	for (uint32 i = first; i < end; i++)
		entries[i].prefix = prefix;
}

static void
sort_by_prefixes(const Sorting *sorting, uint32 first, uint32 end)
{
	const GvRowFormat *format = sorting->format;
	GvEntry *entries = sorting->entries;
	uint64 least = PG_UINT64_MAX;
	uint64 greatest = 0;

	for (uint32 i = first; i < end; i++)
	{
		least = Min(least, entries[i].prefix);
		greatest = Max(greatest, entries[i].prefix);
	}
	if (least >= greatest)
	{
		if (format->prefix_decides)
			return;
		if (gv_prefix_goes_on(format, least, sorting->word))
			sort_by_next_word(sorting, first, end);
		else
			sort_by_rows(sorting, first, end);
	}
	else if (end - first <= (format->prefix_decides ? FEW_PREFIXES : FEW_ROWS))
		insertion_sort(format, entries + first, end - first);
	else
	{
		check_stack_depth();
		sort_in_buckets(sorting, first, end, least, greatest);
	}
}

void
gv_sort_entries(const GvRowFormat *format, GvEntry *entries, uint32 count, GvEntry *scratch,
				GvPlaces places)
{
	if (count > 1)
		sort_by_prefixes(&(Sorting){format, entries, scratch, places}, 0, count);
}
