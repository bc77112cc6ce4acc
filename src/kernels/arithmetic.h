/*
 * arithmetic.h
 *		Arithmetic on integers and floats, and the casts among them.
 */
#ifndef GV_KERNELS_ARITHMETIC_H
#define GV_KERNELS_ARITHMETIC_H

#include "eval/call.h"

extern const GvCallKernel gv_arithmetic_kernels[];

#endif /* GV_KERNELS_ARITHMETIC_H */
