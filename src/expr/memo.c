/*
 * memo.c
 *		Calling a costly function once for each distinct argument.
 *
 * In to_char(date_trunc('day', at), 'YYYY-MM-DD') a million rows have a few
 * hundred arguments between them.  A function that is not volatile has promised
 * the same result for the same arguments throughout a scan, so we remember the
 * results of calls that have just one varying argument, passed by value.
 *
 * Whether arguments repeat is found by trying.  A memo that fills up is emptied
 * if it has been useful, and abandoned if not.
 */
#include "postgres.h"

#include "access/transam.h"

#include "base/hash.h"
#include "expr/call.h"

/*
 * The limits follow the batch size, which follows the memory budget.  With full
 * batches they hold a year of hours, in under a megabyte.
 */
#define ENTRIES_PER_BATCH_ROW 12
#define BYTES_PER_ENTRY 32
#define INITIAL_ENTRIES 16

typedef struct GvMemoEntry
{
	int64 argument;
	Datum value;
	bool isnull;
	char status;
} GvMemoEntry;

#define SH_PREFIX results
#define SH_ELEMENT_TYPE GvMemoEntry
#define SH_KEY_TYPE int64
#define SH_KEY argument
#define SH_HASH_KEY(table, key) (uint32)(gv_hash_finish(gv_hash_add(GV_HASH_SEED, key)) >> 32)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct GvMemo
{
	int arg;			 /* the one that varies */
	results_hash *table; /* or NULL */
	GvArena arena;
	uint64 scan; /* that the results belong to */
	uint64 hits; /* since the table was made */
	bool abandoned;
} GvMemo;

/* Returns NULL if the call is not of a kind that gains. */
GvMemo *
gv_memo_create(GvCall *call)
{
	int varying = -1;

	/* A built-in function that allocates nothing costs about as much as a look-up. */
	if (!call->flinfo.fn_strict ||
		(call->expr.type.byval && call->flinfo.fn_oid < FirstGenbkiObjectId))
		return NULL;

	for (int arg = 0; arg < call->nargs; arg++)
	{
		if (call->args[arg]->variance != GV_PER_ROW)
			continue;
		if (varying >= 0 || !call->args[arg]->type.byval)
			return NULL;
		varying = arg;
	}
	if (varying < 0)
		return NULL;

	GvMemo *memo = palloc0(sizeof(GvMemo));

	memo->arg = varying;
	gv_arena_init(&memo->arena, CurrentMemoryContext);
	return memo;
}

static bool
is_full(GvMemo *memo, GvProgram *program)
{
	Size limit = program->capacity * ENTRIES_PER_BATCH_ROW;

	return memo->table->members >= limit ||
		   gv_arena_used(&memo->arena) >= limit * BYTES_PER_ENTRY;
}

/* Results are only forgotten between evaluations, when no column points to them. */
static void
forget_if_due(GvMemo *memo, GvProgram *program)
{
	if (memo->table == NULL)
		return;
	if (is_full(memo, program))
		memo->abandoned = memo->hits < memo->table->members;
	else if (memo->scan == program->scan)
		return;

	results_destroy(memo->table);
	memo->table = NULL;
	gv_arena_reset(&memo->arena);
}

/* Computes the first of the rows, usually all of them, and returns the rest. */
GvRows
gv_memo_map(GvCall *call, GvRows rows)
{
	GvMemo *memo = call->memo;
	GvProgram *program = call->expr.program;

	forget_if_due(memo, program);
	if (memo->abandoned)
		return rows;
	if (memo->table == NULL)
	{
		memo->table = results_create(program->context, INITIAL_ENTRIES, NULL);
		memo->scan = program->scan;
		memo->hits = 0;
	}

	const Datum *arguments = call->columns[memo->arg]->values;
	int width = call->args[memo->arg]->type.typlen;
	GvColumn *result = call->expr.result;

	for (; rows.count > 0; rows.index++, rows.count--)
	{
		int row = rows.index[0];
		int64 argument = gv_widen(arguments[row], width);
		GvMemoEntry *entry = results_lookup(memo->table, argument);

		if (likely(entry != NULL))
		{
			result->values[row] = entry->value;
			if (entry->isnull)
				gv_column_set_null(result, row);
			memo->hits++;
			continue;
		}
		if (is_full(memo, program))
			break;

		bool found;

		gv_call_row_into(call, row, &memo->arena);
		entry = results_insert(memo->table, argument, &found);
		entry->value = result->values[row];
		entry->isnull = result->nulls[row];
	}
	return rows;
}
