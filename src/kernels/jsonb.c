/*
 * jsonb.c
 *		The operators ->, ->>, #> and #>>, with fixed keys.
 *
 * What we save over the real functions is their allocations: the path is taken
 * apart once, a small document is read from the stack, and a string goes straight
 * to the arena.  The searching is the server's.  A path that leads through an
 * array is left to the real function.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "batch/string.h"
#include "kernels/jsonb.h"

/* The variant is a set of these. */
#define AS_TEXT 1
#define BY_PATH 2

typedef struct GvPath
{
	GvString *keys;
	int nkeys;
} GvPath;

/* Room to align a document that has a one-byte header. */
typedef union GvSmallJsonb
{
	JEntry alignment;
	char bytes[TYPEALIGN(GV_PADDING, VARATT_SHORT_MAX)];
} GvSmallJsonb;

static bool
prepare_path(GvCall *call)
{
	GvPath *path = gv_call_state(call, sizeof(GvPath));
	GvArena *arena = &call->expr.program->scan_arena;
	Datum argument = gv_call_fixed(call, 1);
	Datum *keys = &argument;

	path->nkeys = 1;
	if (call->kernel->variant & BY_PATH)
	{
		ArrayType *array = DatumGetArrayTypeP(argument);

		if (array_contains_nulls(array))
			return false;
		deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &keys, NULL, &path->nkeys);
	}

	path->keys =
		(GvString *) gv_arena_alloc(arena, path->nkeys * sizeof(GvString), MAXIMUM_ALIGNOF);
	for (int i = 0; i < path->nkeys; i++)
	{
		GvString key = gv_string_detoast(keys[i]);
		char *copy = gv_arena_alloc(arena, key.length, 1);

		path->keys[i] = (GvString){memcpy(copy, key.data, key.length), key.length};
	}
	return path->nkeys > 0;
}

static JsonbContainer *
open_document(Datum document, GvSmallJsonb *small)
{
	const char *pointer = DatumGetPointer(document);

	if (!gv_varlena_is_short(pointer))
		return &DatumGetJsonbP(document)->root;

	/* Pieces of a constant size, which may run into the padding, are the quickest to copy. */
	memcpy(small->bytes, VARDATA_SHORT(pointer), GV_PADDING);
	for (Size done = GV_PADDING; done < VARSIZE_SHORT(pointer) - VARHDRSZ_SHORT;
		 done += GV_PADDING)
		memcpy(small->bytes + done, VARDATA_SHORT(pointer) + done, GV_PADDING);
	return (JsonbContainer *) small;
}

static Datum
make_text(GvArena *arena, const char *data, Size length)
{
	char *result = gv_arena_alloc(arena, VARHDRSZ + length, ALIGNOF_INT);

	SET_VARSIZE(result, VARHDRSZ + length);
	memcpy(VARDATA(result), data, length);
	return PointerGetDatum(result);
}

static Datum
value_as_text(JsonbValue *value, GvArena *arena)
{
	const char *string;

	if (value->type == jbvString)
		return make_text(arena, value->val.string.val, value->val.string.len);

	if (value->type == jbvBool)
		string = value->val.boolean ? "true" : "false";
	else if (value->type == jbvNumeric)
		string = DatumGetCString(
			DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric)));
	else
		string = JsonbToCString(NULL, value->val.binary.data, value->val.binary.len);
	return make_text(arena, string, strlen(string));
}

/* Computes one row, or returns false to leave it to the real function. */
static bool
follow_path(GvCall *call, int row)
{
	const GvPath *path = call->state;
	GvColumn *result = call->expr.result;
	GvArena *arena = call->expr.program->arena;
	GvSmallJsonb small;
	JsonbValue value = {.type = jbvBinary};

	value.val.binary.data = open_document(call->columns[0]->values[row], &small);
	for (int i = 0; i < path->nkeys; i++)
	{
		bool is_object =
			value.type == jbvBinary && JsonContainerIsObject(value.val.binary.data);

		if (value.type == jbvBinary && !is_object && (call->kernel->variant & BY_PATH))
			return false;
		if (!is_object ||
			getKeyJsonValueFromContainer(value.val.binary.data, path->keys[i].data,
										 path->keys[i].length, &value) == NULL)
		{
			gv_column_set_null(result, row);
			return true;
		}
	}

	if (!(call->kernel->variant & AS_TEXT))
		result->values[row] =
			gv_arena_copy(arena, JsonbPGetDatum(JsonbValueToJsonb(&value)), -1);
	else if (value.type == jbvNull)
		gv_column_set_null(result, row);
	else
		result->values[row] = value_as_text(&value, arena);
	return true;
}

static void
get_member(GvCall *call, GvRows rows)
{
	for (int i = 0; i < rows.count; i++)
	{
		MemoryContext outer = gv_row_begin(call->expr.program);
		bool done = follow_path(call, rows.index[i]);

		gv_row_end(outer);
		if (!done)
			gv_call_row(call, rows.index[i]);
		if (gv_expr_cut(&call->expr, rows.index[i]))
			break;
	}
}

#define MEMBER_KERNEL .map = get_member, .prepare = prepare_path, .fixed = GV_ARG(1)

const GvCallKernel gv_jsonb_kernels[] = {
	{F_JSONB_OBJECT_FIELD, MEMBER_KERNEL},
	{F_JSONB_OBJECT_FIELD_TEXT, MEMBER_KERNEL, .variant = AS_TEXT},
	{F_JSONB_EXTRACT_PATH, MEMBER_KERNEL, .variant = BY_PATH},
	{F_JSONB_EXTRACT_PATH_TEXT, MEMBER_KERNEL, .variant = BY_PATH | AS_TEXT},
	{0},
};
