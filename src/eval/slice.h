/*
 * slice.h
 *		Bounding the memory that intermediate values take.
 */
#ifndef GV_EVAL_SLICE_H
#define GV_EVAL_SLICE_H

#include "eval/tree.h"

extern GvExpr *gv_slice(GvExpr *input);

#endif /* GV_EVAL_SLICE_H */
