/*
 * memo.c
 *		Computing a result once for each distinct input.
 *
 * In to_char(date_trunc('day', at), 'YYYY-MM-DD') a million rows have a few
 * hundred arguments between them.  A function that is not volatile has promised
 * the same result for the same arguments throughout a scan, so we remember it.
 * Inputs are the same if their stored bytes are, which needs nothing of their type.
 *
 * Whether they repeat is found by trying.  A memo that is not yet full has wasted
 * little.  A full one takes no more entries, and is judged by each round of look-ups:
 *
 * - If enough of them hit, it stays as it is.
 * - If a fair part did, it gets more room.
 * - If it used to pay, the inputs have moved on, and it starts again empty.
 * - Otherwise it rests, for longer each time, and then tries again with more room.
 */
#include "postgres.h"

#include "base/hash.h"
#include "batch/string.h"
#include "eval/memo.h"

/* The part of a program's working memory that its memos share equally. */
#define MEMOS_DIVISOR 2

/* Longer inputs seldom repeat.  Longer results would escape the limit on a batch's bytes. */
#define MAX_KEY_WORDS 40
#define MAX_RESULT_BYTES 512
#define MAX_INPUTS 8

#define INITIAL_SLOTS 32
#define ROUND_LOOKUPS 512

/* In a table that is at most half full, only an unlucky hash needs more. */
#define MAX_PROBES 64

/* The first rest lasts for this many times the look-ups that were wasted. */
#define FIRST_REST_FACTOR 16

typedef struct GvMemoPolicy
{
	double paying_rate; /* of hits */
	uint32 first_room;	/* in entries */
	uint32 most_room;
} GvMemoPolicy;

/* A modest cost is only beaten from the processor's cache.  A year has 8,760 hours. */
static const GvMemoPolicy policies[] = {
	[GV_MODEST] = {0.9, 2048, 4096},
	[GV_COSTLY] = {0.4, 12288, 98304},
};

typedef struct GvMemoEntry
{
	Datum value;
	uint32 hash;
	uint16 nwords;
	bool isnull;
	uint64 key[FLEXIBLE_ARRAY_MEMBER];
} GvMemoEntry;

typedef struct GvMemoScore
{
	uint64 lookups;
	uint64 hits;
} GvMemoScore;

/* The part in working memory. */
typedef struct GvMemoCache
{
	GvMemoEntry **slots; /* or NULL */
	uint32 nslots;
	uint32 nentries;
	uint32 room;
	bool full;
	GvArena arena;
	Size max_bytes;
	uint64 scan; /* that the results belong to */

	GvMemoScore score;		  /* since it was empty */
	GvMemoScore before_round; /* once it is full */
	uint64 rest;			  /* rows until it is tried again */
	uint64 rest_factor;

	/* The last input that was looked up, and where it belongs if it is to be remembered. */
	GvMemoEntry **vacancy;
	uint32 hash;
	int nwords;
	uint64 key[MAX_KEY_WORDS];
} GvMemoCache;

struct GvMemo
{
	GvExpr *expr;
	const GvMemoPolicy *policy;
	GvMemoCache *cache;
	bool strict;
	int nvarying;
	struct
	{
		int input;
		GvColumnType type;
	} varying[MAX_INPUTS];
};

GvMemo *
gv_memo_create(GvExpr *expr, GvExpr **inputs, int ninputs, bool strict, GvCost cost)
{
	GvMemo memo = {expr, &policies[cost], .strict = strict};

	if (cost == GV_TRIVIAL)
		return NULL;
	Assert(!expr->type.decimal);
	for (int i = 0; i < ninputs; i++)
	{
		if (inputs[i]->variance != GV_PER_ROW)
			continue;
		Assert(!inputs[i]->type.decimal);
		if (memo.nvarying == MAX_INPUTS || inputs[i]->type.typlen < -1)
			return NULL;
		memo.varying[memo.nvarying].input = i;
		memo.varying[memo.nvarying++].type = inputs[i]->type;
	}
	expr->program->nmemos++;
	return memcpy(palloc(sizeof(GvMemo)), &memo, sizeof(GvMemo));
}

