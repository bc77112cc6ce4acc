/*
 * numeric_sum.c
 *		sum and avg of numeric.
 *
 * The server's sum is exact, and its display scale is the largest among the
 * inputs.  So is a 128-bit integer that is rescaled whenever an input has more
 * decimals than it has.
 *
 * A group whose sum outgrows that, or which meets a boxed value such as NaN, is
 * promoted: its state becomes the server's own, and its later rows go through the
 * server's transition function.  Other groups are not affected.
 *
 * If there is no room for that, the server's state is shelved instead (shelf.c), and the
 * integer starts again from zero.  The group's sum is then that of the two parts.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"

#include "accum/registry.h"
#include "accum/shelf.h"
#include "accum/support.h"
#include "base/compat.h"
#include "batch/decimal.h"
#include "batch/numeric_format.h"

/* The scale and the count of a promoted state.  No row has that scale, boxed or not. */
#define PROMOTED (-1)

/*
 * Scaled operands are checked against this bound, so their sum is at most 2^126.
 * Adding int64s to that needs no check: it would take 2^63 rows to overflow.
 */
#define MAX_OPERAND ((int128) 1 << 125)

/*
 * A shelved state has its ticket above these bits of its scale, and the complement of its
 * count, so that it passes none of the quick tests.
 */
#define SCALE_BITS 8

StaticAssertDecl(SCALE_BITS + GV_TICKET_BITS < 64, "a shelved state's scale is positive");

/* What the server's state takes, for values within so many base-10000 digits of the point. */
#define SERVER_STATE_BYTES 512
#define NARROW_DIGITS 8

typedef struct GvNumericSum
{
	int128 sum; /* or, once promoted, the address of the server's state */
	int64 count;
	int64 scale;
} GvNumericSum;

static inline Datum
server_state(const GvNumericSum *state)
{
	Assert(state->scale == PROMOTED);
	return (Datum) state->sum;
}

/* Zero unless it is shelved. */
static inline Datum
ticket_of(const GvNumericSum *state)
{
	return state->scale == PROMOTED ? 0 : (Datum) state->scale >> SCALE_BITS;
}

/* Turns an integer into a shelved state with this ticket, or that back into the integer. */
static inline GvNumericSum
toggle_ticket(GvNumericSum state, Datum ticket)
{
	if (ticket == 0)
		return state;
	return (GvNumericSum){state.sum, ~state.count,
						  state.scale ^ (int64) (ticket << SCALE_BITS)};
}

static inline bool
within(int128 value, int128 bound)
{
	return value >= -bound && value <= bound;
}

/* Multiplies by 10^exponent, unless the result would be too large an operand. */
static bool
scale_up(int128 *value, int exponent)
{
	while (exponent > 0 && *value != 0)
	{
		int step = Min(exponent, GV_MAX_POWER_OF_TEN);

		if (!within(*value, MAX_OPERAND / gv_powers_of_ten[step]))
			return false;
		*value *= gv_powers_of_ten[step];
		exponent -= step;
	}
	return within(*value, MAX_OPERAND);
}

/* Adds one unpromoted sum to another, if the result fits. */
static bool
try_add(GvNumericSum *state, GvNumericSum other)
{
	Datum ticket = ticket_of(state);
	GvNumericSum own = toggle_ticket(*state, ticket);
	int scale = Max(own.scale, other.scale);

	if (!scale_up(&own.sum, scale - own.scale) || !scale_up(&other.sum, scale - other.scale))
		return false;
	*state = toggle_ticket((GvNumericSum){own.sum + other.sum, own.count + other.count, scale},
						   ticket);
	return true;
}

static Datum
serialize_integer(GvNumericSum state)
{
	GvSerial serial = gv_serial_begin();

	gv_serial_int64(&serial, state.count);
	gv_serial_number(&serial, gv_decimal_to_numeric(state.sum, state.scale));
	gv_serial_tallies(&serial, state.count, state.scale);
	return gv_serial_end(&serial);
}

/* Makes one of the server's states in the current memory context. */
static Datum
deserialize(GvAccumulator *acc, Datum serialized)
{
	return gv_call_support(acc, numeric_avg_deserialize, serialized, (Datum) 0);
}

