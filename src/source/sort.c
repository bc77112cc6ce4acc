/*
 * sort.c
 *		A source for a Sort, which lets the joins beneath it run in batches.
 *
 * The server's node still sorts, and its tuples are pulled like any other's.  It
 * reads all its input when asked for its first.  For that call, its child gives way
 * to a stand-in that hands it the rows of another source.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "source/kinds.h"

typedef struct StandIn
{
	ResultState node;
	GvSourceInput *input;
	GvBatchLimit limit;
	int nrows;
	int next_row;
} StandIn;

typedef struct SortSource
{
	GvSource source;
	SortState *node;
	GvSource *sorted;
	StandIn stand_in;
} SortSource;

/* The columns that nobody reads stay NULL. */
static TupleTableSlot *
next_unsorted(PlanState *node)
{
	StandIn *stand_in = (StandIn *) node;
	GvSource *input = stand_in->input->source;
	const Bitmapset *attnos = stand_in->input->wanted.columns;
	TupleTableSlot *slot = node->ps_ResultTupleSlot;

	if (stand_in->next_row == stand_in->nrows)
	{
		stand_in->nrows = gv_source_next(input, stand_in->limit);
		stand_in->next_row = 0;
		if (stand_in->nrows == 0)
			return NULL;
	}

	int row = stand_in->next_row++;

	for (int attno = -1; (attno = bms_next_member(attnos, attno)) >= 0;)
	{
		slot->tts_values[attno - 1] = input->columns[attno - 1]->values[row];
		slot->tts_isnull[attno - 1] = gv_column_is_null(input->columns[attno - 1], row);
	}
	return slot;
}

static int
sort_and_read(SortSource *self, GvBatchLimit limit)
{
	PlanState *child = outerPlanState(self->node);

	self->stand_in.limit = (GvBatchLimit){self->source.context->capacity, limit.bytes};
	self->stand_in.nrows = self->stand_in.next_row = 0;
	outerPlanState(self->node) = &self->stand_in.node.ps;

	int nrows = gv_source_next(self->sorted, limit);

	outerPlanState(self->node) = child;
	gv_source_release(self->stand_in.input->source);
	return nrows;
}

static int
sort_next(GvSource *source, GvBatchLimit limit)
{
	SortSource *self = (SortSource *) source;

	/* A rescan must reach the real child. */
	gv_rescan_if_changed(&self->node->ss.ps);

	int nrows = self->node->sort_Done ? gv_source_next(self->sorted, limit)
									  : sort_and_read(self, limit);

	source->columns = self->sorted->columns;
	source->batch_bytes = self->sorted->batch_bytes;
	return nrows;
}

static const GvSourceMethods sort_methods = {.next = sort_next};

static GvRefusal
check_sort(const Plan *plan, const GvInputRules *rules)
{
	return GV_ACCEPTED;
}

static List *
sorted_plan(const Plan *plan)
{
	return list_make1(outerPlan(plan));
}

static GvSource *
create_sort(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	SortSource *self = gv_source_alloc(sizeof(SortSource), &sort_methods, context);
	const Sort *plan = (const Sort *) node->plan;
	PlanState *stand_in = &self->stand_in.node.ps;
	Bitmapset *stored = bms_copy(wanted.columns);

	for (int k = 0; k < plan->numCols; k++)
		stored = bms_add_member(stored, plan->sortColIdx[k]);

	self->node = castNode(SortState, node);
	self->stand_in.input =
		gv_source_add_input(&self->source, outerPlanState(node), (GvWanted){stored, stored});
	self->sorted = gv_tuples_kind.create(node, wanted, context);
	gv_source_add_input(&self->source, NULL, (GvWanted){0})->source = self->sorted;

	NodeSetTag(stand_in, T_ResultState);
	stand_in->ExecProcNode = next_unsorted;
	stand_in->ps_ResultTupleDesc = ExecGetResultType(outerPlanState(node));
	stand_in->ps_ResultTupleSlot = ExecStoreAllNullTuple(
		MakeSingleTupleTableSlot(stand_in->ps_ResultTupleDesc, &TTSOpsVirtual));
	return &self->source;
}

/* Anything but a join gains less from batches than it loses in becoming tuples again. */
const GvSourceKind gv_sort_kind = {GV_PASSED_ON, check_sort,		sorted_plan,
								   create_sort,	 .runs_node = true, .only_over_join = true};
