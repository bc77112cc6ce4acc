/*
 * paths.c
 *		Offers the node to the planner, where the swap alone would leave a worse plan.
 *
 * Each path is a CustomPath over an ordinary Agg path, which the server turns
 * into the Agg that describes the work (see node/plan.h).  That Agg could not
 * run by itself: it may hash a DISTINCT aggregate, or finish groups from a part
 * of the input.  It never has to, since it is only ever planned under our node.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "parser/parse_oper.h"
#include "utils/selfuncs.h"

#include "base/compat.h"
#include "base/settings.h"
#include "node/plan.h"
#include "planner/costs.h"
#include "planner/paths.h"
#include "source/pipeline.h"

/* With fewer groups than this, a plan that hashes needs only the swap. */
#define FEW_GROUPS 1000

/*
 * The server expects a computed key to have as many values as its columns do, so
 * a day's worth of timestamps counts as a group for each row.  People compute keys
 * to get far fewer, and little is lost if they do not.
 */
#define MIN_ROWS_PER_BUCKET 10

/* Each table takes lanes in the exchange's shared memory. */
#define MAX_PARALLEL_TABLES 32

#define MIN_GROUPS_PER_PROCESS 2

typedef struct Request
{
	GvOffer *offer;
	PlannerInfo *root;
	RelOptInfo *rel;
	PathTarget *target;
	List *clauses; /* SortGroupClauses, if there are no grouping sets */
	AggStrategy strategy;
	List *rollups;	  /* if there are */
	List *aggregated; /* the output expressions whose aggregates are this node's to compute */
	GvWork work;
} Request;

static Plan *
plan_node(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
		  List *children)
{
	CustomScan *node = makeNode(CustomScan);

	node->methods = &gv_scan_methods;
	node->scan.plan.targetlist = tlist;
	node->scan.plan.lefttree = linitial(children);
	node->custom_scan_tlist = (List *) copyObjectImpl(tlist);
	node->custom_private =
		gv_encode_options(&(GvPlanOptions){GV_STREAM_NEVER,
										   path->path.parallel_aware,
										   {.immutable_only = true, .keep_order = true}});
	return &node->scan.plan;
}

static const CustomPathMethods path_methods = {
	.CustomName = "GroupValuesAgg",
	.PlanCustomPath = plan_node,
};

static Path *
describe(const Request *request, Path *input)
{
	const GvWork *work = &request->work;
	AggClauseCosts unused = {0};

	if (request->rollups != NIL)
		return (Path *) gv_create_groupingsets_path(request->root, request->rel, input,
													work->having, request->strategy,
													request->rollups, &unused);
	return (Path *) create_agg_path(request->root, request->rel, input, request->target,
									request->strategy, AGGSPLIT_SIMPLE, request->clauses,
									work->having, &unused, work->ngroups);
}

static Path *
make_path(const Request *request, Path *input, bool parallel)
{
	CustomPath *custom = makeNode(CustomPath);
	Path *path = &custom->path;
	Path *agg = describe(request, input);

	path->pathtype = T_CustomScan;
	path->parent = request->rel;
	path->pathtarget = agg->pathtarget;
	path->parallel_aware = parallel;
	path->parallel_safe = agg->parallel_safe;
	path->parallel_workers = input->parallel_workers;
	gv_copy_disabled_nodes(path, input);
	gv_cost_path(request->root, path, input, &request->work);
	custom->custom_paths = list_make1(agg);
	custom->methods = &path_methods;
	return path;
}

static Cost
saving(const Request *request, Path *path)
{
	/* The list is sorted, cheapest first. */
	Path *rival = linitial(request->rel->pathlist);

	if (compare_path_costs(rival, path, TOTAL_COST) < 0)
		return 0;

	/* A dearer path wins if the user has disabled a step of the other. */
	return rival->total_cost >= path->total_cost ? rival->total_cost - path->total_cost
												 : disable_cost;
}

static bool
may_vary(const Node *expr)
{
	return expr != NULL && !IsA(expr, Const);
}

/* A rescanned Gather's workers keep the first scan's LIMIT, and lose rows if it has grown. */
static bool
under_varying_limit(const PlannerInfo *root)
{
	for (; root->parent_root != NULL; root = root->parent_root)
	{
		if (may_vary(root->parse->limitCount) || may_vary(root->parse->limitOffset))
			return true;
	}
	return false;
}

/*
 * Ordered aggregates send their rows instead of states.  That loses the order of
 * ties, and leaves each group's sort to one process, so there must be enough groups.
 */
