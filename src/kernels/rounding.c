/*
 * rounding.c
 *		Rounding numerics, and casting them.
 */
#include "postgres.h"

#include "kernels/numeric.h"
#include "kernels/rounding.h"

/* A float8 holds every integer up to this. */
#define MAX_EXACT_FLOAT8 (INT64CONST(1) << 53)

typedef enum GvRounding
{
	GV_ROUND_DOWN,
	GV_ROUND_UP,
	GV_ROUND_INWARD,
	GV_ROUND_NEAREST, /* and halves away from zero */
} GvRounding;

static inline bool
rescale(GvDecimal a, int64 scale, GvRounding rounding, GvWideDecimal *result)
{
	if (scale < 0 || scale > GV_DECIMAL_MAX_SCALE ||
		abs((int) scale - a.scale) > GV_MAX_POWER_OF_TEN)
		return false;

	result->scale = scale;
	if (scale >= a.scale)
	{
		result->value = (int128) a.value * gv_powers_of_ten[scale - a.scale];
		return true;
	}

	int64 unit = gv_powers_of_ten[a.scale - scale];
	int64 whole = a.value / unit;
	int64 rest = a.value % unit;

	if (rounding == GV_ROUND_DOWN)
		whole -= rest < 0;
	else if (rounding == GV_ROUND_UP)
		whole += rest > 0;
	else if (rounding == GV_ROUND_NEAREST)
		whole += (2 * rest >= unit) - (2 * rest <= -unit);
	result->value = whole;
	return true;
}

static inline bool
floor_of(GvDecimal a, GvDecimal b, GvWideDecimal *result)
{
	return rescale(a, 0, GV_ROUND_DOWN, result);
}

static void
round_down(GvCall *call, GvRows rows)
{
	gv_map_numbers(call, rows, floor_of);
}

static inline bool
ceiling_of(GvDecimal a, GvDecimal b, GvWideDecimal *result)
{
	return rescale(a, 0, GV_ROUND_UP, result);
}

static void
round_up(GvCall *call, GvRows rows)
{
	gv_map_numbers(call, rows, ceiling_of);
}

static inline bool
truncation_of(GvDecimal a, GvDecimal places, GvWideDecimal *result)
{
	return rescale(a, places.value, GV_ROUND_INWARD, result);
}

static void
round_inward(GvCall *call, GvRows rows)
{
	gv_map_numbers(call, rows, truncation_of);
}

static inline bool
rounding_of(GvDecimal a, GvDecimal places, GvWideDecimal *result)
{
	return rescale(a, places.value, GV_ROUND_NEAREST, result);
}

static void
round_nearest(GvCall *call, GvRows rows)
{
	gv_map_numbers(call, rows, rounding_of);
}

/*
 * A typmod, less VARHDRSZ, has the precision in its high half and the scale in
 * its low.  A negative scale reads here as a large one, which rescale() refuses.
 */
static inline bool
coercion_of(GvDecimal a, GvDecimal typmod, GvWideDecimal *result)
{
	int64 packed = typmod.value - VARHDRSZ;

	if (packed < 0 || !rescale(a, packed & PG_UINT16_MAX, GV_ROUND_NEAREST, result))
		return false;

	int64 limit = gv_powers_of_ten[Min(packed >> 16, GV_MAX_POWER_OF_TEN)];

	return result->value > -limit && result->value < limit;
}

static void
apply_typmod(GvCall *call, GvRows rows)
{
	gv_map_numbers(call, rows, coercion_of);
}

static inline bool
copy_of(GvDecimal a, GvDecimal b, GvWideDecimal *result)
{
	*result = (GvWideDecimal){a.value, a.scale};
	return true;
}

static void
from_integer(GvCall *call, GvRows rows)
{
	gv_map_numbers(call, rows, copy_of);
}

static void
to_integer(GvCall *call, GvRows rows)
{
	GvOperand operand = gv_decimal_operand(call->columns[0]);
	Datum *results = call->expr.result->values;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvDecimal a = gv_operand_get(operand, row);
		GvWideDecimal whole;

		if (gv_is_boxed(a) || !rescale(a, 0, GV_ROUND_NEAREST, &whole) ||
			!gv_narrow((int64) whole.value, call->expr.type.typlen, &results[row]))
			gv_call_row(call, row);
	}
}

/* The server rounds correctly, by way of text; so does dividing two exact floats. */
static void
to_float8(GvCall *call, GvRows rows)
{
	GvOperand operand = gv_decimal_operand(call->columns[0]);
	Datum *results = call->expr.result->values;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvDecimal a = gv_operand_get(operand, row);

		if (gv_is_boxed(a) || a.scale > GV_MAX_POWER_OF_TEN ||
			gv_magnitude(a.value) > MAX_EXACT_FLOAT8)
			gv_call_row(call, row);
		else
			results[row] =
				Float8GetDatum((float8) a.value / (float8) gv_powers_of_ten[a.scale]);
	}
}

const GvCallKernel gv_rounding_kernels[] = {
	{F_FLOOR_NUMERIC, .map = round_down, .inner = &gv_floored_division},
	{F_CEIL_NUMERIC, .map = round_up},
	{F_CEILING_NUMERIC, .map = round_up},
	{F_TRUNC_NUMERIC_INT4, .map = round_inward},
	{F_ROUND_NUMERIC_INT4, .map = round_nearest},

	{F_NUMERIC_NUMERIC_INT4, .map = apply_typmod},
	{F_NUMERIC_INT2, .map = from_integer},
	{F_NUMERIC_INT4, .map = from_integer},
	{F_NUMERIC_INT8, .map = from_integer},
	{F_INT2_NUMERIC, .map = to_integer},
	{F_INT4_NUMERIC, .map = to_integer},
	{F_INT8_NUMERIC, .map = to_integer},
	{F_FLOAT8_NUMERIC, .map = to_float8},
	{0},
};
