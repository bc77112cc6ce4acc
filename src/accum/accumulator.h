/*
 * accumulator.h
 *		What runs one transition state: the interface between states.c and the
 *		kernels.  Private to this folder.
 *
 * A kernel is a table of methods over a few words in each group's record.  It
 * never sees a NULL argument, and it starts from an identity, so its loop is a
 * bare fold.  sum(integer), for one, is no more than this:
 *
 *		static inline Datum
 *		add_int4(Datum sum, Datum value)
 *		{
 *			return sum + DatumGetInt32(value);
 *		}
 *
 *		static void
 *		sum_int4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
 *		{
 *			gv_fold_datums(acc, args[0], rows, add_int4);
 *		}
 *
 * with a GvAggKernel that names it, and a line in registry.c.
 *
 * A kernel mirrors only the common case.  At the edges, such as overflow and
 * NaN, it hands the row to the server's own function, so that results and
 * errors there are the server's by construction.
 */
#ifndef GV_ACCUMULATOR_H
#define GV_ACCUMULATOR_H

#include "executor/nodeAgg.h"

#include "accum/states.h"
#include "batch/collation.h"

/* The largest state is that of the two-argument float aggregates. */
#define GV_MAX_STATE_WORDS 6

typedef struct GvShelf GvShelf;

/* What the accumulators of one GvStates have in common. */
typedef struct GvCommon
{
	AggState *aggstate;
	GvCounters *counters;
	ExprContext *aggcontext;	/* for by-reference states; NULL until one is needed */
	ExprContext *group_context; /* the same for ordered states, which last for one group */
	GvShelf *shelf;				/* NULL if states may grow as they like */
	uint32 ngroups;
	const uint32 *ids; /* of the located rows, by row number */
	char **records;	   /* likewise */
	char *only_record; /* set if there is just one group */
} GvCommon;

typedef struct GvAccumulator
{
	const struct GvAggKernel *kernel;
	GvCommon *common;
	AggStatePerTrans pertrans;
	Size offset;			/* of the state in a record */
	bool may_fail;			/* some group's final function could raise an error */
	GvTextOrder text_order; /* of the aggregate's collation */

	/* Only if its rows are collected; see ordered.c. */
	const struct GvOrdered *ordered;
	GvSorter *sorter;
} GvAccumulator;

typedef void (*GvAdvance)(GvAccumulator *acc, const GvColumn *const *args, GvRows rows);

/* Makes a value from one state, in the current memory context. */
typedef NullableDatum (*GvResult)(GvAccumulator *acc, void *state);

/* A way to a final function's result that does not build the server's state. */
typedef struct GvShortcut
{
	Oid finalfn;
	GvResult result;
} GvShortcut;

typedef struct GvAggKernel
{
	int size;		/* of the state: a whole number of Datums */
	Datum identity; /* the state's first word before any row; the others are zero */
	bool decimal_args;
	bool order_free;
	bool compares_text;
	bool unbounded; /* a state points to memory, of any size */

	GvAdvance update;

	/* Takes one column of exported states.  NULL for the generic accumulator. */
	GvAdvance merge;

	/*
	 * Exports a state that points to memory, as a varlena.  Without this method
	 * a state travels as it is: by value if it is one word, else by reference.
	 */
	GvResult flatten;

	/*
	 * The server's transition value.  Without this method the state is that very
	 * Datum, and states.c keeps track of whether it is still NULL.
	 */
	GvResult transition_value;

	/* If set, transition_value gives the serialized form, which this function reads. */
	PGFunction deserialize;

	GvShortcut shortcuts[2];

	/* Optional: a cheaper update, for a state that nothing but the shortcuts will read. */
	GvAdvance lean_update;
} GvAggKernel;

#define GV_NULL_RESULT ((NullableDatum){.isnull = true})

static inline NullableDatum
gv_result(Datum value)
{
	return (NullableDatum){.value = value};
}

/* The state of the group that a located row belongs to. */
static inline void *
gv_state_of(const GvAccumulator *acc, int row)
{
	return acc->common->records[row] + acc->offset;
}

/* Advances a state by one row of up to two columns.  The state may be a copy. */
typedef void (*GvStep)(GvAccumulator *acc, void *state, const GvColumn *args, int row);

/* The last two arguments of gv_fold().  A local of the right type can live in registers. */
#define GV_STATE(type) &(type){0}, sizeof(type)

/*
 * Applies "step" to each row in order.  "nargs" and "step" must be literals.
 *
 * These loops are so short that their own upkeep is half of the cost, hence the
 * unrolling, and a version that does without the selection.
 */
static pg_attribute_always_inline void
gv_fold(GvAccumulator *acc, const GvColumn *const *args, GvRows rows, int nargs, GvStep step,
		void *local_state, Size size)
{
	/* Local copies, which the stores to states cannot be suspected of changing. */
	const GvColumn columns[2] = {*args[0], *args[nargs - 1]};
	char *const *records = acc->common->records;
	char *only_record = acc->common->only_record;
	Size offset = acc->offset;

	if (only_record != NULL)
	{
		memcpy(local_state, only_record + offset, size);
#pragma GCC unroll 4
		for (int i = 0; i < rows.count; i++)
			step(acc, local_state, columns, rows.index[i]);
		memcpy(only_record + offset, local_state, size);
	}
	else if (gv_rows_dense(rows))
	{
#pragma GCC unroll 4
		for (int row = 0; row < rows.count; row++)
			step(acc, records[row] + offset, columns, row);
	}
	else
	{
#pragma GCC unroll 4
		for (int i = 0; i < rows.count; i++)
			step(acc, records[rows.index[i]] + offset, columns, rows.index[i]);
	}
}

/* The same for a state that is one Datum.  "next" must be a literal. */
static pg_attribute_always_inline void
gv_fold_datums(GvAccumulator *acc, const GvColumn *column, GvRows rows,
			   Datum (*next)(Datum state, Datum value))
{
	const Datum *values = column->values;
	char *const *records = acc->common->records;
	char *only_record = acc->common->only_record;
	Size offset = acc->offset;

	if (only_record != NULL)
	{
		Datum state = *(Datum *) (only_record + offset);

#pragma GCC unroll 4
		for (int i = 0; i < rows.count; i++)
			state = next(state, values[rows.index[i]]);
		*(Datum *) (only_record + offset) = state;
	}
	else if (gv_rows_dense(rows))
	{
#pragma GCC unroll 4
		for (int row = 0; row < rows.count; row++)
		{
			Datum *state = (Datum *) (records[row] + offset);

			*state = next(*state, values[row]);
		}
	}
	else
	{
#pragma GCC unroll 4
		for (int i = 0; i < rows.count; i++)
		{
			Datum *state = (Datum *) (records[rows.index[i]] + offset);

			*state = next(*state, values[rows.index[i]]);
		}
	}
}

/* Defines gv_NAME, whose state is one Datum that "next" advances by a value or a state. */
#define GV_DATUM_KERNEL(name, next, start, is_order_free)                                      \
	static void name(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)             \
	{                                                                                          \
		gv_fold_datums(acc, args[0], rows, next);                                              \
	}                                                                                          \
	const GvAggKernel gv_##name = {                                                            \
		.size = sizeof(Datum),                                                                 \
		.identity = (Datum) (start),                                                           \
		.order_free = (is_order_free),                                                         \
		.update = (name),                                                                      \
		.merge = (name),                                                                       \
	}

#endif /* GV_ACCUMULATOR_H */
