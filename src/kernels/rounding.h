/*
 * rounding.h
 *		Rounding numerics, and casting them.
 */
#ifndef GV_KERNELS_ROUNDING_H
#define GV_KERNELS_ROUNDING_H

#include "eval/call.h"

extern const GvCallKernel gv_rounding_kernels[];

#endif /* GV_KERNELS_ROUNDING_H */
