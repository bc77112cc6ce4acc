/*
 * costs.h
 *		What the node costs, in the planner's units.
 */
#ifndef GV_COSTS_H
#define GV_COSTS_H

#include "nodes/pathnodes.h"

#include "planner/eligibility.h"
#include "source/pipeline.h"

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

/* Would the exchange of this partial input write files beyond those of its rival? */
extern bool gv_exchange_adds_disk(const Path *input, const GvWork *work, const Path *rival);

/* Sets a path's rows and costs.  "input" is partial if the path is parallel-aware. */
extern void gv_cost_path(PlannerInfo *root, Path *path, const Path *input, const GvWork *work);

/* Would ordered aggregates' arguments take more disk than the server's sort of the input? */
extern bool gv_collects_too_much(PlannerInfo *root, const Path *input, const GvWork *work);

/* How one of our finished nodes will read its input. */
extern GvPipelineSurvey gv_survey_input(const PlannedStmt *statement, const Plan *node);

/* The part of that input's cost, as the server has it, that runs in batches. */
extern Cost gv_batched_cost(const Plan *node, const GvPipelineSurvey *survey);

#endif /* GV_COSTS_H */
