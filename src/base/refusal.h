/*
 * refusal.h
 *		Why an aggregation is left to the server.
 */
#ifndef GV_REFUSAL_H
#define GV_REFUSAL_H

#include "nodes/pg_list.h"

typedef enum GvRefusal
{
	GV_ACCEPTED,

	/* The node could not give the server's answer. */
	GV_REFUSED_VOLATILE_ARGUMENT,
	GV_REFUSED_COMPLEX_ARGUMENT,
	GV_REFUSED_VOLATILE_TRANSITION,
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
	GV_REFUSED_SORTS_TWICE,
	GV_REFUSED_FEW_ROWS,
	GV_REFUSED_NOTHING_TO_GAIN,

	/* A plan beneath the node is read a row at a time. */
	GV_REFUSED_EXPRESSION,
	GV_REFUSED_ACCESS_METHOD,
	GV_REFUSED_DISTANCE_ORDER,
	GV_REFUSED_INPUT_MAY_FAIL,
	GV_REFUSED_PLAN_FORM,
	GV_REFUSED_LAX_OPERATOR,
	GV_REFUSED_CONDITION_MAY_FAIL,
} GvRefusal;

/* A part of a plan that is left to the server. */
typedef struct GvRefused
{
	const char *part; /* "a join", say */
	GvRefusal refusal;
} GvRefused;

extern List *gv_add_refused(List *refused, const char *part, GvRefusal refusal);

/* Tells the client of each, if groupvalues.report_refusals is on. */
extern void gv_report_refused(List *refused);

#endif /* GV_REFUSAL_H */
