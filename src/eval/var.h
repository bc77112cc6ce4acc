/*
 * var.h
 *		Reading an input column.
 */
#ifndef GV_EVAL_VAR_H
#define GV_EVAL_VAR_H

#include "eval/tree.h"

extern GvExpr *gv_var_create(GvProgram *program, Var *source);

#endif /* GV_EVAL_VAR_H */
