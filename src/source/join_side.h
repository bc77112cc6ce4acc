/*
 * join_side.h
 *		One input of a join, as batches of its keys followed by its other columns.
 */
#ifndef GV_SOURCE_JOIN_SIDE_H
#define GV_SOURCE_JOIN_SIDE_H

#include "expr/outputs.h"
#include "source/source.h"
#include "spill/block.h"

typedef struct GvJoinSide
{
	GvSourceInput *input;
	GvLayout layout;
	int *column_of;		 /* by attribute number - 1 */
	AttrNumber *attnos;	 /* by column, for those that are Vars */
	GvOutputs *computed; /* every column, if some key is not a Var; else NULL */

	const GvColumn **columns;
	Size bytes_per_row; /* of by-reference values, in the last batch */
	int peeked;			/* rows that the input has given, and nobody has taken */
} GvJoinSide;

/* Makes "node" an input of the join.  A Var among the keys serves for "vars" as well. */
extern void gv_join_side_init(GvJoinSide *side, GvSource *join, PlanState *join_node,
							  PlanState *node, List *keys, List *vars);

/* Has the input any row?  Reads one, and evaluates no key. */
extern bool gv_join_side_peek(GvJoinSide *side, Size bytes);

/* Fills "columns", and returns the number of rows: none at the end. */
extern int gv_join_side_next(GvJoinSide *side, GvBatchLimit limit);

/* For the join's methods.  They leave the input alone. */
extern void gv_join_side_rescan(GvJoinSide *side);
extern void gv_join_side_release(GvJoinSide *side);
extern List *gv_join_side_generic_exprs(const GvJoinSide *side);

#endif /* GV_SOURCE_JOIN_SIDE_H */
