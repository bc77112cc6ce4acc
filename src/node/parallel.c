/*
 * parallel.c
 *		A parallel-aware node's shared memory: the exchange, and workers' figures.
 *
 * A parallel plan may be run without any: by a cursor, or when no segment could
 * be had.  The one process then sees all the input, and aggregates it serially.
 */
#include "postgres.h"

#include "base/build.h"
#include "node/parallel.h"

struct GvNodeShared
{
	char stamp[GV_STAMP_BYTES]; /* first, in every build */
	int nworkers;
	GvEngineStats stats[FLEXIBLE_ARRAY_MEMBER]; /* the exchange follows */
};

static Size
exchange_offset(int nworkers)
{
	return MAXALIGN(offsetof(GvNodeShared, stats) + nworkers * sizeof(GvEngineStats));
}

static GvExchangeShared *
shared_exchange(GvNodeShared *shared)
{
	return (GvExchangeShared *) ((char *) shared + exchange_offset(shared->nworkers));
}

static GvExchangeShape
exchange_shape(GvNode *node, int nworkers)
{
	return gv_engine_exchange_shape(node->engine, nworkers + 1);
}

Size
gv_node_estimate_shared(CustomScanState *state, ParallelContext *context)
{
	return exchange_offset(context->nworkers) +
		   gv_exchange_shared_size(exchange_shape((GvNode *) state, context->nworkers));
}

void
gv_node_init_shared(CustomScanState *state, ParallelContext *context, void *coordinate)
{
	GvNodeShared *shared = coordinate;

	if (context->seg == NULL)
		return;

	memset(shared, 0, exchange_offset(context->nworkers));
	memcpy(shared->stamp, gv_build_stamp, GV_STAMP_BYTES);
	shared->nworkers = context->nworkers;
	gv_exchange_shared_init(shared_exchange(shared),
							exchange_shape((GvNode *) state, context->nworkers), context->seg);
	gv_node_attach_shared(state, context->toc, shared);
}

void
gv_node_reinit_shared(CustomScanState *state, ParallelContext *context, void *coordinate)
{
	if (context->seg != NULL)
		gv_exchange_shared_reinit(shared_exchange(coordinate),
								  state->ss.ps.state->es_query_dsa);
}

void
gv_node_attach_shared(CustomScanState *state, shm_toc *toc, void *coordinate)
{
	GvNode *node = (GvNode *) state;

	gv_check_stamp(((GvNodeShared *) coordinate)->stamp);
	node->shared = coordinate;
	gv_engine_attach_exchange(node->engine, shared_exchange(node->shared));
}

void
gv_node_share_stats(GvNode *node)
{
	if (node->shared != NULL && IsParallelWorker())
		node->shared->stats[ParallelWorkerNumber] = gv_engine_stats(node->engine);
}

/* The segment is about to go. */
void
gv_node_detach_shared(CustomScanState *state)
{
	GvNode *node = (GvNode *) state;

	if (node->shared == NULL)
		return;

	Size size = node->shared->nworkers * sizeof(GvEngineStats);

	if (node->worker_stats != NULL)
		pfree(node->worker_stats);
	node->nworkers = node->shared->nworkers;
	node->worker_stats = MemoryContextAlloc(state->ss.ps.state->es_query_cxt, size);
	memcpy(node->worker_stats, node->shared->stats, size);

	gv_engine_detach_exchange(node->engine);
	node->shared = NULL;
}
