/*
 * having.h
 *		Applies the simple comparisons of HAVING to a batch of groups.
 */
#ifndef GV_HAVING_H
#define GV_HAVING_H

#include "engine/roles.h"

typedef struct GvHaving GvHaving;

/* NULL unless the quals begin with an aggregate compared to a constant or a parameter. */
extern GvHaving *gv_having_create(PlanState *node, List *quals, int capacity);

/* Are all the quals that simple? */
extern bool gv_having_is_complete(const GvHaving *having);

/* Narrows the groups first + row to those that pass.  Litters the current memory context. */
extern GvRows gv_having_filter(GvHaving *having, GvTable *table, uint32 first, GvRows rows);

extern void gv_having_rescan(GvHaving *having);

#endif /* GV_HAVING_H */
