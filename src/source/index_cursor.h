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
} GvIndexCursor;

/* Can a supplier stand in for this IndexScan or IndexOnlyScan? */
extern GvRefusal gv_check_index_scan(const Plan *plan, const GvInputRules *rules);

/* The conditions for the entries that the index is not sure of. */
extern List *gv_index_recheck_quals(const Plan *plan);

/* Allocates a zeroed struct that begins with a cursor. */
extern void *gv_index_cursor_alloc(Size size, const GvSupplierMethods *methods,
								   PlanState *node);

/* These three do the cursor's part of the supplier's methods. */
extern void gv_index_cursor_open(GvSupplier *supplier, int nattributes);
extern void gv_index_cursor_rescan(GvSupplier *supplier);
extern void gv_index_cursor_release(GvSupplier *supplier);

/* Gets ready to step, and empties the staging page. */
extern void gv_index_cursor_resume(GvIndexCursor *cursor);

/* Moves to the next entry, unless the current one is still to be taken.  False at the end. */
static inline bool
gv_index_find_entry(GvIndexCursor *cursor)
{
	if (cursor->position == GV_BEFORE_ENTRY)
		cursor->position = index_getnext_tid(cursor->scan, cursor->direction) != NULL
							   ? GV_ON_ENTRY
							   : GV_AFTER_LAST_ENTRY;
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
