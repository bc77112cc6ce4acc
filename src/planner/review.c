/*
 * review.c
 *		What became of each part of a finished plan, and why.
 *
 * Nothing is decided here.  The swap, the thinning and the choice of a second plan note
 * their decisions as they make them, and the pipeline is asked as the executor will ask it.
 * A node that none of them has met was out of their reach, and takes its reason from above.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "base/plans.h"
#include "base/settings.h"
#include "node/firsts.h"
#include "node/sieve.h"
#include "planner/eligibility.h"
#include "planner/review.h"
#include "source/pipeline.h"
#include "source/subqueries.h"

typedef struct Reviewing
{
	PlannedStmt *planned;
	List *decisions; /* the planner's */
	List *readings;	 /* the pipelines' */
	Bitmapset *subplans_seen;
	List *verdicts;
} Reviewing;

/* What a node inherits. */
typedef struct Above
{
	List *ancestors;
	GvVerdict *owner;
	GvInputRules rules; /* of the nearest pipeline */

	/* For a node of which nothing was decided. */
	GvRefusal refusal;
	const GvVerdict *cause;
} Above;

static void review_plan(Reviewing *reviewing, Plan *plan, const Above *above);

static GvRefusal
decided(List *decisions, const void *subject, GvRefusal otherwise)
{
	const GvDecision *decision = gv_find_decision(decisions, subject);

	return decision != NULL ? decision->refusal : otherwise;
}

/* Only a second plan can hash what the first one sorts. */
static GvRefusal
why_sorted(const Reviewing *reviewing, const Plan *plan)
{
	const Plan *input = outerPlan(plan);
	GvGroupingSet keys = gv_plan_keys(plan);

	if (!gv_debug_force && !gv_pipeline_may_pay(input->plan_rows, input->total_cost))
		return GV_REFUSED_FEW_ROWS;

	GvRefusal refusal = gv_check_hashing(input, keys.nkeys, keys.attnos, keys.operators);

	return refusal != GV_ACCEPTED
			   ? refusal
			   : decided(reviewing->decisions, reviewing->planned, GV_REFUSED_SORTED_PLAN);
}

static bool
is_beneath(const GvVerdict *verdict, bool (*test)(const Plan *plan))
{
	return verdict->place.ancestors != NIL && test(linitial(verdict->place.ancestors));
}

static GvRefusal
judge_grouping(const Reviewing *reviewing, const GvVerdict *verdict)
{
	const Plan *plan = verdict->place.plan;

	if (is_beneath(verdict, gv_is_node))
		return GV_ACCEPTED;

	/* The swap does not begin if no Agg has enough rows, nor the thinning without a bound. */
	GvRefusal refusal = decided(reviewing->decisions, plan,
								IsA(plan, Agg)		   ? GV_REFUSED_FEW_ROWS
								: IsA(plan, WindowAgg) ? GV_REFUSED_UNBOUNDED_WINDOW
													   : GV_REFUSED_SORTED_PLAN);

	return refusal == GV_REFUSED_SORTED_PLAN ? why_sorted(reviewing, plan) : refusal;
}

static void
judge(const Reviewing *reviewing, GvVerdict *verdict, const Above *above)
{
	const Plan *plan = verdict->place.plan;
	const GvDecision *reading = gv_find_decision(reviewing->readings, plan);

	if (!gv_enabled)
		verdict->refusal = GV_REFUSED_SWITCHED_OFF;
	else if (verdict->part == GV_PART_AGGREGATION || verdict->part == GV_PART_WINDOW)
	{
		verdict->refusal = judge_grouping(reviewing, verdict);
		if (verdict->refusal == GV_ACCEPTED && !IsA(plan, Agg))
			verdict->only = "Only the search for each group's first rows runs in batches.";
	}
	else if (verdict->part == GV_PART_SET_OPERATION)
		verdict->refusal = GV_REFUSED_SET_OPERATION;
	else if (reading != NULL)
		verdict->refusal = reading->refusal;
	else
	{
		verdict->refusal = above->refusal;
		verdict->cause = above->cause;
		verdict->inherited = true;
	}
	if (is_beneath(verdict, gv_is_sieve))
		verdict->only = "Only its filter runs in batches.";
	verdict->batched = verdict->refusal == GV_ACCEPTED || verdict->only != NULL;

	/* A Result is worth a word only if its expressions are what is refused. */
	if (IsA(plan, Result) && reading != NULL && !verdict->batched &&
		verdict->refusal != GV_REFUSED_PLAN_FORM)
		verdict->part = GV_PART_PROJECTION;

	/* Outside a pipeline, a Subquery Scan would only repeat what is said of its neighbours. */
	if (IsA(plan, SubqueryScan) && reading == NULL)
		verdict->part = GV_NO_PART;
}

