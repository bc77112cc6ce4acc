/*
 * turns.h
 *		Letting the nodes of a large program take turns with a few columns.
 */
#ifndef GV_EVAL_TURNS_H
#define GV_EVAL_TURNS_H

#define GV_OWN_COLUMN (-1)

typedef struct GvColumnPlan
{
	int max_own; /* from here on, turns use common columns */
	int nown;	 /* nodes that have a column to themselves */
	int ncommon; /* columns that the others use in turn */
	int depth;	 /* how many turns that use those are being compiled */
	int next;	 /* the first common column that is free here */
} GvColumnPlan;

/* The turns of one node's children. */
typedef struct GvTurns
{
	GvColumnPlan *plan;
	int first; /* of the common columns that they use */
	int end;
	bool common; /* does the present turn use them? */
} GvTurns;

extern GvTurns gv_turns(GvColumnPlan *plan);

/* Bracket the making of nodes whose columns their parent reads at once, and never returns. */
extern void gv_turn_begin(GvTurns *turns);
extern void gv_turn_end(GvTurns *turns);

/* For a new node: the number of a common column, or GV_OWN_COLUMN. */
extern int gv_assign_column(GvColumnPlan *plan);

#endif /* GV_EVAL_TURNS_H */
