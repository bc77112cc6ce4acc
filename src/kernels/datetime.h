/*
 * datetime.h
 *		Casts and arithmetic among dates, timestamps and intervals.
 */
#ifndef GV_KERNELS_DATETIME_H
#define GV_KERNELS_DATETIME_H

#include "eval/call.h"

extern const GvCallKernel gv_datetime_kernels[];

/* Returns the DTK_ code that date_trunc() or extract() would read in a text, or -1. */
extern int gv_time_unit(Datum name);

#endif /* GV_KERNELS_DATETIME_H */
