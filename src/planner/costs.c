/*
 * costs.c
 *		What the node costs, in the planner's units.
 *
 * These paths compete with the server's sorted and hashed ones, so each term is
 * the server's own term for a hash aggregate, scaled by the ratio measured
 * between the two.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/nodeAgg.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "node/handover.h"
#include "node/plan.h"
#include "planner/costs.h"
#include "spill/pool.h"

/* Hashing a key, or running a kernel, against the server's call of one operator. */
#define KERNEL_RATIO 0.4

/*
 * What batches save of the cost of a scan or a hash join, at the least.  It counts
 * only against plans that sort: under a hashing one the swap will save it too.
 */
#define BATCH_SAVING 0.25

/* In a statement that costs so many times one of its scans, setting up a node is nothing. */
#define MANY_RESCANS 1000

/* A DISTINCT argument takes a second, usually large, table. */
#define DISTINCT_OPERATORS 4

/* A group's bytes besides its keys: its cell, and each state. */
#define GROUP_OVERHEAD_BYTES 16
#define STATE_BYTES 16

/* What a row takes in a sort, besides its columns. */
#define SORTED_ROW_OVERHEAD_BYTES 48

/* A spilled row is hashed, encoded and decoded; its page is written and read. */
#define SPILL_OPERATORS 2
#define SPILL_PAGE_VISITS 2

/* What a row takes beside its values: in a sorter, in its runs, and in the server's runs. */
#define HELD_ROW_BYTES 56
#define RUN_ROW_BYTES 2
#define SERVER_RUN_ROW_BYTES 14

/* The number of processes that a partial path's rows are divided among. */
static double
participants(const Path *input)
{
	double leader = parallel_leader_participation ? 1 - 0.3 * input->parallel_workers : 0;

	return input->parallel_workers + Max(leader, 0);
}

bool
gv_exchange_adds_disk(const Path *input, const GvWork *work, const Path *rival)
{
	int nstates = work->aggregates.nkernels + work->aggregates.ngeneric;
	int width = input->pathtarget->width;
	double group_bytes = width + nstates * STATE_BYTES;
	double sent = Min(work->ngroups, input->rows) * group_bytes +
				  input->rows * width * work->aggregates.ndistinct * work->nsets;

	if (work->aggregates.collecting != NIL)
		sent = input->rows * participants(input) * width;
	if (sent <= (double) gv_pool_memory(input->parallel_workers + 1))
		return false;

	if (work->rivals_sort)
		return input->rows * participants(input) * (width + SORTED_ROW_OVERHEAD_BYTES) <
			   work_mem * 1024.0;
	if (IsA(rival, AggPath) && ((const AggPath *) rival)->aggstrategy == AGG_SORTED &&
		work->ngroups * (group_bytes + SORTED_ROW_OVERHEAD_BYTES) > work_mem * 1024.0)
		return false;
	return work->ngroups * (double) hash_agg_entry_size(nstates, width, 0) <
		   (double) get_hash_memory_limit();
}

static Cost
spill_cost(const Path *input, const GvWork *work, double ngroups)
{
	int nstates = work->aggregates.nkernels + work->aggregates.ngeneric;
	double width = input->pathtarget->width;
	double bytes = ngroups * (GROUP_OVERHEAD_BYTES + width + nstates * STATE_BYTES);
	double spilled = 1 - Min((double) get_hash_memory_limit() / bytes, 1);

	return spilled * input->rows *
		   (SPILL_OPERATORS * cpu_operator_cost +
			SPILL_PAGE_VISITS * seq_page_cost * width / BLCKSZ);
}

/* A path that begins with a scan by pages is taken to run in batches to its end. */
static Cost
cost_of_pipeline(PlannerInfo *root, const Path *input)
{
	return gv_survey_path(root, input).supplies[GV_FROM_HEAP_PAGES] ? input->total_cost : 0;
}

/* A scan through an index runs in batches beneath any node of ours, but not beneath a Sort. */
static Cost
cost_run_in_batches(PlannerInfo *root, const Path *input, const GvWork *work)
{
	const Path *scan =
		IsA(input, ProjectionPath) ? ((const ProjectionPath *) input)->subpath : input;

	if (work->rival_has_sort && (IsA(scan, IndexPath) || IsA(scan, BitmapHeapPath)))
		return scan->total_cost;

	GvPipelineSurvey survey = gv_survey_path(root, input);

	return Min(survey.scan_cost + survey.join_cost, input->total_cost);
}

