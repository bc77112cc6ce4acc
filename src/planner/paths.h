/*
 * paths.h
 *		Offers the node to the planner, for plans that would otherwise sort.
 */
#ifndef GV_PATHS_H
#define GV_PATHS_H

#include "nodes/pathnodes.h"

/* Takes the arguments of create_upper_paths_hook. */
extern void gv_add_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input_rel,
						 RelOptInfo *output_rel, void *extra);

#endif /* GV_PATHS_H */