static GvInputRules
rules_of(const Reviewing *reviewing, const Plan *node)
{
	GvInputRules rules =
		gv_is_firsts(node)
			? gv_firsts_options(node).rules
			: gv_decode_options(((const CustomScan *) node)->custom_private).rules;

	rules.rtable = reviewing->planned->rtable;
	rules.shares_memory = node->parallel_aware;
	return rules;
}

static Above
pass_down(Reviewing *reviewing, const GvVerdict *verdict, const Above *above)
{
	Plan *plan = verdict->place.plan;
	Above below = {lcons(plan, list_copy(above->ancestors)), verdict->owner, above->rules,
				   verdict->refusal, verdict->cause};

	if (gv_is_node(plan) || gv_is_firsts(plan))
	{
		below.rules = rules_of(reviewing, plan);
		gv_note_pipeline(outerPlan(gv_is_node(plan) ? outerPlan(plan) : plan), &below.rules,
						 &reviewing->readings);
	}
	else if (gv_is_sieve(plan))
	{
		/* A pipeline that reads it by rows has refused the scan, before it was put there. */
		if (!verdict->inherited && verdict->refusal == GV_REFUSED_PLAN_FORM)
			gv_note_pipeline(outerPlan(plan), &above->rules, &reviewing->readings);
		below.rules = rules_of(reviewing, plan);
	}
	else if (verdict->only != NULL || (!verdict->batched && !verdict->inherited))
	{
		below.refusal = GV_REFUSED_PLAN_FORM;
		below.cause = verdict;
	}
	return below;
}

static bool
find_subplans(Node *node, void *subplans)
{
	if (node != NULL && IsA(node, SubPlan))
		*(List **) subplans = lappend(*(List **) subplans, node);
	return expression_tree_walker(node, find_subplans, subplans);
}

static List *
subplans_in(List *exprs)
{
	List *subplans = NIL;

	find_subplans((Node *) exprs, &subplans);
	return subplans;
}

static List *
all_exprs(const Plan *plan)
{
	const ModifyTable *modify = (const ModifyTable *) plan;
	List *exprs = list_make2(plan->initPlan, gv_plan_expressions(plan));

	if (!IsA(plan, ModifyTable))
		return exprs;
	return list_make5(exprs, modify->withCheckOptionLists, modify->onConflictSet,
					  modify->onConflictWhere, modify->mergeActionLists);
}

/* The server evaluates the rest, direct arguments included, once for each group. */
static List *
aggregated_exprs(const Plan *agg)
{
	List *exprs = NIL;
	ListCell *cell;

	foreach(cell, gv_find_aggrefs((Node *) gv_plan_expressions(agg)))
	{
		Aggref *aggref = lfirst(cell);

		exprs = lappend(lappend(exprs, aggref->args), aggref->aggfilter);
	}
	return exprs;
}

static List *
batched_exprs(const GvVerdict *verdict)
{
	const Plan *plan = verdict->place.plan;

	if (verdict->only != NULL)
		return verdict->part == GV_PART_SCAN ? plan->qual : NIL;
	if (!verdict->batched || verdict->inherited)
		return NIL;
	return IsA(plan, Agg) ? aggregated_exprs(plan) : gv_plan_expressions(plan);
}

static void
review_subplan(Reviewing *reviewing, SubPlan *subplan, const GvVerdict *user, Above above)
{
	Plan *plan = list_nth(reviewing->planned->subplans, subplan->plan_id - 1);

	/* The planner drops the alternatives that it has not chosen. */
	if (plan == NULL || bms_is_member(subplan->plan_id, reviewing->subplans_seen))
		return;
	reviewing->subplans_seen = bms_add_member(reviewing->subplans_seen, subplan->plan_id);

	if (gv_can_look_up(subplan) && list_member_ptr(subplans_in(batched_exprs(user)), subplan))
	{
		above.rules = gv_subquery_rules(plan, above.rules);
		if (!above.rules.by_rows)
			gv_note_pipeline(plan, &above.rules, &reviewing->readings);
	}
	above.ancestors = lcons(subplan, list_copy(above.ancestors));
	above.refusal = GV_REFUSED_IN_SUBQUERY;
	above.cause = NULL;
	review_plan(reviewing, plan, &above);
}

