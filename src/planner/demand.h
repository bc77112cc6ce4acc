/*
 * demand.h
 *		What the rest of a statement does with each plan node's rows.
 */
#ifndef GV_DEMAND_H
#define GV_DEMAND_H

#include "nodes/plannodes.h"

/* How far a plan's rows are read, in rising order of doubt. */
typedef enum GvDemand
{
	GV_READS_ALL,
	GV_CALLER_DECIDES, /* all, if the statement's caller fetches all */
	GV_MAY_STOP,
} GvDemand;

/* A statement that is being walked. */
typedef struct GvStatement
{
	PlannedStmt *planned;
	GvDemand demand;  /* for the rows that it returns */
	List **decisions; /* for gv_note_decision(); NULL unless someone asks why */

	/* Found out at the first need. */
	bool examined;
	bool volatile_tree;
	bool volatile_subplans;
} GvStatement;

/* What the nodes above a plan do with its rows. */
typedef struct GvAbove
{
	GvStatement *statement;
	GvDemand demand;
	bool in_workers;
	bool shows_order; /* they end up in an aggregate such as array_agg, in this order */
	bool aggregated;  /* they go towards an aggregation, through the server's own nodes */
	int limit;		  /* no more than the first so many rows are used; 0 if unknown */
	const Sort *sort; /* if set, that is after this Sort, which has the same columns */

	/* The nodes that each row passes on its way to where reading may stop. */
	const Plan *parent;
	const struct GvAbove *further;
} GvAbove;

/* Returns the plan, or another to take its place. */
typedef Plan *(*GvPlanVisitor)(Plan *plan, const GvAbove *above, void *context);

/* Visits every node, children first.  The Agg that describes one of our nodes is left out. */
extern void gv_walk_statement(GvStatement *statement, GvPlanVisitor visit, void *context);

/* The greatest plan_node_id in use. */
extern int gv_last_node_id(GvStatement *statement);

static inline bool
gv_statement_writes(const GvStatement *statement)
{
	return statement->planned->commandType != CMD_SELECT || statement->planned->hasModifyingCTE;
}

/* Does the statement call a volatile function anywhere? */
extern bool gv_statement_is_volatile(GvStatement *statement);

/* May it call one, or fire a trigger, while this plan makes its rows? */
extern bool gv_plan_is_volatile(GvStatement *statement, Plan *plan);

/* May some row make the node itself raise an error? */
extern bool gv_node_may_fail(const Plan *plan);

/* Is each of its columns the one with that number in its input? */
extern bool gv_passes_columns_through(const Plan *plan);

/* Does this node return each group as soon as its input has moved past it? */
extern bool gv_streams_groups(const Plan *plan);

/*
 * Who could tell if such a node did all its work at once, by an error, a wait or
 * a changed setting.  GV_READS_ALL means that nobody could.
 */
extern GvDemand gv_who_needs_streaming(Plan *plan, const GvAbove *above);

#endif /* GV_DEMAND_H */
