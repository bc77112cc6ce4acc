/*
 * paths.h
 *		Offers the node to the planner, where the swap alone would leave a worse plan.
 */
#ifndef GV_PATHS_H
#define GV_PATHS_H

#include "nodes/pathnodes.h"

typedef enum GvPathKinds
{
	GV_NO_PATHS, /* they are only costed */
	GV_SERIAL_PATHS,
	GV_ALL_PATHS,
} GvPathKinds;

/* One call of the planner. */
typedef struct GvOffer
{
	GvPathKinds add;

	/* By how much paths that were not added undercut the server's, over all aggregations. */
	Cost serial_saving;
	Cost parallel_saving;

	Cost effort; /* the planner's own work */
	bool has_joins;
} GvOffer;

/* Takes the arguments of create_upper_paths_hook. */
extern void gv_offer_paths(GvOffer *offer, PlannerInfo *root, UpperRelationKind stage,
						   RelOptInfo *input_rel, RelOptInfo *output_rel, void *extra);

#endif /* GV_PATHS_H */
