/*
 * swap.h
 *		Puts the node in the place of a finished plan's Agg nodes.
 */
#ifndef GV_SWAP_H
#define GV_SWAP_H

#include "planner/demand.h"

extern bool gv_will_swap(Agg *agg, const GvAbove *above);

/* Is a node that was made from one of our paths right for where it has ended up? */
extern bool gv_path_fits(CustomScan *node, const GvAbove *above);

/* Also completes the nodes that were made from paths.  May report what it leaves. */
extern void gv_swap_aggregates(GvStatement *statement, bool report);

#endif /* GV_SWAP_H */
