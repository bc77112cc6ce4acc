/*
 * eligibility.h
 *		What the node can compute exactly.  Paths and finished plans ask alike.
 */
#ifndef GV_ELIGIBILITY_H
#define GV_ELIGIBILITY_H

#include "nodes/plannodes.h"

#include "base/refusal.h"

typedef struct GvAggregatesInfo
{
	GvRefusal refusal;
	int nkernels;
	int ngeneric;
	int ndistinct;		 /* that are hashed */
	List *collecting;	 /* an Aggref for each state whose rows are collected and sorted */
	bool mergeable;		 /* all states can go through the exchange */
	bool shows_order;	 /* some result may depend on the order of the rows, beyond rounding */
	bool shows_ties;	 /* the same, but only for rows that tie in an ORDER BY */
	bool unbounded;		 /* some state may grow with its group's rows */
	bool volatile_steps; /* see volatility.c */
} GvAggregatesInfo;

/* Examines the aggregates of a target list and HAVING, for so many grouping sets. */
extern GvAggregatesInfo gv_examine_aggregates(List *tlist, Node *having, int nsets);

/* Of an Agg's aggregates, with their arguments and FILTERs: is this true of any? */
extern bool gv_shows_input_order(const Plan *agg);
extern bool gv_aggregates_may_fail(const Plan *agg);
extern bool gv_aggregates_are_mutable(const Plan *agg);

/* Would hashing find the groups that sorting does, by this equality and the key's collation? */
extern bool gv_hashing_matches_sorting(Oid equality, Node *key);

/* May we hash a plan's rows by these of its columns, where the server sorts them? */
extern GvRefusal gv_check_hashing(const Plan *input, int nkeys, const AttrNumber *attnos,
								  const Oid *equalities);

/* Would a hash join find the matches that any other kind does? */
extern bool gv_hashing_finds_matches(const HashJoin *join);

/* Does an aggregate among these expressions call a volatile function? */
extern bool gv_has_volatile_aggregate(Node *exprs);

#endif /* GV_ELIGIBILITY_H */
