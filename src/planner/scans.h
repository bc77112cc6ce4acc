/*
 * scans.h
 *		Puts a GroupValuesScan over the filtered scans that no pipeline reads.
 */
#ifndef GV_PLANNER_SCANS_H
#define GV_PLANNER_SCANS_H

#include "planner/demand.h"

/* For a statement whose aggregations have been swapped. */
extern void gv_sieve_scans(GvStatement *statement);

#endif /* GV_PLANNER_SCANS_H */
