/*
 * plans.h
 *		Walking the server's finished plans, for which it has no walker of its own.
 */
#ifndef GV_PLANS_H
#define GV_PLANS_H

#include "nodes/plannodes.h"

static inline bool
gv_is_join(const Plan *plan)
{
	return IsA(plan, HashJoin) || IsA(plan, MergeJoin) || IsA(plan, NestLoop);
}

/* The places that hold a plan's children, each a Plan **, with the outer child first. */
extern List *gv_plan_children(Plan *plan);

/* Everything that a plan node itself evaluates, as a list of expressions and lists. */
extern List *gv_plan_expressions(const Plan *plan);

/* Is "test" true of the expressions of any node in the tree?  SubPlans are not entered. */
extern bool gv_plan_tree_has(Plan *plan, bool (*test)(Node *exprs));

#endif /* GV_PLANS_H */
