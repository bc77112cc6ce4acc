/*
 * visible.h
 *		Which tuples of a heap page a snapshot sees.
 */
#ifndef GV_VISIBLE_H
#define GV_VISIBLE_H

#include "access/heapam.h"

#include "source/deform.h"

/*
 * Does to a sequential scan's current page what the server would: prunes it, sets hint
 * bits and notes serializable conflicts.  The result lasts for as long as the pin.
 */
extern GvTuples gv_visible_tuples(HeapScanDesc heap);

#endif /* GV_VISIBLE_H */
