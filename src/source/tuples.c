/*
 * tuples.c
 *		A source that pulls tuples from any plan, one at a time.
 *
 * Where a node computes its output, it can be made to return the bare columns
 * instead, and the computing is done in batches.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "optimizer/tlist.h"

#include "base/compat.h"
#include "expr/vars.h"
#include "source/kinds.h"
#include "source/projection.h"
#include "source/slot_rows.h"

typedef struct Tuples
{
	GvSource source;
	PlanState *node;
	ProjectionInfo *projection; /* to run the node with, or NULL for its own */
	GvSlotRows rows;
	bool done;
} Tuples;

static int
tuples_next(GvSource *source, GvBatchLimit limit)
{
	Tuples *tuples = (Tuples *) source;
	PlanState *node = tuples->node;
	ProjectionInfo *own_projection = node->ps_ProjInfo;
	GvSlotRows *rows = &tuples->rows;

	/* The plan allocates for the whole query in whatever context it is called in. */
	MemoryContext caller = MemoryContextSwitchTo(node->state->es_query_cxt);

	gv_slot_rows_clear(rows);
	if (tuples->projection != NULL)
		node->ps_ProjInfo = tuples->projection;
	while (!tuples->done && gv_slot_rows_have_room(rows, limit))
	{
		TupleTableSlot *slot = ExecProcNode(node);

		if (TupIsNull(slot))
			tuples->done = true;
		else
			gv_slot_rows_add(rows, slot);
	}
	if (tuples->projection != NULL)
		node->ps_ProjInfo = own_projection;
	MemoryContextSwitchTo(caller);

	gv_slot_rows_finish(rows);
	source->batch_bytes = gv_arena_used(&rows->arena);
	return rows->count;
}

static void
tuples_rescan(GvSource *source)
{
	((Tuples *) source)->done = false;
}

static void
tuples_open(GvSource *source)
{
	gv_slot_rows_open(&((Tuples *) source)->rows, source->context->capacity);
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
	gv_slot_rows_init(&tuples->rows, desc, wanted);
	tuples->source.columns = tuples->rows.columns;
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

	/*
	 * With no parent, nothing is assumed of the slots that it reads.  Given a scan's
	 * descriptor, it checks the types: a cached plan outlives a change to the row type of a
	 * function.
	 */
	tuples->projection = ExecBuildProjectionInfo(columns, node->ps_ExprContext,
												 MakeSingleTupleTableSlot(desc, &TTSOpsVirtual),
												 NULL, node->scandesc);
	return gv_projection_create(node, tlist, vars, wanted, &tuples->source);
}

const GvSourceKind gv_tuples_kind = {GV_FROM_CHILD_PLAN, .create = create_tuples,
									 .runs_node = true};
