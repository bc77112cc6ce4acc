/*
 * paths.h
 *		Offers the node to the planner, where the swap alone would leave a worse plan.
 */
#ifndef GV_PATHS_H
#define GV_PATHS_H

#include "nodes/pathnodes.h"

/* One call of the planner. */
typedef struct GvOffer
{
	bool add;			/* add the paths, rather than just costing them */
	bool looks_cheaper; /* some path that was not added might have won */
} GvOffer;

/* Takes the arguments of create_upper_paths_hook. */
extern void gv_offer_paths(GvOffer *offer, PlannerInfo *root, UpperRelationKind stage,
						   RelOptInfo *input_rel, RelOptInfo *output_rel, void *extra);

#endif /* GV_PATHS_H */