static bool
can_exchange(const GvWork *work, const Path *input)
{
	const GvAggregatesInfo *aggregates = &work->aggregates;

	if (aggregates->collecting == NIL)
		return aggregates->mergeable;
	return work->nsets == 1 && work->nkeys > 0 && aggregates->ndistinct == 0 &&
		   !aggregates->shows_ties &&
		   work->ngroups >= (input->parallel_workers + 1) * MIN_GROUPS_PER_PROCESS;
}

/*
 * Each process finishes its own groups, so the path is partial.  From that the
 * planner can also sort in the workers, and merge only the first rows.
 */
static void
add_parallel_paths(const Request *request, Path *input)
{
	const GvWork *work = &request->work;

	if (!request->rel->consider_parallel || !can_exchange(work, input) ||
		under_varying_limit(request->root) ||
		work->nsets * (1 + work->aggregates.ndistinct) > MAX_PARALLEL_TABLES ||
		(!gv_debug_force &&
		 gv_exchange_adds_disk(input, work, linitial(request->rel->pathlist))))
		return;

	Path *path = make_path(request, input, true);
	double rows =
		clamp_row_est(work->ngroups *
					  clauselist_selectivity(request->root, work->having, 0, JOIN_INNER, NULL));

	if (request->offer->add == GV_NO_PATHS)
	{
		path->total_cost += parallel_setup_cost;
		request->offer->parallel_saving += saving(request, path);
		return;
	}

	/* Adding a path may free it, so the two lists share none. */
	add_path(request->rel, (Path *) create_gather_path(request->root, request->rel, path,
													   path->pathtarget, NULL, &rows));

	/* Any other partial paths are already under Gathers, and so must not be freed. */
	if (request->rel->partial_pathlist == NIL)
		add_partial_path(request->rel, make_path(request, input, true));
}

/* The path below one that only moves, sorts or projects rows; or NULL. */
static Path *
below(Path *path)
{
	switch (nodeTag(path))
	{
		case T_AggPath:
			return ((AggPath *) path)->subpath;
		case T_GroupPath:
			return ((GroupPath *) path)->subpath;
		case T_UpperUniquePath:
			return ((UpperUniquePath *) path)->subpath;
		case T_SortPath:
			return ((SortPath *) path)->subpath;
		case T_GatherPath:
			return ((GatherPath *) path)->subpath;
		case T_GatherMergePath:
			return ((GatherMergePath *) path)->subpath;
		default:
			return NULL;
	}
}

/* Is this path an aggregation over a Sort, with no workers between them and the rows? */
static bool
sorts_its_input(Path *path)
{
	Path *input = below(path);

	return input != NULL && IsA(input, SortPath) && below(below(input)) == NULL;
}

/* Do this path's workers send up their rows as they are?  The swap cannot reach those. */
static bool
gathers_rows(Path *path)
{
	bool gathers = false;

	for (; path != NULL; path = below(path))
	{
		if (!IsA(path, SortPath))
			gathers = IsA(path, GatherPath) || IsA(path, GatherMergePath) ||
					  (gathers && below(path) == NULL);
	}
	return gathers;
}

/* Will the swap put a hashing node in this path, here or on a foreign server? */
static bool
hashes(Path *path)
{
	if (IsA(path, AppendPath) && ((AppendPath *) path)->subpaths != NIL)
		return hashes(linitial(((AppendPath *) path)->subpaths));
	if (IsA(path, ForeignPath))
		return true;
	for (; path != NULL; path = below(path))
	{
		if (IsA(path, AggPath) && ((AggPath *) path)->aggstrategy != AGG_SORTED)
			return true;
	}
	return false;
}

/* Under debug_force, only the paths that lead to a hashing node are left standing. */
static void
drop_other_paths(RelOptInfo *rel, bool keep_hashing)
{
	ListCell *cell;

	foreach(cell, rel->pathlist)
	{
		if (!keep_hashing || !hashes(lfirst(cell)))
			rel->pathlist = foreach_delete_current(rel->pathlist, cell);
	}
}

static bool
is_same_column(Node *a, Node *b)
{
	if (IsA(a, Var) && IsA(b, Var))
		return ((Var *) a)->varno == ((Var *) b)->varno &&
			   ((Var *) a)->varattno == ((Var *) b)->varattno;
	return IsA(a, PlaceHolderVar) && IsA(b, PlaceHolderVar) &&
		   ((PlaceHolderVar *) a)->phid == ((PlaceHolderVar *) b)->phid;
}

