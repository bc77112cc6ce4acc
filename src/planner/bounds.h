/*
 * bounds.h
 *		What can be said of a finished plan however wrong its estimates are.
 */
#ifndef GV_BOUNDS_H
#define GV_BOUNDS_H

#include "nodes/plannodes.h"

/* What it costs even if no row passes any condition.  Our nodes count as they will run. */
extern Cost gv_least_cost(const PlannedStmt *statement, Plan *plan);

/* The same for the whole statement, with each subplan run once. */
extern Cost gv_least_total_cost(const PlannedStmt *statement);

/* The bytes that it writes to temporary files, if every row passes or else as estimated. */
extern double gv_disk_bytes(const PlannedStmt *statement, Plan *plan, bool worst_case);

/* Does this node group rows that come in order anyway, where hashing them might spill? */
extern bool gv_streaming_spares_disk(const PlannedStmt *statement, Plan *plan);

#endif /* GV_BOUNDS_H */