/* The whole sum as the server's state, in the current memory context unless it is promoted. */
static Datum
as_server_state(GvAccumulator *acc, const GvNumericSum *state)
{
	if (state->scale == PROMOTED)
		return server_state(state);

	Datum ticket = ticket_of(state);
	Datum integer = deserialize(acc, serialize_integer(toggle_ticket(*state, ticket)));

	if (ticket == 0)
		return integer;
	return gv_call_transiently(acc, numeric_avg_combine,
							   deserialize(acc, PointerGetDatum(gv_unshelve(acc, ticket))),
							   integer);
}

static inline bool
is_integer(const GvNumericSum *state)
{
	return state->scale != PROMOTED && ticket_of(state) == 0;
}

static Datum
serialize(GvAccumulator *acc, const GvNumericSum *state)
{
	if (is_integer(state))
		return serialize_integer(*state);
	return gv_call_support(acc, numeric_avg_serialize, as_server_state(acc, state), (Datum) 0);
}

static void
shelve(GvAccumulator *acc, GvNumericSum *state, PGFunction function, Datum arg)
{
	Datum copy = state->scale == PROMOTED ? deserialize(acc, serialize(acc, state))
										  : as_server_state(acc, state);
	Datum serialized = gv_call_support(
		acc, numeric_avg_serialize, gv_call_transiently(acc, function, copy, arg), (Datum) 0);

	*state = toggle_ticket((GvNumericSum){0},
						   gv_shelve(acc, ticket_of(state), DatumGetByteaP(serialized)));
}

/*
 * Has the server add a value or combine a state.  A "narrow" one cannot make its state
 * much larger.  Leaves litter in the current memory context.
 */
static void
leave_to_server(GvAccumulator *acc, GvNumericSum *state, PGFunction function, Datum arg,
				bool narrow)
{
	/* The sum may now grow beyond what a numeric holds, which only the final step reports. */
	acc->may_fail = true;

	if (ticket_of(state) != 0 ||
		!((state->scale == PROMOTED && narrow) || gv_may_grow(acc, SERVER_STATE_BYTES)))
	{
		shelve(acc, state, function, arg);
		return;
	}
	if (state->scale != PROMOTED)
	{
		state->sum =
			gv_call_support(acc, numeric_avg_combine, (Datum) 0, as_server_state(acc, state));
		state->scale = state->count = PROMOTED;
	}
	state->sum = gv_call_support(acc, function, server_state(state), arg);
}

static bool
is_narrow(Datum numeric)
{
	const char *pointer = DatumGetPointer(numeric);

	if (VARATT_IS_COMPRESSED(pointer) || VARATT_IS_EXTERNAL(pointer))
		return false;

	uint32 flags = gv_numeric_word(VARDATA_ANY(pointer));
	uint32 format = flags & GV_NUMERIC_FORMAT_MASK;

	/* The short format has few enough decimal places. */
	return format == GV_NUMERIC_FORMAT_SPECIAL ||
		   (format == GV_NUMERIC_FORMAT_SHORT &&
			gv_numeric_short_weight(flags) < NARROW_DIGITS);
}

static pg_noinline GvNumericSum
add_slowly(GvAccumulator *acc, GvNumericSum state, Datum value, int scale)
{
	if (scale != GV_DECIMAL_BOXED && state.scale != PROMOTED &&
		try_add(&state, (GvNumericSum){DatumGetInt64(value), 1, scale}))
		return state;

	MemoryContext caller_memory = MemoryContextSwitchTo(gv_row_memory(acc));

	if (scale != GV_DECIMAL_BOXED)
		value = gv_decimal_to_numeric(DatumGetInt64(value), scale);
	leave_to_server(acc, &state, numeric_avg_accum, value, is_narrow(value));

	MemoryContextSwitchTo(caller_memory);
	gv_reset_row_memory(acc);
	CHECK_FOR_INTERRUPTS();
	return state;
}

/* For a column of one scale, which after its first row is nearly always the group's. */
static inline void
add_uniform(GvAccumulator *acc, void *pointer, const GvColumn *args, int row)
{
	GvNumericSum *state = pointer;

	if (likely(state->scale == args->scale))
	{
		state->sum += DatumGetInt64(args->values[row]);
		state->count++;
	}
	else if (state->count == 0)
		*state = (GvNumericSum){DatumGetInt64(args->values[row]), 1, args->scale};
	else
		*state = add_slowly(acc, *state, args->values[row], args->scale);
}

