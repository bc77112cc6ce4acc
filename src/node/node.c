/*
 * node.c
 *		The life cycle of a GroupValuesAgg node.
 *
 * The node embeds a real AggState.  Setting that up checks privileges, resolves
 * polymorphic types, shares transition states between aggregates, compiles HAVING
 * and the projection, and starts the child, all as the server does.  Aggregate
 * functions also expect to find one as their context.  It runs only as handover.c says.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "executor/nodeAgg.h"
#include "jit/jit.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "node/alternative.h"
#include "node/explain.h"
#include "node/parallel.h"
#include "source/pipeline.h"

/*
 * JIT would be wasted on the expressions that run as kernels.  So it is decided as
 * the planner decides it, by the cost of what the server's interpreter still runs.
 */
static bool
wants_jit(const Agg *agg, const GvInputRules *rules)
{
	Cost output =
		agg->aggstrategy == AGG_HASHED ? agg->plan.total_cost - agg->plan.startup_cost : 0;

	return gv_survey_plan(outerPlan(agg), rules).row_cost + output > jit_above_cost;
}

static AggState *
embed_aggstate(const Agg *agg, const GvInputRules *rules, EState *estate, int eflags)
{
	Agg *plain = palloc(sizeof(Agg));
	int jit_flags = estate->es_jit_flags;

	/* With no keys it builds no table and no sort.  GROUPING() needs some grouping set. */
	*plain = *agg;
	plain->aggstrategy = AGG_PLAIN;
	plain->numCols = 0;
	plain->chain = NIL;
	plain->groupingSets = agg->groupingSets != NIL ? list_make1(NIL) : NIL;

	/* A table that is kept needs no second reading of the child. */
	if (agg->aggstrategy == AGG_HASHED)
		eflags &= ~EXEC_FLAG_REWIND;
	if (jit_flags != PGJIT_NONE && !wants_jit(agg, rules))
		estate->es_jit_flags = PGJIT_NONE;

	AggState *aggstate = ExecInitAgg(plain, estate, eflags);

	estate->es_jit_flags = jit_flags;
	return aggstate;
}

/* The one check that an AggState with no keys leaves out. */
static void
check_key_privileges(const GvGroupingSet *set)
{
	for (int k = 0; k < set->nkeys; k++)
	{
		Oid function = get_opcode(set->operators[k]);
		AclResult result = gv_function_aclcheck(function, GetUserId());

		if (result != ACLCHECK_OK)
			aclcheck_error(result, OBJECT_FUNCTION, get_func_name(function));
		InvokeFunctionExecuteHook(function);
	}
}

/*
 * EXPLAIN looks up a SubPlan's arguments in the outer plan of the node that owns
 * it.  They refer to the Agg's input, so that is what it must find there.  A Gather
 * just above sends this altered copy to its workers, so it keeps the Agg as well.
 */
static void
expose_subplan_arguments(GvNode *node)
{
	PlanState *state = &node->custom.ss.ps;
	ListCell *cell;

	foreach(cell, state->subPlan)
	{
		if (lfirst_node(SubPlanState, cell)->subplan->args == NIL)
			continue;

		CustomScan *copy = palloc(sizeof(CustomScan));

		*copy = *(CustomScan *) state->plan;
		copy->custom_scan_tlist = node->agg->plan.targetlist;
		copy->custom_plans = list_make1(unconstify(Agg *, node->agg));
		outerPlan(copy) = outerPlan(node->agg);
		state->plan = &copy->scan.plan;
		return;
	}
}

static void
begin_node(CustomScanState *state, EState *estate, int eflags)
{
	GvNode *node = (GvNode *) state;
	CustomScan *plan = (CustomScan *) state->ss.ps.plan;
	GvAggregation *aggregation = &node->aggregation;
	ListCell *cell;

	node->agg = gv_described_agg(&plan->scan.plan);
	node->options = gv_decode_options(plan->custom_private);
	node->trace = gv_trace_add();

	aggregation->rules = gv_complete_rules(node->options.rules, &plan->scan.plan, estate);
	aggregation->aggstate = embed_aggstate(node->agg, &aggregation->rules, estate, eflags);
	aggregation->child = outerPlanState(aggregation->aggstate);
	aggregation->sets = gv_grouping_sets(node->agg);
	aggregation->carried = gv_output_attnos(node->agg);
	aggregation->streaming = node->options.streaming;
	aggregation->exchanges_states = node->options.exchanges;
	aggregation->replaces_sort = node->options.replaces_sort;
	aggregation->counters =
		node->trace != NULL ? &node->trace->counters : palloc0(sizeof(GvCounters));
	foreach(cell, aggregation->sets)
	{
		const GvGroupingSet *set = lfirst(cell);

		if (!(eflags & EXEC_FLAG_EXPLAIN_ONLY) || node->agg->aggstrategy == AGG_SORTED)
			check_key_privileges(set);
		for (int k = 0; k < set->nkeys; k++)
			aggregation->carried = bms_del_member(aggregation->carried, set->attnos[k]);
	}

	node->engine = gv_engine_create(aggregation);
	node->output =
		gv_output_create(&state->ss.ps, node->agg, &node->options, aggregation, node->engine);

	gv_handover_init(&node->handover, node->agg);

	/* The server's walkers must find the child, and the SubPlans of the output. */
	outerPlanState(state) = aggregation->child;
	state->ss.ps.subPlan = aggregation->aggstate->ss.ps.subPlan;
	expose_subplan_arguments(node);
}

