/*
 * containment.h
 *		Kernels for what a jsonb document contains.
 */
#ifndef GV_KERNELS_CONTAINMENT_H
#define GV_KERNELS_CONTAINMENT_H

#include "eval/call.h"

extern const GvCallKernel gv_containment_kernels[];

#endif /* GV_KERNELS_CONTAINMENT_H */
