/*
 * values.h
 *		One column's value for each group: what the group's first row had.
 */
#ifndef GV_VALUES_H
#define GV_VALUES_H

#include "batch/batch.h"
#include "memory/array.h"

typedef struct GvValues
{
	GvColumnType type;
	GvArray cells;
	GvArray nulls; /* empty until the first NULL */
	bool nullable;
} GvValues;

extern void gv_values_init(GvValues *values, GvColumnType type, GvArena *arena, int capacity);
extern void gv_values_reset(GvValues *values);

/* Chooses the cells' width from a sample of rows, while there is no group yet. */
extern void gv_values_fit_cells(GvValues *values, const GvColumn *column, GvRows rows);

/* The most that appending these rows, or some of them, would take from the arena. */
extern Size gv_values_bytes_needed(const GvValues *values, uint32 ngroups,
								   const GvColumn *column, GvRows rows);

/* Stores row rows[i] as the group ngroups + i. */
extern void gv_values_append(GvValues *values, uint32 ngroups, const GvColumn *column,
							 const uint16 *rows, int count);

/* Prepares for gathering from groups that are in no order. */
extern void gv_values_prefetch(const GvValues *values, const uint32 *ids, GvRows rows);

/* Fills each selected row of "result" from the group ids[row]. */
extern void gv_values_gather(const GvValues *values, const uint32 *ids, GvRows rows,
							 GvColumn *result);

#endif /* GV_VALUES_H */
