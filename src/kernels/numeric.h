/*
 * numeric.h
 *		The loops of the kernels for numerics in decimal form.
 *
 * Results are computed in 128 bits, with the display scale that the server would
 * give them.  One that does not fit 64 bits is boxed, for that row alone; a row
 * with a boxed argument goes to the real function.
 *
 * Usually all of a column has one scale and nothing overflows.  A kernel then
 * makes a single pass with the scales held constant, and only afterwards checks
 * that every row fitted.
 */
#ifndef GV_KERNELS_NUMERIC_H
#define GV_KERNELS_NUMERIC_H

#include "eval/call.h"

typedef struct GvDecimal
{
	int64 value;
	int scale;
} GvDecimal;

typedef struct GvWideDecimal
{
	int128 value;
	int scale;
} GvWideDecimal;

/* An argument in decimal form, or an integer one seen as decimals of scale 0. */
typedef struct GvOperand
{
	const Datum *values;
	const uint8 *scales;
	int scale;
	int width;
} GvOperand;

/* Computes one row from unboxed arguments, or returns false.  Unary ones ignore "b". */
typedef bool (*GvDecimalFn)(GvDecimal a, GvDecimal b, GvWideDecimal *result);

extern const GvCallKernel gv_numeric_kernels[];
extern const GvCallKernel gv_floored_division;

static inline GvOperand
gv_decimal_operand(const GvColumn *column)
{
	return (GvOperand){column->values, column->scales, column->scale, sizeof(int64)};
}

static inline GvOperand
gv_any_operand(const GvCall *call, int arg)
{
	if (call->args[arg]->type.decimal)
		return gv_decimal_operand(call->columns[arg]);
	return (GvOperand){call->columns[arg]->values, NULL, 0, call->args[arg]->type.typlen};
}

static inline GvDecimal
gv_operand_get(GvOperand operand, int row)
{
	return (GvDecimal){gv_widen(operand.values[row], operand.width),
					   operand.scale == GV_DECIMAL_MIXED ? operand.scales[row] : operand.scale};
}

static inline bool
gv_is_boxed(GvDecimal decimal)
{
	return decimal.scale == GV_DECIMAL_BOXED;
}

static inline bool
gv_fits(GvWideDecimal wide)
{
	return (wide.value == (int64) wide.value) & (wide.scale <= GV_DECIMAL_MAX_SCALE);
}

static inline uint64
gv_magnitude(int64 value)
{
	return value < 0 ? -(uint64) value : (uint64) value;
}

/* Returns false, leaving garbage, unless all results fit and have the same scale. */
static pg_attribute_always_inline bool
gv_map_uniform(GvColumn *result, GvRows rows, GvOperand left, GvOperand right,
			   GvDecimalFn function)
{
	Datum *values = result->values;
	int any_bits = 0;
	int all_bits = PG_UINT8_MAX;
	bool ok = true;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvWideDecimal wide;

		if (unlikely(!function(gv_operand_get(left, row), gv_operand_get(right, row), &wide)))
			return false;
		values[row] = Int64GetDatum((int64) wide.value);
		ok &= gv_fits(wide);
		any_bits |= wide.scale;
		all_bits &= wide.scale;
	}
	if (!ok || any_bits != all_bits)
		return false;
	result->scale = any_bits;
	return true;
}

static pg_attribute_always_inline void
gv_map_mixed(GvCall *call, GvRows rows, GvOperand left, GvOperand right, GvDecimalFn function)
{
	GvColumn *result = call->expr.result;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvDecimal a = gv_operand_get(left, row);
		GvDecimal b = gv_operand_get(right, row);
		GvWideDecimal wide;

		if (gv_is_boxed(a) || gv_is_boxed(b) || !function(a, b, &wide))
			gv_call_row(call, row);
		else if (gv_fits(wide))
		{
			result->values[row] = Int64GetDatum((int64) wide.value);
			result->scales[row] = wide.scale;
		}
		else
		{
			result->values[row] =
				gv_decimal_to_arena(wide.value, wide.scale, call->expr.program->arena);
			result->scales[row] = GV_DECIMAL_BOXED;
		}
	}
}

static pg_attribute_always_inline void
gv_map_operands(GvCall *call, GvRows rows, GvOperand left, GvOperand right,
				GvDecimalFn function)
{
	if (left.scale == GV_DECIMAL_MIXED || right.scale == GV_DECIMAL_MIXED ||
		!gv_map_uniform(call->expr.result, rows, left, right, function))
		gv_map_mixed(call, rows, left, right, function);
}

/* For a function of two numerics. */
static pg_attribute_always_inline void
gv_map_decimals(GvCall *call, GvRows rows, GvDecimalFn function)
{
	gv_map_operands(call, rows, gv_decimal_operand(call->columns[0]),
					gv_decimal_operand(call->columns[1]), function);
}

/* For a function of one argument or two, either of which may be an integer. */
static pg_attribute_always_inline void
gv_map_numbers(GvCall *call, GvRows rows, GvDecimalFn function)
{
	gv_map_operands(call, rows, gv_any_operand(call, 0), gv_any_operand(call, call->nargs - 1),
					function);
}

#endif /* GV_KERNELS_NUMERIC_H */
