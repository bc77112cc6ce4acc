/*
 * scan.h
 *		A source that filters and decodes a table's tuples, whoever supplies them.
 */
#ifndef GV_SCAN_H
#define GV_SCAN_H

#include "source/deform.h"
#include "source/source.h"

typedef struct GvSupplier GvSupplier;

/* All but "next" are optional. */
typedef struct GvSupplierMethods
{
	GvSupply supply;

	/* Allocates in the current memory context.  Only so many leading attributes are read. */
	void (*open)(GvSupplier *supplier, int nattributes);

	/*
	 * Gives some tuples of one page, which stay valid until the next call, and says
	 * whether they need the recheck conditions.  Returns false at the end.  It need
	 * not look for more than "most", but may give more.
	 */
	bool (*next)(GvSupplier *supplier, int most, GvTuples *tuples, bool *recheck);

	void (*rescan)(GvSupplier *supplier);

	/* Drops its pins.  The memory of "open" is about to go. */
	void (*release)(GvSupplier *supplier);
} GvSupplierMethods;

/* Finds the tuples that a scan's snapshot sees.  Each supplier's struct begins with this. */
struct GvSupplier
{
	const GvSupplierMethods *methods;
	uint16 *origins; /* if set, receives the tags of each batch's rows */
	GvSource *scan;	 /* that it supplies */
};

/* Compiles a source of a scan node's output: its quals, and then its target list. */
extern GvSource *gv_scan_create(ScanState *node, GvSupplier *supplier, List *recheck,
								GvWanted wanted, GvSourceContext *context);

/* For a supplier's "next": how many of these tuples would pass the recheck conditions? */
extern int gv_scan_count_rechecked(GvSupplier *supplier, GvTuples tuples);

/* Tuples of the supplier's current page. */
typedef struct GvPassedTuples
{
	OffsetNumber lines[MaxHeapTuplesPerPage];
} GvPassedTuples;

/*
 * Compiles only the quals.  A batch has no columns: it is those tuples of one page
 * that pass, however few rows were asked for.  The capacity must hold a whole page.
 */
extern GvSource *gv_scan_create_sieve(ScanState *node, GvSupplier *supplier, List *recheck,
									  GvPassedTuples *passed, GvSourceContext *context);

#endif /* GV_SCAN_H */
