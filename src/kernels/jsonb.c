/*
 * jsonb.c
 *		The operators ->, ->>, #> and #>> with fixed operands, and casts of what they find.
 *
 * A chain of these is one call, whose arguments are the document and each step; see
 * compile_path().  The real function could not take those, so no row is left to it.  Only
 * the last conversion may be: by a cast's own function, on the value that we have found.
 *
 * Of a toasted document we first read a prefix, and more if the path leads beyond it.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "common/string.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "kernels/cast.h"
#include "kernels/document.h"
#include "kernels/jsonb.h"

/* The variant is a set of these. */
#define AS_TEXT 1
#define CAST 2

/* Enough for the keys of a small object. */
#define FIRST_PREFIX_BYTES 256

typedef struct GvStep
{
	bool into_object;
	bool into_array;
	bool into_scalar; /* which "->" takes for an array of one */
	GvString key;
	int32 index; /* from the end, if negative */
} GvStep;

typedef struct GvPath
{
	GvStep *steps;
	int nsteps;
	Oid type; /* of the result */
} GvPath;

typedef enum GvOutcome
{
	GV_FOUND,
	GV_MISSING,
	GV_BEYOND, /* the item is what has to be read first */
} GvOutcome;

static GvStep
key_step(Datum key, GvArena *arena)
{
	return (GvStep){.into_object = true, .key = gv_string_copy(arena, gv_string_detoast(key))};
}

/* An element of a text array is a key, and also a subscript if it looks like one. */
static GvStep
path_step(Datum key, GvArena *arena)
{
	GvStep step = key_step(key, arena);
	char *digits = TextDatumGetCString(key);
	char *end;

	errno = 0;
	step.index = strtoint(digits, &end, 10);
	step.into_array = end != digits && *end == '\0' && errno == 0;
	return step;
}

static List *
add_step(List *steps, GvStep step)
{
	return lappend(steps, memcpy(palloc(sizeof(GvStep)), &step, sizeof(GvStep)));
}

static List *
add_steps(List *steps, Oid type, Datum operand, GvArena *arena)
{
	Datum *keys;
	bool *nulls;
	int nkeys;

	if (type == INT4OID)
	{
		int32 index = DatumGetInt32(operand);

		return add_step(steps, (GvStep){.into_array = true,
										.into_scalar = index == 0 || index == -1,
										.index = index});
	}
	if (type != TEXTARRAYOID)
		return add_step(steps, key_step(operand, arena));

	/* A NULL is a step that leads nowhere. */
	deconstruct_array(DatumGetArrayTypeP(operand), TEXTOID, -1, false, TYPALIGN_INT, &keys,
					  &nulls, &nkeys);
	for (int i = 0; i < nkeys; i++)
		steps = add_step(steps, nulls[i] ? (GvStep){0} : path_step(keys[i], arena));
	return steps;
}

static bool
prepare_path(GvCall *call)
{
	GvPath *path = gv_call_state(call, sizeof(GvPath));
	GvArena *arena = &call->expr.program->scan_arena;
	List *args = gv_call_site(call->source).args;
	List *steps = NIL;

	for (int arg = 1; arg < call->nargs; arg++)
		steps =
			add_steps(steps, exprType(list_nth(args, arg)), gv_call_fixed(call, arg), arena);

	path->type = exprType((Node *) call->source);
	path->nsteps = list_length(steps);
	path->steps =
		(GvStep *) gv_arena_alloc(arena, path->nsteps * sizeof(GvStep), MAXIMUM_ALIGNOF);
	for (int i = 0; i < path->nsteps; i++)
		path->steps[i] = *(GvStep *) list_nth(steps, i);
	return true;
}

/* Is this much not there yet?  If so, it becomes the item. */
static inline bool
lacks(GvItem *item, const char *start, Size length, Size available)
{
	if (length <= available - Min(available, (Size) (item->bytes.data - start)))
		return false;
	item->bytes.length = length;
	return true;
}

/* The same for all that it takes to find one of a container's children. */
static bool
lacks_directory(GvItem *item, const char *start, Size available)
{
	const JsonbContainer *container = gv_container(*item);

	if (lacks(item, start, sizeof(uint32), available) ||
		lacks(item, start, gv_contents(container) - item->bytes.data, available))
		return true;
	if (!JsonContainerIsObject(container) || JsonContainerSize(container) == 0)
		return false;

	GvString last = gv_child(container, JsonContainerSize(container) - 1).bytes;

	return lacks(item, start, last.data + last.length - item->bytes.data, available);
}

