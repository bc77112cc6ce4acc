/*
 * lookup.h
 *		IN and NOT IN over the rows of a hashed subquery.
 */
#ifndef GV_EVAL_LOOKUP_H
#define GV_EVAL_LOOKUP_H

#include "eval/tree.h"

/* A subquery's values.  Reading a plan and hashing its rows is a job for source/. */
typedef struct GvMembers
{
	/* Reads the subquery, unless that has been done since its parameters last changed. */
	void (*refresh)(struct GvMembers *members);

	/* Narrows rows, in which "values" is not NULL, to those that are members or are not. */
	GvRows (*select)(struct GvMembers *members, const GvColumn *values, GvRows rows,
					 bool present, uint16 *buffer);

	bool has_values;
	bool has_null;
} GvMembers;

typedef struct GvSubqueries
{
	/* Returns NULL to leave this SubPlan to the server. */
	GvMembers *(*members_of)(struct GvSubqueries *subqueries, const SubPlan *subplan);
} GvSubqueries;

/* "scalar" is the left side of the SubPlan's test. */
extern GvExpr *gv_lookup_create(const SubPlan *source, GvMembers *members, GvExpr *scalar,
								bool negated);

#endif /* GV_EVAL_LOOKUP_H */