/* For mixed scales: a multiplication on every row is cheaper than guessing which need it. */
static inline void
add_mixed(GvAccumulator *acc, void *pointer, const GvColumn *args, int row)
{
	GvNumericSum *state = pointer;

	/* Huge for a shelved state; negative, and so huge, for a promoted one or a boxed value. */
	uint64 exponent = state->scale - args->scales[row];

	if (likely(exponent <= GV_MAX_POWER_OF_TEN && within(state->sum, MAX_OPERAND)))
	{
		state->sum += (int128) DatumGetInt64(args->values[row]) * gv_powers_of_ten[exponent];
		state->count++;
	}
	else
		*state = add_slowly(acc, *state, args->values[row], args->scales[row]);
}

static void
avg_numeric(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	if (args[0]->scale == GV_DECIMAL_MIXED)
		gv_fold(acc, args, rows, 1, add_mixed, GV_STATE(GvNumericSum));
	else
		gv_fold(acc, args, rows, 1, add_uniform, GV_STATE(GvNumericSum));
}

/* A state travels as its own bytes, or else serialized, which is always longer. */
static NullableDatum
flatten_sum(GvAccumulator *acc, void *pointer)
{
	const GvNumericSum *state = pointer;

	if (state->count == 0)
		return GV_NULL_RESULT;
	if (!is_integer(state))
		return gv_result(serialize(acc, state));

	bytea *flat = palloc(VARHDRSZ + sizeof(GvNumericSum));

	SET_VARSIZE(flat, VARHDRSZ + sizeof(GvNumericSum));
	memcpy(VARDATA(flat), state, sizeof(GvNumericSum));
	return gv_result(PointerGetDatum(flat));
}

static void
merge_one(GvAccumulator *acc, GvNumericSum *state, Datum flat)
{
	bool narrow = VARSIZE_ANY_EXHDR(DatumGetPointer(flat)) == sizeof(GvNumericSum);

	if (narrow)
	{
		GvNumericSum other;

		memcpy(&other, VARDATA_ANY(DatumGetPointer(flat)), sizeof(other));
		if (state->scale != PROMOTED && try_add(state, other))
			return;
		flat = serialize(acc, &other);
	}
	leave_to_server(acc, state, numeric_avg_combine, deserialize(acc, flat), narrow);
}

static void
merge_sums(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	MemoryContext caller_memory = MemoryContextSwitchTo(gv_row_memory(acc));

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		merge_one(acc, gv_state_of(acc, row), args[0]->values[row]);
		gv_reset_row_memory(acc);
	}
	MemoryContextSwitchTo(caller_memory);
}

static NullableDatum
serialized_sum(GvAccumulator *acc, void *pointer)
{
	const GvNumericSum *state = pointer;

	return state->count == 0 ? GV_NULL_RESULT : gv_result(serialize(acc, state));
}

static NullableDatum
total(GvAccumulator *acc, void *pointer)
{
	const GvNumericSum *state = pointer;

	if (state->count == 0)
		return GV_NULL_RESULT;
	if (!is_integer(state))
		return gv_result(
			gv_call_support(acc, numeric_sum, as_server_state(acc, state), (Datum) 0));
	return gv_result(gv_decimal_to_numeric(state->sum, state->scale));
}

static NullableDatum
average(GvAccumulator *acc, void *pointer)
{
	const GvNumericSum *state = pointer;

	if (state->count == 0)
		return GV_NULL_RESULT;
	if (!is_integer(state))
		return gv_result(
			gv_call_support(acc, numeric_avg, as_server_state(acc, state), (Datum) 0));
	return gv_result(gv_numeric_average(state->sum, state->scale, state->count));
}

/* Not order_free: under DISTINCT, the scale depends on whether 1.0 or 1.00 came first. */
const GvAggKernel gv_avg_numeric = {
	.size = sizeof(GvNumericSum),
	.decimal_args = true,
	.update = avg_numeric,
	.merge = merge_sums,
	.flatten = flatten_sum,
	.transition_value = serialized_sum,
	.deserialize = numeric_avg_deserialize,
	.shortcuts = {{F_NUMERIC_SUM, total}, {F_NUMERIC_AVG, average}},
};
