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

/* Defines gv_NAME, which applies "operator" to its state and each widened value. */
#define BITWISE_KERNEL(name, operator, widen, identity)                                        \
	static inline Datum name##_step(Datum state, Datum value)                                  \
	{                                                                                          \
		return state operator widen(value);                                                    \
	}                                                                                          \
	GV_DATUM_KERNEL(name, name##_step, identity, true)

static inline Datum
widen_bool(Datum value)
{
	return BoolGetDatum(DatumGetChar(value) != 0);
}

static inline Datum
widen_int2(Datum value)
{
	return Int16GetDatum(DatumGetInt16(value));
}

static inline Datum
widen_int4(Datum value)
{
	return Int32GetDatum(DatumGetInt32(value));
}

static inline Datum
widen_int8(Datum value)
{
	return value;
}

BITWISE_KERNEL(bool_and, &, widen_bool, true);
BITWISE_KERNEL(bool_or, |, widen_bool, false);

BITWISE_KERNEL(and_int2, &, widen_int2, ALL_BITS);
BITWISE_KERNEL(or_int2, |, widen_int2, 0);
BITWISE_KERNEL(xor_int2, ^, widen_int2, 0);

BITWISE_KERNEL(and_int4, &, widen_int4, ALL_BITS);
BITWISE_KERNEL(or_int4, |, widen_int4, 0);
BITWISE_KERNEL(xor_int4, ^, widen_int4, 0);

BITWISE_KERNEL(and_int8, &, widen_int8, ALL_BITS);
BITWISE_KERNEL(or_int8, |, widen_int8, 0);
BITWISE_KERNEL(xor_int8, ^, widen_int8, 0);
