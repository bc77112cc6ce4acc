/*
 * firsts.c
 *		The GroupValuesFirsts node, which spares a Sort the rows that are not first in a group.
 *
 * It returns at least each group's best rows, and the server's own nodes above it
 * discard any others.  So it never needs disk, and may stop trying at any time:
 *
 * TRYING		Batches are offered to a table.  What that has no room for is returned.
 * DRAINING		The table's rows are returned, because the input has ended or the table
 *				drops too few.  If it has paid its way, a new one is tried at once.
 * RESTING		Otherwise many times as many rows as it saw are returned as they come,
 *				which bounds the share of the time that trying can waste.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "port/pg_bitutils.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "batch/integer.h"
#include "engine/inputs.h"
#include "node/best_rows.h"
#include "node/explain.h"
#include "node/firsts.h"

#define NODE_NAME "GroupValuesFirsts"

/* A table is judged after each so many rows, but not before it has seen a part of the input. */
#define PERIOD_ROWS 2048
#define TRIAL_DIVISOR 8
#define REST_FACTOR 15

/* A batch's arrays get a part of the budget. */
#define SCRATCH_DIVISOR 8
#define SCRATCH_PER_COLUMN 32
#define SCRATCH_PER_ROW 160
#define MIN_CAPACITY 16

/* What is in custom_private. */
typedef enum Private
{
	PRIVATE_OPTIONS, /* first, since it has the build's stamp */
	PRIVATE_EXCLUSIVE,
	PRIVATE_WITH_TIES,
	PRIVATE_KEYS,
} Private;

typedef struct Tally
{
	int64 seen;
	int64 dropped;
} Tally;

typedef struct Firsts
{
	CustomScanState custom;
	GvBestRowsSpec spec;
	GvInputs inputs;
	GvBudget budget;
	GvCounters *counters;
	GvTraceEntry *trace;
	ExprState *bound;
	int bound_width;
	bool exclusive;

	GvBestRows *best; /* NULL while resting */
	bool draining;
	bool input_ended;
	GvRows unreturned; /* of the current batch */
	int64 rows_read;
	int64 rest_until;
	double trial_rows;
	Tally table; /* since it was made */
	Tally period;
} Firsts;

static void
describe_groups(GvBestRowsSpec *spec, TupleDesc desc, List *encoded)
{
	int nkeys = list_length(encoded);
	GvKey *keys = palloc0(nkeys * sizeof(GvKey));
	GvColumnType *types = palloc(nkeys * sizeof(GvColumnType));
	MemoryContext temp =
		AllocSetContextCreate(CurrentMemoryContext, "GroupValues keys", ALLOCSET_SMALL_SIZES);

	spec->key_columns = palloc(nkeys * sizeof(int));
	for (int k = 0; k < nkeys; k++)
	{
		List *key = list_nth(encoded, k);
		int column = (int) linitial_oid(key) - 1;

		spec->key_columns[k] = column;
		types[k] = spec->types[column];
		gv_key_init(&keys[k], TupleDescAttr(desc, column)->atttypid, lsecond_oid(key),
					lthird_oid(key), temp);
	}
	spec->groups = (GvGroupsSpec){keys, nkeys, nkeys, types};
}

static void
prepare_inputs(Firsts *node, GvInputRules rules)
{
	PlanState *state = &node->custom.ss.ps;
	GvBestRowsSpec *spec = &node->spec;
	Size limit = get_hash_memory_limit();
	Size batch_bytes = gv_batch_bytes(limit);
	ListCell *cell;

	spec->ncolumns = list_length(state->plan->targetlist);
	spec->types = palloc(spec->ncolumns * sizeof(GvColumnType));
	foreach(cell, state->plan->targetlist)
	{
		Expr *column = lfirst_node(TargetEntry, cell)->expr;

		spec->types[gv_inputs_add(&node->inputs, column, GV_UNFILTERED, false)] =
			gv_column_type(exprType((Node *) column));
	}

	Size fitting = limit / SCRATCH_DIVISOR /
				   ((Size) spec->ncolumns * SCRATCH_PER_COLUMN + SCRATCH_PER_ROW);
	GvAggregation reading = {
		.child = outerPlanState(state),
		.rules = gv_complete_rules(rules, state->plan, state->state),
		.counters = node->counters,
	};

	fitting = Min(fitting, GV_MAX_BATCH_ROWS);
	spec->capacity = (int) pg_prevpower2_32(Max(fitting, MIN_CAPACITY));
	gv_budget_init(&node->budget, NULL, CurrentMemoryContext, limit - 2 * batch_bytes);
	gv_inputs_prepare(&node->inputs, &reading, &node->budget, spec->capacity, batch_bytes);
}

