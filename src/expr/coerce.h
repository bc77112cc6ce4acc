/*
 * coerce.h
 *		Casts by way of text, such as (document ->> 'n')::int and day::text.
 */
#ifndef GV_COERCE_H
#define GV_COERCE_H

#include "eval/call.h"

/* If not, the input function has to be shown NULLs as well, which only the server does. */
extern bool gv_text_cast_is_strict(CoerceViaIO *source);

/* "args" has the cast's one argument, compiled.  "kernel" may be NULL. */
extern GvExpr *gv_text_cast_create(CoerceViaIO *source, const GvCallKernel *kernel,
								   GvExpr **args);

#endif /* GV_COERCE_H */
