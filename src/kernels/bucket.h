/*
 * bucket.h
 *		date_trunc() and date_bin().
 */
#ifndef GV_KERNELS_BUCKET_H
#define GV_KERNELS_BUCKET_H

#include "eval/call.h"

extern const GvCallKernel gv_bucket_kernels[];

#endif /* GV_KERNELS_BUCKET_H */
