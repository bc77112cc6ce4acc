/*
 * append.c
 *		A source that reads an Append's children in turn.
 *
 * The Append still chooses each next child, so run-time pruning and Parallel
 * Append are the server's own.  Only the current child is open, which keeps the
 * batches' memory the same however many partitions there are.
 */
#include "postgres.h"

#include "source/kinds.h"

typedef struct AppendSource
{
	GvSource source;
	AppendState *append;
	GvSource *child; /* NULL between children */
	bool done;
} AppendSource;

static void
leave_child(AppendSource *self)
{
	if (self->child != NULL)
		gv_source_release(self->child);
	self->child = NULL;
}

static bool
choose_child(AppendSource *self)
{
	AppendState *append = self->append;
	MemoryContext caller = MemoryContextSwitchTo(append->ps.state->es_query_cxt);

	self->done = append->as_nplans == 0 || !append->choose_next_subplan(append);
	MemoryContextSwitchTo(caller);
	if (self->done)
		return false;

	append->as_begun = true;
	self->child =
		((GvSourceInput *) list_nth(self->source.inputs, append->as_whichplan))->source;
	return true;
}

static int
append_next(GvSource *source, GvBatchLimit limit)
{
	AppendSource *self = (AppendSource *) source;

	while (!self->done && (self->child != NULL || choose_child(self)))
	{
		int nrows = gv_source_next(self->child, limit);

		if (nrows > 0)
		{
			source->columns = self->child->columns;
			source->batch_bytes = self->child->batch_bytes;
			return nrows;
		}
		leave_child(self);
	}
	return 0;
}

static void
append_rescan(GvSource *source)
{
	AppendSource *self = (AppendSource *) source;

	leave_child(self);
	self->done = false;
}

static bool
append_push_filter(GvSource *source, GvRowFilter *filter, const AttrNumber *attnos)
{
	bool accepted = false;
	ListCell *cell;

	foreach(cell, source->inputs)
		accepted |=
			gv_source_push_filter(((GvSourceInput *) lfirst(cell))->source, filter, attnos);
	return accepted;
}

static const GvSourceMethods append_methods = {
	.next = append_next,
	.rescan = append_rescan,
	.push_filter = append_push_filter,
};

static GvRefusal
check_append(const Plan *plan, const GvInputRules *rules)
{
	return ((const Append *) plan)->nasyncplans == 0 ? GV_ACCEPTED : GV_REFUSED_PLAN_FORM;
}

static List *
appended_plans(const Plan *plan)
{
	return ((const Append *) plan)->appendplans;
}

static GvSource *
create_append(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	AppendSource *self = gv_source_alloc(sizeof(AppendSource), &append_methods, context);

	self->append = castNode(AppendState, node);
	for (int i = 0; i < self->append->as_nplans; i++)
		gv_source_add_input(&self->source, self->append->appendplans[i], wanted);
	return &self->source;
}

const GvSourceKind gv_append_kind = {GV_PASSED_ON, check_append, appended_plans, create_append};
