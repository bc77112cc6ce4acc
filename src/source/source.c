/*
 * source.c
 *		What all sources share.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "expr/traits.h"
#include "source/source.h"

static const GvCounter supply_counters[GV_NUM_SUPPLIES] = {
	[GV_FROM_CHILD_PLAN] = GV_ROWS_FROM_CHILD_PLAN,
	[GV_FROM_BATCH_JOIN] = GV_ROWS_FROM_BATCH_JOIN,
	[GV_FROM_HEAP_PAGES] = GV_ROWS_FROM_HEAP_PAGES,
	[GV_FROM_INDEX] = GV_ROWS_FROM_INDEX,
};

void *
gv_source_alloc(Size size, const GvSourceMethods *methods, GvSourceContext *context)
{
	GvSource *source = palloc0(size);

	source->methods = methods;
	source->context = context;
	return source;
}

GvSourceInput *
gv_source_add_input(GvSource *source, PlanState *node, GvWanted wanted)
{
	GvSourceInput *input = palloc(sizeof(GvSourceInput));

	*input = (GvSourceInput){node, wanted};
	source->inputs = lappend(source->inputs, input);
	return input;
}

void
gv_source_share(GvSource *source, const Plan *plan, const GvSharingMethods *methods)
{
	GvSharer *sharer = palloc(sizeof(GvSharer));

	*sharer = (GvSharer){source, methods, plan->plan_node_id};
	source->context->sharers = lappend(source->context->sharers, sharer);
}

GvProgram *
gv_source_program(const GvSourceContext *context, PlanState *node, int capacity)
{
	GvProgram *program = gv_program_create(node, capacity);

	gv_program_join_budget(program, context->budget);
	program->subqueries = context->subqueries;
	return program;
}

GvOutputs *
gv_source_outputs(const GvSourceContext *context, PlanState *node)
{
	GvOutputs *outputs = gv_outputs_create(node, context->capacity);

	gv_outputs_join_budget(outputs, context->budget);
	gv_outputs_use_subqueries(outputs, context->subqueries);
	return outputs;
}

static void
open_source(GvSource *source)
{
	/* Blocks that never grow give each column one of its own, with no rounding up. */
	source->memory =
		AllocSetContextCreate(source->context->budget->context, "GroupValues source", 0,
							  ALLOCSET_SMALL_INITSIZE, ALLOCSET_SMALL_INITSIZE);

	MemoryContext caller = MemoryContextSwitchTo(source->memory);

	source->methods->open(source);
	MemoryContextSwitchTo(caller);
}

static int
next_batch(GvSource *source, GvBatchLimit limit)
{
	if (source->memory == NULL && source->methods->open != NULL)
		open_source(source);
	source->started = true;

	int nrows = source->methods->next(source, limit);

	if (source->supply != GV_PASSED_ON)
		source->context->counters->of[supply_counters[source->supply]] += nrows;
	return nrows;
}

static int64
rows_dropped(const GvSource *source)
{
	return source->filter != NULL ? source->filter->dropped : 0;
}

void
gv_rescan_if_changed(PlanState *node)
{
	if (node->chgParam == NULL)
		return;

	MemoryContext caller = MemoryContextSwitchTo(node->state->es_query_cxt);

	ExecReScan(node);
	MemoryContextSwitchTo(caller);
}

int
gv_source_next(GvSource *source, GvBatchLimit limit)
{
	PlanState *node = source->bypassed;

	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	if (node == NULL)
		return next_batch(source, limit);

	/* What ExecProcNode() would have done around the node. */
	gv_rescan_if_changed(node);
	if (node->instrument == NULL)
		return next_batch(source, limit);

	InstrStartNode(node->instrument);

	int64 dropped = rows_dropped(source);
	int nrows = next_batch(source, limit);

	InstrStopNode(node->instrument, (double) (nrows + rows_dropped(source) - dropped));
	return nrows;
}

static void
visit_inputs(GvSource *source, void (*visit)(GvSource *input))
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, source->inputs)
		visit(((GvSourceInput *) lfirst(cell))->source);
}

void
gv_source_rescan(GvSource *source)
{
	if (!source->started)
		return;
	source->started = false;
	if (source->methods->rescan != NULL)
		source->methods->rescan(source);
	visit_inputs(source, gv_source_rescan);
}

void
gv_source_release(GvSource *source)
{
	if (source->methods->release != NULL)
		source->methods->release(source);
	if (source->memory != NULL)
		MemoryContextDelete(source->memory);
	source->memory = NULL;
	visit_inputs(source, gv_source_release);
}

void
gv_source_close(GvSource *source)
{
	if (source->methods->close != NULL)
		source->methods->close(source);
	visit_inputs(source, gv_source_close);
}

bool
gv_source_push_filter(GvSource *source, GvRowFilter *filter, const AttrNumber *attnos)
{
	check_stack_depth();
	Assert(source->filter == NULL);
	if (source->methods->push_filter == NULL ||
		!source->methods->push_filter(source, filter, attnos))
		return false;
	source->filter = filter;
	return true;
}

void
gv_source_describe(GvSource *source, GvSourceInfo *info)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, source->inputs)
		gv_source_describe(((GvSourceInput *) lfirst(cell))->source, info);
	info->supplies[source->supply] = true;
	if (source->methods->describe != NULL)
		source->methods->describe(source, info);
}

void
gv_source_info_add_generic(GvSourceInfo *info, Plan *plan, List *exprs)
{
	ListCell *cell;

	foreach(cell, exprs)
	{
		GvGenericExpr *generic = palloc(sizeof(GvGenericExpr));

		*generic = (GvGenericExpr){plan, lfirst(cell)};
		info->generic = lappend(info->generic, generic);
	}
}

void
gv_want_column(GvWanted *wanted, AttrNumber attno, bool value)
{
	wanted->columns = bms_add_member(wanted->columns, attno);
	if (value)
		wanted->values = bms_add_member(wanted->values, attno);
}

static bool
find_vars(Node *node, void *wanted)
{
	const NullTest *test = (const NullTest *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		gv_want_column(wanted, ((Var *) node)->varattno, true);
	else if (IsA(node, NullTest) && !test->argisrow && IsA(test->arg, Var))
		gv_want_column(wanted, ((Var *) test->arg)->varattno, false);
	else
		expression_tree_walker(node, find_vars, wanted);
	return false;
}

void
gv_want_vars(GvWanted *wanted, Node *expr)
{
	find_vars(expr, wanted);
}

bool
gv_rules_allow(const GvInputRules *rules, Node *exprs)
{
	return gv_expr_supported(exprs) && (!rules->immutable_only || gv_expr_is_immutable(exprs));
}

int64
gv_rows_supplied(const GvCounters *counters)
{
	int64 rows = 0;

	for (GvSupply supply = 0; supply < GV_NUM_SUPPLIES; supply++)
		rows += supply != GV_PASSED_ON ? counters->of[supply_counters[supply]] : 0;
	return rows;
}
