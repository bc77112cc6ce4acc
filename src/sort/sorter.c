/*
 * sorter.c
 *		Collects the rows of many groups, and gives back each group's in order.
 *
 * Rows are only appended as they come.  At the first reading they are dealt out by
 * group, and a group is sorted when it is opened, which leaves it in the cache.
 *
 * Rows that outgrow memory are dealt out and sorted there and then, and written as a
 * run (runs.c).  So it makes no difference whether the groups are many or one.
 *
 * Where identical rows may be kept as one, a small cache finds the repeats of recent
 * ones.  It misses some, which only costs room.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "sort/runs.h"
#include "sort/sorter.h"

#define CHUNK_ROWS 128
#define SMALL_GROUP_ROWS 128
#define MAX_ROWS PG_INT32_MAX

/* A row will need an entry, and perhaps as much scratch space. */
#define SORTING_BYTES_PER_ROW (2 * sizeof(GvEntry))

/* The cache of recent rows starts small, and grows with them to a part of the memory. */
#define MIN_RECENT 64
#define MAX_RECENT (1024 * 1024)
#define RECENT_DIVISOR 8
#define RECENT_GROWTH 4

typedef struct Chunk
{
	struct Chunk *next;
	int count;
	uint32 groups[CHUNK_ROWS];
	Datum rows[CHUNK_ROWS];
} Chunk;

typedef struct Recent
{
	uint32 group;
	uint32 hash;
	GvPackedRow *row;
} Recent;

/* The rows that are in memory. */
typedef struct Held
{
	GvArena arena;
	Chunk *first;
	Chunk *last;
	uint32 nrows;
	Recent *recent;
	uint32 nrecent;

	/* Once they are dealt out, group g has the entries from starts[g] to starts[g + 1]. */
	uint32 *starts;
	GvEntry *entries;
	GvEntry *scratch;
} Held;

struct GvSorter
{
	const GvRowFormat *format;
	GvSortSpace *space;
	uint32 ngroups;
	MemoryContext context; /* of what is held; NULL until there is a row */
	Held held;
	GvRuns *runs; /* NULL unless it has spilled */
	int64 disk;

	bool reading;
	uint32 group;
	const GvEntry *next; /* what is left of that group, if it is in memory */
	const GvEntry *end;
	GvPackedRow *copy; /* of the last row read from the runs */
	Size copy_bytes;
};

GvSorter *
gv_sorter_create(const GvRowFormat *format, GvSortSpace *space)
{
	GvSorter *sorter = palloc(sizeof(GvSorter));

	*sorter = (GvSorter){format, space};
	return sorter;
}

void
gv_sorter_reset(GvSorter *sorter)
{
	if (sorter->runs != NULL)
		gv_runs_destroy(sorter->runs);
	if (sorter->context != NULL)
		MemoryContextDelete(sorter->context);
	sorter->space->disk -= sorter->disk;
	*sorter = (GvSorter){sorter->format, sorter->space};
}

bool
gv_sorter_has_spilled(const GvSorter *sorter)
{
	return sorter->runs != NULL;
}

static void
note_usage(GvSorter *sorter)
{
	GvSortSpace *space = sorter->space;
	int64 disk = sorter->runs != NULL ? gv_runs_disk_bytes(sorter->runs) : 0;

	space->disk += disk - sorter->disk;
	space->peak_disk = Max(space->peak_disk, space->disk);
	sorter->disk = disk;
	gv_budget_note_peak(&space->budget);
}

static void
deal_out(GvSorter *sorter)
{
	Held *held = &sorter->held;
	Size counts_bytes = ((Size) sorter->ngroups + 1) * sizeof(uint32);
	uint32 largest = 0;

	held->starts = memset(gv_alloc_block(sorter->context, counts_bytes), 0, counts_bytes);

	/* Filling a group moves its start up to the next one's, so they are kept one place on. */
	uint32 *next = held->starts + 1;

	if (sorter->ngroups == 1)
		next[0] = held->nrows;
	for (const Chunk *chunk = held->first; chunk != NULL && sorter->ngroups > 1;
		 chunk = chunk->next)
	{
		for (int i = 0; i < chunk->count; i++)
			next[chunk->groups[i]]++;
	}
	for (uint32 group = 0, start = 0; group < sorter->ngroups; group++)
	{
		uint32 count = next[group];

		largest = Max(largest, count);
		next[group] = start;
		start += count;
	}

	held->entries = gv_alloc_block(sorter->context, held->nrows * sizeof(GvEntry));
	held->scratch = gv_alloc_block(sorter->context, largest * sizeof(GvEntry));
	for (const Chunk *chunk = held->first; chunk != NULL; chunk = chunk->next)
	{
		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < chunk->count; i++)
			held->entries[next[chunk->groups[i]]++] =
				(GvEntry){gv_row_prefix(sorter->format, chunk->rows[i]), chunk->rows[i]};
	}
	note_usage(sorter);
}

