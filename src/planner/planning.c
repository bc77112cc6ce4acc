/*
 * planning.c
 *		Plans a statement: the server's way first, and then perhaps ours.
 *
 * We promise the errors of the server's plan, and never to be slower than it, so
 * we have to know what it is.  A statement that may aggregate goes through:
 *
 * FIRST PLAN	The server plans it undisturbed.  Our paths are costed, not added.
 * SECOND PLAN	Only if one of them looked much cheaper, it is planned again with them.
 *				They hash where the server might stream, so the second plan is not made,
 *				or is dropped, if anything in the statement could tell the difference, or
 *				if wrong estimates could make it the worse one.  See choice.c.
 *				Before that, a plan that aggregates a merge join or a nested loop is
 *				tried with hash joins alone.  See joins.c.
 * SWAP			Our node takes the place of each eligible Agg in the plan that won.
 * ALTERNATIVE	The first plan goes along too if only the statement's caller could tell,
 *				by fetching some of the rows, or if there may turn out to be hardly any.
 *				See node/alternative.c.
 * THINNING		A Sort that only serves to find each group's first rows gets a node beneath
 *				it that drops the others.
 * REVIEW		If someone asks why, each step has noted its decisions.  See review.c.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"

#include "base/refusal.h"
#include "base/settings.h"
#include "node/alternative.h"
#include "node/plan.h"
#include "planner/choice.h"
#include "planner/demand.h"
#include "planner/eligibility.h"
#include "planner/exposure.h"
#include "planner/joins.h"
#include "planner/paths.h"
#include "planner/planning.h"
#include "planner/review.h"
#include "planner/swap.h"
#include "planner/thinning.h"

/* Roughly what the planner's own work costs, in its units of about 4 microseconds. */
#define QUERY_LEVEL_EFFORT 10
#define RELATION_EFFORT 3
#define JOIN_EFFORT 3

/* The arguments of the planner, but for the query. */
typedef struct Request
{
	const char *text;
	int cursor_options;
	ParamListInfo params;
	List **decisions; /* NULL unless someone asks why */
} Request;

/* What the server's plan leaves us free to do. */
typedef struct FirstPlan
{
	GvStatement statement;
	bool may_swap;
	bool may_thin;
	bool swap_works_ahead; /* of what the caller fetches */
	GvDemand streaming;	   /* who needs its groups to be streamed */
} FirstPlan;

typedef struct PathsFound
{
	bool any;
	GvRefusal refusal;
} PathsFound;

/* A call of gv_plan_with_review(), which knows its statement by the address of the text. */
typedef struct Inquiry
{
	const char *text;
	GvReview *review;
} Inquiry;

static planner_hook_type previous_planner;
static create_upper_paths_hook_type previous_upper_paths;
static set_join_pathlist_hook_type previous_join_paths;

/* For the innermost call of the planner; NULL if it is to be left alone. */
static GvOffer *current_offer = NULL;

static Inquiry *current_inquiry = NULL;

static void
add_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input_rel,
				RelOptInfo *output_rel, void *extra)
{
	if (previous_upper_paths != NULL)
		previous_upper_paths(root, stage, input_rel, output_rel, extra);
	if (current_offer == NULL)
		return;
	if (stage == UPPERREL_FINAL)
		current_offer->effort +=
			QUERY_LEVEL_EFFORT + root->simple_rel_array_size * RELATION_EFFORT;
	gv_offer_paths(current_offer, root, stage, input_rel, output_rel, extra);
}

static void
count_join(PlannerInfo *root, RelOptInfo *join_rel, RelOptInfo *outer_rel,
		   RelOptInfo *inner_rel, JoinType type, JoinPathExtraData *extra)
{
	if (previous_join_paths != NULL)
		previous_join_paths(root, join_rel, outer_rel, inner_rel, type, extra);
	if (current_offer == NULL)
		return;
	current_offer->effort += JOIN_EFFORT;
	current_offer->has_joins = true;
}

static PlannedStmt *
run_planner(Query *query, const Request *request, GvOffer *offer)
{
	planner_hook_type planner = previous_planner != NULL ? previous_planner : standard_planner;
	GvOffer *outer_offer = current_offer;
	PlannedStmt *planned;

	if (offer == outer_offer)
		return planner(query, request->text, request->cursor_options, request->params);

	current_offer = offer;
	PG_TRY();
	{
		planned = planner(query, request->text, request->cursor_options, request->params);
	}
	PG_FINALLY();
	{
		current_offer = outer_offer;
	}
	PG_END_TRY();
	return planned;
}

static bool
groups_rows(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, groups_rows, NULL);

	Query *query = (Query *) node;
	ListCell *cell;

	check_stack_depth();
	if (query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL ||
		query->distinctClause != NIL || query->setOperations != NULL)
		return true;
	if (query->hasSubLinks)
		return query_tree_walker(query, groups_rows, NULL, 0);

	foreach(cell, query->rtable)
	{
		if (groups_rows((Node *) lfirst_node(RangeTblEntry, cell)->subquery, NULL))
			return true;
	}
	return groups_rows((Node *) query->cteList, NULL);
}