static void
review_plan(Reviewing *reviewing, Plan *plan, const Above *above)
{
	GvVerdict *verdict = palloc(sizeof(GvVerdict));
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	check_stack_depth();

	*verdict = (GvVerdict){{plan, above->ancestors}, gv_plan_part(plan)};
	judge(reviewing, verdict, above);
	verdict->owner = verdict->part != GV_NO_PART ? verdict : above->owner;
	reviewing->verdicts = lappend(reviewing->verdicts, verdict);

	Above below = pass_down(reviewing, verdict, above);

	foreach(cell, gv_plan_children(plan))
		review_plan(reviewing, *(Plan **) lfirst(cell), &below);
	foreach(cell, subplans_in(all_exprs(plan)))
		review_subplan(reviewing, lfirst(cell), verdict, below);
}

GvReview *
gv_review(PlannedStmt *planned, List *decisions)
{
	Reviewing reviewing = {planned, decisions};
	GvReview *review = palloc(sizeof(GvReview));
	List *plans = NIL;
	ListCell *cell;

	review_plan(&reviewing, planned->planTree, &(Above){.refusal = GV_REFUSED_NOT_AGGREGATED});
	foreach(cell, reviewing.verdicts)
		plans = lappend(plans, ((GvVerdict *) lfirst(cell))->place.plan);
	*review = (GvReview){gv_labeller_create(planned, plans), reviewing.verdicts};
	return review;
}

void
gv_review_add_generic(GvReview *review, const GvGenericExpr *generic)
{
	ListCell *cell;

	/* The executor may have a copy of the plan node.  Our node may have its Agg's id. */
	foreach(cell, review->verdicts)
	{
		const GvVerdict *verdict = lfirst(cell);
		const Plan *plan = verdict->place.plan;

		if (plan->plan_node_id == generic->plan->plan_node_id && !gv_is_node(plan) &&
			verdict->owner != NULL)
		{
			char *text = gv_label_expr(review->labeller, verdict->place, generic->expr);

			verdict->owner->generic =
				list_append_unique(verdict->owner->generic, makeString(text));
			return;
		}
	}
}

static const char *
refusal_text(const GvVerdict *verdict)
{
	if (verdict->cause != NULL)
		return psprintf("The server runs the %s above it.",
						gv_plan_name(verdict->cause->place.plan));
	if (verdict->refusal == GV_REFUSED_FEW_ROWS)
		return psprintf("%s  Its input is estimated at %.0f.",
						gv_refusal_text(verdict->refusal),
						outerPlan(verdict->place.plan)->plan_rows);
	return gv_refusal_text(verdict->refusal);
}

const char *
gv_verdict_reason(const GvVerdict *verdict)
{
	if (verdict->refusal == GV_ACCEPTED)
		return verdict->only;
	return verdict->only != NULL ? psprintf("%s  %s", verdict->only, refusal_text(verdict))
								 : refusal_text(verdict);
}

/* If one reason says all that there is to say of the statement, returns that. */
static GvRefusal
sole_reason(const GvReview *review)
{
	GvRefusal sole = GV_ACCEPTED;
	ListCell *cell;

	foreach(cell, review->verdicts)
	{
		const GvVerdict *verdict = lfirst(cell);

		if (verdict->part == GV_NO_PART)
			continue;
		if (gv_enabled && !verdict->inherited)
			return GV_ACCEPTED;
		sole = gv_enabled ? GV_REFUSED_NOT_AGGREGATED : GV_REFUSED_SWITCHED_OFF;
	}
	return sole;
}

void
gv_report_review(const GvReview *review)
{
	GvRefusal sole = sole_reason(review);
	ListCell *cell;

	if (sole != GV_ACCEPTED)
	{
		ereport(NOTICE, (errmsg("groupvalues leaves the statement to the server"),
						 errdetail("%s", gv_refusal_text(sole))));
		return;
	}
	foreach(cell, review->verdicts)
	{
		const GvVerdict *verdict = lfirst(cell);
		const GvVerdict *cause = verdict->cause;

		/* What only follows from a part that has been reported needs no notice of its own. */
		if (verdict->part == GV_NO_PART || verdict->refusal == GV_ACCEPTED ||
			(cause != NULL && cause->part != GV_NO_PART && !cause->batched))
			continue;
		ereport(NOTICE, (errmsg("groupvalues leaves %s %s to the server: %s",
								verdict->part == GV_PART_AGGREGATION ? "an" : "a",
								gv_part_names[verdict->part],
								gv_label(review->labeller, verdict->place)),
						 errdetail("%s", gv_verdict_reason(verdict))));
	}
}
