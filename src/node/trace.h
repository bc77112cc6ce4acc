/*
 * trace.h
 *		A record of the nodes that have run, for tests.
 */
#ifndef GV_TRACE_H
#define GV_TRACE_H

#include "nodes/execnodes.h"

#include "base/counters.h"

/* With the line breaks of EXPLAIN's JSON, a description is under a quarter of this. */
#define GV_TRACE_DESCRIPTION_BYTES 4096

/* One node in one process. */
typedef struct GvTraceEntry
{
	GvCounters counters;
	char description[GV_TRACE_DESCRIPTION_BYTES]; /* JSON members; empty until the node runs */
} GvTraceEntry;

extern void gv_define_trace_settings(void);

/* For a node that is starting.  Returns NULL unless tracing is on and the trace has room. */
extern GvTraceEntry *gv_trace_add(void);

/* Replaces the description with what the node's EXPLAIN method would now show. */
extern void gv_trace_describe(GvTraceEntry *entry, CustomScanState *node);

static inline void
gv_trace(GvTraceEntry *entry, CustomScanState *node)
{
	if (unlikely(entry != NULL))
		gv_trace_describe(entry, node);
}

#endif /* GV_TRACE_H */
