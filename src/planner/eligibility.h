/*
 * eligibility.h
 *		What the node can compute exactly.  Paths and finished plans ask alike.
 */
#ifndef GV_ELIGIBILITY_H
#define GV_ELIGIBILITY_H

#include "nodes/pg_list.h"

#include "planner/refusal.h"

/* Below this, setting the node up costs more than it saves. */
#define GV_MIN_INPUT_ROWS 1000

/* A sequential scan this costly has some thousands of rows to filter, however few pass. */
#define GV_MIN_SCAN_COST 100

typedef struct GvAggregatesInfo
{
	GvRefusal refusal;
	int nkernels;
	int ngeneric;
	int ndistinct;
	bool mergeable; /* all states can go through the exchange */
	bool unbounded; /* some state may grow with its group's rows */
} GvAggregatesInfo;

/* Examines the aggregates of a target list and HAVING, for so many grouping sets. */
extern GvAggregatesInfo gv_examine_aggregates(List *tlist, Node *having, int nsets);

#endif /* GV_ELIGIBILITY_H */
