/*
 * text.h
 *		Equality, LIKE and length of strings.
 */
#ifndef GV_KERNELS_TEXT_H
#define GV_KERNELS_TEXT_H

#include "eval/call.h"

extern const GvCallKernel gv_text_kernels[];

#endif /* GV_KERNELS_TEXT_H */
