/*
 * index_only.h
 *		Supplies the tuples of an index-only scan.
 */
#ifndef GV_INDEX_ONLY_H
#define GV_INDEX_ONLY_H

#include "source/index_cursor.h"

extern GvIndexCursor *gv_index_only_create(PlanState *node);

#endif /* GV_INDEX_ONLY_H */
