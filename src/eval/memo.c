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
 * A memo's size follows the batch's.  With full batches it holds a year of hours,
 * in under a megabyte.
 */
#define ENTRIES_PER_BATCH_ROW 12
#define BYTES_PER_ENTRY 32
#define INITIAL_ENTRIES 16

/* The part of a program's working memory that its memos share equally. */
#define MEMOS_DIVISOR 2

/* What an entry takes at worst: its value, and three slots while the table doubles. */
#define COST_PER_ENTRY (BYTES_PER_ENTRY + 3 * sizeof(GvMemoEntry))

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

/* The part in working memory. */
typedef struct GvMemoCache
{
	results_hash *table; /* or NULL */
	GvArena arena;
	Size max_entries;
	uint64 scan; /* that the results belong to */
	uint64 hits; /* since the table was made */
	bool abandoned;
} GvMemoCache;

struct GvMemo
{
	GvExpr *expr;
	int width;
	GvMemoFn compute;
	GvMemoCache *cache;
};

GvMemo *
gv_memo_create(GvExpr *expr, int width, GvMemoFn compute)
{
	GvMemo *memo = palloc(sizeof(GvMemo));

	*memo = (GvMemo){expr, width, compute};
	expr->program->nmemos++;
	return memo;
}

static GvMemoCache *
get_cache(GvMemo *memo, GvProgram *program)
{
	if (memo->cache == NULL)
	{
		Size share = program->budget.limit / MEMOS_DIVISOR / program->nmemos;

		gv_program_scratch(program, &memo->cache, sizeof(GvMemoCache));
		gv_arena_init(&memo->cache->arena, program->budget.context);
		memo->cache->max_entries =
			Min(share / COST_PER_ENTRY, (Size) program->max_rows * ENTRIES_PER_BATCH_ROW);
		memo->cache->abandoned = memo->cache->max_entries < INITIAL_ENTRIES;
	}
	return memo->cache;
}

static bool
is_full(GvMemoCache *cache)
{
	return cache->table->members >= cache->max_entries ||
		   gv_arena_used(&cache->arena) >= cache->max_entries * BYTES_PER_ENTRY;
}

/* Results are only forgotten between evaluations, when no column points to them. */
static void
forget_if_due(GvMemoCache *cache, GvProgram *program)
{
	if (cache->table == NULL)
		return;
	if (is_full(cache))
		cache->abandoned = cache->hits < cache->table->members;
	else if (cache->scan == program->scan)
		return;

	results_destroy(cache->table);
	cache->table = NULL;
	gv_arena_reset(&cache->arena);
}

GvRows
gv_memo_map(GvMemo *memo, const Datum *arguments, GvRows rows)
{
	GvProgram *program = memo->expr->program;
	GvMemoCache *cache = get_cache(memo, program);

	forget_if_due(cache, program);
	if (cache->abandoned)
		return rows;
	if (cache->table == NULL)
	{
		cache->table = results_create(program->budget.context, INITIAL_ENTRIES, NULL);
		cache->scan = program->scan;
		cache->hits = 0;
	}

	int width = memo->width;
	GvColumn *result = memo->expr->result;

	for (; rows.count > 0; rows.index++, rows.count--)
	{
		int row = rows.index[0];
		int64 argument = gv_widen(arguments[row], width);
		GvMemoEntry *entry = results_lookup(cache->table, argument);

		if (likely(entry != NULL))
		{
			result->values[row] = entry->value;
			if (entry->isnull)
				gv_column_set_null(result, row);
			cache->hits++;
			continue;
		}
		if (is_full(cache))
			break;

		bool found;

		memo->compute(memo->expr, row, &cache->arena);
		entry = results_insert(cache->table, argument, &found);
		entry->value = result->values[row];
		entry->isnull = result->nulls[row];
	}
	return rows;
}