static void
sort_group(GvSorter *sorter, uint32 group, GvPlaces places)
{
	Held *held = &sorter->held;
	GvEntry *entries = held->entries + held->starts[group];
	uint32 count = held->starts[group + 1] - held->starts[group];

	/* A small group ends before fetching ahead within it could help. */
	if (!sorter->format->bare && places.index == NULL)
	{
		for (uint32 i = 0; i < Min(count, SMALL_GROUP_ROWS); i++)
			__builtin_prefetch(gv_packed_row(entries[i].row));
	}
	gv_sort_entries(sorter->format, entries, count, held->scratch, places);
	sorter->next = entries;
	sorter->end = entries + count;
}

static void
forget_held(GvSorter *sorter)
{
	MemoryContextReset(sorter->context);
	sorter->held = (Held){0};
	gv_arena_init(&sorter->held.arena, sorter->context);
}

static void
write_run(GvSorter *sorter)
{
	GvSortSpace *space = sorter->space;

	/* Whatever the comparisons leave behind goes with the rows. */
	MemoryContext caller = MemoryContextSwitchTo(sorter->context);

	if (sorter->runs == NULL)
		sorter->runs = gv_runs_create(sorter->format, space->pool, space->budget.context,
									  space->budget.limit);
	deal_out(sorter);
	for (uint32 group = 0; group < sorter->ngroups; group++)
	{
		sort_group(sorter, group, GV_ALL_PLACES);
		for (const GvEntry *entry = sorter->next; entry < sorter->end; entry++)
		{
			if (!sorter->format->bare && sorter->end - entry > GV_ROWS_AHEAD)
				__builtin_prefetch(gv_packed_row(entry[GV_ROWS_AHEAD].row));
			gv_runs_write(sorter->runs, group, entry->row);
		}
	}
	space->counters->of[GV_ROWS_SPILLED] += sorter->held.nrows;

	forget_held(sorter);
	gv_runs_end_run(sorter->runs);
	note_usage(sorter);
	MemoryContextSwitchTo(caller);
}

/* However many the groups, half of the memory is for rows. */
static inline void
make_room(GvSorter *sorter, Size bytes)
{
	const Held *held = &sorter->held;
	Size limit = sorter->space->budget.limit;

	bytes += held->arena.total + held->nrows * SORTING_BYTES_PER_ROW +
			 held->nrecent * sizeof(Recent) + Min(sorter->ngroups * sizeof(uint32), limit / 2);
	if (unlikely(bytes > limit || held->nrows >= MAX_ROWS) && held->nrows > 0)
		write_run(sorter);
}

static inline bool
needs_chunk(const Held *held)
{
	return held->last == NULL || held->last->count == CHUNK_ROWS;
}

static void
add_chunk(Held *held)
{
	Chunk *chunk = (Chunk *) gv_arena_alloc(&held->arena, sizeof(Chunk), MAXIMUM_ALIGNOF);

	chunk->next = NULL;
	chunk->count = 0;
	*(held->last != NULL ? &held->last->next : &held->first) = chunk;
	held->last = chunk;
}

