/*
 * refusal.h
 *		Why an aggregation is left to the server.
 */
#ifndef GV_REFUSAL_H
#define GV_REFUSAL_H

typedef enum GvRefusal
{
	GV_ACCEPTED,

	/* The node could not give the server's answer. */
	GV_REFUSED_ORDERED_AGGREGATE,
	GV_REFUSED_VOLATILE_ARGUMENT,
	GV_REFUSED_COMPLEX_ARGUMENT,
	GV_REFUSED_VOLATILE_TRANSITION,
	GV_REFUSED_ORDERED_DISTINCT,
	GV_REFUSED_UNHASHABLE,
	GV_REFUSED_TOO_MANY_TABLES,
	GV_REFUSED_MAY_STOP_EARLY,
	GV_REFUSED_VOLATILE_QUERY,
	GV_REFUSED_VOLATILE_INPUT,
	GV_REFUSED_SORTED_PLAN,
	GV_REFUSED_ORDER_SHOWS,

	/* It could, but would not help. */
	GV_REFUSED_HASHING_DISABLED,
	GV_REFUSED_UNBOUNDED_STATE,
	GV_REFUSED_MIGHT_SPILL,
	GV_REFUSED_FEW_ROWS,
	GV_REFUSED_NOTHING_TO_GAIN,

	/* A plan beneath the node is read a row at a time. */
	GV_REFUSED_EXPRESSION,
	GV_REFUSED_ACCESS_METHOD,
	GV_REFUSED_DISTANCE_ORDER,
	GV_REFUSED_PLAN_FORM,
} GvRefusal;

/* Tells the client, if groupvalues.report_refusals is on. */
extern void gv_report_refusal(GvRefusal refusal);

#endif /* GV_REFUSAL_H */
