/*
 * filter.h
 *		A source that applies a node's quals to another source.
 */
#ifndef GV_FILTER_H
#define GV_FILTER_H

#include "source/source.h"

/* A node's quals and target list, whose Vars are the columns of one input. */
typedef struct GvSelection
{
	PlanState *node;	/* that they belong to */
	PlanState *counted; /* where EXPLAIN looks for the rows removed */
	List *quals;
	List *tlist;
	List *vars; /* as for gv_projection_create() */
} GvSelection;

/* What making the wanted attributes needs of the input. */
extern GvWanted gv_selection_needs(const GvSelection *selection, GvWanted wanted);

/* Filters "input", and projects what is left. */
extern GvSource *gv_selection_create(const GvSelection *selection, GvWanted wanted,
									 GvSource *input);

#endif /* GV_FILTER_H */