/*
 * Two keys may simplify to one column, which grouping sets then null differently.
 * The server can tell them apart in an Agg's output, but not in a CustomScan's.
 */
static bool
has_ambiguous_columns(const PathTarget *target)
{
	ListCell *a;
	ListCell *b;

	foreach(a, target->exprs)
	{
		for_each_from(b, target->exprs, foreach_current_index(a) + 1)
		{
			if (is_same_column(lfirst(a), lfirst(b)) && !equal(lfirst(a), lfirst(b)))
				return true;
		}
	}
	return false;
}

static bool
is_worthwhile(PlannerInfo *root, const Path *input)
{
	if (input == NULL || !gv_pipeline_may_pay(input->rows, input->total_cost))
		return false;

	GvPipelineSurvey survey = gv_survey_path(root, input);

	return gv_pipeline_pays(&survey);
}

static void
add_paths(Request *request, Path *input, Path *partial_input)
{
	RelOptInfo *rel = request->rel;
	GvWork *work = &request->work;

	if (input->param_info != NULL || has_ambiguous_columns(request->target) ||
		!(gv_debug_force || is_worthwhile(request->root, input) ||
		  is_worthwhile(request->root, partial_input)))
		return;

	work->aggregates =
		gv_examine_aggregates(request->aggregated, (Node *) work->having, work->nsets);
	if (work->aggregates.refusal != GV_ACCEPTED || work->aggregates.unbounded ||
		work->aggregates.shows_order ||
		(!gv_debug_force && gv_collects_too_much(request->root, input, work)))
		return;

	bool server_can_hash = work->aggregates.ndistinct == 0 &&
						   work->aggregates.collecting == NIL && request->rollups == NIL;
	bool server_hashes = false;
	ListCell *cell;

	foreach(cell, rel->pathlist)
		server_hashes |= server_can_hash && hashes(lfirst(cell));
	if (gv_debug_force && request->offer->add == GV_NO_PATHS)
	{
		request->offer->serial_saving = disable_cost;
		return;
	}
	if (gv_debug_force)
		drop_other_paths(rel, server_can_hash);
	if (server_can_hash && work->nkeys == 0 && rel->pathlist != NIL)
		return;

	Path *rival = rel->pathlist != NIL ? linitial(rel->pathlist) : NULL;

	work->rivals_sort = !server_hashes;
	work->rival_has_sort = rival != NULL && sorts_its_input(rival);
	work->rival_gathers_rows = gathers_rows(rival);

	/* Expecting more groups than we do, the server may yet sort for the sake of an ORDER BY. */
	if (server_hashes && !work->rival_gathers_rows &&
		Max(work->ngroups, rival->rows) < FEW_GROUPS)
		return;

	if (request->offer->add != GV_NO_PATHS)
		add_path(rel, make_path(request, input, false));
	else
		request->offer->serial_saving += saving(request, make_path(request, input, false));
	if (partial_input != NULL && request->offer->add != GV_SERIAL_PATHS)
		add_parallel_paths(request, partial_input);
}

static Path *
cheapest_partial(RelOptInfo *rel)
{
	return rel->partial_pathlist != NIL ? linitial(rel->partial_pathlist) : NULL;
}

static bool
has_computed_key(List *keys)
{
	ListCell *cell;

	foreach(cell, keys)
	{
		Node *key = lfirst(cell);

		if (!IsA(IsA(key, RelabelType) ? (Node *) ((RelabelType *) key)->arg : key, Var))
			return true;
	}
	return false;
}

static bool
can_hash(List *clauses, List *tlist)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		SortGroupClause *clause = lfirst_node(SortGroupClause, cell);

		if (!clause->hashable ||
			!gv_hashing_matches_sorting(clause->eqop, get_sortgroupclause_expr(clause, tlist)))
			return false;
	}
	return true;
}

static void
set_keys(Request *request, List *clauses, List *tlist, double input_rows)
{
	List *keys = get_sortgrouplist_exprs(clauses, tlist);

	request->clauses = clauses;
	request->strategy = AGG_HASHED;
	request->work.nsets = 1;
	request->work.nkeys = list_length(clauses);
	request->work.ngroups = estimate_num_groups(request->root, keys, input_rows, NULL, NULL);
	if (has_computed_key(keys))
		request->work.ngroups =
			Min(request->work.ngroups, clamp_row_est(input_rows / MIN_ROWS_PER_BUCKET));
}