void
gv_cost_path(PlannerInfo *root, Path *path, const Path *input, const GvWork *work)
{
	const GvAggregatesInfo *aggregates = &work->aggregates;
	double ngroups = work->ngroups / (path->parallel_aware ? participants(input) : 1);
	double per_set = aggregates->nkernels * KERNEL_RATIO + aggregates->ngeneric +
					 aggregates->ndistinct * DISTINCT_OPERATORS;
	double operators = work->nkeys * KERNEL_RATIO + work->nsets * per_set;
	QualCost having;

	cost_qual_eval(&having, work->having, root);
	path->rows = clamp_row_est(ngroups *
							   clauselist_selectivity(root, work->having, 0, JOIN_INNER, NULL));
	path->startup_cost = input->total_cost + input->rows * operators * cpu_operator_cost +
						 spill_cost(input, work, ngroups) + having.startup +
						 path->pathtarget->cost.startup;

	if (work->rival_gathers_rows && path->parallel_aware)
		path->startup_cost -= cost_of_pipeline(root, input) * BATCH_SAVING;
	else if (work->rivals_sort)
		path->startup_cost -= cost_run_in_batches(root, input, work) * BATCH_SAVING;

	/* Each process sends the groups that it has seen, unless their rows have gone ahead. */
	if (path->parallel_aware)
		path->startup_cost +=
			(aggregates->collecting != NIL ? input->rows : Min(work->ngroups, input->rows)) *
			SPILL_OPERATORS * cpu_operator_cost;

	path->total_cost = path->startup_cost + ngroups * (cpu_tuple_cost + having.per_tuple) +
					   path->rows * path->pathtarget->cost.per_tuple;
}

static int
estimated_width(PlannerInfo *root, List *exprs)
{
	PathTarget *target = create_empty_pathtarget();

	target->exprs = exprs;
	return set_pathtarget_cost_width(root, target)->width;
}

/* Nothing tells how long a computed string is, but it seldom leaves out what it is made of. */
static double
argument_bytes(PlannerInfo *root, Node *argument)
{
	argument = strip_implicit_coercions(argument);

	const Const *constant = (const Const *) argument;
	double bytes = estimated_width(root, list_make1(argument));

	if (IsA(argument, Const))
		return constant->constisnull
				   ? 0
				   : (double) datumGetSize(constant->constvalue, constant->constbyval,
										   constant->constlen);
	if (IsA(argument, Var) || get_typlen(exprType(argument)) > 0)
		return bytes;

	double parts = estimated_width(root, pull_var_clause(argument, PVC_RECURSE_PLACEHOLDERS));

	return exprType(argument) == NUMERICOID ? parts : bytes + parts;
}

/* Each state of each set keeps its own copy, where the server sorts the input once. */
bool
gv_collects_too_much(PlannerInfo *root, const Path *input, const GvWork *work)
{
	int nsorters = list_length(work->aggregates.collecting) * work->nsets;
	double bytes = 0;
	ListCell *cell;
	ListCell *argument;

	foreach(cell, work->aggregates.collecting)
	{
		foreach(argument, lfirst_node(Aggref, cell)->args)
			bytes += work->nsets *
					 argument_bytes(root, (Node *) lfirst_node(TargetEntry, argument)->expr);
	}
	return work->nkeys > 0 &&
		   bytes + nsorters * RUN_ROW_BYTES > input->pathtarget->width + SERVER_RUN_ROW_BYTES &&
		   input->rows * (bytes + nsorters * HELD_ROW_BYTES) >
			   (double) get_hash_memory_limit() / 2;
}

/* If its scans turn out as small as expected, the node hands them back. */
bool
gv_may_repay_in_rescans(const Agg *agg, const PlannedStmt *statement)
{
	return statement->planTree->total_cost >= outerPlan(agg)->total_cost * MANY_RESCANS &&
		   gv_can_hand_over(agg);
}

GvInputRules
gv_node_rules(const PlannedStmt *statement, const Plan *node)
{
	GvInputRules rules = gv_decode_options(((const CustomScan *) node)->custom_private).rules;

	rules.rtable = statement->rtable;
	return rules;
}

GvPipelineSurvey
gv_survey_input(const PlannedStmt *statement, const Plan *node)
{
	GvInputRules rules = gv_node_rules(statement, node);

	return gv_survey_plan(outerPlan(outerPlan(node)), &rules);
}

Cost
gv_batched_cost(const Plan *node, const GvPipelineSurvey *survey)
{
	return Max(outerPlan(outerPlan(node))->total_cost - survey->row_cost, 0);
}
