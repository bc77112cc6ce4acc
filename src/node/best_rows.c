/*
 * best_rows.c
 *		A table of each group's best rows so far.
 *
 * A group's N best are in a skew heap with the worst on top.  Where ties count, any
 * further rows that equal the worst are in a list beside it.  Where they do not, the
 * earlier of two equal rows is the better.
 *
 * A row is dropped only when N better ones are held.  Any N will do for that, so a
 * row that does not fit is handed back without being remembered, and no answer
 * depends on the budget.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "node/best_rows.h"

#define NO_ROW PG_UINT32_MAX
#define MAX_ROWS (1U << 30)

/* New groups leave this part of the budget to the rows of those already admitted. */
#define HEADROOM_DIVISOR 8

/* Larger requests get a block of their own.  Smaller ones are rounded to a power of two. */
#define MAX_BLOCK_BYTES 8192
#define MAX_CHUNK_BYTES 1024
#define CHUNK_OVERHEAD 16

/* The rows held of one group. */
typedef struct Leaders
{
	uint64 bar;	  /* a row with a higher lead is dropped */
	uint32 worst; /* the top of the heap */
	uint32 count; /* of the rows in the heap */
	uint32 ties;
} Leaders;

/* The values are followed by the null flags, and lastly by a Payload if any is by reference. */
typedef struct Row
{
	uint32 left; /* or the next in a list */
	uint32 right;
	uint32 arrival; /* may wrap, since any of two equal rows is a right answer */
	bool held;
	Datum values[FLEXIBLE_ARRAY_MEMBER];
} Row;

/* Where a row's by-reference values are.  It passes to the next row in that place. */
typedef struct Payload
{
	char *bytes;
	Size size;
} Payload;

struct GvBestRows
{
	GvBestRowsSpec *spec;
	uint32 bound;
	GvBudget *budget;
	GvCounters *counters;
	MemoryContext context;
	MemoryContext temp; /* for comparators */
	GvArena arena;
	bool full;
	bool closed; /* to new groups */

	GvGroups *keys;
	GvArray groups;
	uint32 ngroups;

	GvArray rows;
	uint32 nrows;	  /* places ever used */
	uint32 max_rows;  /* places that exist */
	uint32 free_rows; /* a list */
	uint32 arrivals;
	uint32 next_read;
	Size payload_offset; /* in a row; 0 if it has none */
	Size credit;		 /* what payloads may still take in this batch */

	/* For one batch. */
	const GvColumn **key_columns;
	uint32 *ids;
	uint64 *leads;
	uint16 *handed_back;
	Size *sizes; /* of one row's values */
};

