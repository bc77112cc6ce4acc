/*
 * joins.h
 *		Whether to trade the server's merge joins and nested loops for batch hash joins.
 */
#ifndef GV_JOINS_H
#define GV_JOINS_H

#include "planner/demand.h"

/* Does it aggregate such a join, and could nobody tell if the rows came in another order? */
extern bool gv_has_joins_to_hash(GvStatement *first);

/* Both have our nodes in place.  The second was planned with nothing but hash joins. */
extern bool gv_hash_joins_win(GvStatement *first, GvStatement *second);

#endif /* GV_JOINS_H */
