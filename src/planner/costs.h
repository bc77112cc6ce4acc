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
	bool rivals_sort;		 /* the server has no path that hashes */
	bool rival_has_sort;	 /* and its best one has a Sort just beneath the aggregation */
	bool rival_gathers_rows; /* that one leaves all the work of its workers to the server */
} GvWork;

/* Would the exchange of this partial input write files beyond those of its rival? */
extern bool gv_exchange_adds_disk(const Path *input, const GvWork *work, const Path *rival);

/* Sets a path's rows and costs.  "input" is partial if the path is parallel-aware. */
extern void gv_cost_path(PlannerInfo *root, Path *path, const Path *input, const GvWork *work);

/* Would ordered aggregates' arguments take more disk than the server's sort of the input? */
extern bool gv_collects_too_much(PlannerInfo *root, const Path *input, const GvWork *work);

/* Might a node that expects few rows run often enough to repay setting it up? */
extern bool gv_may_repay_in_rescans(const Agg *agg, const PlannedStmt *statement);

/* What one of our finished nodes demands of its input, and how it will read that. */
extern GvInputRules gv_node_rules(const PlannedStmt *statement, const Plan *node);
extern GvPipelineSurvey gv_survey_input(const PlannedStmt *statement, const Plan *node);

/* The part of that input's cost, as the server has it, that runs in batches. */
extern Cost gv_batched_cost(const Plan *node, const GvPipelineSurvey *survey);

#endif /* GV_COSTS_H */
