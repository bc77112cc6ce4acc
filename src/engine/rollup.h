/*
 * rollup.h
 *		Finds a grouping set's groups from those of a finer set.
 */
#ifndef GV_ROLLUP_H
#define GV_ROLLUP_H

#include "engine/table.h"

/* Aggregates a batch that "finer", which has all the table's keys, has just taken. */
extern void gv_rollup_consume(GvTable *table, const GvTable *finer,
							  const GvColumn *const *columns, int nrows);

#endif /* GV_ROLLUP_H */
