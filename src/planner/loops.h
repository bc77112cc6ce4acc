/*
 * loops.h
 *		Makes more nested loops fit to probe their index for a batch of rows at once.
 */
#ifndef GV_LOOPS_H
#define GV_LOOPS_H

#include "planner/demand.h"

/* Our nodes must be in place. */
extern void gv_lift_loop_filters(GvStatement *statement);

#endif /* GV_LOOPS_H */
