/*
 * jsonb.h
 *		Kernels that follow a path into a jsonb document.
 */
#ifndef GV_KERNELS_JSONB_H
#define GV_KERNELS_JSONB_H

#include "eval/call.h"

extern const GvCallKernel gv_jsonb_kernels[];

/* For a cast of the text at the end of a path.  Its function is the input function. */
extern const GvCallKernel gv_jsonb_text_cast;

#endif /* GV_KERNELS_JSONB_H */
