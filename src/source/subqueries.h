/*
 * subqueries.h
 *		The hashed subqueries that a pipeline's expressions look values up in.
 */
#ifndef GV_SUBQUERIES_H
#define GV_SUBQUERIES_H

#include "source/source.h"

/* Sets context->subqueries.  Call it before any expression is compiled. */
extern void gv_subqueries_attach(GvSourceContext *context, EState *estate);

extern void gv_subqueries_describe(const GvSourceContext *context, GvSourceInfo *info);

#endif /* GV_SUBQUERIES_H */
