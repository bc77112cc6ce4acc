/*
 * batches.c
 *		A node's groups as the batches of another node's input.
 *
 * This kind of source takes the place of output.c.  Keys and aggregates become
 * columns, over which HAVING and the target list are evaluated like any others.  As
 * in the server, every aggregate of a group is finalized before HAVING sees it.
 */
#include "postgres.h"

#include "access/transam.h"

#include "expr/vars.h"
#include "node/batches.h"
#include "node/node.h"
#include "source/filter.h"
#include "source/kinds.h"
#include "source/pipeline.h"

typedef struct Groups
{
	GvSource source;
	GvNode *node;
	List *outputs; /* a Var or an Aggref for each column */
	GvTable *table;
	uint32 next_group;
	GvArena arena;
} Groups;

static void
groups_open(GvSource *source)
{
	Groups *groups = (Groups *) source;

	gv_arena_init(&groups->arena, CurrentMemoryContext);
	for (int c = 0; c < list_length(groups->outputs); c++)
		source->columns[c] = gv_column_create(source->context->capacity, false);
}

/* Takes up to "most" groups whose numbers, from *first on, have no gap. */
static int
take_groups(Groups *groups, int most, uint32 *first)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];
	int span = Min(gv_table_fitting(groups->table, groups->next_group), most);
	GvRows rows = gv_table_groups(groups->table, groups->next_group, span, buffer);

	if (rows.count == 0)
	{
		groups->next_group += span;
		return 0;
	}
	while (rows.index[rows.count - 1] - rows.index[0] >= rows.count)
		rows.count--;
	*first = groups->next_group + rows.index[0];
	groups->next_group = *first + rows.count;
	return rows.count;
}

static void
read_key(GvTable *table, AttrNumber attno, uint32 first, GvRows rows, GvColumn *column)
{
	int number = 0;

	while (table->spec->attnos[number] != attno)
		number++;
	gv_table_read_column(table, number, first, rows, column);
}

static void
fill_columns(Groups *groups, uint32 first, GvRows rows)
{
	ExprContext *econtext = groups->node->aggregation.aggstate->ss.ps.ps_ExprContext;
	MemoryContext caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	ListCell *cell;

	gv_arena_reset(&groups->arena);
	foreach(cell, groups->outputs)
	{
		const Node *output = lfirst(cell);
		GvColumn *column =
			unconstify(GvColumn *, groups->source.columns[foreach_current_index(cell)]);

		if (IsA(output, Var))
			read_key(groups->table, ((const Var *) output)->varattno, first, rows, column);
		else
			gv_states_finalize_column(gv_table_states(groups->table),
									  ((const Aggref *) output)->aggno, first, rows, column,
									  &groups->arena);
		ResetExprContext(econtext);
	}
	MemoryContextSwitchTo(caller);
}

static bool
next_table(Groups *groups)
{
	MemoryContext caller =
		MemoryContextSwitchTo(groups->node->custom.ss.ps.state->es_query_cxt);

	groups->table = gv_node_next_table(groups->node);
	groups->next_group = 0;
	MemoryContextSwitchTo(caller);
	return groups->table != NULL;
}

/* The keys are not copied, but whoever reads them may copy them. */
static Size
key_bytes(const Groups *groups, int count)
{
	return gv_arena_used(&groups->table->arena) / groups->table->groups->ngroups * count;
}

static int
groups_next(GvSource *source, GvBatchLimit limit)
{
	Groups *groups = (Groups *) source;
	uint32 first = 0;
	int count = 0;

	while (count == 0)
	{
		if (groups->table != NULL && groups->next_group < groups->table->groups->ngroups)
			count = take_groups(groups, limit.rows, &first);
		else if (!next_table(groups))
			return 0;
	}
	fill_columns(groups, first, gv_rows_first(count));
	groups->node->aggregation.counters->of[GV_GROUPS_PASSED_IN_BATCHES] += count;
	source->batch_bytes = gv_arena_used(&groups->arena) + key_bytes(groups, count);
	return count;
}

static void
groups_rescan(GvSource *source)
{
	((Groups *) source)->table = NULL;
}

static const GvSourceMethods groups_methods = {
	.open = groups_open,
	.next = groups_next,
	.rescan = groups_rescan,
};

static GvSelection
number_outputs(const Agg *agg)
{
	GvSelection selection = {0};

	selection.quals = (List *) gv_number_vars((Node *) agg->plan.qual, &selection.vars);
	selection.tlist = (List *) gv_number_vars((Node *) agg->plan.targetlist, &selection.vars);
	return selection;
}

static GvRefusal
check_groups(const Plan *plan, const GvInputRules *rules)
{
	if (!gv_is_node(plan))
		return GV_REFUSED_PLAN_FORM;

	const Agg *agg = gv_described_agg(plan);

	if (agg->groupingSets != NIL || DO_AGGSPLIT_SKIPFINAL(agg->aggsplit))
		return GV_REFUSED_PLAN_FORM;

	GvSelection selection = number_outputs(agg);
	ListCell *cell;

	/*
	 * Anyone else's final function may be volatile, and show the order of the calls.
	 * Ordered aggregates can be finalized only a group at a time.
	 */
	foreach(cell, selection.vars)
	{
		if (IsA(lfirst(cell), Aggref) &&
			(lfirst_node(Aggref, cell)->aggfnoid >= FirstGenbkiObjectId ||
			 gv_accumulator_traits(lfirst(cell)).collects))
			return GV_REFUSED_EXPRESSION;
	}
	return gv_rules_allow(rules, (Node *) list_make2(selection.quals, selection.tlist))
			   ? GV_ACCEPTED
			   : GV_REFUSED_EXPRESSION;
}

static GvSource *
create_groups(PlanState *state, GvWanted wanted, GvSourceContext *context)
{
	GvNode *node = (GvNode *) state;
	Groups *groups = gv_source_alloc(sizeof(Groups), &groups_methods, context);
	GvSelection selection = number_outputs(node->agg);

	selection.node = &node->aggregation.aggstate->ss.ps;
	selection.counted = state;
	groups->node = node;
	groups->outputs = selection.vars;
	groups->source.supply = GV_FROM_CHILD_PLAN;
	groups->source.columns = palloc(list_length(groups->outputs) * sizeof(GvColumn *));
	return gv_selection_create(&selection, wanted, &groups->source);
}

static const GvSourceKind groups_kind = {GV_FROM_CHILD_PLAN, check_groups, NULL, create_groups};

void
gv_batches_startup(void)
{
	gv_pipeline_set_custom_kind(&groups_kind);
}
