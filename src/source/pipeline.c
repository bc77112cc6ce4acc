/*
 * pipeline.c
 *		How the plan beneath an aggregation will be read, and the sources that do it.
 *
 * classify() alone decides which kind of source stands in for a plan node.  It
 * depends on nothing but the node, the rules and the catalogs.  So the planner's
 * costs, the swap, the choice of JIT and the executor all get the same answer.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"

#include "base/plans.h"
#include "expr/traits.h"
#include "source/index_probes.h"
#include "source/kinds.h"
#include "source/pipeline.h"

/* Below this, setting up costs more than it saves. */
#define MIN_ROWS 1000

/* However few rows pass its filter, a sequential scan reads at least so many for its cost. */
#define ROWS_PER_UNIT_OF_COST 10

static const GvSourceKind *custom_kind;

void
gv_pipeline_set_custom_kind(const GvSourceKind *kind)
{
	custom_kind = kind;
}

static bool is_batch_join(const Plan *plan, const GvInputRules *rules);

static const GvSourceKind *
candidate_kind(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
			return &gv_append_kind;
		case T_BitmapHeapScan:
		case T_SeqScan:
			return &gv_heap_pages_kind;
		case T_IndexOnlyScan:
			return &gv_index_only_kind;
		case T_IndexScan:
			return &gv_index_rows_kind;
		case T_HashJoin:
			return &gv_hash_join_kind;
		case T_MergeJoin:
			return &gv_merge_join_kind;
		case T_NestLoop:
			return &gv_nested_loop_kind;
		case T_Result:
			return &gv_result_kind;
		case T_Sort:
			return &gv_sort_kind;
		case T_SubqueryScan:
			return &gv_subquery_scan_kind;
		case T_CustomScan:
			return custom_kind;
		default:
			return NULL;
	}
}

/* Sets *refusal to why the plan is read by rows, if it is. */
static const GvSourceKind *
classify(const Plan *plan, const GvInputRules *rules, GvRefusal *refusal)
{
	const GvSourceKind *kind = rules->by_rows ? NULL : candidate_kind(plan);

	if (kind != NULL && kind->only_over_join && !is_batch_join(outerPlan(plan), rules))
		kind = NULL;
	*refusal = kind != NULL ? kind->check(plan, rules) : GV_REFUSED_PLAN_FORM;
	return *refusal == GV_ACCEPTED ? kind : &gv_tuples_kind;
}

static void
note_step(GvPipelineSurvey *survey, GvSupply supply, NodeTag type, double rows, Cost cost)
{
	survey->supplies[supply] = true;
	survey->most_rows = Max(survey->most_rows, rows);
	if (supply == GV_FROM_CHILD_PLAN)
		survey->row_cost += cost;
	else if (type == T_SeqScan)
	{
		survey->scan_cost += cost;
		survey->most_rows = Max(survey->most_rows, survey->scan_cost * ROWS_PER_UNIT_OF_COST);
	}
}

/* Would some of this plan's rows come straight from a join that we run? */
static bool
is_batch_join(const Plan *plan, const GvInputRules *rules)
{
	GvRefusal refusal;
	const GvSourceKind *kind = classify(plan, rules, &refusal);
	ListCell *cell;

	check_stack_depth();
	if (kind->supply != GV_PASSED_ON)
		return kind->supply == GV_FROM_BATCH_JOIN;
	foreach(cell, kind->input_plans(plan))
	{
		if (is_batch_join(lfirst(cell), rules))
			return true;
	}
	return false;
}

/* The checks do not stop to find out why gv_rules_allow() is false. */
static GvRefusal
blame_expressions(const Plan *plan, const GvInputRules *rules)
{
	Node *exprs = (Node *) gv_plan_expressions(plan);

	if (gv_expr_is_volatile(exprs))
		return GV_REFUSED_VOLATILE_EXPRESSION;
	if (!rules->immutable_only || gv_expr_is_immutable(exprs))
		return GV_REFUSED_EXPRESSION;
	return contain_subplans(exprs) ? GV_REFUSED_VOLATILE_BESIDE_SUBQUERY
								   : GV_REFUSED_VOLATILE_INPUT;
}

static void
note_decisions(List **decisions, const Plan *plan, GvRefusal refusal, const GvInputRules *rules)
{
	gv_note_decision(decisions, plan,
					 refusal == GV_REFUSED_EXPRESSION ? blame_expressions(plan, rules)
													  : refusal);

	/* The inner side is no input of a loop's source, which runs that plan by itself. */
	if (IsA(plan, NestLoop) && refusal == GV_ACCEPTED)
		gv_note_decision(decisions, innerPlan(plan),
						 gv_can_probe_index((const NestLoop *) plan, rules)
							 ? GV_ACCEPTED
							 : GV_REFUSED_INNER_SIDE);
}

