/*
 * swap.h
 *		Puts the node in the place of a finished plan's Agg nodes.
 */
#ifndef GV_SWAP_H
#define GV_SWAP_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

/* What the swap needs to know of the query that a plan was made for. */
typedef struct GvOrigin
{
	Query *query;
	bool is_cursor;
	bool known_volatile;
} GvOrigin;

/* To be called before the query is planned. */
extern GvOrigin gv_note_origin(Query *query, int cursor_options);

extern void gv_swap_aggregates(PlannedStmt *statement, const GvOrigin *origin);

#endif /* GV_SWAP_H */
