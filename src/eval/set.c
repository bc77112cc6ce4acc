/*
 * set.c
 *		IN and NOT IN, that is = ANY and <> ALL, over an invariant array.
 *
 * The elements are put in a hash table, once for a constant array and once a scan
 * for any other.  Integers are their own keys; a string's key is its hash, and a
 * match is confirmed on its bytes.  Other operators are left to the server.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/uuid.h"

#include "base/hash.h"
#include "batch/string.h"
#include "eval/set.h"

/* So few integers are quicker to try one by one, which needs no branch. */
#define MAX_LINEAR_MEMBERS 6

/* A sparse table ends most searches at their first slot. */
#define SLOTS_PER_MEMBER 4

typedef struct GvMember
{
	uint64 key;
	GvString bytes; /* empty for an integer */
} GvMember;

typedef struct GvSet
{
	GvExpr expr;
	GvExpr *scalar;
	GvExpr *array;
	GvEqualityClass kind;
	bool negated; /* NOT IN */

	uint64 version; /* of the array that the rest describes */
	bool is_empty;
	bool has_null; /* or the array is itself NULL */
	int nmembers;
	GvMember *members;
	uint32 *slots; /* 0, or a member's position plus one */
	uint32 nslots; /* a power of two */
} GvSet;

/* Detoasts in the current context, if need be. */
static inline GvMember
make_member(GvEqualityClass kind, Datum value, int width)
{
	GvString bytes;

	if (kind == GV_SAME_INTEGER)
		return (GvMember){gv_widen(value, width)};

	if (kind == GV_SAME_UUID)
		bytes = (GvString){DatumGetPointer(value), UUID_LEN};
	else if (!gv_string_get(value, &bytes))
		bytes = gv_string_detoast(value);
	if (kind == GV_SAME_BPCHAR)
		bytes = gv_string_trim(bytes);
	return (GvMember){gv_hash_bytes(bytes.data, bytes.length), bytes};
}

/* Returns the slot that has this member, or else the free one where it belongs. */
static inline uint32 *
find_slot(const GvSet *set, GvMember wanted)
{
	uint64 hash = gv_hash_finish(gv_hash_add(GV_HASH_SEED, wanted.key));
	uint32 position = gv_hash_reduce(hash >> 32, set->nslots);

	for (; set->slots[position] != 0; position = (position + 1) & (set->nslots - 1))
	{
		const GvMember *member = &set->members[set->slots[position] - 1];

		if (member->key == wanted.key && member->bytes.length == wanted.bytes.length &&
			(wanted.bytes.length == 0 ||
			 memcmp(member->bytes.data, wanted.bytes.data, wanted.bytes.length) == 0))
			break;
	}
	return &set->slots[position];
}

static void
add_elements(GvSet *set, Datum value)
{
	GvArena *arena = gv_expr_lasting_arena(set->array);
	ArrayType *array = DatumGetArrayTypeP(value);

	/* Members point into the array, so it has to last. */
	if (PointerGetDatum(array) != value)
		array = (ArrayType *) DatumGetPointer(gv_arena_copy(arena, PointerGetDatum(array), -1));

	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	int width = get_typlen(ARR_ELEMTYPE(array));

	set->is_empty = count == 0;
	if (set->is_empty)
		return;

	/* An array has under 2^27 elements, so this cannot overflow. */
	set->nslots = pg_nextpower2_32(count * SLOTS_PER_MEMBER);
	set->slots = (uint32 *) gv_arena_alloc(arena, set->nslots * sizeof(uint32), sizeof(uint32));
	set->members =
		(GvMember *) gv_arena_alloc(arena, count * sizeof(GvMember), MAXIMUM_ALIGNOF);
	memset(set->slots, 0, set->nslots * sizeof(uint32));

	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	Datum element;
	bool isnull;

	while (array_iterate(iterator, &element, &isnull))
	{
		CHECK_FOR_INTERRUPTS();
		set->has_null |= isnull;
		if (isnull)
			continue;

		GvMember member = make_member(set->kind, element, width);
		uint32 *slot = find_slot(set, member);

		if (*slot == 0)
		{
			set->members[set->nmembers++] = member;
			*slot = set->nmembers;
		}
	}
}