static inline bool
take_step(const GvStep *step, GvItem *item)
{
	if (item->type != JENTRY_ISCONTAINER)
		return step->into_scalar;

	const JsonbContainer *container = gv_container(*item);
	int64 count = JsonContainerSize(container);
	int64 index = step->index >= 0 ? step->index : count + step->index;

	if (JsonContainerIsObject(container))
		return step->into_object && gv_find_member(container, step->key, item);
	if (!step->into_array || index < 0 || index >= count)
		return false;
	*item = gv_child(container, (uint32) index);
	return true;
}

/* Moves from a document's root.  If it is "partial", only so many bytes are "available". */
static pg_attribute_always_inline GvOutcome
follow(const GvPath *path, GvItem *item, bool partial, Size available)
{
	const char *start = item->bytes.data;

	if (JsonContainerIsScalar(gv_container(*item)))
		*item = gv_child(gv_container(*item), 0);
	for (int i = 0; i < path->nsteps; i++)
	{
		if (partial && item->type == JENTRY_ISCONTAINER &&
			lacks_directory(item, start, available))
			return GV_BEYOND;
		if (!take_step(&path->steps[i], item))
			return GV_MISSING;
	}

	/* An empty item needs no more fetched, but its padding is read all the same. */
	if (partial && item->bytes.length == 0)
		item->bytes.data = start;
	return partial && lacks(item, start, item->bytes.length, available) ? GV_BEYOND : GV_FOUND;
}

static pg_noinline GvOutcome
follow_toasted(GvCall *call, int row, GvItem *item)
{
	Size length = toast_raw_datum_size(call->columns[0]->values[row]) - VARHDRSZ;

	for (Size wanted = FIRST_PREFIX_BYTES;;)
	{
		GvString prefix = gv_call_open(call, row, wanted);

		*item = (GvItem){JENTRY_ISCONTAINER, {prefix.data, length}};

		GvOutcome outcome = follow(call->state, item, prefix.length < length, prefix.length);

		if (outcome != GV_BEYOND)
			return outcome;
		wanted = item->bytes.data - prefix.data + item->bytes.length;
	}
}

/* A scalar is stored as an array of one. */
static Datum
item_to_jsonb(GvItem item, GvArena *arena)
{
	if (item.type == JENTRY_ISCONTAINER)
		return gv_string_to_text(arena, item.bytes);

	uint32 head[] = {JB_FARRAY | JB_FSCALAR | 1,
					 JENTRY_HAS_OFF | item.type | item.bytes.length};
	char *result = gv_varlena_alloc(arena, sizeof(head) + item.bytes.length);

	memcpy(VARDATA(result), head, sizeof(head));
	gv_copy_padded(VARDATA(result) + sizeof(head), item.bytes.data, item.bytes.length);
	return PointerGetDatum(result);
}

static inline GvDecimal
item_to_decimal(GvItem item)
{
	Datum value;
	int scale = gv_decimal_from_numeric(PointerGetDatum(item.bytes.data), &value);

	return (GvDecimal){DatumGetInt64(value), scale};
}

/* In the current memory context. */
static char *
item_to_cstring(GvItem item)
{
	switch (item.type)
	{
		case JENTRY_ISSTRING:
			return pnstrdup(item.bytes.data, item.bytes.length);
		case JENTRY_ISNUMERIC:
			return DatumGetCString(
				DirectFunctionCall1(numeric_out, PointerGetDatum(item.bytes.data)));
		case JENTRY_ISCONTAINER:
			return JsonbToCString(NULL, unconstify(JsonbContainer *, gv_container(item)),
								  (int) item.bytes.length);
		default:
			return pstrdup(item.type == JENTRY_ISBOOL_TRUE ? "true" : "false");
	}
}

static pg_noinline void
convert_by_server(GvCall *call, int row, GvItem item)
{
	GvProgram *program = call->expr.program;
	MemoryContext outer = gv_row_begin(program);
	Oid function = gv_call_site(call->source).function;
	NullableDatum result = {0};

	if (call->kernel->variant == AS_TEXT)
		result.value = CStringGetTextDatum(item_to_cstring(item));
	else if (call->kernel->variant == (AS_TEXT | CAST))
		result.value = OidInputFunctionCall(function, item_to_cstring(item), InvalidOid, -1);
	else
	{
		/* Whether a JSON null is an error differs between versions. */
		LOCAL_FCINFO(fcinfo, 1);
		FmgrInfo flinfo;
		GvArena arena;

		gv_arena_init(&arena, CurrentMemoryContext);
		fmgr_info(function, &flinfo);
		InitFunctionCallInfoData(*fcinfo, &flinfo, 1, InvalidOid, NULL, NULL);
		fcinfo->args[0] = (NullableDatum){item_to_jsonb(item, &arena)};
		result.value = FunctionCallInvoke(fcinfo);
		result.isnull = fcinfo->isnull;
	}
	gv_expr_store(&call->expr, row, result.value, result.isnull, program->arena);
	gv_row_end(outer);
}

