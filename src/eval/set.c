/*
 * set.c
 *		IN and NOT IN, that is = ANY and <> ALL, over an invariant array.
 *
 * The array is read where it lies.  At first it is searched from its start for each
 * row, as the server does.  Once those searches have cost as much as hashing it would,
 * it gets a hash table of offsets.  So neither a few rows nor many are slow.
 *
 * The table asks the budget, and lasts for the scan.  After a refusal the searches
 * go on.  A long constant list is different: the server hashes that itself, into a
 * larger table than ours, and keeps it to the end of the query.  So do we.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/tupmacs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/uuid.h"

#include "base/hash.h"
#include "batch/string.h"
#include "eval/invariant.h"
#include "eval/set.h"

/* So few members are quickest to try all at once, which needs no branch. */
#define MAX_FEW 6

/* Hashing an element costs about as much as passing this many in a search. */
#define STEPS_PER_INSERTION 4

/* A sparse table ends most searches at their first slot.  A dense one still ends them soon. */
#define SPARSE_SLOTS(nmembers) ((nmembers) *4)
#define DENSE_SLOTS(nmembers) ((nmembers) *3 / 2 + 1)

/* A value in the form that is compared. */
typedef struct GvMember
{
	int64 integer;	/* either this */
	GvString bytes; /* or this */
} GvMember;

typedef struct ShortString
{
	uint64 words[2];
	uint64 length; /* its bytes count only if this is at most GV_SHORT_BYTES */
} ShortString;

typedef struct GvSet
{
	GvExpr expr;
	GvExpr *scalar;
	GvExpr *array;
	GvEqualityClass kind;
	int16 element_typlen;
	bool negated;	/* NOT IN */
	bool permanent; /* the server would hash the array too */

	uint64 version; /* of the array that the rest describes */
	bool is_empty;
	bool has_null;		 /* or the array is itself NULL */
	const char *members; /* the elements that are not NULL, which lie side by side */
	uint32 nmembers;	 /* under 2^27 */
	int64 few[MAX_FEW];
	int64 longest; /* of the strings; negative until it is needed */
	ShortString few_strings[MAX_FEW];
	bool has_few_strings; /* and no other member */

	int64 steps_left; /* before a table would have paid for itself */
	uint32 *slots;	  /* each 0, or a member's offset plus one; NULL without a table */
	uint32 nslots;
} GvSet;

/* Detoasts in the current context, if need be. */
static pg_attribute_always_inline GvMember
make_member(GvEqualityClass kind, Datum value, int width)
{
	GvString bytes;

	if (kind == GV_SAME_INTEGER)
		return (GvMember){gv_widen(value, width)};

	if (kind == GV_SAME_UUID)
		bytes = (GvString){DatumGetPointer(value), UUID_LEN};
	else if (!gv_string_get(value, &bytes))
		bytes = gv_string_detoast(value);
	return (GvMember){0, kind == GV_SAME_BPCHAR ? gv_string_trim(bytes) : bytes};
}

static pg_attribute_always_inline GvMember
member_at(const GvSet *set, GvEqualityClass kind, uint32 offset)
{
	const char *element = set->members + offset;

	return make_member(kind, fetch_att(element, kind == GV_SAME_INTEGER, set->element_typlen),
					   set->element_typlen);
}

/* The strings that we handle are all aligned as ints. */
static inline uint32
next_offset(const GvSet *set, uint32 offset)
{
	if (set->element_typlen > 0)
		return offset + set->element_typlen;
	return INTALIGN(offset + VARSIZE_ANY(set->members + offset));
}

static pg_attribute_always_inline bool
same_member(GvEqualityClass kind, GvMember a, GvMember b)
{
	if (kind == GV_SAME_INTEGER)
		return a.integer == b.integer;
	return a.bytes.length == b.bytes.length &&
		   memcmp(a.bytes.data, b.bytes.data, a.bytes.length) == 0;
}

/* Returns the slot that has this member, or else the free one where it belongs. */
static pg_attribute_always_inline uint32 *
find_slot(const GvSet *set, GvEqualityClass kind, GvMember wanted)
{
	uint64 word = kind == GV_SAME_INTEGER
					  ? wanted.integer
					  : gv_hash_bytes(wanted.bytes.data, wanted.bytes.length);
	uint64 hash = gv_hash_finish(gv_hash_add(GV_HASH_SEED, word));
	uint32 position = gv_hash_reduce(hash >> 32, set->nslots);

	while (set->slots[position] != 0 &&
		   !same_member(kind, member_at(set, kind, set->slots[position] - 1), wanted))
		position = position + 1 == set->nslots ? 0 : position + 1;
	return &set->slots[position];
}

