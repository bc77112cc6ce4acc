/*
 * integer_sum.c
 *		count, and the sums, averages and variances of integers.
 *
 * The server adds smallints and integers into a bigint without checking for
 * overflow, and bigints and those integers' squares into 128 bits, and so do we.
 * Only int8pl, which combines partial counts and sums, has a check.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/int.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"

#include "accum/registry.h"
#include "accum/support.h"
#include "batch/decimal.h"

/* ---- count and sum: one bigint ---- */

static inline Datum
add_int2(Datum sum, Datum value)
{
	return sum + DatumGetInt16(value);
}

static inline Datum
add_int4(Datum sum, Datum value)
{
	return sum + DatumGetInt32(value);
}

static inline Datum
add_int8_checked(Datum sum, Datum value)
{
	int64 result;

	if (unlikely(pg_add_s64_overflow(DatumGetInt64(sum), DatumGetInt64(value), &result)))
		return DirectFunctionCall2(int8pl, sum, value);
	return Int64GetDatum(result);
}

static void
count_rows(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	char *const *records = acc->common->records;
	Size offset = acc->offset;

	if (acc->common->only_record != NULL)
	{
		*(int64 *) (acc->common->only_record + offset) += rows.count;
		return;
	}
	if (gv_rows_dense(rows))
	{
#pragma GCC unroll 4
		for (int row = 0; row < rows.count; row++)
			*(int64 *) (records[row] + offset) += 1;
		return;
	}
#pragma GCC unroll 4
	for (int i = 0; i < rows.count; i++)
		*(int64 *) (records[rows.index[i]] + offset) += 1;
}

static void
sum_int2(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, add_int2);
}

static void
sum_int4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, add_int4);
}

static void
checked_sum_int8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, add_int8_checked);
}

const GvAggKernel gv_count = {
	.size = sizeof(Datum),
	.order_free = true,
	.update = count_rows,
	.merge = checked_sum_int8,
};

const GvAggKernel gv_sum_int2 = {
	.size = sizeof(Datum),
	.order_free = true,
	.update = sum_int2,
	.merge = checked_sum_int8,
};

const GvAggKernel gv_sum_int4 = {
	.size = sizeof(Datum),
	.order_free = true,
	.update = sum_int4,
	.merge = checked_sum_int8,
};

/* Whether it overflows on the way depends on the order. */
const GvAggKernel gv_checked_sum_int8 = {
	.size = sizeof(Datum),
	.update = checked_sum_int8,
	.merge = checked_sum_int8,
};

/* ---- avg of smallint and integer ---- */

/* In the order of the server's array. */
typedef struct GvNarrowSum
{
	int64 count;
	int64 sum;
} GvNarrowSum;

static inline void
narrow_add(GvNarrowSum *state, int64 count, int64 sum)
{
	state->count += count;
	state->sum += sum;
}

static inline void
narrow_add_int2(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	narrow_add(state, 1, DatumGetInt16(args->values[row]));
}

static inline void
narrow_add_int4(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	narrow_add(state, 1, DatumGetInt32(args->values[row]));
}

static inline void
narrow_add_state(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	GvNarrowSum other;

	memcpy(&other, DatumGetPointer(args->values[row]), sizeof(other));
	narrow_add(state, other.count, other.sum);
}

static void
avg_int2(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, narrow_add_int2, GV_STATE(GvNarrowSum));
}

static void
avg_int4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, narrow_add_int4, GV_STATE(GvNarrowSum));
}

static void
narrow_merge(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, narrow_add_state, GV_STATE(GvNarrowSum));
}

static NullableDatum
narrow_value(GvAccumulator *acc, void *state)
{
	GvWordArray *array = palloc(sizeof(GvWordArray));

	return gv_result(gv_word_array(array, INT8OID, state, sizeof(GvNarrowSum)));
}

static NullableDatum
narrow_average(GvAccumulator *acc, void *pointer)
{
	const GvNarrowSum *state = pointer;

	if (state->count == 0)
		return GV_NULL_RESULT;
	return gv_result(gv_numeric_average(state->sum, 0, state->count));
}

const GvAggKernel gv_avg_int2 = {
	.size = sizeof(GvNarrowSum),
	.order_free = true,
	.update = avg_int2,
	.merge = narrow_merge,
	.transition_value = narrow_value,
	.shortcuts = {{F_INT8_AVG, narrow_average}},
};

const GvAggKernel gv_avg_int4 = {
	.size = sizeof(GvNarrowSum),
	.order_free = true,
	.update = avg_int4,
	.merge = narrow_merge,
	.transition_value = narrow_value,
	.shortcuts = {{F_INT8_AVG, narrow_average}},
};

/* ---- sum and avg of bigint ---- */

typedef struct GvWideSum
{
	int64 count;
	int128 sum;
} GvWideSum;

static inline void
wide_add(GvWideSum *state, int64 count, int128 sum)
{
	state->count += count;
	state->sum += sum;
}

static inline void
wide_add_int8(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	wide_add(state, 1, DatumGetInt64(args->values[row]));
}

static inline void
wide_add_state(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	GvWideSum other;

	memcpy(&other, DatumGetPointer(args->values[row]), sizeof(other));
	wide_add(state, other.count, other.sum);
}

static void
avg_int8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, wide_add_int8, GV_STATE(GvWideSum));
}

static void
wide_merge(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, wide_add_state, GV_STATE(GvWideSum));
}

static NullableDatum
wide_serialize(GvAccumulator *acc, void *pointer)
{
	const GvWideSum *state = pointer;

	if (state->count == 0)
		return GV_NULL_RESULT;

	GvSerial serial = gv_serial_begin();

	gv_serial_int64(&serial, state->count);
	gv_serial_number(&serial, gv_decimal_to_numeric(state->sum, 0));
	return gv_result(gv_serial_end(&serial));
}

