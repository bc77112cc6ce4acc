/*
 * swap.h
 *		Puts the node in the place of a finished plan's Agg nodes.
 */
#ifndef GV_SWAP_H
#define GV_SWAP_H

#include "planner/demand.h"

/* A quick test, which is false for most nodes that the swap would have nothing to say of. */
extern bool gv_may_swap(const Plan *plan);

extern bool gv_will_swap(Agg *agg, const GvAbove *above);

/* Is a node that was made from one of our paths right for where it has ended up? */
extern bool gv_path_fits(CustomScan *node, const GvAbove *above);

/* Also completes the nodes that were made from paths.  Returns the GvRefusals. */
extern List *gv_swap_aggregates(GvStatement *statement);

#endif /* GV_SWAP_H */
