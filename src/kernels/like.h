/*
 * like.h
 *		Kernels for LIKE and ILIKE.
 */
#ifndef GV_KERNELS_LIKE_H
#define GV_KERNELS_LIKE_H

#include "eval/call.h"

extern const GvCallKernel gv_like_kernels[];

#endif /* GV_KERNELS_LIKE_H */
