/*
 * generic.h
 *		Any sub-expression, through the server's evaluator a row at a time.
 */
#ifndef GV_EVAL_GENERIC_H
#define GV_EVAL_GENERIC_H

#include "eval/tree.h"

/*
 * The Vars of "source" are positions in the list "vars".  "case_operand" is what a
 * CaseTestExpr in it stands for, or NULL.
 */
extern GvExpr *gv_generic_create(GvProgram *program, Expr *source, List *vars,
								 GvExpr *case_operand);

#endif /* GV_EVAL_GENERIC_H */