GvTable *
gv_node_next_table(GvNode *node)
{
	if (node->done)
		return NULL;
	node->started = true;
	gv_trace(node->trace, &node->custom);

	GvTable *table = gv_engine_next(node->engine);

	gv_trace(node->trace, &node->custom);
	gv_node_share_stats(node);
	node->done = table == NULL;
	return table;
}

static GvTable *
next_table_on_account(GvNode *node)
{
	gv_handover_begin_scan(&node->handover, node->aggregation.counters);

	GvTable *table = gv_node_next_table(node);

	if (table != NULL)
		gv_handover_end_scan(&node->handover, node->aggregation.counters);
	return table;
}

/* The node's own target list only repeats the Agg's, so the Agg's slot is returned as it is. */
static TupleTableSlot *
next_tuple(CustomScanState *state)
{
	GvNode *node = (GvNode *) state;

	if (node->handover.active)
		return ExecProcNode(&node->aggregation.aggstate->ss.ps);

	while (!node->done)
	{
		TupleTableSlot *slot = gv_output_next(node->output);

		if (slot != NULL)
			return slot;
		gv_output_set_table(node->output, node->handover.possible ? next_table_on_account(node)
																  : gv_node_next_table(node));
	}
	return NULL;
}

static void
rescan_node(CustomScanState *state)
{
	GvNode *node = (GvNode *) state;
	PlanState *child = outerPlanState(state);
	bool untouched = node->handover.active && !node->started;

	node->done = node->started = false;
	if (!untouched)
		gv_output_rescan(node->output);

	/* Only for a hashed Agg does the planner list the parameters that aggregates use. */
	if (node->agg->aggstrategy == AGG_HASHED && child->chgParam == NULL &&
		!bms_overlap(state->ss.ps.chgParam, node->agg->aggParams) &&
		gv_engine_rewind(node->engine))
		return;

	if (!untouched)
		gv_engine_rescan(node->engine);

	gv_handover_rescan(&node->handover, node->aggregation.counters);
	if (node->handover.active)
		ExecReScanAgg(node->aggregation.aggstate);
	else if (child->chgParam == NULL)
		ExecReScan(child);
}

static void
end_node(CustomScanState *state)
{
	GvNode *node = (GvNode *) state;

	if (!(state->ss.ps.state->es_top_eflags & EXEC_FLAG_EXPLAIN_ONLY))
		gv_note_rows_read(state->ss.ps.state->es_plannedstmt,
						  gv_rows_supplied(node->aggregation.counters));
	ExecClearTuple(node->aggregation.aggstate->ss.ss_ScanTupleSlot);
	gv_source_close(gv_engine_source(node->engine));
	gv_engine_destroy(node->engine);
	ExecEndAgg(node->aggregation.aggstate);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "GroupValuesAgg",
	.BeginCustomScan = begin_node,
	.ExecCustomScan = next_tuple,
	.EndCustomScan = end_node,
	.ReScanCustomScan = rescan_node,
	.EstimateDSMCustomScan = gv_node_estimate_shared,
	.InitializeDSMCustomScan = gv_node_init_shared,
	.ReInitializeDSMCustomScan = gv_node_reinit_shared,
	.InitializeWorkerCustomScan = gv_node_attach_shared,
	.ShutdownCustomScan = gv_node_detach_shared,
	.ExplainCustomScan = gv_node_explain,
};

static Node *
create_node(CustomScan *plan)
{
	GvNode *node = (GvNode *) newNode(sizeof(GvNode), T_CustomScanState);

	node->custom.methods = &exec_methods;
	return (Node *) node;
}

const CustomScanMethods gv_scan_methods = {
	.CustomName = "GroupValuesAgg",
	.CreateCustomScanState = create_node,
};