static void
add_bare(GvSorter *sorter, const uint32 *ids, const Datum *values, GvRows rows)
{
	Held *held = &sorter->held;

	for (int done = 0; done < rows.count;)
	{
		if (needs_chunk(held))
		{
			make_room(sorter, sizeof(Chunk) + CHUNK_ROWS * SORTING_BYTES_PER_ROW);
			add_chunk(held);
		}

		Chunk *chunk = held->last;
		int start = chunk->count;
		int count = Min(rows.count - done, CHUNK_ROWS - start);

		for (int i = 0; i < count; i++)
		{
			int row = rows.index[done + i];

			chunk->groups[start + i] = ids != NULL ? ids[row] : 0;
			chunk->rows[start + i] = values[row];
		}
		chunk->count += count;
		held->nrows += count;
		done += count;
	}
}

static void
grow_recent(GvSorter *sorter)
{
	Held *held = &sorter->held;
	uint32 wanted = Max(held->nrecent * RECENT_GROWTH, MIN_RECENT);

	if (held->recent != NULL)
	{
		if (wanted > MAX_RECENT ||
			wanted * sizeof(Recent) > sorter->space->budget.limit / RECENT_DIVISOR)
			return;
		pfree(held->recent);
	}
	held->recent = MemoryContextAllocZero(sorter->context, wanted * sizeof(Recent));
	held->nrecent = wanted;
}

static inline Recent *
recent_slot(const Held *held, uint32 hash)
{
	return &held->recent[hash & (held->nrecent - 1)];
}

/* Hashes a batch, and starts to fetch the slots and rows that it will be compared with. */
static void
hash_ahead(GvSorter *sorter, const uint32 *ids, const GvColumn *const *columns, GvRows rows,
		   uint32 *hashes)
{
	const Held *held = &sorter->held;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		hashes[i] = gv_row_hash(sorter->format, columns, row, ids != NULL ? ids[row] : 0);
		if (held->recent != NULL)
			__builtin_prefetch(recent_slot(held, hashes[i]));
	}
	for (int i = 0; i < rows.count && held->recent != NULL; i++)
	{
		const Recent *recent = recent_slot(held, hashes[i]);

		if (recent->hash == hashes[i])
			__builtin_prefetch(recent->row);
	}
}

/* Adds a row's weight to an identical one, or else remembers it and returns false. */
static inline bool
joins_recent(GvSorter *sorter, uint32 group, GvPackedRow *row, uint32 hash)
{
	Held *held = &sorter->held;

	if (held->nrows >= held->nrecent / RECENT_GROWTH)
		grow_recent(sorter);

	Recent *recent = recent_slot(held, hash);

	if (recent->hash == hash && recent->group == group && recent->row != NULL &&
		gv_rows_identical(recent->row, row) && recent->row->weight < PG_UINT32_MAX)
	{
		recent->row->weight++;
		return true;
	}
	*recent = (Recent){group, hash, row};
	return false;
}

static void
add_packed(GvSorter *sorter, uint32 group, const GvColumn *const *columns, int row, uint32 hash)
{
	const GvRowFormat *format = sorter->format;
	Held *held = &sorter->held;
	Size bytes = gv_row_bytes(format, columns, row);

	make_room(sorter, bytes);
	if (needs_chunk(held))
		add_chunk(held);

	/* The arena gets back what the row turns out not to need. */
	char *start = gv_arena_alloc(&held->arena, bytes, MAXIMUM_ALIGNOF);
	GvPackedRow *packed = (GvPackedRow *) start;

	gv_row_pack(format, columns, row, packed);
	if (format->weighted && joins_recent(sorter, group, packed, hash))
	{
		held->arena.next = start;
		return;
	}
	held->arena.next = start + gv_packed_bytes(packed->size);
	held->last->groups[held->last->count] = group;
	held->last->rows[held->last->count++] = PointerGetDatum(packed);
	held->nrows++;
}

void
gv_sorter_add(GvSorter *sorter, const uint32 *ids, uint32 ngroups,
			  const GvColumn *const *columns, GvRows rows)
{
	Assert(!sorter->reading);
	if (sorter->context == NULL)
	{
		sorter->context = AllocSetContextCreate(sorter->space->budget.context,
												"GroupValues sorter", ALLOCSET_SMALL_SIZES);
		forget_held(sorter);
	}
	sorter->space->counters->of[GV_ROWS_COLLECTED] += rows.count;
	sorter->ngroups = ngroups;
	if (ngroups == 1)
		ids = NULL;

	if (sorter->format->bare)
	{
		add_bare(sorter, ids, columns[0]->values, rows);
		return;
	}

	bool weighted = sorter->format->weighted;
	uint32 hashes[GV_MAX_BATCH_ROWS];

	if (weighted)
		hash_ahead(sorter, ids, columns, rows, hashes);
	for (int i = 0; i < rows.count; i++)
		add_packed(sorter, ids != NULL ? ids[rows.index[i]] : 0, columns, rows.index[i],
				   weighted ? hashes[i] : 0);
}

