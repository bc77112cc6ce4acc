/*
 * numeric_extrema.c
 *		min and max of numeric.
 *
 * A state holds the best value so far in decimal form, or keeps it boxed
 * (shelf.h).  Of equal values, such as 1.0 and 1.00, the later one wins, as in the
 * server.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "accum/registry.h"
#include "accum/shelf.h"
#include "accum/support.h"
#include "base/compat.h"
#include "batch/decimal.h"

/* The scale of a state that has had no row. */
#define NO_VALUE (-1)

typedef struct GvExtreme
{
	int64 scale; /* first and a whole word, to be set by the kernel's identity */
	Datum value;
} GvExtreme;

static Datum
to_numeric(GvExtreme number)
{
	if (number.scale == GV_DECIMAL_BOXED)
		return number.value;
	return gv_decimal_to_numeric(DatumGetInt64(number.value), number.scale);
}

static GvExtreme
value_of(GvAccumulator *acc, GvExtreme state)
{
	if (state.scale == GV_DECIMAL_BOXED)
		state.value = PointerGetDatum(gv_kept_value(acc, state.value));
	return state;
}

/* May leave litter in the current memory context. */
static int
compare(GvExtreme a, GvExtreme b)
{
	int scale = Max(a.scale, b.scale);

	if (scale == GV_DECIMAL_BOXED || scale - Min(a.scale, b.scale) > GV_MAX_POWER_OF_TEN)
		return DatumGetInt32(DirectFunctionCall2(numeric_cmp, to_numeric(a), to_numeric(b)));

	int128 left = (int128) DatumGetInt64(a.value) * gv_powers_of_ten[scale - a.scale];
	int128 right = (int128) DatumGetInt64(b.value) * gv_powers_of_ten[scale - b.scale];

	return (left > right) - (left < right);
}

/* Returns the new state, given a value of any scale or a boxed one. */
static pg_noinline GvExtreme
choose(GvAccumulator *acc, GvExtreme earlier, GvExtreme later, bool largest)
{
	MemoryContext caller_memory = MemoryContextSwitchTo(gv_row_memory(acc));
	int order = earlier.scale == NO_VALUE ? 0 : compare(value_of(acc, earlier), later);
	bool earlier_wins = largest ? order > 0 : order < 0;
	Datum kept = earlier.scale == GV_DECIMAL_BOXED ? earlier.value : 0;

	if (!earlier_wins && later.scale == GV_DECIMAL_BOXED)
	{
		struct varlena *packed = (struct varlena *) DatumGetPointer(later.value);

		later.value = gv_keep(acc, kept, pg_detoast_datum(packed), packed);
	}
	else if (!earlier_wins)
		gv_discard(acc, kept);
	MemoryContextSwitchTo(caller_memory);
	gv_reset_row_memory(acc);
	CHECK_FOR_INTERRUPTS();
	return earlier_wins ? earlier : later;
}

static pg_attribute_always_inline void
keep_extreme(GvAccumulator *acc, GvExtreme *state, GvExtreme later, bool largest)
{
	if (likely(state->scale == later.scale && later.scale != GV_DECIMAL_BOXED))
	{
		int64 a = DatumGetInt64(state->value);
		int64 b = DatumGetInt64(later.value);

		state->value = Int64GetDatum(largest ? Max(a, b) : Min(a, b));
	}
	else if (state->scale == NO_VALUE && later.scale != GV_DECIMAL_BOXED)
		*state = later;
	else
		*state = choose(acc, *state, later, largest);
}

static inline void
keep_smaller(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	keep_extreme(acc, state, (GvExtreme){gv_decimal_scale(args, row), args->values[row]},
				 false);
}

static inline void
keep_larger(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	keep_extreme(acc, state, (GvExtreme){gv_decimal_scale(args, row), args->values[row]}, true);
}

static void
min_numeric(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, keep_smaller, GV_STATE(GvExtreme));
}

static void
max_numeric(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, keep_larger, GV_STATE(GvExtreme));
}

static NullableDatum
best_number(GvAccumulator *acc, void *pointer)
{
	const GvExtreme *state = pointer;

	return state->scale == NO_VALUE ? GV_NULL_RESULT
									: gv_result(to_numeric(value_of(acc, *state)));
}

/* States travel as plain numerics. */
static pg_attribute_always_inline void
merge_extremes(GvAccumulator *acc, const GvColumn *column, GvRows rows, bool largest)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvExtreme other;

		other.scale = gv_decimal_from_numeric(column->values[row], &other.value);
		keep_extreme(acc, gv_state_of(acc, row), other, largest);
	}
}

static void
merge_minima(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	merge_extremes(acc, args[0], rows, false);
}

static void
merge_maxima(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	merge_extremes(acc, args[0], rows, true);
}

const GvAggKernel gv_min_numeric = {
	.size = sizeof(GvExtreme),
	.identity = (Datum) NO_VALUE,
	.decimal_args = true,
	.update = min_numeric,
	.merge = merge_minima,
	.flatten = best_number,
	.transition_value = best_number,
};

const GvAggKernel gv_max_numeric = {
	.size = sizeof(GvExtreme),
	.identity = (Datum) NO_VALUE,
	.decimal_args = true,
	.update = max_numeric,
	.merge = merge_maxima,
	.flatten = best_number,
	.transition_value = best_number,
};
