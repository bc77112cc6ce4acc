/*
 * index_cursor.h
 *		Stepping through the entries that an index or index-only scan finds.
 *
 * The scan descriptor is the node's own, so the server evaluates run-time keys,
 * shares a parallel scan, rescans and ends it.  An entry is described by that
 * descriptor, and stays current until its reader has taken it.  Only for so long
 * can it be killed, and does an index-only scan's pin hold VACUUM back.
 */
#ifndef GV_INDEX_CURSOR_H
#define GV_INDEX_CURSOR_H

#include "access/genam.h"
#include "access/relscan.h"

#include "base/refusal.h"
#include "source/scan.h"
#include "source/staging.h"
#include "source/visibility_map.h"

typedef enum GvIndexPosition
{
	GV_BEFORE_ENTRY,
	GV_ON_ENTRY,
	GV_AFTER_LAST_ENTRY, /* asked again, an index would start over */
} GvIndexPosition;

/* The suppliers of both kinds of scan begin with this. */
typedef struct GvIndexCursor
{
	GvSupplier supplier;
	ScanState *node;
	IndexScanDesc scan; /* NULL until the first entry after a rescan is asked for */
	ScanDirection direction;
	GvIndexPosition position;
	GvVisibilityMap map;
	GvStaging staging;

	/* For a nested loop, which may change "scan" at any step; see index_probes.c. */
	bool (*step)(struct GvIndexCursor *cursor);
	void *stepper;
	int origin;			 /* the tag of the current entry's row */
	bool first_row_only; /* visibility must be known before the next step */
	bool found_row;		 /* if so, the last entry had a visible row */
	int capacity;
} GvIndexCursor;

/* Can a supplier stand in for this IndexScan or IndexOnlyScan? */
extern GvRefusal gv_check_index_scan(const Plan *plan, const GvInputRules *rules);

extern Oid gv_scanned_index(const Plan *plan);
extern bool gv_scans_btree(const Plan *plan);

/* The conditions for the entries that the index is not sure of. */
extern List *gv_index_recheck_quals(const Plan *plan);

/* Allocates a zeroed struct that begins with a cursor. */
extern void *gv_index_cursor_alloc(Size size, const GvSupplierMethods *methods,
								   PlanState *node);

/* Compiles a source of the node's output. */
extern GvSource *gv_index_source_create(GvIndexCursor *cursor, GvWanted wanted,
										GvSourceContext *context);

/* These three do the cursor's part of the supplier's methods. */
extern void gv_index_cursor_open(GvSupplier *supplier, int nattributes);
extern void gv_index_cursor_rescan(GvSupplier *supplier);
extern void gv_index_cursor_release(GvSupplier *supplier);

/* Gets ready to step, and empties the staging page. */
extern void gv_index_cursor_resume(GvIndexCursor *cursor);

/* The node's descriptor, once the cursor has begun it. */
static inline IndexScanDesc
gv_index_own_scan(const ScanState *node)
{
	return IsA(node, IndexScanState) ? ((const IndexScanState *) node)->iss_ScanDesc
									 : ((const IndexOnlyScanState *) node)->ioss_ScanDesc;
}

static inline bool
gv_index_step(GvIndexCursor *cursor)
{
	return cursor->step != NULL ? cursor->step(cursor)
								: index_getnext_tid(cursor->scan, cursor->direction) != NULL;
}

/* Moves to the next entry, unless the current one is still to be taken.  False at the end. */
static inline bool
gv_index_find_entry(GvIndexCursor *cursor)
{
	if (cursor->position == GV_BEFORE_ENTRY)
		cursor->position = gv_index_step(cursor) ? GV_ON_ENTRY : GV_AFTER_LAST_ENTRY;
	return cursor->position == GV_ON_ENTRY;
}

static inline void
gv_index_take_entry(GvIndexCursor *cursor)
{
	cursor->position = GV_BEFORE_ENTRY;
}

static inline BlockNumber
gv_index_entry_block(const GvIndexCursor *cursor)
{
	return ItemPointerGetBlockNumberNoCheck(&cursor->scan->xs_heaptid);
}

#endif /* GV_INDEX_CURSOR_H */
