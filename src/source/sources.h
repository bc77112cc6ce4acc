/*
 * sources.h
 *		The kinds of source, which gv_source_create() puts together.
 */
#ifndef GV_SOURCES_H
#define GV_SOURCES_H

#include "source/source.h"

/* The rows of a heap scan that pass its quals, with the table's attribute numbers. */
extern bool gv_pages_supported(PlanState *node);
extern GvSource *gv_pages_source(ScanState *scan, const Bitmapset *attnos, int capacity);

/*
 * Any node's tuples.  If "vars" is a target list of plain Vars, the node
 * projects that instead of its own.
 */
extern GvSource *gv_tuples_source(PlanState *node, List *vars, const Bitmapset *attnos,
								  int capacity);

extern bool gv_append_supported(PlanState *node);
extern GvSource *gv_append_source(AppendState *append, const Bitmapset *attnos, int capacity);

/* The input attributes that projecting these output attributes needs. */
extern Bitmapset *gv_projection_inputs(List *tlist, const Bitmapset *attnos);

/*
 * Evaluates the target list of "node" over another source.  If "vars" is given,
 * the Vars of "tlist" have been renumbered as positions in it.
 */
extern GvSource *gv_projection_source(PlanState *node, List *tlist, List *vars, GvSource *input,
									  const Bitmapset *attnos, int capacity);

#endif /* GV_SOURCES_H */