static NullableDatum
wide_total(GvAccumulator *acc, void *pointer)
{
	const GvWideSum *state = pointer;

	if (state->count == 0)
		return GV_NULL_RESULT;
	return gv_result(gv_decimal_to_numeric(state->sum, 0));
}

static NullableDatum
wide_average(GvAccumulator *acc, void *pointer)
{
	const GvWideSum *state = pointer;

	if (state->count == 0)
		return GV_NULL_RESULT;
	return gv_result(gv_numeric_average(state->sum, 0, state->count));
}

const GvAggKernel gv_avg_int8 = {
	.size = sizeof(GvWideSum),
	.order_free = true,
	.update = avg_int8,
	.merge = wide_merge,
	.transition_value = wide_serialize,
	.deserialize = int8_avg_deserialize,
	.shortcuts = {{F_NUMERIC_POLY_SUM, wide_total}, {F_NUMERIC_POLY_AVG, wide_average}},
};

/* ---- the variance family of smallint and integer ---- */

typedef struct GvSquareSum
{
	int64 count;
	int128 sum;
	int128 squares;
} GvSquareSum;

static inline void
squares_add(GvSquareSum *state, int64 count, int128 sum, int128 squares)
{
	state->count += count;
	state->sum += sum;
	state->squares += squares;
}

static inline void
squares_add_int2(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	int64 value = DatumGetInt16(args->values[row]);

	squares_add(state, 1, value, (uint64) (value * value));
}

static inline void
squares_add_int4(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	int64 value = DatumGetInt32(args->values[row]);

	squares_add(state, 1, value, (uint64) (value * value));
}

static inline void
squares_add_state(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	GvSquareSum other;

	memcpy(&other, DatumGetPointer(args->values[row]), sizeof(other));
	squares_add(state, other.count, other.sum, other.squares);
}

static void
variance_int2(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, squares_add_int2, GV_STATE(GvSquareSum));
}

static void
variance_int4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, squares_add_int4, GV_STATE(GvSquareSum));
}

static void
squares_merge(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, squares_add_state, GV_STATE(GvSquareSum));
}

static NullableDatum
squares_serialize(GvAccumulator *acc, void *pointer)
{
	const GvSquareSum *state = pointer;

	if (state->count == 0)
		return GV_NULL_RESULT;

	GvSerial serial = gv_serial_begin();

	gv_serial_int64(&serial, state->count);
	gv_serial_number(&serial, gv_decimal_to_numeric(state->sum, 0));
	gv_serial_number(&serial, gv_decimal_to_numeric(state->squares, 0));
	return gv_result(gv_serial_end(&serial));
}

const GvAggKernel gv_variance_int2 = {
	.size = sizeof(GvSquareSum),
	.order_free = true,
	.update = variance_int2,
	.merge = squares_merge,
	.transition_value = squares_serialize,
	.deserialize = numeric_poly_deserialize,
};

const GvAggKernel gv_variance_int4 = {
	.size = sizeof(GvSquareSum),
	.order_free = true,
	.update = variance_int4,
	.merge = squares_merge,
	.transition_value = squares_serialize,
	.deserialize = numeric_poly_deserialize,
};

/* ---- the variance family of bigint ---- */

/* A square is at most 2^126, so adding one to this many bits cannot overflow. */
#define LOW_BITS 126
#define CARRY_UNIT ((int128) 1 << LOW_BITS)

typedef struct GvCarriedSum
{
	GvSquareSum low;
	int64 carries; /* CARRY_UNITs taken out of low.squares */
} GvCarriedSum;

static inline void
carried_add(GvCarriedSum *state, GvCarriedSum other)
{
	squares_add(&state->low, other.low.count, other.low.sum, other.low.squares);
	state->carries += other.carries + (int64) (state->low.squares >> LOW_BITS);
	state->low.squares &= CARRY_UNIT - 1;
}

static inline void
carried_add_int8(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	int128 value = DatumGetInt64(args->values[row]);

	carried_add(state, (GvCarriedSum){{1, value, value * value}, 0});
}

static inline void
carried_add_state(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	GvCarriedSum other;

	memcpy(&other, DatumGetPointer(args->values[row]), sizeof(other));
	carried_add(state, other);
}

static void
variance_int8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, carried_add_int8, GV_STATE(GvCarriedSum));
}

static void
carried_merge(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, carried_add_state, GV_STATE(GvCarriedSum));
}

/* The server adds up bigints as it does numerics. */
static NullableDatum
carried_serialize(GvAccumulator *acc, void *pointer)
{
	const GvCarriedSum *state = pointer;

	if (state->low.count == 0)
		return GV_NULL_RESULT;

	GvSerial serial = gv_serial_begin();
	Datum squares = gv_decimal_to_numeric(state->low.squares, 0);

	if (state->carries > 0)
	{
		Datum carried =
			DirectFunctionCall2(numeric_mul, gv_decimal_to_numeric(state->carries, 0),
								gv_decimal_to_numeric(CARRY_UNIT, 0));

		squares = DirectFunctionCall2(numeric_add, squares, carried);
	}
	gv_serial_int64(&serial, state->low.count);
	gv_serial_number(&serial, gv_decimal_to_numeric(state->low.sum, 0));
	gv_serial_number(&serial, squares);
	gv_serial_tallies(&serial, state->low.count, 0);
	return gv_result(gv_serial_end(&serial));
}

const GvAggKernel gv_variance_int8 = {
	.size = sizeof(GvCarriedSum),
	.order_free = true,
	.update = variance_int8,
	.merge = carried_merge,
	.transition_value = carried_serialize,
	.deserialize = numeric_deserialize,
};
