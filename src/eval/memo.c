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

#include "base/hash.h"
#include "eval/memo.h"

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

struct GvMemo
{
	GvExpr *expr;
	int width;
	GvMemoFn compute;

	results_hash *table; /* or NULL */
	GvArena arena;
	uint64 scan; /* that the results belong to */
	uint64 hits; /* since the table was made */
	bool abandoned;
};

GvMemo *
gv_memo_create(GvExpr *expr, int width, GvMemoFn compute)
{
	GvMemo *memo = palloc(sizeof(GvMemo));

	*memo = (GvMemo){expr, width, compute};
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

GvRows
gv_memo_map(GvMemo *memo, const Datum *arguments, GvRows rows)
{
	GvProgram *program = memo->expr->program;

	forget_if_due(memo, program);
	if (memo->abandoned)
		return rows;
	if (memo->table == NULL)
	{
		memo->table = results_create(program->context, INITIAL_ENTRIES, NULL);
		memo->scan = program->scan;
		memo->hits = 0;
	}

	int width = memo->width;
	GvColumn *result = memo->expr->result;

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

		memo->compute(memo->expr, row, &memo->arena);
		entry = results_insert(memo->table, argument, &found);
		entry->value = result->values[row];
		entry->isnull = result->nulls[row];
	}
	return rows;
}
