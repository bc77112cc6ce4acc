/*
 * volatility.h
 *		The volatility of the functions that an aggregate calls for each row.
 */
#ifndef GV_VOLATILITY_H
#define GV_VOLATILITY_H

#include "nodes/plannodes.h"

/* Has its transition function, or what combines its states, this volatility? */
extern bool gv_step_has_volatility(const Aggref *aggref, char volatility);

/* For an Agg with volatile steps: would the node call them as the server does, unobserved? */
extern bool gv_keeps_volatile_order(const PlannedStmt *planned, Agg *agg);

#endif /* GV_VOLATILITY_H */
