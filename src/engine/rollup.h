/*
 * rollup.h
 *		Finds a grouping set's groups from those of a finer set.
 */
#ifndef GV_ROLLUP_H
#define GV_ROLLUP_H

#include "engine/table.h"

/* Aggregates a batch of input that "finer" has just taken, and whose keys include the table's.
 */
extern void gv_rollup_consume(GvTable *table, const GvTable *finer,
							  const GvColumn *const *columns, int nrows);

#endif /* GV_ROLLUP_H */
