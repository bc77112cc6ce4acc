/*
 * cast.h
 *		Kernels for casts between text and numbers, and what jsonb's casts share with them.
 */
#ifndef GV_KERNELS_CAST_H
#define GV_KERNELS_CAST_H

#include "kernels/numeric.h"

/* For a cast by way of text, or NULL.  Its function is the result's input function. */
extern const GvCallKernel *gv_text_cast_kernel(Oid from, Oid to);

/* These set a row of a result of that type, or return false if the server must decide. */
extern bool gv_cast_decimal(GvDecimal decimal, Oid type, GvColumn *result, int row);
extern bool gv_cast_string(GvString string, Oid type, GvColumn *result, int row);

/* The text of an unboxed decimal. */
extern Datum gv_decimal_to_text(GvDecimal decimal, GvArena *arena);

#endif /* GV_KERNELS_CAST_H */
