/*
 * heap_pages.h
 *		Filtering a heap scan's pages for a reader of whole tuples.
 */
#ifndef GV_HEAP_PAGES_H
#define GV_HEAP_PAGES_H

#include "source/scan.h"

/* What a sequential or bitmap heap scan may test of each tuple. */
extern Node *gv_scan_conditions(const Plan *plan);

extern bool gv_can_sieve(const Plan *plan, const GvInputRules *rules);

/* See gv_scan_create_sieve().  The tuples are on the scan descriptor's current page. */
extern GvSource *gv_sieve_create(ScanState *node, GvPassedTuples *passed,
								 GvSourceContext *context);

#endif /* GV_HEAP_PAGES_H */
