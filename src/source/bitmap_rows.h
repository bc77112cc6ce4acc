/*
 * bitmap_rows.h
 *		Supplies the tuples of a bitmap heap scan whose table is in shared buffers.
 */
#ifndef GV_BITMAP_ROWS_H
#define GV_BITMAP_ROWS_H

#include "source/scan.h"

/* Returns NULL for any other scan, whose pages the server is better at finding. */
extern GvSupplier *gv_bitmap_rows_create(ScanState *node, GvCounters *counters);

#endif /* GV_BITMAP_ROWS_H */
