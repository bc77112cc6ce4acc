/*
 * tuples.c
 *		A source that pulls tuples from any plan, one at a time.
 *
 * A tuple's by-reference values last only until the next is asked for, so they
 * are copied.  Where a node computes its output, it can be made to return the bare
 * columns instead, and the computing is done in batches.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "optimizer/tlist.h"

#include "base/compat.h"
#include "expr/vars.h"
#include "source/kinds.h"
#include "source/projection.h"

typedef struct Attribute
{
	int index; /* in the slot */
	int16 typlen;
	bool copied;
	GvColumn *column;
} Attribute;

typedef struct Tuples
{
	GvSource source;
	PlanState *node;
	ProjectionInfo *projection; /* to run the node with, or NULL for its own */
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

		if (attribute->copied && !isnull)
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
	if (tuples->projection != NULL)
		node->ps_ProjInfo = tuples->projection;
	while (!tuples->done && nrows < limit.rows && gv_arena_used(&tuples->arena) < limit.bytes)
	{
		TupleTableSlot *slot = ExecProcNode(node);

		if (TupIsNull(slot))
			tuples->done = true;
		else
			take_tuple(tuples, slot, nrows++);
	}
	if (tuples->projection != NULL)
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
tuples_open(GvSource *source)
{
	Tuples *tuples = (Tuples *) source;

	gv_arena_init(&tuples->arena, CurrentMemoryContext);
	for (int i = 0; i < tuples->nattributes; i++)
	{
		Attribute *attribute = &tuples->attributes[i];

		attribute->column = gv_column_create(source->context->capacity, false);
		source->columns[attribute->index] = attribute->column;
	}
}

static const GvSourceMethods tuples_methods = {
	.open = tuples_open,
	.next = tuples_next,
	.rescan = tuples_rescan,
};

static Tuples *
make_source(PlanState *node, TupleDesc desc, GvWanted wanted, GvSourceContext *context)
{
	Tuples *tuples = gv_source_alloc(sizeof(Tuples), &tuples_methods, context);

	tuples->node = node;
	tuples->source.supply = GV_FROM_CHILD_PLAN;
	tuples->source.columns = palloc0(desc->natts * sizeof(GvColumn *));
	tuples->attributes = palloc(bms_num_members(wanted.columns) * sizeof(Attribute));
	for (int attno = -1; (attno = bms_next_member(wanted.columns, attno)) >= 0;)
	{
		Form_pg_attribute form = TupleDescAttr(desc, attno - 1);

		tuples->attributes[tuples->nattributes++] = (Attribute){
			attno - 1, form->attlen, !form->attbyval && bms_is_member(attno, wanted.values)};
		tuples->last_attno = attno;
	}
	return tuples;
}

static bool
computes_something(List *tlist)
{
	ListCell *cell;

	foreach(cell, tlist)
	{
		Expr *expr = lfirst_node(TargetEntry, cell)->expr;

		if (!IsA(expr, Var) && !IsA(expr, Const))
			return true;
	}
	return false;
}

/*
 * Is this a node that makes ps_ProjInfo as it starts, ends by running it, and looks
 * it up anew for each row?  A work table, for one, makes it at its first call.
 */
static bool
can_lift_projection(PlanState *node, const GvInputRules *rules)
{
	switch (nodeTag(node))
	{
		case T_SeqScanState:
		case T_IndexScanState:
		case T_IndexOnlyScanState:
		case T_BitmapHeapScanState:
		case T_SubqueryScanState:
		case T_CteScanState:
		case T_FunctionScanState:
		case T_NestLoopState:
		case T_MergeJoinState:
		case T_HashJoinState:
			return !rules->by_rows && node->ps_ProjInfo != NULL &&
				   computes_something(node->plan->targetlist) &&
				   gv_rules_allow(rules, (Node *) node->plan->targetlist);
		default:
			return false;
	}
}

static GvSource *
create_tuples(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	List *vars = NIL;
	List *tlist = NIL;

	if (can_lift_projection(node, &context->rules))
		tlist = (List *) gv_number_vars((Node *) node->plan->targetlist, &vars);
	if (vars == NIL || list_length(vars) > MaxTupleAttributeNumber)
		return &make_source(node, ExecGetResultType(node), wanted, context)->source;

	List *columns = add_to_flat_tlist(NIL, vars);
	TupleDesc desc = ExecTypeFromTL(columns);
	Tuples *tuples = make_source(node, desc, gv_projection_needs(tlist, wanted), context);

	/* With no parent, nothing is assumed of the slots that it reads. */
	tuples->projection =
		ExecBuildProjectionInfo(columns, node->ps_ExprContext,
								MakeSingleTupleTableSlot(desc, &TTSOpsVirtual), NULL, NULL);
	return gv_projection_create(node, tlist, vars, wanted, &tuples->source);
}

const GvSourceKind gv_tuples_kind = {GV_FROM_CHILD_PLAN, .create = create_tuples,
									 .runs_node = true};
