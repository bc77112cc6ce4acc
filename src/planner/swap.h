/*
 * swap.h
 *		Puts the node in the place of a finished plan's Agg nodes.
 */
#ifndef GV_SWAP_H
#define GV_SWAP_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

extern void gv_swap_aggregates(PlannedStmt *statement, Query *query, int cursor_options);

#endif /* GV_SWAP_H */
