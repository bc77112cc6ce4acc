/*
 * swap.h
 *		Puts the node in the place of a finished plan's Agg nodes.
 */
#ifndef GV_SWAP_H
#define GV_SWAP_H

#include "base/refusal.h"
#include "planner/demand.h"

/* A quick test: is it an Agg that may have enough rows? */
extern bool gv_may_swap(const Plan *plan, const GvStatement *statement);

extern bool gv_will_swap(Agg *agg, const GvAbove *above);

/* Is a node that was made from one of our paths right for where it has ended up? */
extern GvRefusal gv_check_path(CustomScan *node, const GvAbove *above);

/* Also completes the nodes that were made from paths. */
extern void gv_swap_aggregates(GvStatement *statement);

#endif /* GV_SWAP_H */
