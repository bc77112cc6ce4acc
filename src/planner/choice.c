/*
 * choice.c
 *		Whether to plan a statement again, and whether to use the result.
 *
 * A lower cost is only the reason to try.  It rests on estimates, and we promise to
 * be no slower than the server, and to write no more, when those are wrong too.  So
 * whatever a second plan is certain to spend, on planning, on workers or on reading
 * a table, has to be small beside what the first was certain to.
 */
#include "postgres.h"

#include "access/table.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "base/refusal.h"
#include "base/settings.h"
#include "planner/bounds.h"
#include "planner/choice.h"
#include "planner/joins.h"
#include "source/pipeline.h"

/* The share of the server's time that we may lose if the estimates are wrong. */
#define TOLERANCE 0.1

/* Starting and ending a node with its first batch, in the planner's units. */
#define SET_UP_COST 10

/* Planning again must promise to save this many times what it takes. */
#define MIN_RETURN_ON_PLANNING 3

/* On a busy machine, only work of this many times their launch is sure to repay workers. */
#define MIN_WORK_FOR_WORKERS 15

typedef struct Findings
{
	GvStatement *statement;
	bool spares_disk;
	bool rows_are_guessed;
} Findings;

bool
gv_reads_one_tiny_table(const Query *query)
{
	List *from = query->jointree != NULL ? query->jointree->fromlist : NIL;

	if (gv_debug_force || list_length(from) != 1 || !IsA(linitial(from), RangeTblRef) ||
		query->hasSubLinks || query->hasTargetSRFs || query->hasRowSecurity ||
		query->cteList != NIL)
		return false;

	const RangeTblEntry *entry =
		rt_fetch(linitial_node(RangeTblRef, from)->rtindex, query->rtable);

	if (entry->rtekind != RTE_RELATION || entry->relkind != RELKIND_RELATION)
		return false;

	/* Like the planner, we trust the count of rows only for the pages that it was made on. */
	Relation table = table_open(entry->relid, NoLock);
	Form_pg_class form = table->rd_rel;
	bool tiny = form->reltuples >= 0 && !gv_pipeline_may_pay(form->reltuples, 0) &&
				!form->relhassubclass &&
				RelationGetNumberOfBlocks(table) <= (BlockNumber) form->relpages;

	table_close(table, NoLock);
	return tiny;
}

bool
gv_may_be_trivial(const PlannedStmt *first)
{
	return !gv_debug_force && gv_least_total_cost(first) * TOLERANCE < SET_UP_COST;
}

static Plan *
examine(Plan *plan, const GvAbove *above, void *context)
{
	Findings *findings = context;

	if (!findings->spares_disk)
		findings->spares_disk = gv_streaming_spares_disk(findings->statement->planned, plan);

	/* There are no statistics for a comparison with the result of a subquery. */
	if (IsA(plan, Agg) || gv_streams_groups(plan))
		findings->rows_are_guessed |= !bms_is_empty(outerPlan(plan)->extParam);
	return plan;
}

GvAttempts
gv_choose_attempts(GvStatement *first, const GvOffer *offer)
{
	if (gv_debug_force)
		return (GvAttempts){GV_ALL_PATHS, offer->serial_saving > 0,
							offer->has_joins && gv_has_joins_to_hash(first)};

	Cost needed = offer->effort * MIN_RETURN_ON_PLANNING;

	if (Max(offer->serial_saving, offer->parallel_saving) < needed && !offer->has_joins)
		return (GvAttempts){0};

	Cost least = gv_least_total_cost(first->planned);
	bool planning_is_cheap = offer->effort <= least * TOLERANCE;
	bool workers = first->planned->parallelModeNeeded ||
				   least >= parallel_setup_cost * MIN_WORK_FOR_WORKERS;
	GvAttempts attempts = {
		.paths = workers ? GV_ALL_PATHS : GV_SERIAL_PATHS,
		.with_paths = Max(offer->serial_saving, workers ? offer->parallel_saving : 0) >= needed,

		/* This one is often made in vain, and then the other as well. */
		.with_hash_joins =
			offer->has_joins && needed <= least * TOLERANCE && gv_has_joins_to_hash(first),
	};
	Findings findings = {first};

	if (attempts.with_paths || attempts.with_hash_joins)
		gv_walk_statement(first, examine, &findings);
	if (!findings.spares_disk && (!findings.rows_are_guessed || planning_is_cheap))
		return attempts;
	gv_note_decision(first->decisions, first->planned,
					 findings.spares_disk ? GV_REFUSED_MIGHT_SPILL : GV_REFUSED_COULD_LOSE);
	return (GvAttempts){0};
}

static bool
is_no_dearer(const PlannedStmt *first, Plan *before, const PlannedStmt *second, Plan *after)
{
	return gv_least_cost(second, after) <=
		   gv_least_cost(first, before) * (1 + TOLERANCE) + SET_UP_COST;
}

/* A subplan may run any number of times, so each is judged by itself. */
bool
gv_cannot_lose_much(const PlannedStmt *first, const PlannedStmt *second)
{
	ListCell *before;
	ListCell *after;

	if (gv_debug_force)
		return true;
	if (list_length(first->subplans) != list_length(second->subplans))
		return false;
	forboth(before, first->subplans, after, second->subplans)
	{
		if (!is_no_dearer(first, lfirst(before), second, lfirst(after)))
			return false;
	}
	return is_no_dearer(first, first->planTree, second, second->planTree);
}
