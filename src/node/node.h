/*
 * node.h
 *		The executor state of a GroupValuesAgg node.
 */
#ifndef GV_NODE_H
#define GV_NODE_H

#include "access/parallel.h"

#include "base/compat.h"
#include "engine/engine.h"
#include "node/output.h"

typedef struct GvNodeShared GvNodeShared;

typedef struct GvNode
{
	CustomScanState custom;
	const Agg *agg;
	GvPlanOptions options;
	GvAggregation aggregation;
	Oid user; /* who started the query */

	/* Made at first use: many nodes are set up and never run. */
	GvEngine *engine;
	GvOutput *output;
	bool done;

	/* For a parallel-aware node; see parallel.c. */
	GvNodeShared *shared;
	GvEngineStats *worker_stats;
	int nworkers;
} GvNode;

extern GvEngine *gv_node_engine(GvNode *node);

extern void gv_node_explain(CustomScanState *state, List *ancestors, ExplainState *es);

extern Size gv_node_estimate_shared(CustomScanState *state, ParallelContext *context);
extern void gv_node_init_shared(CustomScanState *state, ParallelContext *context, void *shared);
extern void gv_node_reinit_shared(CustomScanState *state, ParallelContext *context,
								  void *shared);
extern void gv_node_attach_shared(CustomScanState *state, shm_toc *toc, void *shared);
extern void gv_node_detach_shared(CustomScanState *state);
extern void gv_node_share_stats(GvNode *node);

#endif /* GV_NODE_H */