/* Where the table goes, and the array if it has to be detoasted. */
static MemoryContext
lasting_context(const GvSet *set)
{
	return set->permanent ? set->expr.program->context
						  : gv_program_scan_context(set->expr.program);
}

static bool
may_allocate(const GvSet *set, uint32 nslots)
{
	return set->permanent ||
		   gv_budget_allows(&set->expr.program->budget, (Size) nslots * sizeof(uint32));
}

static void
try_to_build_table(GvSet *set)
{
	set->steps_left = PG_INT64_MAX;
	if (may_allocate(set, SPARSE_SLOTS(set->nmembers)))
		set->nslots = SPARSE_SLOTS(set->nmembers);
	else if (may_allocate(set, DENSE_SLOTS(set->nmembers)))
		set->nslots = DENSE_SLOTS(set->nmembers);
	else
		return;

	set->slots =
		MemoryContextAllocExtended(lasting_context(set), (Size) set->nslots * sizeof(uint32),
								   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	for (uint32 i = 0, offset = 0; i < set->nmembers; i++, offset = next_offset(set, offset))
	{
		CHECK_FOR_INTERRUPTS();
		*find_slot(set, set->kind, member_at(set, set->kind, offset)) = offset + 1;
	}
}

static pg_attribute_always_inline bool
search_members(GvSet *set, GvEqualityClass kind, GvMember wanted)
{
	uint32 passed = 0;

	for (uint32 offset = 0;
		 passed < set->nmembers && !same_member(kind, member_at(set, kind, offset), wanted);
		 offset = next_offset(set, offset))
		passed++;
	set->steps_left -= passed + 1;
	return passed < set->nmembers;
}

static pg_noinline bool
search(GvSet *set, GvMember wanted)
{
	bool found = set->kind == GV_SAME_INTEGER ? search_members(set, GV_SAME_INTEGER, wanted)
											  : search_members(set, set->kind, wanted);

	CHECK_FOR_INTERRUPTS();
	if (set->steps_left < 0)
		try_to_build_table(set);
	return found;
}

static void
take_few_strings(GvSet *set)
{
	for (uint32 i = 0, offset = 0; i < set->nmembers; i++, offset = next_offset(set, offset))
	{
		GvString bytes = member_at(set, set->kind, offset).bytes;

		if (bytes.length > GV_SHORT_BYTES)
			return;
		set->few_strings[i] = (ShortString){.length = bytes.length};
		memcpy(set->few_strings[i].words, bytes.data, bytes.length);
	}
	set->has_few_strings = true;
}

static void
take_array(GvSet *set, Datum value)
{
	ArrayType *array = (ArrayType *) DatumGetPointer(value);

	if (VARATT_IS_EXTENDED(array))
	{
		MemoryContext outer = MemoryContextSwitchTo(lasting_context(set));

		array = DatumGetArrayTypeP(value);
		MemoryContextSwitchTo(outer);
	}

	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	const bits8 *present = ARR_NULLBITMAP(array);

	set->members = ARR_DATA_PTR(array);
	set->nmembers = count;
	for (int i = 0; present != NULL && i < count; i++)
		set->nmembers -= att_isnull(i, present);
	set->is_empty = count == 0;
	set->has_null = set->nmembers < count;
	set->longest = -1;
	set->steps_left = (int64) set->nmembers * STEPS_PER_INSERTION;

	for (uint32 i = 0; set->kind == GV_SAME_INTEGER && i < Min(set->nmembers, MAX_FEW); i++)
		set->few[i] = member_at(set, GV_SAME_INTEGER, i * set->element_typlen).integer;
	if (set->kind != GV_SAME_INTEGER && set->nmembers <= MAX_FEW)
		take_few_strings(set);
}

/* Evaluates the array, if it may have changed or its table been freed. */
static void
refresh(GvSet *set)
{
	uint64 version = set->permanent ? 1 : set->expr.program->scan;

	if (set->version == version)
		return;

	const GvColumn *array = gv_expr_eval(set->array, gv_rows_first(1));

	set->slots = NULL;
	set->nmembers = 0;
	set->is_empty = set->has_few_strings = false;
	set->has_null = gv_column_is_null(array, 0);
	if (!set->has_null)
		take_array(set, array->values[0]);
	set->version = version;
}

static pg_attribute_always_inline bool
has_member(GvSet *set, GvEqualityClass kind, Datum value, int width)
{
	GvMember wanted = make_member(kind, value, width);

	if (kind == GV_SAME_INTEGER && set->nmembers <= MAX_FEW)
	{
		bool found = false;

		for (int i = 0; i < set->nmembers; i++)
			found |= set->few[i] == wanted.integer;
		return found;
	}
	return likely(set->slots != NULL) ? *find_slot(set, kind, wanted) != 0
									  : search(set, wanted);
}

/* The string is padded. */
static inline bool
is_among_few_strings(const GvSet *set, GvString string)
{
	if (set->kind == GV_SAME_BPCHAR)
		string.length = gv_trimmed_length(string.data, string.length);

	Size loaded = Min(string.length, GV_SHORT_BYTES);
	ShortString wanted = {
		{gv_string_word(string.data, loaded, 0), gv_string_word(string.data, loaded, 1)},
		string.length};
	bool found = false;

	for (int i = 0; i < set->nmembers; i++)
	{
		const ShortString *member = &set->few_strings[i];

		found |= ((member->words[0] ^ wanted.words[0]) | (member->words[1] ^ wanted.words[1]) |
				  (member->length ^ wanted.length)) == 0;
	}
	return found;
}

/* Like the server's equality, tells by its length alone that a toasted value is no member. */
static bool
is_too_long(GvSet *set, Datum toasted)
{
	if (set->kind != GV_SAME_STRING)
		return false;
	if (set->longest < 0)
	{
		for (uint32 i = 0, offset = 0; i < set->nmembers;
			 i++, offset = next_offset(set, offset))
			set->longest = Max(set->longest, (int64) VARSIZE_ANY_EXHDR(set->members + offset));
	}
	return (int64) (toast_raw_datum_size(toasted) - VARHDRSZ) > set->longest;
}

static inline bool
contains(GvSet *set, Datum value, int width)
{
	GvString bytes = {DatumGetPointer(value), UUID_LEN};

	if (set->kind == GV_SAME_INTEGER)
		return has_member(set, GV_SAME_INTEGER, value, width);
	if (set->kind == GV_SAME_UUID || gv_string_get(value, &bytes))
		return set->has_few_strings ? is_among_few_strings(set, bytes)
									: has_member(set, set->kind, value, width);
	if (is_too_long(set, value))
		return false;

	MemoryContext outer = gv_row_begin(set->expr.program);
	bool found = has_member(set, set->kind, value, width);

	gv_row_end(outer);
	return found;
}

/* The usual case of a long list, in a loop that keeps the table's fields in registers. */
static pg_attribute_always_inline GvRows
select_hashed_integers(GvSet set, const Datum *values, GvRows rows, bool members,
					   uint16 *buffer, int16 width)
{
	bool marks[GV_MAX_BATCH_ROWS];

	set.element_typlen = width;
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvMember wanted = make_member(GV_SAME_INTEGER, values[row], width);

		marks[i] = (*find_slot(&set, GV_SAME_INTEGER, wanted) != 0) == members;
	}
	return gv_rows_marked(rows, marks, buffer);
}

