/*
 * parallel.h
 *		A parallel-aware node's shared memory: for workers' figures, the exchange and joins.
 */
#ifndef GV_NODE_PARALLEL_H
#define GV_NODE_PARALLEL_H

#include "access/parallel.h"

#include "node/node.h"

extern Size gv_node_estimate_shared(CustomScanState *state, ParallelContext *context);
extern void gv_node_init_shared(CustomScanState *state, ParallelContext *context, void *shared);
extern void gv_node_reinit_shared(CustomScanState *state, ParallelContext *context,
								  void *shared);
extern void gv_node_attach_shared(CustomScanState *state, shm_toc *toc, void *shared);
extern void gv_node_detach_shared(CustomScanState *state);
extern void gv_node_share_stats(GvNode *node);

#endif /* GV_NODE_PARALLEL_H */
