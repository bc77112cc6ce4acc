/*
 * pipeline.h
 *		How the plan beneath an aggregation will be read, and the sources that do it.
 */
#ifndef GV_PIPELINE_H
#define GV_PIPELINE_H

#include "nodes/pathnodes.h"

#include "source/kinds.h"

/* What a pipeline would be like. */
typedef struct GvPipelineSurvey
{
	bool supplies[GV_NUM_SUPPLIES];
	double most_rows; /* that any one step handles in batches */
	Cost scan_cost;	  /* of the sequential scans that are read by pages */
	Cost row_cost;	  /* of the plans that the server still runs */
	bool shares_memory;
	Cost join_cost;	   /* of a path's hash joins, without their inputs */
	List *joins;	   /* a plan's HashJoins that run in batches */
	List *loops;	   /* and its NestLoops */
	List *paged_scans; /* the heap scans that are read by pages */
	List **decisions;  /* NULL unless someone asks why */
} GvPipelineSurvey;

/* Names the kind of source for our own plan nodes, which node/ defines. */
extern void gv_pipeline_set_custom_kind(const GvSourceKind *kind);

extern GvPipelineSurvey gv_survey_plan(const Plan *plan, const GvInputRules *rules);

/* Notes a GvDecision for each plan node that the pipeline would run, or read by rows. */
extern void gv_note_pipeline(const Plan *plan, const GvInputRules *rules, List **decisions);

/* The same for a path, in which only sequential scans and hash joins are recognised. */
extern GvPipelineSurvey gv_survey_path(PlannerInfo *root, const Path *path);

/* Are there enough rows to repay setting up? */
extern bool gv_pipeline_pays(const GvPipelineSurvey *survey);

/* False only if gv_pipeline_pays() is sure to be, for an input of that size. */
extern bool gv_pipeline_may_pay(double rows, Cost cost);

/* Compiles the sources for a plan, in the current memory context, and returns the top one. */
extern GvSource *gv_pipeline_create(PlanState *node, GvWanted wanted, GvSourceContext *context);

#endif /* GV_PIPELINE_H */
