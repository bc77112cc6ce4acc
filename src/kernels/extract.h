/*
 * extract.h
 *		extract() and date_part(): the first gives a numeric, the second a float8.
 */
#ifndef GV_KERNELS_EXTRACT_H
#define GV_KERNELS_EXTRACT_H

#include "eval/call.h"

extern const GvCallKernel gv_extract_kernels[];

#endif /* GV_KERNELS_EXTRACT_H */