static void
begin_firsts(CustomScanState *state, EState *estate, int eflags)
{
	Firsts *node = (Firsts *) state;
	CustomScan *plan = (CustomScan *) state->ss.ps.plan;
	List *private = plan->custom_private;
	GvPlanOptions options = gv_decode_options(list_nth(private, PRIVATE_OPTIONS));

	node->trace = gv_trace_add();
	node->counters = node->trace != NULL ? &node->trace->counters : palloc0(sizeof(GvCounters));
	node->bound = ExecInitExpr(linitial(plan->custom_exprs), NULL);
	node->bound_width = get_typlen(exprType(linitial(plan->custom_exprs)));
	node->exclusive = boolVal(list_nth(private, PRIVATE_EXCLUSIVE));
	outerPlanState(state) = ExecInitNode(outerPlan(plan), estate, eflags);

	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "GroupValues", ALLOCSET_SMALL_SIZES));

	prepare_inputs(node, options.rules);
	describe_groups(&node->spec, ExecGetResultType(&state->ss.ps),
					list_nth(private, PRIVATE_KEYS));
	node->spec.ranking = gv_ranking_create(options.sort_keys, options.nsort_keys);
	node->spec.with_ties = boolVal(list_nth(private, PRIVATE_WITH_TIES));
	MemoryContextSwitchTo(caller);
}

/* Keeping one row where none is wanted does no harm.  No table can hold the most. */
static uint32
evaluate_bound(Firsts *node)
{
	bool isnull;
	Datum value =
		ExecEvalExprSwitchContext(node->bound, node->custom.ss.ps.ps_ExprContext, &isnull);
	int64 bound = isnull ? 0 : gv_widen(value, node->bound_width);

	return bound <= 1 ? 1 : (uint32) Min(bound - node->exclusive, PG_UINT32_MAX);
}

static void
start_table(Firsts *node)
{
	double expected = Max(outerPlanState(node)->plan->plan_rows, (double) node->rows_read);

	node->best =
		gv_best_rows_create(&node->spec, evaluate_bound(node), &node->budget, node->counters);
	node->trial_rows = Max(expected / TRIAL_DIVISOR, PERIOD_ROWS);
	node->table = node->period = (Tally){0};
}

static void
drop_table(Firsts *node)
{
	if (node->best != NULL)
		gv_best_rows_destroy(node->best);
	node->best = NULL;
	node->draining = false;
}

/*
 * A table with room drops ever more as its groups fill.  In random order, groups of two
 * rows lose a share that is half the share of the input seen, and that is just enough.
 */
static bool
drops_too_few(const Firsts *node)
{
	double seen = (double) node->table.seen;
	double progress = seen / (node->trial_rows * TRIAL_DIVISOR);

	if (gv_best_rows_is_full(node->best))
		return node->period.dropped < node->period.seen / 4;
	return seen >= node->trial_rows &&
		   (double) node->table.dropped < seen * Min(progress, 0.5) / 2;
}

static void
offer_batch(Firsts *node, int nrows)
{
	int64 before = node->counters->of[GV_ROWS_OUTRANKED];

	node->unreturned = gv_best_rows_offer(node->best, node->inputs.columns, nrows);
	node->period.seen += nrows;
	node->period.dropped += node->counters->of[GV_ROWS_OUTRANKED] - before;
	if (node->period.seen < PERIOD_ROWS)
		return;

	node->table.seen += node->period.seen;
	node->table.dropped += node->period.dropped;
	node->draining = drops_too_few(node);
	node->period = (Tally){0};
	if (node->draining && node->table.dropped < node->table.seen / 2)
		node->rest_until = node->rows_read + node->table.seen * REST_FACTOR;
}

static void
read_batch(Firsts *node)
{
	if (node->rows_read == 0)
		gv_trace(node->trace, &node->custom);

	MemoryContext caller = MemoryContextSwitchTo(node->budget.context);
	int nrows = gv_inputs_next(&node->inputs);

	if (nrows == 0)
	{
		gv_budget_note_peak(&node->budget);
		gv_source_release(node->inputs.source);
		node->input_ended = true;
		node->draining = node->best != NULL;
		gv_trace(node->trace, &node->custom);
	}
	else if (node->rows_read < node->rest_until)
	{
		node->rows_read += nrows;
		node->unreturned = gv_rows_first(nrows);
		node->counters->of[GV_ROWS_UNRANKED] += nrows;
	}
	else
	{
		if (node->best == NULL)
			start_table(node);
		node->rows_read += nrows;
		offer_batch(node, nrows);
		node->counters->of[GV_ROWS_UNRANKED] += node->unreturned.count;
	}
	MemoryContextSwitchTo(caller);
}

