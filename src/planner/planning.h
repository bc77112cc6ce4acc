/*
 * planning.h
 *		Plans a statement: the server's way first, and then perhaps ours.
 */
#ifndef GV_PLANNING_H
#define GV_PLANNING_H

#include "planner/review.h"

/* Plans as pg_plan_query() does. */
extern PlannedStmt *gv_plan_with_review(Query *query, const char *text, int cursor_options,
										GvReview **review);

/* Installs the planner hooks. */
extern void gv_planning_startup(void);

#endif /* GV_PLANNING_H */