static pg_noinline void
create_cache(GvMemo *memo)
{
	GvProgram *program = memo->expr->program;

	gv_program_scratch(program, &memo->cache, sizeof(GvMemoCache));
	gv_arena_init(&memo->cache->arena, program->budget.context);
	memo->cache->max_bytes = program->budget.limit / MEMOS_DIVISOR / program->nmemos;
	memo->cache->room = memo->policy->first_room;
	memo->cache->rest_factor = FIRST_REST_FACTOR;
}

static void
forget(GvMemoCache *cache)
{
	pfree(cache->slots);
	cache->slots = NULL;
	cache->nslots = cache->nentries = 0;
	cache->full = false;
	cache->score = (GvMemoScore){0};
	gv_arena_reset(&cache->arena);
}

/* While the table doubles, there are three times as many slots. */
static bool
has_memory(const GvMemoCache *cache)
{
	return gv_arena_used(&cache->arena) + sizeof(GvMemoEntry *) * cache->nslots * 3 <
		   cache->max_bytes;
}

static bool
hits_at_least(GvMemoScore score, double rate)
{
	return (double) score.hits >= rate * (double) score.lookups;
}

static void
judge_round(GvMemoCache *cache, const GvMemoPolicy *policy, GvMemoScore round)
{
	uint32 more_room = Min(2 * cache->room, policy->most_room);

	if (more_room > cache->room && has_memory(cache) && !hits_at_least(round, 0.95) &&
		hits_at_least(round, policy->paying_rate / 4))
	{
		cache->room = more_room;
		cache->full = false;
	}
	else if (!hits_at_least(round, policy->paying_rate))
	{
		if (!hits_at_least(cache->score, policy->paying_rate))
		{
			cache->rest = cache->rest_factor * (cache->nentries + round.lookups);
			cache->rest_factor *= 2;
			cache->room = more_room;
		}
		forget(cache);
	}
	cache->before_round = cache->score;
}

void
gv_memo_review(GvMemo *memo)
{
	GvMemoCache *cache = memo->cache;

	if (cache == NULL || cache->slots == NULL)
		return;

	GvMemoScore round = {cache->score.lookups - cache->before_round.lookups,
						 cache->score.hits - cache->before_round.hits};

	/* Inputs that come in a cycle do not hit at all until it closes. */
	uint32 length = hits_at_least(cache->score, memo->policy->paying_rate)
						? Min(ROUND_LOOKUPS, cache->nentries)
						: cache->nentries;

	if (cache->scan != memo->expr->program->scan)
		forget(cache);
	else if (cache->full && round.lookups >= length)
		judge_round(cache, memo->policy, round);
}

/* Puts a row's inputs in the cache's key, and hashes them.  Returns false if they are long. */
static inline bool
make_key(const GvMemo *memo, GvMemoCache *cache, const GvColumn *const *columns, int row)
{
	uint64 *key = cache->key;
	uint64 hash = GV_HASH_SEED;
	uint64 nulls = 0;
	int nwords = 0;

	for (int v = 0; v < memo->nvarying; v++)
	{
		const GvColumn *column = columns[memo->varying[v].input];
		GvColumnType type = memo->varying[v].type;
		Datum value = column->values[row];

		if (!memo->strict && gv_column_is_null(column, row))
			nulls |= 1 << v;
		else if (type.byval)
			hash = gv_hash_add(hash, key[nwords++] = gv_widen(value, type.typlen));
		else
		{
			const char *data = DatumGetPointer(value);
			Size size = type.typlen > 0 ? type.typlen : VARSIZE_ANY(data);

			/* Leave a word for each other input, and one for the NULLs. */
			if (nwords + size / sizeof(uint64) >= MAX_KEY_WORDS - MAX_INPUTS)
				return false;
			for (; size > sizeof(uint64); size -= sizeof(uint64), data += sizeof(uint64))
				hash = gv_hash_add(hash, key[nwords++] = gv_load_word(data));
			hash = gv_hash_add(hash, key[nwords++] = gv_string_word(data, size, 0));
		}
	}
	if (!memo->strict)
		hash = gv_hash_add(hash, key[nwords++] = nulls);
	cache->nwords = nwords;
	cache->hash = (uint32) (gv_hash_finish(hash) >> 32);
	return true;
}

