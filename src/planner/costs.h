/*
 * costs.h
 *		What the node costs, in the planner's units.
 */
#ifndef GV_COSTS_H
#define GV_COSTS_H

#include "nodes/pathnodes.h"

#include "planner/eligibility.h"

/* The work of one aggregation, over all the processes that share it. */
typedef struct GvWork
{
	GvAggregatesInfo aggregates;
	int nsets;
	int nkeys; /* in all sets together */
	double ngroups;
	List *having;
	bool rivals_sort; /* the server has no path that hashes */
} GvWork;

/* Sets a path's rows and costs.  "input" is partial if the path is parallel-aware. */
extern void gv_cost_path(PlannerInfo *root, Path *path, const Path *input, const GvWork *work);

/* At most, what scanning and joining in batches costs against doing so by rows. */
#define GV_BATCH_RATIO 0.5

/* How much less than the plan says the input of one of our finished nodes will cost. */
extern Cost gv_batch_saving(const PlannedStmt *statement, const Plan *node);

#endif /* GV_COSTS_H */