static void
begin_reading(GvSorter *sorter)
{
	sorter->reading = true;
	if (sorter->runs == NULL)
	{
		if (sorter->held.nrows > 0)
			deal_out(sorter);
		return;
	}
	if (sorter->held.nrows > 0)
		write_run(sorter);
	gv_runs_begin_reading(sorter->runs);
	note_usage(sorter);
}

void
gv_sorter_open_group(GvSorter *sorter, uint32 group, GvPlaces places)
{
	const GvRunRow *row;

	if (!sorter->reading)
		begin_reading(sorter);
	sorter->group = group;
	sorter->next = sorter->end = NULL;

	if (sorter->runs != NULL)
	{
		while ((row = gv_runs_first(sorter->runs)) != NULL && row->group < group)
			gv_runs_drop_first(sorter->runs);
	}
	else if (group < sorter->ngroups)
		sort_group(sorter, group, places);
}

/* The group's next entry, or NULL. */
static inline const GvEntry *
peek(const GvSorter *sorter)
{
	if (sorter->runs == NULL)
		return sorter->next != sorter->end ? sorter->next : NULL;

	const GvRunRow *row = gv_runs_first(sorter->runs);

	return row != NULL && row->group == sorter->group ? &row->entry : NULL;
}

/* Moves past that entry, and returns its weight. */
static inline int64
pass(GvSorter *sorter, const GvEntry *entry)
{
	int64 weight = sorter->format->weighted ? gv_packed_row(entry->row)->weight : 1;

	if (sorter->runs != NULL)
		gv_runs_drop_first(sorter->runs);
	else if (sorter->end - ++sorter->next > GV_ROWS_AHEAD && !sorter->format->bare)
		__builtin_prefetch(gv_packed_row(sorter->next[GV_ROWS_AHEAD].row));
	return weight;
}

void
gv_sorter_skip(GvSorter *sorter, int64 count)
{
	Assert(!sorter->format->weighted || count == 0);
	if (sorter->runs == NULL)
		sorter->next += count;
	for (; sorter->runs != NULL && count > 0; count--)
		gv_runs_drop_first(sorter->runs);
}

/* A row from the runs would not outlast being passed. */
static GvEntry
keep(GvSorter *sorter, GvEntry entry)
{
	if (sorter->runs == NULL || sorter->format->bare)
		return entry;

	const GvPackedRow *row = gv_packed_row(entry.row);
	Size bytes = gv_packed_bytes(row->size);

	if (bytes > sorter->copy_bytes)
	{
		if (sorter->copy != NULL)
			pfree(sorter->copy);
		sorter->copy = MemoryContextAllocHuge(sorter->context, bytes);
		sorter->copy_bytes = bytes;
	}
	memcpy(sorter->copy, row, offsetof(GvPackedRow, data) + row->size);
	return (GvEntry){entry.prefix, PointerGetDatum(sorter->copy)};
}

static inline int64
take(GvSorter *sorter, NullableDatum *values, bool with_ties)
{
	const GvRowFormat *format = sorter->format;
	const GvEntry *entry = peek(sorter);

	if (entry == NULL)
		return 0;

	GvEntry first = keep(sorter, *entry);
	int64 weight = pass(sorter, entry);

	while (with_ties && (entry = peek(sorter)) != NULL &&
		   gv_entries_compare(format, &first, entry) == 0)
	{
		CHECK_FOR_INTERRUPTS();
		weight += pass(sorter, entry);
	}
	gv_row_unpack(format, first.row, format->ncolumns, values);
	return weight;
}

int64
gv_sorter_next(GvSorter *sorter, NullableDatum *values)
{
	return take(sorter, values, false);
}

int64
gv_sorter_next_distinct(GvSorter *sorter, NullableDatum *values)
{
	return take(sorter, values, true);
}
