/*
 * aggregation.h
 *		What the engine is asked to compute.
 */
#ifndef GV_AGGREGATION_H
#define GV_AGGREGATION_H

#include "nodes/execnodes.h"

#include "base/counters.h"
#include "source/source.h"

/* One grouping set.  A plain GROUP BY has one. */
typedef struct GvGroupingSet
{
	int nkeys;
	const AttrNumber *attnos; /* in the child's output */
	const Oid *operators;
	const Oid *collations;
	bool always_one_group; /* has its row even for empty input */
	double expected_groups;
} GvGroupingSet;

/* When the engine hands out groups before its input has ended. */
typedef enum GvStreaming
{
	GV_STREAM_NEVER,	 /* it spills instead */
	GV_STREAM_WHEN_FULL, /* a later step combines the repeats of a group */
	GV_STREAM_CLUSTERED, /* equal keys arrive together, and leave in that order */
} GvStreaming;

typedef struct GvAggregation
{
	PlanState *child;
	GvInputRules rules; /* for reading it */
	AggState *aggstate; /* for its transition states */
	List *sets;			/* of GvGroupingSet */
	Bitmapset *carried; /* other attributes to keep from each group's first row */
	GvStreaming streaming;
	bool exchanges_states; /* may run in several processes, which then meet in an exchange */
	bool replaces_sort;	   /* the server might have held one group at a time */
	GvCounters *counters;
} GvAggregation;

#endif /* GV_AGGREGATION_H */
