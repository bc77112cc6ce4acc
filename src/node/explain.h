/*
 * explain.h
 *		What EXPLAIN shows for a GroupValuesAgg node.
 */
#ifndef GV_EXPLAIN_H
#define GV_EXPLAIN_H

#include "node/node.h"

extern void gv_node_explain(CustomScanState *state, List *ancestors, ExplainState *es);

#endif /* GV_EXPLAIN_H */
