/*
 * support.h
 *		What accumulators need in order to work with the server's functions.
 */
#ifndef GV_SUPPORT_H
#define GV_SUPPORT_H

#include "utils/array.h"
#include "utils/memutils.h"

#include "accum/accumulator.h"

/* An int8[] or float8[] in the server's layout, as a transition value. */
typedef struct GvWordArray
{
	ArrayType header;
	int length;
	int lower_bound;
	Datum words[GV_MAX_STATE_WORDS];
} GvWordArray;

/* Fills an array with "size" bytes of elements, and returns it. */
extern Datum gv_word_array(GvWordArray *array, Oid element_type, const void *words, Size size);

/*
 * Makes our memory for by-reference states the one that AggCheckCallContext()
 * reports, and returns it.
 */
extern MemoryContext gv_enter_aggregate(GvAccumulator *acc);

/* Memory for the litter of one row.  Whoever switches to it resets it. */
static inline MemoryContext
gv_row_memory(const GvAccumulator *acc)
{
	return acc->common->aggstate->tmpcontext->ecxt_per_tuple_memory;
}

static inline void
gv_reset_row_memory(const GvAccumulator *acc)
{
	MemoryContext memory = gv_row_memory(acc);

	/* Most rows leave nothing behind, and this test is much cheaper than the call. */
	if (!memory->isReset || memory->firstchild != NULL)
		MemoryContextReset(memory);
}

/*
 * Calls a builtin function of an internal state, which insists on being called
 * by an aggregate.  A null pointer for "state" stands for NULL.  The result must
 * not be NULL.
 */
extern Datum gv_call_support(GvAccumulator *acc, PGFunction function, Datum state, Datum arg);

/* The same for a state in the current memory context, where whatever it gains goes too. */
extern Datum gv_call_transiently(GvAccumulator *acc, PGFunction function, Datum state,
								 Datum arg);

/* A serialized internal state, as it is being written. */
typedef struct GvSerial
{
	bytea *result;
	char *next;
} GvSerial;

extern GvSerial gv_serial_begin(void);
extern void gv_serial_int64(GvSerial *serial, int64 value);

/* Takes what gv_numeric_digits() does. */
extern void gv_serial_number(GvSerial *serial, Datum numeric);

/* Writes how a state of numerics ends, given finite inputs whose largest scale is "scale". */
extern void gv_serial_tallies(GvSerial *serial, int64 count, int scale);

extern Datum gv_serial_end(GvSerial *serial);

/* The numeric average, with the server's choice of scale, of "count" values. */
extern Datum gv_numeric_average(int128 sum, int scale, int64 count);

#endif /* GV_SUPPORT_H */
