/*
 * rollup.h
 *		Finds a grouping set's groups from those of a finer set.
 */
#ifndef GV_ROLLUP_H
#define GV_ROLLUP_H

#include "engine/table.h"

/* Is gv_table_consume() for a batch that "finer", which has all the keys, has just taken. */
extern GvRows gv_rollup_consume(GvTable *table, const GvTable *finer,
								const GvColumn *const *columns, int nrows);

#endif /* GV_ROLLUP_H */
