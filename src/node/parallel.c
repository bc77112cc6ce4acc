/*
 * parallel.c
 *		A parallel-aware node's shared memory: for workers' figures, the exchange and joins.
 *
 * A parallel plan may be run without any: by a cursor, or when no segment could
 * be had.  The one process then sees all the input, and aggregates it serially.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "base/build.h"
#include "node/parallel.h"

struct GvNodeShared
{
	char stamp[GV_STAMP_BYTES]; /* first, in every build */
	int nworkers;
	uint32 sharers; /* a hash of which plan nodes they stand in for */
	GvEngineStats
		stats[FLEXIBLE_ARRAY_MEMBER]; /* the exchange follows, then the sources' parts */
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

static List *
sharers(GvNode *node)
{
	return gv_engine_source(node->engine)->context->sharers;
}

static uint32
hash_sharers(GvNode *node)
{
	uint32 hash = 0;
	ListCell *cell;

	foreach(cell, sharers(node))
		hash = hash_combine(hash, ((GvSharer *) lfirst(cell))->plan_node_id);
	return hash;
}

/* Where each source's part begins, and lastly where the whole ends. */
static Size *
sharer_offsets(GvNode *node, int nworkers)
{
	Size *offsets = palloc((list_length(sharers(node)) + 1) * sizeof(Size));
	ListCell *cell;

	offsets[0] = exchange_offset(nworkers);
	if (node->options.exchanges)
		offsets[0] += MAXALIGN(gv_exchange_shared_size(exchange_shape(node, nworkers)));
	foreach(cell, sharers(node))
	{
		const GvSharer *sharer = lfirst(cell);
		int i = foreach_current_index(cell);

		offsets[i + 1] =
			offsets[i] + MAXALIGN(sharer->methods->size(sharer->source, nworkers + 1));
	}
	return offsets;
}

Size
gv_node_estimate_shared(CustomScanState *state, ParallelContext *context)
{
	GvNode *node = (GvNode *) state;

	return sharer_offsets(node, context->nworkers)[list_length(sharers(node))];
}

void
gv_node_init_shared(CustomScanState *state, ParallelContext *context, void *coordinate)
{
	GvNode *node = (GvNode *) state;
	GvNodeShared *shared = coordinate;
	ListCell *cell;

	if (context->seg == NULL)
		return;

	memset(shared, 0, exchange_offset(context->nworkers));
	memcpy(shared->stamp, gv_build_stamp, GV_STAMP_BYTES);
	shared->nworkers = context->nworkers;
	shared->sharers = hash_sharers(node);
	if (node->options.exchanges)
		gv_exchange_shared_init(shared_exchange(shared),
								exchange_shape(node, context->nworkers), context->seg);

	Size *offsets = sharer_offsets(node, shared->nworkers);

	foreach(cell, sharers(node))
	{
		const GvSharer *sharer = lfirst(cell);

		sharer->methods->init(sharer->source,
							  (char *) shared + offsets[foreach_current_index(cell)],
							  shared->nworkers + 1, context->seg);
	}
	gv_node_attach_shared(state, context->toc, shared);
}

void
gv_node_reinit_shared(CustomScanState *state, ParallelContext *context, void *coordinate)
{
	GvNode *node = (GvNode *) state;
	GvNodeShared *shared = coordinate;
	ListCell *cell;

	if (context->seg == NULL)
		return;
	if (node->options.exchanges)
		gv_exchange_shared_reinit(shared_exchange(shared), state->ss.ps.state->es_query_dsa);

	Size *offsets = sharer_offsets(node, shared->nworkers);

	foreach(cell, sharers(node))
	{
		const GvSharer *sharer = lfirst(cell);

		sharer->methods->reinit(sharer->source,
								(char *) shared + offsets[foreach_current_index(cell)]);
	}
	pfree(offsets);
}

void
gv_node_attach_shared(CustomScanState *state, shm_toc *toc, void *coordinate)
{
	GvNode *node = (GvNode *) state;
	GvNodeShared *shared = coordinate;
	ListCell *cell;

	gv_check_stamp(shared->stamp);

	/* If some processes ran a join and others left it to the server, each would miss rows. */
	if (shared->sharers != hash_sharers(node))
		ereport(ERROR,
				(errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				 errmsg("a function of the query was altered while its workers started")));

	node->shared = shared;
	if (node->options.exchanges)
		gv_engine_attach_exchange(node->engine, shared_exchange(shared));

	Size *offsets = sharer_offsets(node, shared->nworkers);

	foreach(cell, sharers(node))
	{
		const GvSharer *sharer = lfirst(cell);

		sharer->methods->use(sharer->source,
							 (char *) shared + offsets[foreach_current_index(cell)]);
	}
	pfree(offsets);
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
	ListCell *cell;

	if (node->shared == NULL)
		return;

	Size size = node->shared->nworkers * sizeof(GvEngineStats);

	if (node->worker_stats != NULL)
		pfree(node->worker_stats);
	node->nworkers = node->shared->nworkers;
	node->worker_stats = MemoryContextAlloc(state->ss.ps.state->es_query_cxt, size);
	memcpy(node->worker_stats, node->shared->stats, size);

	gv_engine_detach_exchange(node->engine);
	foreach(cell, sharers(node))
		((GvSharer *) lfirst(cell))->methods->use(((GvSharer *) lfirst(cell))->source, NULL);
	node->shared = NULL;
}
