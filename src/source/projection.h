/*
 * projection.h
 *		A source that evaluates a target list over another source.
 */
#ifndef GV_PROJECTION_H
#define GV_PROJECTION_H

#include "source/source.h"

/* What projecting the wanted attributes needs of the input. */
extern GvWanted gv_projection_needs(List *tlist, GvWanted wanted);

/*
 * Evaluates the target list of "node" over "input".  If "vars" is given, the Vars
 * of "tlist" have been renumbered as positions in it.
 */
extern GvSource *gv_projection_create(PlanState *node, List *tlist, List *vars, GvWanted wanted,
									  GvSource *input);

#endif /* GV_PROJECTION_H */
