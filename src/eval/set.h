/*
 * set.h
 *		IN and NOT IN, that is = ANY and <> ALL, over an invariant array.
 */
#ifndef GV_EVAL_SET_H
#define GV_EVAL_SET_H

#include "eval/call.h"

/* "scalar" and "array" are the source's arguments, compiled. */
extern GvExpr *gv_set_create(ScalarArrayOpExpr *source, GvEqualityClass kind, GvExpr *scalar,
							 GvExpr *array);

#endif /* GV_EVAL_SET_H */
