/*
 * choice.h
 *		Whether to plan a statement again, and whether to use the result.
 */
#ifndef GV_CHOICE_H
#define GV_CHOICE_H

#include "planner/demand.h"
#include "planner/paths.h"

/* Is it so likely to be over in an instant that even setting up our node could show? */
extern bool gv_may_be_trivial(const PlannedStmt *first);

/* Given the server's plan and what was found in making it, which of our paths to add. */
extern GvPathKinds gv_paths_to_try(GvStatement *first, const GvOffer *offer);

/* Is the second plan, with our nodes in place, about as fast even if hardly a row comes? */
extern bool gv_cannot_lose_much(const PlannedStmt *first, const PlannedStmt *second);

#endif /* GV_CHOICE_H */
