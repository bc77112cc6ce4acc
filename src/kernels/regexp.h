/*
 * regexp.h
 *		Kernels for regular expressions.
 */
#ifndef GV_KERNELS_REGEXP_H
#define GV_KERNELS_REGEXP_H

#include "eval/call.h"

extern const GvCallKernel gv_regexp_kernels[];

#endif /* GV_KERNELS_REGEXP_H */
