/*
 * subqueries.h
 *		The hashed subqueries that a pipeline's expressions look values up in.
 */
#ifndef GV_SUBQUERIES_H
#define GV_SUBQUERIES_H

#include "source/source.h"

/* Sets context->subqueries.  Call it before any expression is compiled. */
extern void gv_subqueries_attach(GvSourceContext *context, EState *estate);

/* Does a pipeline that meets this subquery read it through one of its own? */
extern bool gv_can_look_up(const SubPlan *subplan);

/* The rules for that pipeline, given the subquery's plan and those of the first. */
extern GvInputRules gv_subquery_rules(const Plan *plan, GvInputRules rules);

/* The top source of each such pipeline. */
extern List *gv_subqueries_sources(const GvSourceContext *context);

extern void gv_subqueries_describe(const GvSourceContext *context, GvSourceInfo *info);

#endif /* GV_SUBQUERIES_H */
