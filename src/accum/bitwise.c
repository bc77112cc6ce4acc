/*
 * bitwise.c
 *		bool_and and bool_or, and bit_and, bit_or and bit_xor of integers.
 *
 * Each input is first widened as its type's Datum is, which these operations
 * preserve, so a state is always a well-formed Datum.
 */
#include "postgres.h"

#include "accum/registry.h"

#define ALL_BITS (~(Datum) 0)

static inline Datum
and_bools(Datum state, Datum value)
{
	return state & (Datum) (DatumGetChar(value) != 0);
}

static void
bool_and(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, and_bools);
}

const GvKernel gv_bool_and = {
	.size = sizeof(Datum),
	.identity = true,
	.order_free = true,
	.update = bool_and,
	.merge = bool_and,
};

static inline Datum
or_bools(Datum state, Datum value)
{
	return state | (Datum) (DatumGetChar(value) != 0);
}

static void
bool_or(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, or_bools);
}

const GvKernel gv_bool_or = {
	.size = sizeof(Datum),
	.order_free = true,
	.update = bool_or,
	.merge = bool_or,
};

static inline Datum
and_one_int2(Datum state, Datum value)
{
	return state & Int16GetDatum(DatumGetInt16(value));
}

static void
and_int2(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, and_one_int2);
}

const GvKernel gv_and_int2 = {
	.size = sizeof(Datum),
	.identity = ALL_BITS,
	.order_free = true,
	.update = and_int2,
	.merge = and_int2,
};

static inline Datum
or_one_int2(Datum state, Datum value)
{
	return state | Int16GetDatum(DatumGetInt16(value));
}

static void
or_int2(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, or_one_int2);
}

const GvKernel gv_or_int2 = {
	.size = sizeof(Datum),
	.order_free = true,
	.update = or_int2,
	.merge = or_int2,
};

static inline Datum
xor_one_int2(Datum state, Datum value)
{
	return state ^ Int16GetDatum(DatumGetInt16(value));
}

static void
xor_int2(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, xor_one_int2);
}

const GvKernel gv_xor_int2 = {
	.size = sizeof(Datum),
	.order_free = true,
	.update = xor_int2,
	.merge = xor_int2,
};

static inline Datum
and_one_int4(Datum state, Datum value)
{
	return state & Int32GetDatum(DatumGetInt32(value));
}

static void
and_int4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, and_one_int4);
}

const GvKernel gv_and_int4 = {
	.size = sizeof(Datum),
	.identity = ALL_BITS,
	.order_free = true,
	.update = and_int4,
	.merge = and_int4,
};

static inline Datum
or_one_int4(Datum state, Datum value)
{
	return state | Int32GetDatum(DatumGetInt32(value));
}

static void
or_int4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, or_one_int4);
}

const GvKernel gv_or_int4 = {
	.size = sizeof(Datum),
	.order_free = true,
	.update = or_int4,
	.merge = or_int4,
};

static inline Datum
xor_one_int4(Datum state, Datum value)
{
	return state ^ Int32GetDatum(DatumGetInt32(value));
}

static void
xor_int4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, xor_one_int4);
}

const GvKernel gv_xor_int4 = {
	.size = sizeof(Datum),
	.order_free = true,
	.update = xor_int4,
	.merge = xor_int4,
};

static inline Datum
and_one_int8(Datum state, Datum value)
{
	return state & value;
}

static void
and_int8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, and_one_int8);
}

const GvKernel gv_and_int8 = {
	.size = sizeof(Datum),
	.identity = ALL_BITS,
	.order_free = true,
	.update = and_int8,
	.merge = and_int8,
};

static inline Datum
or_one_int8(Datum state, Datum value)
{
	return state | value;
}

static void
or_int8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, or_one_int8);
}

const GvKernel gv_or_int8 = {
	.size = sizeof(Datum),
	.order_free = true,
	.update = or_int8,
	.merge = or_int8,
};

static inline Datum
xor_one_int8(Datum state, Datum value)
{
	return state ^ value;
}

static void
xor_int8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, xor_one_int8);
}

const GvKernel gv_xor_int8 = {
	.size = sizeof(Datum),
	.order_free = true,
	.update = xor_int8,
	.merge = xor_int8,
};