GvBestRows *
gv_best_rows_create(GvBestRowsSpec *spec, uint32 bound, GvBudget *budget, GvCounters *counters)
{
	MemoryContext context = AllocSetContextCreate(budget->context, "GroupValues best rows", 0,
												  ALLOCSET_SMALL_INITSIZE, MAX_BLOCK_BYTES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	GvBestRows *best = palloc(sizeof(GvBestRows));
	GvBudget *own_budget = palloc(sizeof(GvBudget));
	Size width =
		MAXALIGN(offsetof(Row, values) + spec->ncolumns * (sizeof(Datum) + sizeof(bool)));

	gv_budget_init(own_budget, budget, context, budget->limit);
	*best = (GvBestRows){
		.spec = spec,
		.bound = bound,
		.budget = own_budget,
		.counters = counters,
		.context = context,
		.temp = AllocSetContextCreate(context, "GroupValues comparisons", ALLOCSET_SMALL_SIZES),
		.free_rows = NO_ROW,
		.key_columns = palloc(spec->groups.nkeys * sizeof(GvColumn *)),
		.ids = palloc0(spec->capacity * sizeof(uint32)),
		.leads = palloc(spec->capacity * sizeof(uint64)),
		.handed_back = palloc(spec->capacity * sizeof(uint16)),
		.sizes = palloc(spec->ncolumns * sizeof(Size)),
	};
	for (int c = 0; c < spec->ncolumns; c++)
	{
		if (!spec->types[c].byval)
			best->payload_offset = width;
	}
	if (best->payload_offset > 0)
		width += sizeof(Payload);

	gv_arena_init(&best->arena, context);
	gv_array_init(&best->groups, &best->arena, sizeof(Leaders), spec->capacity);
	gv_array_init(&best->rows, &best->arena, width, spec->capacity);
	best->keys =
		gv_groups_create(&spec->groups, &best->arena, own_budget, spec->capacity, counters);
	MemoryContextSwitchTo(caller);
	return best;
}

void
gv_best_rows_destroy(GvBestRows *best)
{
	gv_budget_note_peak(best->budget);
	MemoryContextDelete(best->context);
}

static inline Leaders *
leaders_of(const GvBestRows *best, uint32 id)
{
	return (Leaders *) gv_array_at(&best->groups, id);
}

static inline Row *
row_at(const GvBestRows *best, uint32 place)
{
	return (Row *) gv_array_at(&best->rows, place);
}

static inline bool *
nulls_of(const GvBestRows *best, Row *row)
{
	return (bool *) (row->values + best->spec->ncolumns);
}

static inline Payload *
payload_of(const GvBestRows *best, Row *row)
{
	return (Payload *) ((char *) row + best->payload_offset);
}

static bool
reserve_groups(GvBestRows *best, GvRows missing)
{
	GvBudget *budget = best->budget;

	if (best->ngroups == 0)
		gv_groups_fit_values(best->keys, best->key_columns, missing);

	Size bytes = gv_groups_bytes_needed(best->keys, best->key_columns, missing) +
				 gv_array_bytes_needed(&best->groups, best->ngroups + missing.count);

	return gv_budget_allows(budget, budget->limit / HEADROOM_DIVISOR) &&
		   gv_groups_reserve(best->keys, best->key_columns, missing) &&
		   gv_arena_reserve(&best->arena, bytes, budget);
}

/* Sets each row's id, which is GV_NO_GROUP if its group was not admitted. */
static void
find_groups(GvBestRows *best, const GvColumn *const *columns, int nrows)
{
	for (int k = 0; k < best->spec->groups.nkeys; k++)
		best->key_columns[k] = columns[best->spec->key_columns[k]];

	GvRows missing =
		gv_groups_find(best->keys, best->key_columns, gv_rows_first(nrows), best->ids);

	if (missing.count == 0 || best->closed)
		return;
	if (!reserve_groups(best, missing))
	{
		best->closed = best->full = true;
		return;
	}
	gv_groups_insert(best->keys, best->key_columns, missing, best->ids);
	gv_array_extend(&best->groups, best->keys->ngroups);
	for (; best->ngroups < best->keys->ngroups; best->ngroups++)
		*leaders_of(best, best->ngroups) = (Leaders){GV_LAST_LEAD, NO_ROW, 0, NO_ROW};
}

/* The rows that their leads alone do not rule out. */
static GvRows
find_contenders(const GvBestRows *best, int nrows, uint16 *buffer)
{
	GvArray groups = best->groups;
	const uint32 *ids = best->ids;
	const uint64 *leads = best->leads;
	int count = 0;

	for (int row = 0; row < nrows; row++)
	{
		buffer[count] = row;
		count += ids[row] == GV_NO_GROUP ||
				 leads[row] <= ((const Leaders *) gv_array_at(&groups, ids[row]))->bar;
	}
	return (GvRows){buffer, count};
}

static void
reserve_rows(GvBestRows *best, int count)
{
	uint32 wanted = best->nrows + count;

	if (wanted > best->max_rows && wanted <= MAX_ROWS &&
		gv_arena_reserve(&best->arena, gv_array_bytes_needed(&best->rows, wanted),
						 best->budget))
	{
		gv_array_extend(&best->rows, wanted);
		best->max_rows = wanted;
	}
	if (best->payload_offset > 0)
		best->credit = gv_budget_room(best->budget);
}

static uint32
take_place(GvBestRows *best)
{
	uint32 place = best->free_rows;

	if (place != NO_ROW)
		best->free_rows = row_at(best, place)->left;
	else if (best->nrows < best->max_rows)
	{
		place = best->nrows++;
		if (best->payload_offset > 0)
			*payload_of(best, row_at(best, place)) = (Payload){0};
	}
	return place;
}

static void
free_place(GvBestRows *best, uint32 place)
{
	Row *row = row_at(best, place);

	row->held = false;
	row->left = best->free_rows;
	best->free_rows = place;
}

/* Leaves the payload as it is if the budget refuses. */
static bool
grow_payload(GvBestRows *best, Payload *payload, Size size)
{
	if (size <= MAX_CHUNK_BYTES)
		size = pg_nextpower2_size_t(size);
	if (size + CHUNK_OVERHEAD > best->credit)
		return false;
	best->credit -= size + CHUNK_OVERHEAD;
	if (payload->bytes != NULL)
		pfree(payload->bytes);
	*payload = (Payload){gv_alloc_block(best->context, size), size};
	return true;
}

/* Makes a place's payload large enough for a row, and notes the sizes of its values. */
static inline bool
fit_payload(GvBestRows *best, Payload *payload, const GvColumn *const *columns, int row)
{
	Size total = 0;

	for (int c = 0; c < best->spec->ncolumns; c++)
	{
		GvColumnType type = best->spec->types[c];
		Datum value = columns[c]->values[row];

		if (type.byval || gv_column_is_null(columns[c], row))
			best->sizes[c] = 0;
		else if (type.typlen == -1)
			best->sizes[c] = VARSIZE_ANY(DatumGetPointer(value));
		else
			best->sizes[c] = datumGetSize(value, false, type.typlen);
		total += MAXALIGN(best->sizes[c]);
	}
	return total <= payload->size || grow_payload(best, payload, total);
}

/* Overwrites all but the links, or else nothing. */
static bool
copy_row(GvBestRows *best, Row *to, const GvColumn *const *columns, int row)
{
	bool *nulls = nulls_of(best, to);
	int ncolumns = best->spec->ncolumns;
	char *next = NULL;

	if (best->payload_offset > 0)
	{
		if (!fit_payload(best, payload_of(best, to), columns, row))
			return false;
		next = payload_of(best, to)->bytes;
	}
	for (int c = 0; c < ncolumns; c++)
	{
		to->values[c] = columns[c]->values[row];
		nulls[c] = gv_column_is_null(columns[c], row);
		if (next == NULL || best->sizes[c] == 0)
			continue;
		memcpy(next, DatumGetPointer(to->values[c]), best->sizes[c]);
		to->values[c] = PointerGetDatum(next);
		next += MAXALIGN(best->sizes[c]);
	}
	to->arrival = best->arrivals++;
	to->held = true;
	return true;
}

/* Copies a row to a place of its own, if there is room. */
static uint32
add_row(GvBestRows *best, const GvColumn *const *columns, int row)
{
	uint32 place = take_place(best);

	if (place == NO_ROW || copy_row(best, row_at(best, place), columns, row))
		return place;
	free_place(best, place);
	return NO_ROW;
}

static int
compare_with_held(const GvBestRows *best, const GvColumn *const *columns, int row, Row *held)
{
	const GvRanking *ranking = &best->spec->ranking;
	int order = 0;

	for (int k = 0; order == 0 && k < ranking->nkeys; k++)
	{
		int c = ranking->keys[k].ssup_attno;

		order =
			ApplySortComparator(columns[c]->values[row], gv_column_is_null(columns[c], row),
								held->values[c], nulls_of(best, held)[c], &ranking->keys[k]);
	}
	return order;
}

static int
compare_held(const GvBestRows *best, Row *a, Row *b)
{
	const GvRanking *ranking = &best->spec->ranking;
	int order = 0;

	CHECK_FOR_INTERRUPTS();
	for (int k = 0; order == 0 && k < ranking->nkeys; k++)
	{
		int c = ranking->keys[k].ssup_attno;

		order = ApplySortComparator(a->values[c], nulls_of(best, a)[c], b->values[c],
									nulls_of(best, b)[c], &ranking->keys[k]);
	}
	return order;
}

static uint32
merge_heaps(const GvBestRows *best, uint32 a, uint32 b)
{
	uint32 top;
	uint32 *link = &top;

	while (a != NO_ROW && b != NO_ROW)
	{
		Row *first = row_at(best, a);
		Row *second = row_at(best, b);
		int order = compare_held(best, first, second);
		bool first_is_worse = order != 0 ? order > 0 : first->arrival > second->arrival;
		Row *worse = first_is_worse ? first : second;

		*link = first_is_worse ? a : b;
		b = first_is_worse ? b : a;
		a = worse->right;
		worse->right = worse->left;
		link = &worse->left;
	}
	*link = a != NO_ROW ? a : b;
	return top;
}

static void
push_on_heap(const GvBestRows *best, Leaders *group, uint32 place)
{
	Row *row = row_at(best, place);

	row->left = row->right = NO_ROW;
	group->worst = merge_heaps(best, group->worst, place);
	if (++group->count < best->bound)
		return;
	row = row_at(best, group->worst);
	group->bar = gv_ranking_lead(&best->spec->ranking, row->values, nulls_of(best, row));
}

static void
replace_worst(const GvBestRows *best, Leaders *group, uint32 place)
{
	const Row *worst = row_at(best, group->worst);

	group->worst = merge_heaps(best, worst->left, worst->right);
	group->count--;
	push_on_heap(best, group, place);
}

static void
push_tie(const GvBestRows *best, Leaders *group, uint32 place)
{
	row_at(best, place)->left = group->ties;
	group->ties = place;
}

/* The row that leaves the heap stays, with its ties, for as long as it equals the worst. */
static int64
displace_with_ties(GvBestRows *best, Leaders *group, uint32 place)
{
	uint32 displaced = group->worst;
	int64 dropped = 0;

	replace_worst(best, group, place);
	push_tie(best, group, displaced);
	if (compare_held(best, row_at(best, displaced), row_at(best, group->worst)) == 0)
		return 0;
	for (; group->ties != NO_ROW; dropped++)
	{
		uint32 tie = group->ties;

		group->ties = row_at(best, tie)->left;
		free_place(best, tie);
	}
	return dropped;
}

/* Returns false if the row has to be handed back. */
static bool
offer_row(GvBestRows *best, const GvColumn *const *columns, int row, int64 *dropped)
{
	Leaders *group = leaders_of(best, best->ids[row]);
	bool has_enough = group->count == best->bound;
	bool with_ties = best->spec->with_ties;
	uint64 lead = best->leads[row];
	int order = -1;

	if (has_enough && lead >= group->bar)
		order = lead > group->bar
					? 1
					: compare_with_held(best, columns, row, row_at(best, group->worst));
	if (order > 0 || (order == 0 && !with_ties))
	{
		++*dropped;
		return true;
	}
	if (has_enough && !with_ties)
	{
		if (!copy_row(best, row_at(best, group->worst), columns, row))
			return false;
		if (best->bound == 1)
			group->bar = lead;
		else
			replace_worst(best, group, group->worst);
		++*dropped;
		return true;
	}

	uint32 place = add_row(best, columns, row);

	if (place == NO_ROW)
		return false;
	if (!has_enough)
		push_on_heap(best, group, place);
	else if (order == 0)
		push_tie(best, group, place);
	else
		*dropped += displace_with_ties(best, group, place);
	return true;
}

GvRows
gv_best_rows_offer(GvBestRows *best, const GvColumn *const *columns, int nrows)
{
	MemoryContext caller = MemoryContextSwitchTo(best->context);
	uint16 buffer[GV_MAX_BATCH_ROWS];
	int count = 0;

	/* An empty table must make progress. */
	best->budget->insist = best->ngroups == 0;
	find_groups(best, columns, nrows);
	if (best->ngroups == 0)
	{
		MemoryContextSwitchTo(caller);
		return gv_rows_first(nrows);
	}
	gv_ranking_leads(&best->spec->ranking, columns, nrows, best->leads);

	GvRows contenders = find_contenders(best, nrows, buffer);
	int64 dropped = nrows - contenders.count;

	reserve_rows(best, contenders.count);
	MemoryContextSwitchTo(best->temp);
	for (int i = 0; i < contenders.count; i++)
	{
		int row = contenders.index[i];

		if (best->ids[row] == GV_NO_GROUP || !offer_row(best, columns, row, &dropped))
			best->handed_back[count++] = row;
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(best->temp);

	best->full |= count > 0;
	best->counters->of[GV_ROWS_OUTRANKED] += dropped;
	return (GvRows){best->handed_back, count};
}

bool
gv_best_rows_is_full(const GvBestRows *best)
{
	return best->full;
}

bool
gv_best_rows_next(GvBestRows *best, Datum *values, bool *nulls)
{
	while (best->next_read < best->nrows)
	{
		Row *row = row_at(best, best->next_read++);

		if (!row->held)
			continue;
		memcpy(values, row->values, best->spec->ncolumns * sizeof(Datum));
		memcpy(nulls, nulls_of(best, row), best->spec->ncolumns * sizeof(bool));
		return true;
	}
	return false;
}
