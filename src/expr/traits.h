/*
 * traits.h
 *		What can be told of an expression without running it.
 *
 * Each function takes an expression or a list of them, and reads the catalogs.
 */
#ifndef GV_TRAITS_H
#define GV_TRAITS_H

#include "nodes/plannodes.h"

/*
 * Can it be compiled?  Not if it is volatile, or has a system column, a whole-row
 * Var, or anything else that depends on where it is evaluated.
 */
extern bool gv_expr_supported(Node *node);

/*
 * Unlike the server's tests, these two look into the constraints of domains.  They
 * cannot see a SubPlan's plan, and take it to be stable.  If that plan is volatile,
 * the planner demands immutable expressions; see gv_plan_is_volatile().
 */
extern bool gv_expr_is_volatile(Node *node);
extern bool gv_expr_is_immutable(Node *node);

/* The domains whose constraints it may check.  The answers above depend on them. */
extern List *gv_expr_domains(Node *node);

/* False only if no row can make it raise an error, other than for want of resources. */
extern bool gv_expr_may_fail(Node *node);

/* The same for a whole tree of plan nodes. */
extern bool gv_plan_may_fail(Plan *plan);

#endif /* GV_TRAITS_H */
