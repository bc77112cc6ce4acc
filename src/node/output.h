/*
 * output.h
 *		Turns a table's groups into tuples.
 */
#ifndef GV_OUTPUT_H
#define GV_OUTPUT_H

#include "engine/engine.h"
#include "node/plan.h"

typedef struct GvOutput GvOutput;

/* "node" is where rejected groups are counted. */
extern GvOutput *gv_output_create(PlanState *node, const Agg *agg, const GvPlanOptions *options,
								  const GvAggregation *aggregation, GvEngine *engine);

/* Starts on a table, or on none. */
extern void gv_output_set_table(GvOutput *output, GvTable *table);

/* The next group that passes HAVING, projected; or NULL at the end of the table. */
extern TupleTableSlot *gv_output_next(GvOutput *output);

extern void gv_output_rescan(GvOutput *output);

/* The N of the top-N filter, or 0 if there is none. */
extern int gv_output_top_n(const GvOutput *output);

#endif /* GV_OUTPUT_H */
