/*
 * jsonb.h
 *		The operators ->, ->>, #> and #>>, with fixed keys.
 */
#ifndef GV_KERNELS_JSONB_H
#define GV_KERNELS_JSONB_H

#include "eval/call.h"

extern const GvCallKernel gv_jsonb_kernels[];

#endif /* GV_KERNELS_JSONB_H */
