/*
 * integer.h
 *		Integers and floats of any width, as columns hold them.
 */
#ifndef GV_INTEGER_H
#define GV_INTEGER_H

/* Reads an integer "width" bytes wide.  The rest of its Datum means nothing. */
static inline int64
gv_widen(Datum value, int width)
{
	int shift = (sizeof(Datum) - width) * BITS_PER_BYTE;

	return (int64) ((uint64) value << shift) >> shift;
}

static inline float8
gv_widen_float(Datum value, int width)
{
	return width == sizeof(float4) ? DatumGetFloat4(value) : DatumGetFloat8(value);
}

/* Makes the Datum of an integer "width" bytes wide, or returns false if it does not fit. */
static inline bool
gv_narrow(int64 value, int width, Datum *result)
{
	*result = Int64GetDatum(value);
	return gv_widen(*result, width) == value;
}

/* Division that rounds down.  The divisor is positive. */
static inline int64
gv_floor_divide(int64 dividend, int64 divisor)
{
	return dividend / divisor - (dividend % divisor < 0);
}

static inline int64
gv_floor_modulo(int64 dividend, int64 divisor)
{
	int64 remainder = dividend % divisor;

	return remainder < 0 ? remainder + divisor : remainder;
}

#endif /* GV_INTEGER_H */