/* The planner also aggregates for IN and EXISTS, and inlines SQL functions. */
static bool
may_gain_aggregate(const Query *query)
{
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		RTEKind kind = lfirst_node(RangeTblEntry, cell)->rtekind;

		if (kind == RTE_SUBQUERY || kind == RTE_FUNCTION)
			return true;
	}
	return query->hasSubLinks || query->cteList != NIL;
}

static GvStatement
make_statement(PlannedStmt *planned, const Request *request)
{
	GvDemand demand = GV_CALLER_DECIDES;

	if (planned->commandType != CMD_SELECT)
		demand = GV_READS_ALL;
	else if ((request->cursor_options & (CURSOR_OPT_FAST_PLAN | CURSOR_OPT_SCROLL)) != 0 ||
			 planned->hasModifyingCTE)
		demand = GV_MAY_STOP;
	return (GvStatement){planned, demand, request->decisions};
}

static Plan *
find_swaps(Plan *plan, const GvAbove *above, void *context)
{
	FirstPlan *first = context;

	first->may_thin |= gv_may_take_firsts(plan);
	if (!gv_may_swap(plan, above->statement))
		return plan;
	first->may_swap = true;
	if (gv_streams_groups(plan) && above->demand == GV_CALLER_DECIDES &&
		!first->swap_works_ahead)
		first->swap_works_ahead = gv_will_swap((Agg *) plan, above);
	return plan;
}

static Plan *
find_streaming(Plan *plan, const GvAbove *above, void *context)
{
	FirstPlan *first = context;

	if (gv_streams_groups(plan) && first->streaming != GV_MAY_STOP)
	{
		GvDemand who = gv_who_needs_streaming(plan, above);

		first->streaming = Max(first->streaming, who);
	}
	return plan;
}

static Plan *
find_paths(Plan *plan, const GvAbove *above, void *context)
{
	PathsFound *found = context;

	if (found->refusal != GV_ACCEPTED)
		return plan;
	if (gv_is_node(plan))
	{
		found->any = true;
		found->refusal = gv_check_path((CustomScan *) plan, above);
	}
	else if (IsA(plan, HashJoin) && !gv_hashing_finds_matches((HashJoin *) plan))
		found->refusal = GV_REFUSED_UNHASHABLE;
	return plan;
}

static Plan *
find_node(Plan *plan, const GvAbove *above, void *found)
{
	*(bool *) found |= gv_is_node(plan);
	return plan;
}

static bool
has_node(PlannedStmt *planned)
{
	bool found = false;

	gv_walk_statement(&(GvStatement){planned}, find_node, &found);
	return found;
}

/* With no plan in reserve, nothing may work ahead of the caller. */
static PlannedStmt *
swap(GvStatement statement, bool has_reserve)
{
	if (!has_reserve && statement.demand == GV_CALLER_DECIDES)
		statement.demand = GV_MAY_STOP;
	gv_swap_aggregates(&statement);
	return statement.planned;
}

static bool
second_works_ahead(const FirstPlan *first)
{
	return first->swap_works_ahead || first->streaming == GV_CALLER_DECIDES;
}

static GvStatement
replan(Query *query, const Request *request, const FirstPlan *first, GvPathKinds paths)
{
	/* With no identifier, pg_stat_statements does not count the statement as planned twice. */
	query->queryId = 0;

	PlannedStmt *planned = run_planner(query, request, &(GvOffer){paths});

	planned->queryId = first->statement.planned->queryId;
	return make_statement(planned, request);
}

/* Notes why the first plan is kept, and returns no other. */
static PlannedStmt *
keep_first(const FirstPlan *first, GvRefusal refusal)
{
	gv_note_decision(first->statement.decisions, first->statement.planned, refusal);
	return NULL;
}

static PlannedStmt *
admit(GvStatement statement, FirstPlan *first, bool needs_path)
{
	PathsFound found = {0};

	gv_walk_statement(&statement, find_paths, &found);
	if (found.refusal != GV_ACCEPTED)
		return keep_first(first, found.refusal);
	if (needs_path && !found.any)
		return keep_first(first, GV_REFUSED_SORTED_PLAN);
	if (!gv_risks_same_errors(&first->statement, &statement))
		return keep_first(first, GV_REFUSED_OTHER_ERRORS);

	PlannedStmt *second = swap(statement, second_works_ahead(first));

	return gv_cannot_lose_much(first->statement.planned, second)
			   ? second
			   : keep_first(first, GV_REFUSED_COULD_LOSE);
}

