/*
 * containment.c
 *		The jsonb operators @>, ?, ?| and ?&.
 *
 * Both documents are walked where they lie, which spares the server's iterators and their
 * allocations.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "batch/numeric_format.h"
#include "kernels/containment.h"
#include "kernels/document.h"

typedef enum GvQuantifier
{
	GV_ONE_KEY,
	GV_ANY_KEY,
	GV_ALL_KEYS,
} GvQuantifier;

typedef struct GvKeys
{
	GvString *keys;
	int nkeys;
} GvKeys;

static bool contains_children(const JsonbContainer *whole, const JsonbContainer *part);

/* The server strips zeros from both ends, so equal values differ only in their scale. */
static inline bool
numerics_equal(GvItem a, GvItem b)
{
	GvString x = {VARDATA_ANY(a.bytes.data), VARSIZE_ANY_EXHDR(a.bytes.data)};
	GvString y = {VARDATA_ANY(b.bytes.data), VARSIZE_ANY_EXHDR(b.bytes.data)};
	uint16 x_flags = gv_numeric_word(x.data);
	uint16 y_flags = gv_numeric_word(y.data);

	if ((x_flags & GV_NUMERIC_FORMAT_MASK) != GV_NUMERIC_FORMAT_SHORT ||
		(y_flags & GV_NUMERIC_FORMAT_MASK) != GV_NUMERIC_FORMAT_SHORT)
		return DatumGetBool(DirectFunctionCall2(numeric_eq, PointerGetDatum(a.bytes.data),
												PointerGetDatum(b.bytes.data)));
	return ((x_flags ^ y_flags) & (GV_NUMERIC_SHORT_NEGATIVE | GV_NUMERIC_SHORT_WEIGHT_MASK)) ==
			   0 &&
		   gv_strings_equal((GvString){x.data + sizeof(uint16), x.length - sizeof(uint16)},
							(GvString){y.data + sizeof(uint16), y.length - sizeof(uint16)});
}

static inline bool
contains(GvItem whole, GvItem part)
{
	if (whole.type != part.type)
		return false;
	if (whole.type == JENTRY_ISCONTAINER)
		return contains_children(gv_container(whole), gv_container(part));
	if (whole.type == JENTRY_ISNUMERIC)
		return numerics_equal(whole, part);
	return whole.bytes.length == part.bytes.length && gv_strings_equal(whole.bytes, part.bytes);
}

static bool
has_element(const JsonbContainer *array, GvItem wanted)
{
	uint32 start = 0;

	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < JsonContainerSize(array); i++)
	{
		if (contains(gv_child_from(array, array->children[i], start), wanted))
			return true;
		JBE_ADVANCE_OFFSET(start, array->children[i]);
	}
	return false;
}

static bool
contains_children(const JsonbContainer *whole, const JsonbContainer *part)
{
	uint32 count = JsonContainerSize(part);

	/* A lone scalar is an array of one, which can lie within a real array but hold none. */
	if (JsonContainerIsObject(whole) != JsonContainerIsObject(part) ||
		(JsonContainerIsScalar(whole) && !JsonContainerIsScalar(part)))
		return false;

	check_stack_depth();
	for (uint32 i = 0; i < count; i++)
	{
		GvItem child = gv_child(part, i);
		GvItem member;

		if (JsonContainerIsObject(part) ? !gv_find_member(whole, child.bytes, &member) ||
											  !contains(member, gv_child(part, count + i))
										: !has_element(whole, child))
			return false;
	}
	return true;
}

static inline bool
test_contains(GvCall *call, int row, GvString document, Datum *result)
{
	GvSmallDocument small[2];
	GvString part;

	if (!gv_string_get(call->columns[1]->values[row], &part))
		return false;
	*result = BoolGetDatum(
		contains(gv_document_root(document, &small[0]), gv_document_root(part, &small[1])));
	return true;
}

static GvRows
select_containing(GvCall *call, GvRows rows, uint16 *buffer)
{
	return gv_select_strings(call, rows, buffer, GV_WHOLE_VALUE, test_contains);
}

/* The operators pass over a NULL among the keys. */
static bool
prepare_keys(GvCall *call)
{
	GvKeys *state = gv_call_state(call, sizeof(GvKeys));
	GvArena *arena = &call->expr.program->scan_arena;
	Datum operand = gv_call_fixed(call, 1);
	Datum *keys = &operand;
	bool *nulls = NULL;
	int count = 1;

	if (call->kernel->variant != GV_ONE_KEY)
		deconstruct_array(DatumGetArrayTypeP(operand), TEXTOID, -1, false, TYPALIGN_INT, &keys,
						  &nulls, &count);
	state->keys = (GvString *) gv_arena_alloc(arena, count * sizeof(GvString), MAXIMUM_ALIGNOF);
	state->nkeys = 0;
	for (int i = 0; i < count; i++)
	{
		if (nulls == NULL || !nulls[i])
			state->keys[state->nkeys++] = gv_string_copy(arena, gv_string_detoast(keys[i]));
	}
	return true;
}

static inline bool
has_key(const JsonbContainer *container, GvString key)
{
	GvItem member;

	return JsonContainerIsObject(container)
			   ? gv_find_member(container, key, &member)
			   : has_element(container, (GvItem){JENTRY_ISSTRING, key});
}

static inline bool
test_keys(GvCall *call, int row, GvString document, Datum *result)
{
	const GvKeys *state = call->state;
	bool all = call->kernel->variant == GV_ALL_KEYS;
	GvSmallDocument small;
	const JsonbContainer *root = gv_container(gv_document_root(document, &small));
	int i = 0;

	while (i < state->nkeys && has_key(root, state->keys[i]) == all)
		i++;
	*result = BoolGetDatum((i == state->nkeys) == all);
	return true;
}

static GvRows
select_keyed(GvCall *call, GvRows rows, uint16 *buffer)
{
	return gv_select_strings(call, rows, buffer, GV_WHOLE_VALUE, test_keys);
}

#define KEYS_KERNEL                                                                            \
	.select = select_keyed, .prepare = prepare_keys, .fixed = GV_ARG(1), .detoasts = true

const GvCallKernel gv_containment_kernels[] = {
	{F_JSONB_CONTAINS, .select = select_containing, .detoasts = true},
	{F_JSONB_EXISTS, KEYS_KERNEL, .variant = GV_ONE_KEY},
	{F_JSONB_EXISTS_ANY, KEYS_KERNEL, .variant = GV_ANY_KEY},
	{F_JSONB_EXISTS_ALL, KEYS_KERNEL, .variant = GV_ALL_KEYS},
	{0},
};
