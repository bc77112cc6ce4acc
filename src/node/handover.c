/*
 * handover.c
 *		Leaving a correlated aggregate's scans to the server while they are tiny.
 *
 * Such an aggregate runs once for each outer row, and no estimate says how many rows
 * it will find.  Batches gain threefold on twenty scattered rows, but lose a fifth on
 * none.  The node's AggState is a whole plain Agg over the same child, so either can
 * run any scan.  The node keeps an account of what its scans gain, and while that is
 * in debt the AggState runs them.  Each pays off a little, so the node tries again.
 */
#include "postgres.h"

#include "executor/instrument.h"
#include "optimizer/clauses.h"

#include "base/plans.h"
#include "base/settings.h"
#include "node/handover.h"
#include "node/plan.h"
#include "source/source.h"

/* Work is counted in rows.  Batches gain about twice as much on a page. */
#define PAGE_WORK 2

/* A scan repays its batch with this much, which includes the descent of an index. */
#define BREAK_EVEN_WORK 16

/* The account is in so many parts of a row, and the server's scan pays off one. */
#define PARTS 8

#define OPENING_BALANCE (8 * BREAK_EVEN_WORK * PARTS)
#define MAX_BALANCE (16 * OPENING_BALANCE)

/*
 * These scans keep no state of ours in the server's node.  A subquery would have two
 * tables, of which only one would hear of a new parameter.
 */
bool
gv_can_hand_over(const Agg *agg)
{
	const Plan *scan = outerPlan(agg);
	ListCell *cell;

	if (agg->aggstrategy != AGG_PLAIN || agg->aggsplit != AGGSPLIT_SIMPLE ||
		agg->groupingSets != NIL || agg->plan.qual != NIL || bms_is_empty(scan->extParam) ||
		!(IsA(scan, IndexScan) || IsA(scan, IndexOnlyScan) || IsA(scan, BitmapHeapScan)) ||
		scan->parallel_aware ||
		contain_subplans((Node *) list_make2(agg->plan.targetlist, gv_plan_expressions(scan))))
		return false;

	/* One of these may count on a Sort that the swap has removed. */
	foreach(cell, gv_find_aggrefs((Node *) agg->plan.targetlist))
	{
		const Aggref *aggref = lfirst(cell);

		if (aggref->aggorder != NIL || aggref->aggdistinct != NIL)
			return false;
	}
	return true;
}

void
gv_handover_init(GvHandover *handover, const Agg *agg)
{
	*handover =
		(GvHandover){gv_can_hand_over(agg), .balance = gv_debug_force ? 0 : OPENING_BALANCE};
}

static int64
work_done(const GvCounters *counters)
{
	int64 pages = pgBufferUsage.shared_blks_hit + pgBufferUsage.shared_blks_read;

	return gv_rows_supplied(counters) + pages * PAGE_WORK;
}

void
gv_handover_begin_scan(GvHandover *handover, const GvCounters *counters)
{
	handover->progress = work_done(counters);
}

void
gv_handover_end_scan(GvHandover *handover, const GvCounters *counters)
{
	int64 gain = work_done(counters) - handover->progress - BREAK_EVEN_WORK;

	handover->balance = Min(handover->balance + gain * PARTS, MAX_BALANCE);
}

void
gv_handover_rescan(GvHandover *handover, GvCounters *counters)
{
	handover->active = handover->balance < 0;
	if (handover->active)
	{
		/* Tests want the two to change places often. */
		handover->balance = gv_debug_force ? 0 : handover->balance + 1;
		counters->of[GV_PASSES_LEFT_TO_SERVER]++;
	}
}
