/*
 * node.h
 *		The executor state of a GroupValuesAgg node.
 */
#ifndef GV_NODE_H
#define GV_NODE_H

#include "base/compat.h"
#include "engine/engine.h"
#include "node/handover.h"
#include "node/output.h"
#include "node/trace.h"

typedef struct GvNodeShared GvNodeShared;

typedef struct GvNode
{
	CustomScanState custom;
	const Agg *agg;
	GvPlanOptions options;
	GvAggregation aggregation;
	GvEngine *engine;
	GvOutput *output;
	GvHandover handover;
	bool started; /* the engine has run since the last rescan */
	bool done;
	GvTraceEntry *trace; /* NULL except in tests */

	/* For a parallel-aware node; see parallel.c. */
	GvNodeShared *shared;
	GvEngineStats *worker_stats;
	int nworkers;
} GvNode;

/* The next table of finished groups, which lasts until the next call; or NULL. */
extern GvTable *gv_node_next_table(GvNode *node);

#endif /* GV_NODE_H */
