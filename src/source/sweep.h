/*
 * sweep.h
 *		Fetching a coming page into the processor's cache, a little at a time.
 *
 * Memory is a scan's bottleneck.  Asking for a whole page at once stalls until most
 * of it has arrived, since a processor has few misses under way.  So each step of the
 * work on one page asks for a part of a later one, and the waiting is hidden.
 *
 * There is one sweep in a process.  It is only a hint, so scans may disturb each other's.
 */
#ifndef GV_SWEEP_H
#define GV_SWEEP_H

#include "base/prefetch.h"

/* About as many lines as a processor fetches at once. */
#define GV_SWEEP_BYTES (32 * GV_CACHE_LINE_BYTES)

typedef struct GvSweep
{
	const char *next;
	const char *end;
} GvSweep;

extern GvSweep gv_sweep;

extern void gv_sweep_part(void);

/* Finishes the last page, and turns to this one. */
extern void gv_sweep_page(const char *page);

static inline void
gv_sweep_on(void)
{
	if (gv_sweep.next != gv_sweep.end)
		gv_sweep_part();
}

#endif /* GV_SWEEP_H */