/* Selects the rows whose scalar is a member, or is neither a member nor NULL. */
static GvRows
select_rows(GvSet *set, const GvColumn *scalar, GvRows rows, bool members, uint16 *buffer)
{
	int width = set->scalar->type.typlen;
	bool marks[GV_MAX_BATCH_ROWS];

	rows = gv_rows_not_null(rows, scalar, buffer);
	if (set->nmembers == 0)
		return (GvRows){rows.index, members ? 0 : rows.count};
	if (set->slots != NULL && set->kind == GV_SAME_INTEGER && set->element_typlen == width)
	{
		if (width == sizeof(int32))
			return select_hashed_integers(*set, scalar->values, rows, members, buffer,
										  sizeof(int32));
		if (width == sizeof(int64))
			return select_hashed_integers(*set, scalar->values, rows, members, buffer,
										  sizeof(int64));
	}

	for (int i = 0; i < rows.count; i++)
		marks[i] = contains(set, scalar->values[rows.index[i]], width) == members;
	return gv_rows_marked(rows, marks, buffer);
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
	set->element_typlen = get_typlen(get_base_element_type(exprType(lsecond(source->args))));
	set->permanent = OidIsValid(source->hashfuncid) && array->variance == GV_CONSTANT;
	gv_invariant_lend(array);
	set->negated = !source->useOr;
	return &set->expr;
}
