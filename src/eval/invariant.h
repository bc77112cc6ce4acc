/*
 * invariant.h
 *		Expressions that have the same value for every row.
 */
#ifndef GV_EVAL_INVARIANT_H
#define GV_EVAL_INVARIANT_H

#include "eval/tree.h"

extern GvExpr *gv_invariant_create(GvProgram *program, Expr *source, bool decimal);

/*
 * Says that a node's consumer needs no padding, and passes on none of its values.  If
 * it is an invariant varlena, which may be very large, it is then not copied.
 */
extern void gv_invariant_lend(GvExpr *expr);

#endif /* GV_EVAL_INVARIANT_H */