static inline bool
has_key(const GvMemoEntry *entry, const GvMemoCache *cache)
{
	uint64 difference = 0;

	if (entry->hash != cache->hash || entry->nwords != cache->nwords)
		return false;
	for (int i = 0; i < cache->nwords; i++)
		difference |= entry->key[i] ^ cache->key[i];
	return difference == 0;
}

static pg_noinline void
grow(GvMemoCache *cache, GvProgram *program)
{
	uint32 nslots = Max(2 * cache->nslots, INITIAL_SLOTS);
	GvMemoEntry **slots =
		MemoryContextAllocZero(program->budget.context, nslots * sizeof(GvMemoEntry *));

	for (uint32 old = 0; old < cache->nslots; old++)
	{
		if (cache->slots[old] == NULL)
			continue;

		uint32 position = cache->slots[old]->hash & (nslots - 1);

		while (slots[position] != NULL)
			position = (position + 1) & (nslots - 1);
		slots[position] = cache->slots[old];
	}
	if (cache->slots != NULL)
		pfree(cache->slots);
	cache->slots = slots;
	cache->nslots = nslots;
	cache->scan = program->scan;
}

bool
gv_memo_recall(GvMemo *memo, const GvColumn *const *columns, int row, NullableDatum *result)
{
	if (unlikely(memo->cache == NULL))
		create_cache(memo);

	GvMemoCache *cache = memo->cache;

	cache->vacancy = NULL;
	if (cache->rest > 0)
	{
		cache->rest--;
		return false;
	}
	if (!make_key(memo, cache, columns, row))
		return false;
	if (unlikely(2 * cache->nentries >= cache->nslots) && !cache->full)
		grow(cache, memo->expr->program);

	cache->score.lookups++;
	for (uint32 probe = 0; probe < MAX_PROBES; probe++)
	{
		GvMemoEntry **slot = &cache->slots[(cache->hash + probe) & (cache->nslots - 1)];

		if (*slot == NULL)
		{
			cache->vacancy = cache->full ? NULL : slot;
			break;
		}
		if (likely(has_key(*slot, cache)))
		{
			*result = (NullableDatum){(*slot)->value, (*slot)->isnull};
			cache->score.hits++;
			return true;
		}
	}
	return false;
}

void
gv_memo_remember(GvMemo *memo, NullableDatum result)
{
	GvMemoCache *cache = memo->cache;
	GvColumnType type = memo->expr->type;

	if (cache->vacancy == NULL)
		return;
	if (!result.isnull && !type.byval)
	{
		if (gv_arena_copy_size(result.value, type.typlen) > MAX_RESULT_BYTES)
			return;
		result.value = gv_arena_copy(&cache->arena, result.value, type.typlen);
	}

	Size key_bytes = cache->nwords * sizeof(uint64);
	GvMemoEntry *entry = (GvMemoEntry *) gv_arena_alloc(
		&cache->arena, offsetof(GvMemoEntry, key) + key_bytes, MAXIMUM_ALIGNOF);

	*entry = (GvMemoEntry){result.value, cache->hash, (uint16) cache->nwords, result.isnull};
	memcpy(entry->key, cache->key, key_bytes);
	*cache->vacancy = entry;
	cache->full = ++cache->nentries >= cache->room || !has_memory(cache);
	cache->before_round = cache->score;
}
