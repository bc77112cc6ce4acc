/*
 * sweep.c
 *		Fetching a coming page into the processor's cache, a little at a time.
 */
#include "postgres.h"

#include "source/sweep.h"

#define PART_BYTES Min(GV_SWEEP_BYTES, BLCKSZ)

GvSweep gv_sweep;

void
gv_sweep_part(void)
{
#pragma GCC unroll 32
	for (int offset = 0; offset < PART_BYTES; offset += GV_CACHE_LINE_BYTES)
		gv_prefetch_far(gv_sweep.next + offset);
	gv_sweep.next += PART_BYTES;
}

void
gv_sweep_page(const char *page)
{
	while (gv_sweep.next != gv_sweep.end)
		gv_sweep_part();
	gv_sweep = (GvSweep){page, page + BLCKSZ};
}
