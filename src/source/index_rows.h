/*
 * index_rows.h
 *		Supplies the tuples of an index scan.
 */
#ifndef GV_INDEX_ROWS_H
#define GV_INDEX_ROWS_H

#include "source/index_cursor.h"

extern GvIndexCursor *gv_index_rows_create(PlanState *node);

#endif /* GV_INDEX_ROWS_H */
