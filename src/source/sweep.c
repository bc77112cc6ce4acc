/*
 * sweep.c
 *		Fetching a coming page into the processor's cache, a little at a time.
 */
#include "postgres.h"

#include "source/sweep.h"

/* A part is a multiple of this, which divides any size of page. */
#define UNIT_BYTES ((Size) 4 * GV_CACHE_LINE_BYTES)

GvSweep gv_sweep;

void
gv_sweep_part(void)
{
	const char *next = gv_sweep.next;
	const char *end = next + Min(gv_sweep.part_bytes, gv_sweep.end - next);

	for (; next < end; next += UNIT_BYTES)
	{
#pragma GCC unroll 4
		for (Size offset = 0; offset < UNIT_BYTES; offset += GV_CACHE_LINE_BYTES)
			gv_prefetch_far(next + offset);
	}
	gv_sweep.next = next;
}

void
gv_sweep_page(const char *page)
{
	uint32 part_bytes = TYPEALIGN(UNIT_BYTES, Max(BLCKSZ / Max(gv_sweep.steps, 1), 1));

	while (gv_sweep.next != gv_sweep.end)
		gv_sweep_part();
	gv_sweep = (GvSweep){page, page + BLCKSZ, part_bytes};
}