static void
disable(const char *setting)
{
	set_config_option(setting, "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
}

static PlannedStmt *
plan_with_hash_joins(Query *query, const Request *request, FirstPlan *first, GvPathKinds paths)
{
	int level = NewGUCNestLevel();

	disable("enable_mergejoin");
	disable("enable_nestloop");

	GvStatement statement = replan(query, request, first, paths);

	AtEOXact_GUC(true, level);

	PlannedStmt *second = admit(statement, first, false);

	if (second == NULL)
		return second;

	GvStatement rival =
		make_statement((PlannedStmt *) copyObjectImpl(first->statement.planned), request);

	gv_swap_aggregates(&rival);
	return gv_hash_joins_win(&rival, &statement) ? second : NULL;
}

/* NULL unless another is different, and fit to be used. */
static PlannedStmt *
plan_again(Query *query, const Request *request, FirstPlan *first, const GvOffer *offer)
{
	GvAttempts attempts = gv_choose_attempts(&first->statement, offer);
	PlannedStmt *second = NULL;

	if (!attempts.with_paths && !attempts.with_hash_joins)
		return second;
	gv_walk_statement(&first->statement, find_streaming, first);
	if (first->streaming == GV_MAY_STOP)
		return keep_first(first, GV_REFUSED_MAY_STOP_EARLY);

	if (attempts.with_hash_joins)
		second = plan_with_hash_joins((Query *) copyObjectImpl(query), request, first,
									  attempts.paths);
	if (second == NULL && attempts.with_paths)
		second = admit(replan(query, request, first, attempts.paths), first, true);
	return second;
}

/* Makes the finished statement from the second plan if there is one, and else the first. */
static PlannedStmt *
finish(const FirstPlan *first, PlannedStmt *chosen)
{
	PlannedStmt *reserve = first->statement.planned;
	GvAlternativeUses uses = {
		.if_stopped = chosen != NULL ? second_works_ahead(first) : first->swap_works_ahead,
		.if_few_rows = gv_may_be_trivial(reserve),
	};

	if (chosen == NULL)
	{
		if (uses.if_stopped || uses.if_few_rows)
			reserve = (PlannedStmt *) copyObjectImpl(reserve);
		chosen = swap(first->statement, uses.if_stopped);
	}
	if (uses.if_stopped && !uses.if_few_rows)
		gv_swap_aggregates(&(GvStatement){reserve, GV_MAY_STOP});
	if (uses.if_stopped || (uses.if_few_rows && has_node(chosen)))
		gv_attach_alternative(chosen, reserve, uses);
	return chosen;
}

static PlannedStmt *
make_plan(Query *query, const Request *request)
{
	bool groups = gv_enabled && groups_rows((Node *) query, NULL);

	if (groups ? gv_reads_one_tiny_table(query) : !(gv_enabled && may_gain_aggregate(query)))
		return run_planner(query, request, NULL);

	/* The planner scribbles on its input. */
	Query *spare = groups ? (Query *) copyObjectImpl(query) : NULL;
	GvOffer offer = {GV_NO_PATHS};
	PlannedStmt *stock = run_planner(query, request, groups ? &offer : NULL);
	FirstPlan first = {make_statement(stock, request)};

	gv_walk_statement(&first.statement, find_swaps, &first);

	PlannedStmt *second = groups ? plan_again(spare, request, &first, &offer) : NULL;
	PlannedStmt *planned = second != NULL || first.may_swap ? finish(&first, second) : stock;

	if (first.may_thin)
		gv_thin_sorts(&(GvStatement){planned, .decisions = request->decisions});
	return planned;
}

static PlannedStmt *
plan_query(Query *query, const char *text, int cursor_options, ParamListInfo params)
{
	bool inquired = current_inquiry != NULL && current_inquiry->text == text;

	if (!inquired && !gv_report_refusals)
		return make_plan(query, &(Request){text, cursor_options, params});

	List *decisions = NIL;
	PlannedStmt *planned =
		make_plan(query, &(Request){text, cursor_options, params, &decisions});
	GvReview *review = gv_review(planned, decisions);

	if (inquired)
		current_inquiry->review = review;
	else
		gv_report_review(review);
	return planned;
}

PlannedStmt *
gv_plan_with_review(Query *query, const char *text, int cursor_options, GvReview **review)
{
	Inquiry inquiry = {text};
	Inquiry *outer_inquiry = current_inquiry;
	PlannedStmt *planned;

	current_inquiry = &inquiry;
	PG_TRY();
	{
		planned = pg_plan_query(query, text, cursor_options, NULL);
	}
	PG_FINALLY();
	{
		current_inquiry = outer_inquiry;
	}
	PG_END_TRY();
	if (inquiry.review == NULL)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("another extension has planned the query without groupvalues")));
	*review = inquiry.review;
	return planned;
}

void
gv_planning_startup(void)
{
	previous_planner = planner_hook;
	planner_hook = plan_query;
	previous_upper_paths = create_upper_paths_hook;
	create_upper_paths_hook = add_upper_paths;
	previous_join_paths = set_join_pathlist_hook;
	set_join_pathlist_hook = count_join;
}
