/*
 * workers.h
 *		Does without parallel workers where they would take longer to start than we to finish.
 */
#ifndef GV_WORKERS_H
#define GV_WORKERS_H

#include "planner/demand.h"

/* Our nodes must be in place. */
extern void gv_spare_workers(GvStatement *statement);

#endif /* GV_WORKERS_H */
