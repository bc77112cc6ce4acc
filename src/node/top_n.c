/*
 * top_n.c
 *		Drops the groups that a Sort and a LIMIT above would.
 *
 * A heap holds the sort keys of the N best groups emitted so far.  A group that is
 * strictly worse than them all is dropped; a tie goes on.  So the Sort still sees
 * every row that it could return, WITH TIES too, and it alone puts them in order.
 *
 * Any N groups make a valid bound, so a group whose keys do not fit in the heap's
 * memory is passed on without being remembered.  If N never fit, nothing is
 * dropped, and the Sort, which can spill, does all the work.
 */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"

#include "node/top_n.h"

typedef struct Key
{
	Expr *expr; /* an Aggref or a Var */
	GvColumnType type;
	SortSupportData order;
	GvColumn *column;
} Key;

struct GvTopN
{
	int bound;
	int nkeys;
	Key *keys;
	int capacity;
	Size max_bytes;
	GvArena arena;

	/* These, and the keys' columns, are made when the first groups come. */
	MemoryContext best_context;
	binaryheap *best; /* of arrays of NullableDatum, the worst on top */
	Size best_bytes;
	bool hopeless; /* memory ran out before there were N */
	uint16 *survivors;
};

static int
compare_entries(Datum left, Datum right, void *arg)
{
	const NullableDatum *a = (const NullableDatum *) DatumGetPointer(left);
	const NullableDatum *b = (const NullableDatum *) DatumGetPointer(right);
	GvTopN *top = arg;
	int order = 0;

	for (int k = 0; order == 0 && k < top->nkeys; k++)
		order = ApplySortComparator(a[k].value, a[k].isnull, b[k].value, b[k].isnull,
									&top->keys[k].order);
	return order;
}

static bool
only_copies_values(List *tlist)
{
	ListCell *cell;

	foreach(cell, tlist)
	{
		Expr *expr = lfirst_node(TargetEntry, cell)->expr;

		if (!IsA(expr, Var) && !IsA(expr, Aggref) && !IsA(expr, Const))
			return false;
	}
	return true;
}

GvTopN *
gv_top_n_create(const Agg *agg, const GvPlanOptions *options, int capacity, Size max_bytes)
{
	if (options->top_n == 0 || !only_copies_values(agg->plan.targetlist))
		return NULL;

	GvTopN *top = palloc0(sizeof(GvTopN));

	top->keys = palloc0(options->nsort_keys * sizeof(Key));
	for (int k = 0; k < options->nsort_keys; k++)
	{
		const GvSortKey *wanted = &options->sort_keys[k];
		Expr *expr = list_nth_node(TargetEntry, agg->plan.targetlist, wanted->resno - 1)->expr;

		if (IsA(expr, Const))
			continue;

		Key *key = &top->keys[top->nkeys++];

		key->expr = expr;
		key->type = gv_column_type(exprType((Node *) expr));
		key->order.ssup_cxt = CurrentMemoryContext;
		key->order.ssup_collation = wanted->collation;
		key->order.ssup_nulls_first = wanted->nulls_first;
		PrepareSortSupportFromOrderingOp(wanted->ordering, &key->order);
	}

	top->bound = options->top_n;
	top->capacity = capacity;
	top->max_bytes = max_bytes;
	gv_arena_init(&top->arena, CurrentMemoryContext);
	return top;
}

static void
allocate(GvTopN *top)
{
	MemoryContext caller = MemoryContextSwitchTo(top->arena.context);
	Size most_entries = top->max_bytes / (sizeof(Datum) + sizeof(NullableDatum));

	for (int k = 0; k < top->nkeys; k++)
		top->keys[k].column = gv_column_create(top->capacity, false);
	top->survivors = palloc(top->capacity * sizeof(uint16));
	top->best = binaryheap_allocate((int) Min(top->bound, most_entries), compare_entries, top);
	top->best_context =
		AllocSetContextCreate(CurrentMemoryContext, "GroupValues top-N", ALLOCSET_SMALL_SIZES);
	MemoryContextSwitchTo(caller);
}

int
gv_top_n_bound(const GvTopN *top)
{
	return top->bound;
}

static void
read_key(GvTopN *top, Key *key, GvTable *table, uint32 first, GvRows rows)
{
	if (IsA(key->expr, Aggref))
	{
		gv_states_finalize_column(gv_table_states(table), ((Aggref *) key->expr)->aggno, first,
								  rows, key->column, &top->arena);
		return;
	}
	for (int c = 0; c < table->spec->groups.ncolumns; c++)
	{
		if (table->spec->attnos[c] == ((Var *) key->expr)->varattno)
		{
			gv_table_read_column(table, c, first, rows, key->column);
			return;
		}
	}

	/* It is a key of other grouping sets. */
	key->column->has_nulls = true;
	for (int i = 0; i < rows.count; i++)
		key->column->nulls[rows.index[i]] = true;
}

