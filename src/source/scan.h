/*
 * scan.h
 *		A source that filters and decodes a table's tuples, whoever supplies them.
 */
#ifndef GV_SCAN_H
#define GV_SCAN_H

#include "source/deform.h"
#include "source/source.h"

/* Finds the tuples that a scan's snapshot sees.  Each supplier's struct begins with this. */
typedef struct GvSupplier
{
	GvSupply supply;

	/*
	 * Gives some tuples of one page, which stay valid until the next call, and says
	 * whether they need the recheck conditions.  Returns false at the end.
	 */
	bool (*next)(struct GvSupplier *supplier, GvTuples *tuples, bool *recheck);
} GvSupplier;

/* Compiles a source of a scan node's output: its quals, and then its target list. */
extern GvSource *gv_scan_create(ScanState *node, GvSupplier *supplier, List *recheck,
								GvWanted wanted, GvSourceContext *context);

#endif /* GV_SCAN_H */