static TupleTableSlot *
next_first(CustomScanState *state)
{
	Firsts *node = (Firsts *) state;
	TupleTableSlot *slot = ExecClearTuple(state->ss.ps.ps_ResultTupleSlot);

	while (node->unreturned.count == 0)
	{
		if (node->draining)
		{
			if (gv_best_rows_next(node->best, slot->tts_values, slot->tts_isnull))
				return ExecStoreVirtualTuple(slot);
			drop_table(node);
		}
		if (node->input_ended)
			return NULL;
		read_batch(node);
	}

	int row = *node->unreturned.index++;

	node->unreturned.count--;
	for (int c = 0; c < node->spec.ncolumns; c++)
	{
		slot->tts_values[c] = node->inputs.columns[c]->values[row];
		slot->tts_isnull[c] = gv_column_is_null(node->inputs.columns[c], row);
	}
	return ExecStoreVirtualTuple(slot);
}

static void
rescan_firsts(CustomScanState *state)
{
	Firsts *node = (Firsts *) state;

	drop_table(node);
	node->input_ended = false;
	node->unreturned.count = 0;
	node->rows_read = node->rest_until = 0;
	gv_inputs_rescan(&node->inputs);
	if (outerPlanState(state)->chgParam == NULL)
		ExecReScan(outerPlanState(state));
}

/* The child may point into the node's context, which goes with the query's. */
static void
end_firsts(CustomScanState *state)
{
	Firsts *node = (Firsts *) state;

	drop_table(node);
	gv_source_close(node->inputs.source);
	ExecEndNode(outerPlanState(state));
}

static void
explain_firsts(CustomScanState *state, List *ancestors, ExplainState *es)
{
	Firsts *node = (Firsts *) state;
	GvSourceInfo source = {0};

	gv_source_describe(node->inputs.source, &source);
	ExplainPropertyText("Key Store", gv_groups_store_name(&node->spec.groups), es);
	ExplainPropertyText("Source", gv_source_name(&source), es);
	gv_explain_counters(node->counters, es);
	if (es->analyze && node->budget.peak > 0)
		ExplainPropertyInteger("Peak Memory Usage", "kB",
							   (int64) (node->budget.peak + 1023) / 1024, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = NODE_NAME,
	.BeginCustomScan = begin_firsts,
	.ExecCustomScan = next_first,
	.EndCustomScan = end_firsts,
	.ReScanCustomScan = rescan_firsts,
	.ExplainCustomScan = explain_firsts,
};

static Node *
create_firsts(CustomScan *plan)
{
	Firsts *node = (Firsts *) newNode(sizeof(Firsts), T_CustomScanState);

	node->custom.methods = &exec_methods;
	return (Node *) node;
}

static const CustomScanMethods scan_methods = {
	.CustomName = NODE_NAME,
	.CreateCustomScanState = create_firsts,
};

Plan *
gv_make_firsts(Plan *input, const GvFirsts *firsts, int plan_node_id)
{
	CustomScan *node = makeNode(CustomScan);
	const GvGroupingSet *groups = &firsts->groups;
	List *tlist = NIL;
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, input->targetlist)
	{
		TargetEntry *entry = flatCopyTargetEntry(lfirst(cell));

		entry->expr = (Expr *) makeVarFromTargetEntry(OUTER_VAR, entry);
		tlist = lappend(tlist, entry);
	}
	for (int k = 0; k < groups->nkeys; k++)
		keys = lappend(keys, list_make3_oid(groups->attnos[k], groups->operators[k],
											groups->collations[k]));

	node->scan.plan = (Plan){
		.type = T_CustomScan,
		.startup_cost = input->total_cost,
		.total_cost = input->total_cost,
		.plan_rows = input->plan_rows,
		.plan_width = input->plan_width,
		.parallel_safe = input->parallel_safe,
		.plan_node_id = plan_node_id,
		.targetlist = tlist,
		.lefttree = input,
		.extParam = bms_copy(input->extParam),
		.allParam = bms_copy(input->allParam),
	};
	gv_copy_disabled_nodes(&node->scan.plan, input);
	node->methods = &scan_methods;
	node->custom_exprs = list_make1(firsts->bound);
	node->custom_private =
		list_make4(gv_encode_options(&firsts->options), makeBoolean(firsts->exclusive),
				   makeBoolean(firsts->with_ties), keys);
	return &node->scan.plan;
}

bool
gv_is_firsts(const Plan *plan)
{
	return IsA(plan, CustomScan) && ((const CustomScan *) plan)->methods == &scan_methods;
}

GvPlanOptions
gv_firsts_options(const Plan *plan)
{
	return gv_decode_options(
		list_nth(((const CustomScan *) plan)->custom_private, PRIVATE_OPTIONS));
}

GvSource *
gv_firsts_source(const PlanState *state)
{
	return ((const Firsts *) state)->inputs.source;
}

void
gv_firsts_startup(void)
{
	RegisterCustomScanMethods(&scan_methods);
}
