/*
 * top_n.h
 *		Drops the groups that a Sort and a LIMIT above would.
 */
#ifndef GV_TOP_N_H
#define GV_TOP_N_H

#include "engine/roles.h"
#include "node/plan.h"

typedef struct GvTopN GvTopN;

/*
 * Returns NULL if there is no bound, or if dropping a group could hide an error.
 * The sort keys that it keeps take no more than "max_bytes".
 */
extern GvTopN *gv_top_n_create(const Agg *agg, const GvPlanOptions *options, int capacity,
							   Size max_bytes);

extern int gv_top_n_bound(const GvTopN *top);

/* Narrows the groups first + row to those still in the running.  Litters the context. */
extern GvRows gv_top_n_filter(GvTopN *top, GvTable *table, uint32 first, GvRows rows);

extern void gv_top_n_rescan(GvTopN *top);

#endif /* GV_TOP_N_H */
