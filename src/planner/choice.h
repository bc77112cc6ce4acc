/*
 * choice.h
 *		Whether to plan a statement again, and whether to use the result.
 */
#ifndef GV_CHOICE_H
#define GV_CHOICE_H

#include "planner/demand.h"
#include "planner/paths.h"

/* Does it read nothing but one table, which has too few rows for any of our nodes? */
extern bool gv_reads_one_tiny_table(const Query *query);

/* Is it so likely to be over in an instant that even setting up our node could show? */
extern bool gv_may_be_trivial(const PlannedStmt *first);

/* The ways in which it is worth planning again. */
typedef struct GvAttempts
{
	GvPathKinds paths;
	bool with_paths;	  /* and nothing else changed */
	bool with_hash_joins; /* and with the paths */
} GvAttempts;

/* Takes the server's plan, and what was found in making it. */
extern GvAttempts gv_choose_attempts(GvStatement *first, const GvOffer *offer);

/* Is the second plan, with our nodes in place, about as fast even if hardly a row comes? */
extern bool gv_cannot_lose_much(const PlannedStmt *first, const PlannedStmt *second);

#endif /* GV_CHOICE_H */
