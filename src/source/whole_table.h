/*
 * whole_table.h
 *		Reading the whole table in the place of a bitmap that would name much of it.
 */
#ifndef GV_WHOLE_TABLE_H
#define GV_WHOLE_TABLE_H

#include "source/scan.h"

/* A smaller table would not repay its sample. */
#define GV_WHOLE_TABLE_MIN_PAGES 256

/* Could these index conditions be tested on all of a table, cheaply and without an error? */
extern bool gv_can_test_every_row(List *conditions);

/* Is it worth finding out, for this scan? */
extern bool gv_may_read_whole_table(ScanState *node);

/*
 * Makes a supplier that chooses between the two.  The sequential one reads through
 * *desc, which this one begins and ends.
 */
extern GvSupplier *gv_whole_table_create(ScanState *node, GvSupplier *bitmap,
										 GvSupplier *sequential, TableScanDesc *desc,
										 GvCounters *counters);

#endif /* GV_WHOLE_TABLE_H */
