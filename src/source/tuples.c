/*
 * tuples.c
 *		A source that pulls tuples from any plan, one at a time.
 *
 * A tuple's by-reference values last only until the next is asked for, so they
 * are copied.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "base/compat.h"
#include "source/sources.h"

typedef struct Attribute
{
	int index; /* in the slot */
	int16 typlen;
	bool byval;
	GvColumn *column;
} Attribute;

typedef struct Tuples
{
	GvSource source;
	PlanState *node;
	ProjectionInfo *projection; /* the one to run the node with */
	Attribute *attributes;
	int nattributes;
	int last_attno;
	GvArena arena;
	bool done;
} Tuples;

static inline Datum
copy_value(GvArena *arena, Datum value, int16 typlen)
{
	const char *from = DatumGetPointer(value);

	if (typlen != -1 || !gv_varlena_is_short(from))
		return gv_arena_copy(arena, value, typlen);

	char *copy = gv_arena_alloc(arena, VARSIZE_1B(from), 1);

	memcpy(copy, from, VARSIZE_1B(from));
	return PointerGetDatum(copy);
}

static inline void
take_tuple(Tuples *tuples, TupleTableSlot *slot, int row)
{
	slot_getsomeattrs(slot, tuples->last_attno);
	for (int i = 0; i < tuples->nattributes; i++)
	{
		const Attribute *attribute = &tuples->attributes[i];
		GvColumn *column = attribute->column;
		Datum value = slot->tts_values[attribute->index];
		bool isnull = slot->tts_isnull[attribute->index];

		if (!attribute->byval && !isnull)
			value = copy_value(&tuples->arena, value, attribute->typlen);
		column->values[row] = value;
		column->nulls[row] = isnull;
	}
}

static int
tuples_next(GvSource *source, GvBatchLimit limit)
{
	Tuples *tuples = (Tuples *) source;
	PlanState *node = tuples->node;
	ProjectionInfo *own_projection = node->ps_ProjInfo;
	int nrows = 0;

	/* The plan allocates for the whole query in whatever context it is called in. */
	MemoryContext caller = MemoryContextSwitchTo(node->state->es_query_cxt);

	gv_arena_reset(&tuples->arena);
	node->ps_ProjInfo = tuples->projection;
	while (!tuples->done && nrows < limit.rows && gv_arena_used(&tuples->arena) < limit.bytes)
	{
		TupleTableSlot *slot = ExecProcNode(node);

		if (TupIsNull(slot))
			tuples->done = true;
		else
			take_tuple(tuples, slot, nrows++);
	}
	node->ps_ProjInfo = own_projection;
	MemoryContextSwitchTo(caller);

	for (int i = 0; i < tuples->nattributes; i++)
	{
		GvColumn *column = tuples->attributes[i].column;

		column->has_nulls = memchr(column->nulls, true, nrows) != NULL;
	}
	source->batch_bytes = gv_arena_used(&tuples->arena);
	return nrows;
}

static void
tuples_rescan(GvSource *source)
{
	((Tuples *) source)->done = false;
}

static void
tuples_describe(GvSource *source, GvSourceInfo *info)
{
	info->reads_tuples = true;
}

static const GvSourceMethods tuples_methods = {
	tuples_next,
	tuples_rescan,
	tuples_describe,
};

GvSource *
gv_tuples_source(PlanState *node, List *vars, const Bitmapset *attnos, int capacity)
{
	Tuples *tuples = palloc0(sizeof(Tuples));
	TupleDesc desc = ExecGetResultType(node);

	tuples->node = node;
	tuples->projection = node->ps_ProjInfo;
	if (vars != NIL)
	{
		/* With no parent, nothing is compiled into memory that outlives this source. */
		desc = ExecTypeFromTL(vars);
		tuples->projection =
			ExecBuildProjectionInfo(vars, node->ps_ExprContext,
									MakeSingleTupleTableSlot(desc, &TTSOpsVirtual), NULL, NULL);
	}

	tuples->source.methods = &tuples_methods;
	tuples->source.columns = palloc0(desc->natts * sizeof(GvColumn *));
	tuples->attributes = palloc(bms_num_members(attnos) * sizeof(Attribute));
	gv_arena_init(&tuples->arena, CurrentMemoryContext);

	for (int attno = -1; (attno = bms_next_member(attnos, attno)) >= 0;)
	{
		Form_pg_attribute form = TupleDescAttr(desc, attno - 1);
		GvColumn *column = gv_column_create(capacity, false);

		tuples->attributes[tuples->nattributes++] =
			(Attribute){attno - 1, form->attlen, form->attbyval, column};
		tuples->source.columns[attno - 1] = column;
		tuples->last_attno = attno;
	}
	return &tuples->source;
}
