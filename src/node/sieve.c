/*
 * sieve.c
 *		The GroupValuesScan node, which filters a heap scan a page at a time.
 *
 * It serves a parent that the server runs.  Only the conditions run in batches: a
 * tuple that passes goes into the scan's own slot and through its own projection, so
 * it costs no more than it would have, however many do.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "executor/executor.h"
#include "storage/bufmgr.h"

#include "node/plan.h"
#include "node/sieve.h"
#include "source/heap_pages.h"
#include "source/subqueries.h"

typedef struct Sieve
{
	CustomScanState custom;
	GvBudget budget;
	GvCounters counters;
	GvSourceContext context;
	GvSource *source; /* NULL if the scan has to run by itself after all */

	GvPassedTuples passed;
	int npassed;
	int position;
	HeapTupleData tuple;
} Sieve;

static void
begin_sieve(CustomScanState *state, EState *estate, int eflags)
{
	Sieve *sieve = (Sieve *) state;
	PlanState *node = &state->ss.ps;
	GvPlanOptions options = gv_decode_options(((CustomScan *) node->plan)->custom_private);
	PlanState *scan = ExecInitNode(outerPlan(node->plan), estate, eflags);

	outerPlanState(node) = scan;
	node->resultops = ExecGetResultSlotOps(scan, &node->resultopsfixed);

	gv_budget_init(
		&sieve->budget, NULL,
		AllocSetContextCreate(CurrentMemoryContext, "GroupValues scan", ALLOCSET_SMALL_SIZES),
		get_hash_memory_limit());
	sieve->context = (GvSourceContext){gv_complete_rules(options.rules, node->plan, estate),
									   MaxHeapTuplesPerPage, &sieve->budget, &sieve->counters};
	gv_subqueries_attach(&sieve->context, estate);
	if (gv_can_sieve(scan->plan, &sieve->context.rules))
		sieve->source = gv_sieve_create((ScanState *) scan, &sieve->passed, &sieve->context);
}

static TupleTableSlot *
store_tuple(Sieve *sieve, ScanState *scan, OffsetNumber line)
{
	HeapScanDesc heap = (HeapScanDesc) scan->ss_currentScanDesc;
	Page page = BufferGetPage(heap->rs_cbuf);
	ItemId item = PageGetItemId(page, line);

	sieve->tuple.t_data = (HeapTupleHeader) PageGetItem(page, item);
	sieve->tuple.t_len = ItemIdGetLength(item);
	sieve->tuple.t_tableOid = RelationGetRelid(scan->ss_currentRelation);
	ItemPointerSet(&sieve->tuple.t_self, heap->rs_cblock, line);
	return ExecStoreBufferHeapTuple(&sieve->tuple, scan->ss_ScanTupleSlot, heap->rs_cbuf);
}

static TupleTableSlot *
next_tuple(CustomScanState *state)
{
	Sieve *sieve = (Sieve *) state;
	PlanState *scan = outerPlanState(state);

	if (sieve->source == NULL)
		return ExecProcNode(scan);
	if (sieve->position == sieve->npassed)
	{
		sieve->npassed =
			gv_source_next(sieve->source, (GvBatchLimit){MaxHeapTuplesPerPage, SIZE_MAX});
		sieve->position = 0;
		if (sieve->npassed == 0)
			return NULL;
	}

	TupleTableSlot *slot =
		store_tuple(sieve, (ScanState *) scan, sieve->passed.lines[sieve->position++]);

	if (scan->ps_ProjInfo == NULL)
		return slot;
	ResetExprContext(scan->ps_ExprContext);
	scan->ps_ExprContext->ecxt_scantuple = slot;
	return ExecProject(scan->ps_ProjInfo);
}

static void
rescan_sieve(CustomScanState *state)
{
	Sieve *sieve = (Sieve *) state;
	PlanState *scan = outerPlanState(state);

	sieve->position = sieve->npassed = 0;
	if (sieve->source != NULL)
		gv_source_rescan(sieve->source);
	if (scan->chgParam == NULL)
		ExecReScan(scan);
}

static void
end_sieve(CustomScanState *state)
{
	Sieve *sieve = (Sieve *) state;

	if (sieve->source != NULL)
		gv_source_close(sieve->source);
	ExecEndNode(outerPlanState(state));
}

GvSource *
gv_sieve_source(const PlanState *state)
{
	return ((const Sieve *) state)->source;
}

static const CustomExecMethods exec_methods = {
	.CustomName = "GroupValuesScan",
	.BeginCustomScan = begin_sieve,
	.ExecCustomScan = next_tuple,
	.EndCustomScan = end_sieve,
	.ReScanCustomScan = rescan_sieve,
};

static Node *
create_sieve(CustomScan *plan)
{
	Sieve *sieve = (Sieve *) newNode(sizeof(Sieve), T_CustomScanState);

	sieve->custom.methods = &exec_methods;
	return (Node *) sieve;
}

const CustomScanMethods gv_sieve_methods = {
	.CustomName = "GroupValuesScan",
	.CreateCustomScanState = create_sieve,
};