static inline bool
convert_to_text(GvItem item, GvArena *arena, Datum *result)
{
	if (item.type == JENTRY_ISSTRING)
	{
		*result = gv_string_to_text(arena, item.bytes);
		return true;
	}
	if (item.type != JENTRY_ISNUMERIC)
		return false;

	GvDecimal decimal = item_to_decimal(item);

	if (gv_is_boxed(decimal))
		return false;
	*result = gv_decimal_to_text(decimal, arena);
	return true;
}

/* Sets a row of the result, or returns false to leave that to the server. */
static inline bool
convert(GvCall *call, int row, GvItem item)
{
	int variant = call->kernel->variant;
	Oid type = ((GvPath *) call->state)->type;
	GvColumn *result = call->expr.result;

	if (variant == 0)
		result->values[row] = item_to_jsonb(item, call->expr.program->arena);
	else if (item.type == JENTRY_ISNULL && (variant & AS_TEXT))
		gv_column_set_null(result, row);
	else if (variant == AS_TEXT)
		return convert_to_text(item, call->expr.program->arena, &result->values[row]);
	else if (item.type == JENTRY_ISNUMERIC)
		return gv_cast_decimal(item_to_decimal(item), type, result, row);
	else if (item.type == JENTRY_ISSTRING)
		return (variant & AS_TEXT) && gv_cast_string(item.bytes, type, result, row);
	else if (type == BOOLOID &&
			 (item.type == JENTRY_ISBOOL_TRUE || item.type == JENTRY_ISBOOL_FALSE))
		result->values[row] = BoolGetDatum(item.type == JENTRY_ISBOOL_TRUE);
	else
		return false;
	return true;
}

static void
map_path(GvCall *call, GvRows rows)
{
	GvSmallDocument small = {0};

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvString bytes;
		bool toasted = !gv_string_get(call->columns[0]->values[row], &bytes);
		GvItem item;
		GvOutcome outcome;

		if (unlikely(toasted))
			outcome = follow_toasted(call, row, &item);
		else
		{
			item = gv_document_root(bytes, &small);
			outcome = follow(call->state, &item, false, 0);
		}

		if (outcome == GV_MISSING)
			gv_column_set_null(call->expr.result, row);
		else if (!convert(call, row, item))
			convert_by_server(call, row, item);
		if (unlikely(toasted))
			gv_call_close(call);
		if (gv_expr_cut(&call->expr, row))
			break;
	}
}

#define PATH_KERNEL                                                                            \
	.map = map_path, .prepare = prepare_path, .fixed = GV_ARG(1), .detoasts = true,            \
	.follows_path = true

const GvCallKernel gv_jsonb_kernels[] = {
	{F_JSONB_OBJECT_FIELD, PATH_KERNEL},
	{F_JSONB_ARRAY_ELEMENT, PATH_KERNEL},
	{F_JSONB_EXTRACT_PATH, PATH_KERNEL},
	{F_JSONB_OBJECT_FIELD_TEXT, PATH_KERNEL, .variant = AS_TEXT},
	{F_JSONB_ARRAY_ELEMENT_TEXT, PATH_KERNEL, .variant = AS_TEXT},
	{F_JSONB_EXTRACT_PATH_TEXT, PATH_KERNEL, .variant = AS_TEXT},
	{F_INT2_JSONB, PATH_KERNEL, .variant = CAST},
	{F_INT4_JSONB, PATH_KERNEL, .variant = CAST},
	{F_INT8_JSONB, PATH_KERNEL, .variant = CAST},
	{F_NUMERIC_JSONB, PATH_KERNEL, .variant = CAST},
	{F_FLOAT8_JSONB, PATH_KERNEL, .variant = CAST},
	{F_BOOL_JSONB, PATH_KERNEL, .variant = CAST},
	{0},
};

const GvCallKernel gv_jsonb_text_cast = {InvalidOid, PATH_KERNEL, .variant = AS_TEXT | CAST};