/* Compares with the Nth best a key at a time; only the ties need the next key. */
static GvRows
drop_worse(GvTopN *top, GvTable *table, uint32 first, GvRows rows)
{
	const NullableDatum *last = (NullableDatum *) DatumGetPointer(binaryheap_first(top->best));
	bool worse[GV_MAX_BATCH_ROWS];
	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvRows ties = rows;

	for (int k = 0; k < top->nkeys; k++)
	{
		Key *key = &top->keys[k];
		int nties = 0;

		read_key(top, key, table, first, ties);
		for (int i = 0; i < ties.count; i++)
		{
			int row = ties.index[i];
			int order = ApplySortComparator(key->column->values[row],
											gv_column_is_null(key->column, row), last[k].value,
											last[k].isnull, &key->order);

			worse[row] = order > 0;
			buffer[nties] = row;
			nties += order == 0;
		}
		ties = (GvRows){buffer, nties};
	}
	return gv_rows_where(rows, worse, false, top->survivors);
}

/* What an entry takes of the heap's memory.  An allocation may be rounded up to double. */
static Size
entry_bytes(const GvTopN *top, const NullableDatum *entry)
{
	Size bytes = top->nkeys * sizeof(NullableDatum);

	for (int k = 0; k < top->nkeys; k++)
	{
		GvColumnType type = top->keys[k].type;

		if (!entry[k].isnull && !type.byval)
			bytes += datumGetSize(entry[k].value, false, type.typlen) + MAXIMUM_ALIGNOF;
	}
	return sizeof(Datum) + 2 * bytes;
}

/* Makes the heap's memory account for "entry" in place of "replaced" bytes, if it fits. */
static bool
reserve(GvTopN *top, const NullableDatum *entry, Size replaced)
{
	Size bytes = top->best_bytes - replaced + entry_bytes(top, entry);

	if (bytes > top->max_bytes)
		return false;
	top->best_bytes = bytes;
	return true;
}

static Datum
copy_entry(GvTopN *top, const NullableDatum *entry)
{
	MemoryContext caller = MemoryContextSwitchTo(top->best_context);
	NullableDatum *copy = palloc(top->nkeys * sizeof(NullableDatum));

	for (int k = 0; k < top->nkeys; k++)
	{
		GvColumnType type = top->keys[k].type;

		copy[k].isnull = entry[k].isnull;
		copy[k].value =
			entry[k].isnull ? 0 : datumCopy(entry[k].value, type.byval, type.typlen);
	}
	MemoryContextSwitchTo(caller);
	return PointerGetDatum(copy);
}

static void
free_entry(GvTopN *top, NullableDatum *entry)
{
	for (int k = 0; k < top->nkeys; k++)
	{
		if (!entry[k].isnull && !top->keys[k].type.byval)
			pfree(DatumGetPointer(entry[k].value));
	}
	pfree(entry);
}

/* Returns false if the entry is worse than the N best. */
static bool
offer(GvTopN *top, const NullableDatum *entry)
{
	if (top->best->bh_size < top->bound)
	{
		if (reserve(top, entry, 0))
			binaryheap_add(top->best, copy_entry(top, entry));
		else
			top->hopeless = true;
		return true;
	}

	Datum last = binaryheap_first(top->best);
	int order = compare_entries(PointerGetDatum(entry), last, top);

	if (order < 0 &&
		reserve(top, entry, entry_bytes(top, (NullableDatum *) DatumGetPointer(last))))
	{
		binaryheap_replace_first(top->best, copy_entry(top, entry));
		free_entry(top, (NullableDatum *) DatumGetPointer(last));
	}
	return order <= 0;
}

static void
forget(GvTopN *top)
{
	binaryheap_reset(top->best);
	MemoryContextReset(top->best_context);
	top->best_bytes = 0;
}

GvRows
gv_top_n_filter(GvTopN *top, GvTable *table, uint32 first, GvRows rows)
{
	if (top->nkeys == 0 || top->hopeless)
		return rows;

	if (top->best == NULL)
		allocate(top);
	gv_arena_reset(&top->arena);
	if (top->best->bh_size == top->bound)
		rows = drop_worse(top, table, first, rows);
	for (int k = 0; k < top->nkeys; k++)
		read_key(top, &top->keys[k], table, first, rows);

	NullableDatum *entry = palloc(top->nkeys * sizeof(NullableDatum));
	bool kept[GV_MAX_BATCH_ROWS];

	/* Backwards, so that ever better groups, such as days, do not each enter the heap. */
	for (int i = rows.count - 1; i >= 0; i--)
	{
		int row = rows.index[i];

		for (int k = 0; k < top->nkeys; k++)
			entry[k] = (NullableDatum){top->keys[k].column->values[row],
									   gv_column_is_null(top->keys[k].column, row)};
		kept[row] = offer(top, entry);
	}
	if (top->hopeless)
		forget(top);
	return gv_rows_where(rows, kept, true, top->survivors);
}

void
gv_top_n_rescan(GvTopN *top)
{
	if (top->best != NULL)
		forget(top);
	top->hopeless = false;
}
