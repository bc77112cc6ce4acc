/*
 * display.h
 *		Keeps what EXPLAIN says of the server's nodes true, once ours stand among them.
 */
#ifndef GV_DISPLAY_H
#define GV_DISPLAY_H

#include "planner/demand.h"

/* For a statement to which nodes of ours have just been added. */
extern void gv_mend_display(GvStatement *statement);

#endif /* GV_DISPLAY_H */