/* Evaluates the array, and rebuilds the table if it may have changed. */
static void
refresh(GvSet *set)
{
	if (set->version == gv_expr_version(set->array))
		return;

	const GvColumn *array = gv_expr_eval(set->array, gv_rows_first(1));
	MemoryContext outer = gv_row_begin(set->expr.program);

	set->nmembers = 0;
	set->is_empty = false;
	set->has_null = gv_column_is_null(array, 0);
	if (!set->has_null)
		add_elements(set, array->values[0]);
	set->version = gv_expr_version(set->array);
	gv_row_end(outer);
}

static inline bool
contains(const GvSet *set, Datum value, int width)
{
	if (set->kind == GV_SAME_INTEGER)
	{
		GvMember wanted = make_member(GV_SAME_INTEGER, value, width);
		bool found = false;

		if (set->nmembers > MAX_LINEAR_MEMBERS)
			return *find_slot(set, wanted) != 0;
		for (int i = 0; i < set->nmembers; i++)
			found |= set->members[i].key == wanted.key;
		return found;
	}

	GvString unused;

	if (set->kind == GV_SAME_UUID || gv_string_get(value, &unused))
		return *find_slot(set, make_member(set->kind, value, width)) != 0;

	MemoryContext outer = gv_row_begin(set->expr.program);
	bool found = *find_slot(set, make_member(set->kind, value, width)) != 0;

	gv_row_end(outer);
	return found;
}

/* Selects the rows whose scalar is a member, or is neither a member nor NULL. */
static GvRows
select_rows(const GvSet *set, const GvColumn *scalar, GvRows rows, bool members, uint16 *buffer)
{
	int width = set->scalar->type.typlen;
	int count = 0;

	rows = gv_rows_not_null(rows, scalar, buffer);
	if (set->nmembers == 0)
		return (GvRows){rows.index, members ? 0 : rows.count};

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		buffer[count] = row;
		count += contains(set, scalar->values[row], width) == members;
	}
	return (GvRows){buffer, count};
}

static GvRows
filter_set(GvExpr *expr, GvRows rows, uint16 *buffer)
{
	GvSet *set = (GvSet *) expr;
	const GvColumn *scalar = gv_expr_eval(set->scalar, rows);

	refresh(set);
	if (set->negated && set->is_empty)
		return rows;
	if (set->negated && set->has_null)
		return gv_rows_first(0);
	return select_rows(set, scalar, rows, !set->negated, buffer);
}

static const GvColumn *
eval_set(GvExpr *expr, GvRows rows)
{
	GvSet *set = (GvSet *) expr;
	const GvColumn *scalar = gv_expr_eval(set->scalar, rows);
	GvColumn *result = gv_expr_result(expr);
	uint16 buffer[GV_MAX_BATCH_ROWS];

	refresh(set);
	gv_column_set_truth(result, rows, select_rows(set, scalar, rows, true, buffer),
						!set->negated);

	/* With no match, a NULL on either side makes the answer unknown, if there are elements. */
	result->has_nulls = !set->is_empty && (set->has_null || scalar->has_nulls);
	if (result->has_nulls)
	{
		for (int i = 0; i < rows.count; i++)
		{
			int row = rows.index[i];
			bool unmatched = DatumGetBool(result->values[row]) == set->negated;

			result->nulls[row] = unmatched & (set->has_null | gv_column_is_null(scalar, row));
		}
	}
	return result;
}

GvExpr *
gv_set_create(ScalarArrayOpExpr *source, GvEqualityClass kind, GvExpr *scalar, GvExpr *array)
{
	GvSet *set = gv_expr_create(scalar->program, sizeof(GvSet), eval_set, GV_BOOL_TYPE);

	set->expr.filter = filter_set;
	set->scalar = scalar;
	set->array = array;
	set->kind = kind;
	set->negated = !source->useOr;
	return &set->expr;
}
