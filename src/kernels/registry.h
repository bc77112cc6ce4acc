/*
 * registry.h
 *		Finding the kernel for a function.
 */
#ifndef GV_KERNELS_REGISTRY_H
#define GV_KERNELS_REGISTRY_H

#include "eval/call.h"

/* Returns NULL if the function has none. */
extern const GvCallKernel *gv_call_kernel_find(Oid function);

#endif /* GV_KERNELS_REGISTRY_H */
