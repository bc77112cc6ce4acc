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

static inline Datum
larger_int2(Datum state, Datum value)
{
	return Int16GetDatum(Max(DatumGetInt16(state), DatumGetInt16(value)));
}

static inline Datum
smaller_int4(Datum state, Datum value)
{
	return Int32GetDatum(Min(DatumGetInt32(state), DatumGetInt32(value)));
}

static inline Datum
larger_int4(Datum state, Datum value)
{
	return Int32GetDatum(Max(DatumGetInt32(state), DatumGetInt32(value)));
}

static inline Datum
smaller_int8(Datum state, Datum value)
{
	return Int64GetDatum(Min(DatumGetInt64(state), DatumGetInt64(value)));
}

static inline Datum
larger_int8(Datum state, Datum value)
{
	return Int64GetDatum(Max(DatumGetInt64(state), DatumGetInt64(value)));
}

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

static inline Datum
larger_float4(Datum state, Datum value)
{
	return sorts_before(DatumGetFloat4(value), DatumGetFloat4(state)) ? state : value;
}

static inline Datum
smaller_float8(Datum state, Datum value)
{
	return sorts_before(DatumGetFloat8(state), DatumGetFloat8(value)) ? state : value;
}

static inline Datum
larger_float8(Datum state, Datum value)
{
	return sorts_before(DatumGetFloat8(value), DatumGetFloat8(state)) ? state : value;
}

GV_DATUM_KERNEL(min_int2, smaller_int2, PG_INT16_MAX, true);
GV_DATUM_KERNEL(max_int2, larger_int2, PG_INT16_MIN, true);
GV_DATUM_KERNEL(min_int4, smaller_int4, PG_INT32_MAX, true);
GV_DATUM_KERNEL(max_int4, larger_int4, PG_INT32_MIN, true);
GV_DATUM_KERNEL(min_int8, smaller_int8, PG_INT64_MAX, true);
GV_DATUM_KERNEL(max_int8, larger_int8, PG_INT64_MIN, true);

/* These show the order of equal values. */
GV_DATUM_KERNEL(min_float4, smaller_float4, FLOAT4_NAN, false);
GV_DATUM_KERNEL(max_float4, larger_float4, FLOAT4_MINUS_INFINITY, false);
GV_DATUM_KERNEL(min_float8, smaller_float8, FLOAT8_NAN, false);
GV_DATUM_KERNEL(max_float8, larger_float8, FLOAT8_MINUS_INFINITY, false);