static void
survey_plan(GvPipelineSurvey *survey, const Plan *plan, const GvInputRules *rules)
{
	GvRefusal refusal;
	const GvSourceKind *kind = classify(plan, rules, &refusal);
	List *inputs = kind->input_plans != NULL ? kind->input_plans(plan) : NIL;
	ListCell *cell;

	check_stack_depth();
	note_step(survey, kind->supply, nodeTag(plan), plan->plan_rows, plan->total_cost);
	survey->shares_memory |= kind == &gv_hash_join_kind && plan->parallel_aware;
	if (kind == &gv_hash_join_kind)
		survey->joins = lappend(survey->joins, unconstify(Plan *, plan));
	if (kind == &gv_nested_loop_kind)
		survey->loops = lappend(survey->loops, unconstify(Plan *, plan));
	if (kind == &gv_nested_loop_kind && !gv_can_probe_index((const NestLoop *) plan, rules))
		survey->row_cost += Max(plan->total_cost - outerPlan(plan)->total_cost, 0);
	if (kind == &gv_heap_pages_kind)
		survey->paged_scans = lappend(survey->paged_scans, unconstify(Plan *, plan));
	if (survey->decisions != NULL)
		note_decisions(survey->decisions, plan, refusal, rules);
	foreach(cell, inputs)
		survey_plan(survey, lfirst(cell), rules);
}

GvPipelineSurvey
gv_survey_plan(const Plan *plan, const GvInputRules *rules)
{
	GvPipelineSurvey survey = {0};

	survey_plan(&survey, plan, rules);
	return survey;
}

void
gv_note_pipeline(const Plan *plan, const GvInputRules *rules, List **decisions)
{
	survey_plan(&(GvPipelineSurvey){.decisions = decisions}, plan, rules);
}

static bool
scans_pages(const GvPipelineSurvey *survey, PlannerInfo *root, const Path *path)
{
	RelOptInfo *rel = path->parent;

	if (path->pathtype != T_SeqScan)
		return false;

	/* There may be thousands of partitions, so each is taken to be like those before it. */
	return (IS_OTHER_REL(rel) && survey->supplies[GV_FROM_HEAP_PAGES]) ||
		   gv_check_heap_scan(
			   planner_rt_fetch(rel->relid, root)->relid,
			   (Node *) list_make2(path->pathtarget->exprs,
								   extract_actual_clauses(rel->baserestrictinfo, false)),
			   &(GvInputRules){0}) == GV_ACCEPTED;
}

static void
survey_path(GvPipelineSurvey *survey, PlannerInfo *root, const Path *path)
{
	List *inputs = NIL;
	ListCell *cell;

	if (IsA(path, ProjectionPath))
		inputs = list_make1(((const ProjectionPath *) path)->subpath);
	else if (IsA(path, AppendPath))
		inputs = ((const AppendPath *) path)->subpaths;
	else if (IsA(path, NestPath))
		inputs = list_make1(((const JoinPath *) path)->outerjoinpath);
	else if (IsA(path, HashPath))
	{
		const JoinPath *join = (const JoinPath *) path;

		inputs = list_make2(join->outerjoinpath, join->innerjoinpath);
		survey->join_cost += path->total_cost - join->outerjoinpath->total_cost -
							 join->innerjoinpath->total_cost;
	}

	GvSupply supply = inputs != NIL						? GV_PASSED_ON
					  : scans_pages(survey, root, path) ? GV_FROM_HEAP_PAGES
														: GV_FROM_CHILD_PLAN;

	check_stack_depth();
	note_step(survey, supply, path->pathtype, path->rows, path->total_cost);
	foreach(cell, inputs)
		survey_path(survey, root, lfirst(cell));
}

GvPipelineSurvey
gv_survey_path(PlannerInfo *root, const Path *path)
{
	GvPipelineSurvey survey = {0};

	survey_path(&survey, root, path);
	return survey;
}

bool
gv_pipeline_pays(const GvPipelineSurvey *survey)
{
	return survey->most_rows >= MIN_ROWS;
}

bool
gv_pipeline_may_pay(double rows, Cost cost)
{
	return Max(rows, cost * ROWS_PER_UNIT_OF_COST) >= MIN_ROWS;
}

static void
create_inputs(GvSource *source)
{
	ListCell *cell;

	foreach(cell, source->inputs)
	{
		GvSourceInput *input = lfirst(cell);

		if (input->source == NULL)
			input->source = gv_pipeline_create(input->node, input->wanted, source->context);
		else
			create_inputs(input->source);
	}
}

GvSource *
gv_pipeline_create(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	GvRefusal refusal;
	const GvSourceKind *kind = classify(node->plan, &context->rules, &refusal);
	GvSource *source = kind->create(node, wanted, context);

	check_stack_depth();
	if (!kind->runs_node)
		source->bypassed = node;
	create_inputs(source);
	return source;
}
