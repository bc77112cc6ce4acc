/*
 * clustered.h
 *		The store for input in which equal keys arrive together.
 */
#ifndef GV_CLUSTERED_H
#define GV_CLUSTERED_H

#include "keys/store.h"

extern GvGroups *gv_clustered_create(int capacity);

/*
 * Finds where groups begin in a new batch of "nrows", and returns the last
 * such row, or -1.  Call it before looking up any part of the batch.
 */
extern int gv_clustered_split(GvGroups *groups, const GvColumn *const *columns, int nrows);

#endif /* GV_CLUSTERED_H */
