/*
 * substring.h
 *		Kernels that cut strings and join them.
 */
#ifndef GV_KERNELS_SUBSTRING_H
#define GV_KERNELS_SUBSTRING_H

#include "eval/call.h"

extern const GvCallKernel gv_substring_kernels[];

#endif /* GV_KERNELS_SUBSTRING_H */
