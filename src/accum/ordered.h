/*
 * ordered.h
 *		Aggregates that need their group's rows in order.  Private to this folder.
 */
#ifndef GV_ORDERED_H
#define GV_ORDERED_H

#include "accum/accumulator.h"

/* One transition state whose rows are collected, and the aggregates that share it. */
typedef struct GvOrdered
{
	List *aggnos;
	const GvRowFormat *format;
	int strict_args; /* rows with a NULL in so many leading arguments are dropped */

	/* If ranks.c computes all the aggregates. */
	bool ranks;
	char typalign;
} GvOrdered;

/* Reads the catalogs. */
extern GvOrdered *gv_ordered_create(AggState *aggstate, int transno);

/* Counts a group's rows, and adds them to the accumulator's sorter. */
extern const GvAggKernel gv_collector;

/* Runs the transition function over a group's rows, and returns the state. */
extern NullableDatum gv_ordered_state(GvAccumulator *acc, uint32 group);

/* Is this one of the server's own percentiles, or its mode? */
extern bool gv_is_rank_aggregate(const Aggref *aggref);

/* Computes all the aggregates of a state that "ranks", by aggno.  The group has "nrows". */
extern void gv_ranks_finalize(GvAccumulator *acc, uint32 group, int64 nrows, Datum *values,
							  bool *nulls);

#endif /* GV_ORDERED_H */
