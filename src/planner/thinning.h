/*
 * thinning.h
 *		Finds the Sorts of whose rows only each group's first few are used.
 */
#ifndef GV_THINNING_H
#define GV_THINNING_H

#include "planner/demand.h"

/* A quick test: false if the node is sure to be no use to gv_thin_sorts(). */
extern bool gv_may_take_firsts(const Plan *plan);

/* Puts a GroupValuesFirsts node beneath each such Sort of a finished statement. */
extern void gv_thin_sorts(GvStatement *statement);

#endif /* GV_THINNING_H */
