/*
 * wide_ranges.h
 *		Reads a wide range of an index through a bitmap, so that it can become a page scan.
 */
#ifndef GV_WIDE_RANGES_H
#define GV_WIDE_RANGES_H

#include "planner/demand.h"

/* Our nodes must be in place. */
extern void gv_replace_wide_ranges(GvStatement *statement);

#endif /* GV_WIDE_RANGES_H */
