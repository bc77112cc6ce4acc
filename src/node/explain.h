/*
 * explain.h
 *		What EXPLAIN shows for a GroupValuesAgg node.
 */
#ifndef GV_EXPLAIN_H
#define GV_EXPLAIN_H

#include "node/node.h"

extern void gv_node_explain(CustomScanState *state, List *ancestors, ExplainState *es);

/* The parts that other nodes show too. */
extern const char *gv_source_name(const GvSourceInfo *source);
extern void gv_explain_counters(const GvCounters *counters, ExplainState *es);

#endif /* GV_EXPLAIN_H */
