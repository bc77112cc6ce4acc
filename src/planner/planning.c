/*
 * planning.c
 *		Plans a statement: the server's way first, and then perhaps ours.
 *
 * We promise the errors of the server's plan, and never to be slower than it, so
 * we have to know what it is.  A statement that may aggregate goes through:
 *
 * FIRST PLAN	The server plans it undisturbed.  Our paths are costed, not added.
 * SECOND PLAN	Only if one of them looked cheaper, it is planned again with them.  They
 *				hash where the server might stream, so the second plan is not made, or
 *				is dropped, if anything in the statement could tell the difference.
 * SWAP			Our node takes the place of each eligible Agg in the plan that won.
 * ALTERNATIVE	If only the statement's caller could tell, by fetching some of the
 *				rows, the first plan goes along too.  See node/alternative.c.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planner.h"

#include "base/settings.h"
#include "node/alternative.h"
#include "node/plan.h"
#include "planner/demand.h"
#include "planner/paths.h"
#include "planner/planning.h"
#include "planner/swap.h"

/* The arguments of the planner, but for the query. */
typedef struct Request
{
	const char *text;
	int cursor_options;
	ParamListInfo params;
} Request;

/* What the server's plan leaves us free to do. */
typedef struct FirstPlan
{
	bool wants_paths;
	GvDemand streaming;	   /* who needs its groups to be streamed */
	bool swap_works_ahead; /* of what the caller fetches */
} FirstPlan;

typedef struct SecondPlan
{
	bool has_path;
	bool unfit;
} SecondPlan;

static planner_hook_type previous_planner;
static create_upper_paths_hook_type previous_upper_paths;

/* For the innermost call of the planner; NULL if it is to be left alone. */
static GvOffer *current_offer = NULL;

static void
add_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input_rel,
				RelOptInfo *output_rel, void *extra)
{
	if (previous_upper_paths != NULL)
		previous_upper_paths(root, stage, input_rel, output_rel, extra);
	if (current_offer != NULL)
		gv_offer_paths(current_offer, root, stage, input_rel, output_rel, extra);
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
make_statement(PlannedStmt *planned, int cursor_options)
{
	GvDemand demand = GV_CALLER_DECIDES;

	if (planned->commandType != CMD_SELECT)
		demand = GV_READS_ALL;
	else if ((cursor_options & (CURSOR_OPT_FAST_PLAN | CURSOR_OPT_SCROLL)) != 0 ||
			 planned->hasModifyingCTE)
		demand = GV_MAY_STOP;
	return (GvStatement){planned, demand};
}

static Plan *
examine_first(Plan *plan, const GvAbove *above, void *context)
{
	FirstPlan *first = context;

	if (!gv_streams_groups(plan))
		return plan;
	if (first->wants_paths)
		first->streaming = Max(first->streaming, gv_who_needs_streaming(plan, above));
	if (above->demand == GV_CALLER_DECIDES && IsA(plan, Agg) && !first->swap_works_ahead)
		first->swap_works_ahead = gv_will_swap((Agg *) plan, above);
	return plan;
}

static Plan *
examine_second(Plan *plan, const GvAbove *above, void *context)
{
	SecondPlan *second = context;

	if (gv_is_node(plan))
	{
		second->has_path = true;
		second->unfit |= !gv_path_fits((CustomScan *) plan, above);
	}
	return plan;
}

/* Returns NULL unless the plan with our paths is different, and fit to be used. */
static PlannedStmt *
plan_with_paths(Query *query, const Request *request)
{
	GvStatement statement = make_statement(run_planner(query, request, &(GvOffer){.add = true}),
										   request->cursor_options);
	SecondPlan second = {0};

	gv_walk_statement(&statement, examine_second, &second);
	return second.has_path && !second.unfit ? statement.planned : NULL;
}

static PlannedStmt *
plan_query(Query *query, const char *text, int cursor_options, ParamListInfo params)
{
	Request request = {text, cursor_options, params};
	bool groups = gv_enabled && groups_rows((Node *) query, NULL);

	if (!groups && !(gv_enabled && may_gain_aggregate(query)))
		return run_planner(query, &request, NULL);

	/* The planner scribbles on its input. */
	Query *spare = groups ? (Query *) copyObjectImpl(query) : NULL;
	GvOffer offer = {.add = false};
	GvStatement stock =
		make_statement(run_planner(query, &request, groups ? &offer : NULL), cursor_options);
	FirstPlan first = {offer.looks_cheaper};
	PlannedStmt *second = NULL;
	PlannedStmt *alternative = NULL;

	gv_walk_statement(&stock, examine_first, &first);
	if (first.wants_paths && first.streaming != GV_MAY_STOP)
		second = plan_with_paths(spare, &request);

	if (second != NULL && (first.streaming == GV_CALLER_DECIDES || first.swap_works_ahead))
		alternative = stock.planned;
	else if (first.swap_works_ahead)
		alternative = (PlannedStmt *) copyObjectImpl(stock.planned);

	GvStatement chosen = second != NULL ? make_statement(second, cursor_options) : stock;

	/* The second plan may stream where the first did not, and then nothing is in reserve. */
	if (alternative == NULL && chosen.demand == GV_CALLER_DECIDES)
		chosen.demand = GV_MAY_STOP;
	gv_swap_aggregates(&chosen, true);
	if (alternative != NULL)
	{
		gv_swap_aggregates(&(GvStatement){alternative, GV_MAY_STOP}, false);
		gv_attach_alternative(chosen.planned, alternative);
	}
	return chosen.planned;
}

void
gv_planning_startup(void)
{
	previous_planner = planner_hook;
	planner_hook = plan_query;
	previous_upper_paths = create_upper_paths_hook;
	create_upper_paths_hook = add_upper_paths;
}
