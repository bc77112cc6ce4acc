/*
 * handover.h
 *		Leaving a correlated aggregate's scans to the server while they are tiny.
 */
#ifndef GV_HANDOVER_H
#define GV_HANDOVER_H

#include "nodes/plannodes.h"

#include "base/counters.h"

typedef struct GvHandover
{
	bool possible;
	bool active;	/* the server's Agg runs the current scan */
	int64 balance;	/* what batches have gained lately */
	int64 progress; /* the work that had been done when the current scan began */
} GvHandover;

/* Could the server's Agg and our node take turns over this one's input? */
extern bool gv_can_hand_over(const Agg *agg);

extern void gv_handover_init(GvHandover *handover, const Agg *agg);

/* Around each scan that we run. */
extern void gv_handover_begin_scan(GvHandover *handover, const GvCounters *counters);
extern void gv_handover_end_scan(GvHandover *handover, const GvCounters *counters);

/* Sets "active" for the next scan. */
extern void gv_handover_rescan(GvHandover *handover, GvCounters *counters);

#endif /* GV_HANDOVER_H */
