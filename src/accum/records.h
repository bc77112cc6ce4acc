/*
 * records.h
 *		The inside of GvStates, shared by states.c, which fills the records, and
 *		results.c, which reads them.
 */
#ifndef GV_RECORDS_H
#define GV_RECORDS_H

#include "accum/accumulator.h"
#include "memory/array.h"

#define GV_GROUPS_PER_WORD 64
#define GV_NO_BITMAP (-1)

/* An update that waits for gv_states_end_updates(). */
typedef struct GvPending
{
	GvRows rows; /* those still to come */
	uint16 *buffer;
	const GvColumn *args[FLEXIBLE_ARRAY_MEMBER];
} GvPending;

/* One transition state. */
typedef struct GvTransition
{
	GvAccumulator acc;
	GvAdvance update;
	bool unbounded;
	int strict_args;	/* rows with a NULL in so many leading arguments are dropped */
	GvPending *pending; /* only if it is one of several that are volatile */

	/* For a state that is a bare Datum and is NULL until its first row: */
	int bitmap;		/* its word in an element of "filled", or GV_NO_BITMAP */
	uint32 nfilled; /* how many of its bits are set */
} GvTransition;

/* How one aggregate's result is made. */
typedef struct GvFinalizer
{
	GvTransition *transition;
	AggStatePerAgg peragg;
	GvResult shortcut; /* or NULL */
	bool verbatim;	   /* the result is the Datum in the record */
} GvFinalizer;

struct GvStates
{
	GvCommon common;
	int ntransitions;
	GvTransition *transitions; /* by transno */
	List *interleaved;		   /* those that have "pending" */
	int nfinalizers;
	GvFinalizer *finalizers; /* by aggno */

	GvArray records;
	Datum *initial_record;
	GvArray filled; /* for each GV_GROUPS_PER_WORD groups, a word of each bitmap */

	int capacity;
	int npointed;	   /* the leading rows that point at common.only_record */
	uint16 *selection; /* scratch for dropping NULLs */

	/* The aggregate context's children; see gv_states_outside_bytes(). */
	Size measured_bytes;
	Size unmeasured_bytes;
	MemoryContext newest_child; /* only ever compared: it may be gone */
	uint64 rows_since_measured;
};

static inline uint64 *
gv_filled_word(const GvArray *filled, int bitmap, uint32 group)
{
	return (uint64 *) gv_array_at(filled, group / GV_GROUPS_PER_WORD) + bitmap;
}

static inline uint64
gv_filled_bit(uint32 group)
{
	return UINT64CONST(1) << (group % GV_GROUPS_PER_WORD);
}

#endif /* GV_RECORDS_H */
