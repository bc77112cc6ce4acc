/*
 * refusal.h
 *		Why a part of a plan is left to the server.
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
	GV_REFUSED_CLAIMED,

	/* A plan that sorts is not traded for one that hashes. */
	GV_REFUSED_OTHER_ERRORS,
	GV_REFUSED_COULD_LOSE,

	/* A Sort is not thinned to each group's first rows. */
	GV_REFUSED_UNBOUNDED_WINDOW,
	GV_REFUSED_WINDOW_OUTPUT,
	GV_REFUSED_WINDOW_BOUND,
	GV_REFUSED_NO_SORT,
	GV_REFUSED_NO_ORDER,

	/* A plan beneath the node is read a row at a time. */
	GV_REFUSED_EXPRESSION,
	GV_REFUSED_VOLATILE_EXPRESSION,
	GV_REFUSED_VOLATILE_BESIDE_SUBQUERY,
	GV_REFUSED_ACCESS_METHOD,
	GV_REFUSED_DISTANCE_ORDER,
	GV_REFUSED_INPUT_MAY_FAIL,
	GV_REFUSED_PLAN_FORM,
	GV_REFUSED_LAX_OPERATOR,
	GV_REFUSED_CONDITION_MAY_FAIL,
	GV_REFUSED_SHARED_TABLE,
	GV_REFUSED_JOIN_TYPE,
	GV_REFUSED_FIRST_MATCH,
	GV_REFUSED_COMPUTED_KEY,
	GV_REFUSED_UNPARAMETERIZED,
	GV_REFUSED_INNER_SIDE,

	/* Nobody offers us the part. */
	GV_REFUSED_SWITCHED_OFF,
	GV_REFUSED_NOT_AGGREGATED,
	GV_REFUSED_SET_OPERATION,
	GV_REFUSED_IN_SUBQUERY,
} GvRefusal;

/* What was decided of a plan node, or of a whole PlannedStmt. */
typedef struct GvDecision
{
	const void *subject;
	GvRefusal refusal;
} GvDecision;

/* Adds to a list of GvDecisions.  If nobody asks for them, "decisions" is NULL. */
extern void gv_note_decision(List **decisions, const void *subject, GvRefusal refusal);

/* The last that was noted of the subject, or NULL. */
extern const GvDecision *gv_find_decision(List *decisions, const void *subject);

/* A sentence for the user. */
extern const char *gv_refusal_text(GvRefusal refusal);

#endif /* GV_REFUSAL_H */