/* Takes the sets, with their estimates, from one of the server's own paths. */
static bool
set_grouping_sets(Request *request)
{
	ListCell *cell;
	ListCell *set;

	if (!IsA(linitial(request->rel->pathlist), GroupingSetsPath))
		return false;

	GroupingSetsPath *model = linitial(request->rel->pathlist);

	request->strategy = model->aggstrategy;
	request->rollups = model->rollups;
	foreach(cell, model->rollups)
	{
		RollupData *rollup = lfirst_node(RollupData, cell);

		request->work.ngroups += rollup->numGroups;
		request->work.nsets += list_length(rollup->gsets);
		foreach(set, rollup->gsets)
			request->work.nkeys += list_length(lfirst(set));
	}
	return true;
}

static void
add_grouping_paths(Request *request, RelOptInfo *input_rel, GroupPathExtraData *extra)
{
	PlannerInfo *root = request->root;
	Path *input = input_rel->cheapest_total_path;

	/* The commonest case by far, settled before any catalog is read. */
	if (!gv_debug_force && !gv_pipeline_may_pay(input->rows, input->total_cost))
		return;

	/* A partition's own aggregation is left to the swap. */
	if (IS_OTHER_REL(request->rel) || !can_hash(root->parse->groupClause, extra->targetList))
		return;

	request->target = request->rel->reltarget;
	request->aggregated = request->target->exprs;
	request->work.having = (List *) extra->havingQual;
	if (root->parse->groupingSets == NIL)
	{
		set_keys(request, gv_group_clause(root), extra->targetList, input->rows);
		if (root->parse->groupClause == NIL)
			request->strategy = AGG_PLAIN;
	}
	else if (!set_grouping_sets(request))
		return;
	add_paths(request, input, cheapest_partial(input_rel));
}

static void
add_distinct_paths(Request *request, RelOptInfo *input_rel)
{
	PlannerInfo *root = request->root;
	Path *input = input_rel->cheapest_total_path;
	List *clauses = gv_distinct_clause(root);

	if (root->parse->hasDistinctOn || clauses == NIL ||
		!can_hash(clauses, root->parse->targetList))
		return;

	request->target = input->pathtarget;
	set_keys(request, clauses, root->parse->targetList, input->rows);
	if (root->parse->groupClause != NIL || root->parse->groupingSets != NIL ||
		root->parse->hasAggs)
		request->work.ngroups = input->rows;
	add_paths(request, input, cheapest_partial(input_rel));
}

/* A UNION that the server would sort is Unique over Sort over the branches' Append. */
static void
add_union_paths(Request *request)
{
	Path *unique = NULL;
	ListCell *cell;

	foreach(cell, request->rel->pathlist)
	{
		Path *path = lfirst(cell);

		if (IsA(path, UpperUniquePath) && IsA(below(path), SortPath) &&
			IsA(below(below(path)), AppendPath))
			unique = path;
	}
	if (unique == NULL)
		return;

	Path *input = below(below(unique));

	foreach(cell, input->pathtarget->exprs)
	{
		SortGroupClause *clause = makeNode(SortGroupClause);

		clause->tleSortGroupRef =
			get_pathtarget_sortgroupref(input->pathtarget, foreach_current_index(cell));
		get_sort_group_operators(exprType(lfirst(cell)), false, false, false, &clause->sortop,
								 &clause->eqop, NULL, &clause->hashable);
		if (!clause->hashable || clause->tleSortGroupRef == 0 ||
			!gv_hashing_matches_sorting(clause->eqop, lfirst(cell)))
			return;
		request->clauses = lappend(request->clauses, clause);
	}

	request->target = unique->pathtarget;
	request->strategy = AGG_HASHED;
	request->work.nsets = 1;
	request->work.nkeys = list_length(request->clauses);
	request->work.ngroups = unique->rows;
	add_paths(request, input, NULL);
}

void
gv_offer_paths(GvOffer *offer, PlannerInfo *root, UpperRelationKind stage,
			   RelOptInfo *input_rel, RelOptInfo *output_rel, void *extra)
{
	Request request = {offer, root, output_rel};

	if (!enable_hashagg || output_rel->pathlist == NIL)
		return;

	if (stage == UPPERREL_GROUP_AGG)
		add_grouping_paths(&request, input_rel, extra);
	else if (stage == UPPERREL_DISTINCT)
		add_distinct_paths(&request, input_rel);
	else if (stage == UPPERREL_SETOP)
		add_union_paths(&request);
}
