/*
 * firsts.h
 *		The GroupValuesFirsts node, which spares a Sort the rows that are not first in a group.
 */
#ifndef GV_FIRSTS_H
#define GV_FIRSTS_H

#include "node/plan.h"

/* Which of its input's rows the node must let through. */
typedef struct GvFirsts
{
	GvGroupingSet groups;
	Expr *bound;	/* how many of each group: an integer Const or external Param */
	bool exclusive; /* one fewer than that */
	bool with_ties;
	GvPlanOptions options; /* the input's rules, and the order within a group */
} GvFirsts;

/* Makes a node that has its input's columns. */
extern Plan *gv_make_firsts(Plan *input, const GvFirsts *firsts, int plan_node_id);

extern bool gv_is_firsts(const Plan *plan);

/* What such a node was told of its input, and how it reads that. */
extern GvPlanOptions gv_firsts_options(const Plan *plan);
extern GvSource *gv_firsts_source(const PlanState *state);

extern void gv_firsts_startup(void);

#endif /* GV_FIRSTS_H */
