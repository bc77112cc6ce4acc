/*
 * extrema.c
 *		min and max of integers, floats, and the types that are integers inside.
 *
 * A state starts from the value that loses to every other, or ties with it.
 *
 * Among floats NaN is the largest, and of two that are equal but differ in their
 * bits (0 and -0, or two NaNs) the later one wins, as in the server.
 */
#include "postgres.h"

#include <math.h>

#include "accum/registry.h"

/* IEEE 754 bit patterns, as Datums: an initializer cannot call Float8GetDatum(). */
#define FLOAT4_NAN ((Datum) 0x7FC00000)
#define FLOAT4_MINUS_INFINITY ((Datum) (int32) 0xFF800000)
#define FLOAT8_NAN ((Datum) UINT64CONST(0x7FF8000000000000))
#define FLOAT8_MINUS_INFINITY ((Datum) UINT64CONST(0xFFF0000000000000))

static inline Datum
smaller_int2(Datum state, Datum value)
{
	return Int16GetDatum(Min(DatumGetInt16(state), DatumGetInt16(value)));
}

static void
min_int2(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, smaller_int2);
}

const GvKernel gv_min_int2 = {
	.size = sizeof(Datum),
	.identity = (Datum) PG_INT16_MAX,
	.order_free = true,
	.update = min_int2,
	.merge = min_int2,
};

static inline Datum
larger_int2(Datum state, Datum value)
{
	return Int16GetDatum(Max(DatumGetInt16(state), DatumGetInt16(value)));
}

static void
max_int2(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, larger_int2);
}

const GvKernel gv_max_int2 = {
	.size = sizeof(Datum),
	.identity = (Datum) PG_INT16_MIN,
	.order_free = true,
	.update = max_int2,
	.merge = max_int2,
};

static inline Datum
smaller_int4(Datum state, Datum value)
{
	return Int32GetDatum(Min(DatumGetInt32(state), DatumGetInt32(value)));
}

static void
min_int4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, smaller_int4);
}

const GvKernel gv_min_int4 = {
	.size = sizeof(Datum),
	.identity = (Datum) PG_INT32_MAX,
	.order_free = true,
	.update = min_int4,
	.merge = min_int4,
};

static inline Datum
larger_int4(Datum state, Datum value)
{
	return Int32GetDatum(Max(DatumGetInt32(state), DatumGetInt32(value)));
}

static void
max_int4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, larger_int4);
}

const GvKernel gv_max_int4 = {
	.size = sizeof(Datum),
	.identity = (Datum) PG_INT32_MIN,
	.order_free = true,
	.update = max_int4,
	.merge = max_int4,
};

static inline Datum
smaller_int8(Datum state, Datum value)
{
	return Int64GetDatum(Min(DatumGetInt64(state), DatumGetInt64(value)));
}

static void
min_int8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, smaller_int8);
}

const GvKernel gv_min_int8 = {
	.size = sizeof(Datum),
	.identity = (Datum) PG_INT64_MAX,
	.order_free = true,
	.update = min_int8,
	.merge = min_int8,
};

static inline Datum
larger_int8(Datum state, Datum value)
{
	return Int64GetDatum(Max(DatumGetInt64(state), DatumGetInt64(value)));
}

static void
max_int8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, larger_int8);
}

const GvKernel gv_max_int8 = {
	.size = sizeof(Datum),
	.identity = (Datum) PG_INT64_MIN,
	.order_free = true,
	.update = max_int8,
	.merge = max_int8,
};

/* The same as float8_lt(), in two comparisons instead of three. */
static inline bool
sorts_before(float8 a, float8 b)
{
	return !(a >= b) && !isnan(a);
}

static inline Datum
smaller_float4(Datum state, Datum value)
{
	return sorts_before(DatumGetFloat4(state), DatumGetFloat4(value)) ? state : value;
}

static void
min_float4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, smaller_float4);
}

const GvKernel gv_min_float4 = {
	.size = sizeof(Datum),
	.identity = FLOAT4_NAN,
	.update = min_float4,
	.merge = min_float4,
};

static inline Datum
larger_float4(Datum state, Datum value)
{
	return sorts_before(DatumGetFloat4(value), DatumGetFloat4(state)) ? state : value;
}

static void
max_float4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, larger_float4);
}

const GvKernel gv_max_float4 = {
	.size = sizeof(Datum),
	.identity = FLOAT4_MINUS_INFINITY,
	.update = max_float4,
	.merge = max_float4,
};

static inline Datum
smaller_float8(Datum state, Datum value)
{
	return sorts_before(DatumGetFloat8(state), DatumGetFloat8(value)) ? state : value;
}

static void
min_float8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, smaller_float8);
}

const GvKernel gv_min_float8 = {
	.size = sizeof(Datum),
	.identity = FLOAT8_NAN,
	.update = min_float8,
	.merge = min_float8,
};

static inline Datum
larger_float8(Datum state, Datum value)
{
	return sorts_before(DatumGetFloat8(value), DatumGetFloat8(state)) ? state : value;
}

static void
max_float8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, larger_float8);
}

const GvKernel gv_max_float8 = {
	.size = sizeof(Datum),
	.identity = FLOAT8_MINUS_INFINITY,
	.update = max_float8,
	.merge = max_float8,
};
