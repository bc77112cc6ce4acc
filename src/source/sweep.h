/*
 * sweep.h
 *		Fetching a coming page into the processor's cache, a little at a time.
 *
 * Memory is a scan's bottleneck, and a processor has few misses under way.  Asked for a
 * whole page at once, it stalls or drops the requests.  So each step of the work on one
 * page asks for an equal part of a later one, and the waiting is hidden.  A page is
 * expected to take as many steps as the last.
 *
 * There is one sweep in a process.  It is only a hint, so scans may disturb each other's.
 */
#ifndef GV_SWEEP_H
#define GV_SWEEP_H

#include "base/prefetch.h"

typedef struct GvSweep
{
	const char *next;
	const char *end;
	uint32 part_bytes;
	uint32 steps; /* since the page was begun */
} GvSweep;

extern GvSweep gv_sweep;

extern void gv_sweep_part(void);

/* Finishes the last page, and turns to this one. */
extern void gv_sweep_page(const char *page);

static inline void
gv_sweep_on(void)
{
	gv_sweep.steps++;
	if (gv_sweep.next != gv_sweep.end)
		gv_sweep_part();
}

#endif /* GV_SWEEP_H */
