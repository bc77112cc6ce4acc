/*
 * invariant.h
 *		Expressions that have the same value for every row.
 */
#ifndef GV_EVAL_INVARIANT_H
#define GV_EVAL_INVARIANT_H

#include "eval/tree.h"

extern GvExpr *gv_invariant_create(GvProgram *program, Expr *source, bool decimal);

#endif /* GV_EVAL_INVARIANT_H */
