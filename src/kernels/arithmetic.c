/*
 * arithmetic.c
 *		Arithmetic on integers and floats, and the casts among them.
 *
 * Every width is computed in the widest, and the result narrowed.  For integers
 * that is plainly exact.  It is for float4 too: float8 has more than twice the
 * precision, so rounding a sum, product or quotient twice is the same as once.
 *
 * No kernel here raises an error.  A result that overflows, underflows or is not
 * finite is left to the real function, which knows whether that is one.
 */
#include "postgres.h"

#include <math.h>

#include "common/int.h"

#include "kernels/arithmetic.h"

typedef enum GvOperation
{
	GV_ADD,
	GV_SUBTRACT,
	GV_MULTIPLY,
	GV_DIVIDE,
	GV_MODULO,
	GV_AND,
	GV_NEGATE,
	GV_ABSOLUTE,
	GV_FLOOR,
	GV_CEIL,
	GV_ROUND,
	GV_CAST,
} GvOperation;

/* For a function of one argument, left and right are the same. */
typedef struct GvArithmetic
{
	GvOperation operation;
	int left_width;
	int right_width;
	int result_width;
} GvArithmetic;

static pg_attribute_always_inline void
map_arithmetic(GvCall *call, GvRows rows, GvOperation operation, GvRowFn function)
{
	int last = call->nargs - 1;
	GvArithmetic arithmetic = {operation, call->args[0]->type.typlen,
							   call->args[last]->type.typlen, call->expr.type.typlen};

	gv_map_rows(call, rows, 0, last, function, &arithmetic);
}

/* Many processors divide 32-bit numbers several times faster. */
static inline int64
quotient(int64 a, int64 b)
{
	return (uint64) (a | b) <= PG_UINT32_MAX ? (int64) ((uint32) a / (uint32) b) : a / b;
}

static pg_attribute_always_inline bool
integer_operation(GvOperation operation, int64 a, int64 b, int64 *result)
{
	switch (operation)
	{
		case GV_ADD:
			return !pg_add_s64_overflow(a, b, result);
		case GV_SUBTRACT:
			return !pg_sub_s64_overflow(a, b, result);
		case GV_MULTIPLY:
			return !pg_mul_s64_overflow(a, b, result);
		case GV_DIVIDE:
		case GV_MODULO:
			/* Dividing the least integer by -1 traps. */
			if (b == 0 || a == PG_INT64_MIN)
				return false;
			*result = operation == GV_DIVIDE ? quotient(a, b) : a - quotient(a, b) * b;
			return true;
		case GV_AND:
			*result = a & b;
			return true;
		case GV_NEGATE:
			return !pg_sub_s64_overflow(0, a, result);
		case GV_ABSOLUTE:
			return !pg_mul_s64_overflow(a, a < 0 ? -1 : 1, result);
		case GV_CAST:
			*result = a;
			return true;
		default:
			return false;
	}
}

static inline bool
compute_integer(const void *state, Datum left, Datum right, Datum *result)
{
	const GvArithmetic *arithmetic = state;
	int64 value;

	return integer_operation(arithmetic->operation, gv_widen(left, arithmetic->left_width),
							 gv_widen(right, arithmetic->right_width), &value) &&
		   gv_narrow(value, arithmetic->result_width, result);
}

static pg_attribute_always_inline void
map_integers(GvCall *call, GvRows rows, GvOperation operation)
{
	map_arithmetic(call, rows, operation, compute_integer);
}

static void
add_integers(GvCall *call, GvRows rows)
{
	map_integers(call, rows, GV_ADD);
}

static void
subtract_integers(GvCall *call, GvRows rows)
{
	map_integers(call, rows, GV_SUBTRACT);
}

static void
multiply_integers(GvCall *call, GvRows rows)
{
	map_integers(call, rows, GV_MULTIPLY);
}

static void
divide_integers(GvCall *call, GvRows rows)
{
	map_integers(call, rows, GV_DIVIDE);
}

static void
modulo_integers(GvCall *call, GvRows rows)
{
	map_integers(call, rows, GV_MODULO);
}

static void
and_integers(GvCall *call, GvRows rows)
{
	map_integers(call, rows, GV_AND);
}

static void
negate_integer(GvCall *call, GvRows rows)
{
	map_integers(call, rows, GV_NEGATE);
}

static void
absolute_integer(GvCall *call, GvRows rows)
{
	map_integers(call, rows, GV_ABSOLUTE);
}

static void
integer_to_integer(GvCall *call, GvRows rows)
{
	map_integers(call, rows, GV_CAST);
}

static pg_attribute_always_inline float8
float_operation(GvOperation operation, float8 a, float8 b)
{
	switch (operation)
	{
		case GV_ADD:
			return a + b;
		case GV_SUBTRACT:
			return a - b;
		case GV_MULTIPLY:
			return a * b;
		case GV_DIVIDE:
			return a / b;
		case GV_NEGATE:
			return -a;
		case GV_ABSOLUTE:
			return fabs(a);
		case GV_FLOOR:
			return floor(a);
		case GV_CEIL:
			return ceil(a);
		case GV_ROUND:
			return rint(a);
		default:
			return a;
	}
}

static inline bool
compute_float(const void *state, Datum left, Datum right, Datum *result)
{
	const GvArithmetic *arithmetic = state;
	GvOperation operation = arithmetic->operation;
	float8 a = gv_widen_float(left, arithmetic->left_width);
	float8 b = gv_widen_float(right, arithmetic->right_width);

	if (operation == GV_DIVIDE && b == 0)
		return false;

	float8 value = float_operation(operation, a, b);

	if (arithmetic->result_width == sizeof(float4))
	{
		value = (float4) value;
		*result = Float4GetDatum(value);
	}
	else
		*result = Float8GetDatum(value);

	bool can_underflow =
		operation == GV_MULTIPLY || operation == GV_DIVIDE || operation == GV_CAST;

	return isfinite(value) & !(can_underflow & (value == 0) & (a != 0) & (b != 0));
}

static pg_attribute_always_inline void
map_floats(GvCall *call, GvRows rows, GvOperation operation)
{
	map_arithmetic(call, rows, operation, compute_float);
}

static void
add_floats(GvCall *call, GvRows rows)
{
	map_floats(call, rows, GV_ADD);
}

static void
subtract_floats(GvCall *call, GvRows rows)
{
	map_floats(call, rows, GV_SUBTRACT);
}

static void
multiply_floats(GvCall *call, GvRows rows)
{
	map_floats(call, rows, GV_MULTIPLY);
}

static void
divide_floats(GvCall *call, GvRows rows)
{
	map_floats(call, rows, GV_DIVIDE);
}

static void
negate_float(GvCall *call, GvRows rows)
{
	map_floats(call, rows, GV_NEGATE);
}

static void
absolute_float(GvCall *call, GvRows rows)
{
	map_floats(call, rows, GV_ABSOLUTE);
}

static void
floor_float(GvCall *call, GvRows rows)
{
	map_floats(call, rows, GV_FLOOR);
}

static void
ceil_float(GvCall *call, GvRows rows)
{
	map_floats(call, rows, GV_CEIL);
}

static void
round_float(GvCall *call, GvRows rows)
{
	map_floats(call, rows, GV_ROUND);
}

static void
float_to_float(GvCall *call, GvRows rows)
{
	map_floats(call, rows, GV_CAST);
}

static inline bool
cast_integer(const void *state, Datum integer, Datum unused, Datum *result)
{
	const GvArithmetic *arithmetic = state;
	int64 value = gv_widen(integer, arithmetic->left_width);

	/* Here going by way of float8 could round twice. */
	*result = arithmetic->result_width == sizeof(float4) ? Float4GetDatum((float4) value)
														 : Float8GetDatum((float8) value);
	return true;
}

static void
integer_to_float(GvCall *call, GvRows rows)
{
	map_arithmetic(call, rows, GV_CAST, cast_integer);
}

static inline bool
cast_float(const void *state, Datum number, Datum unused, Datum *result)
{
	const GvArithmetic *arithmetic = state;
	float8 value = rint(gv_widen_float(number, arithmetic->left_width));

	/* NaN fails the range test too. */
	return FLOAT8_FITS_IN_INT64(value) &&
		   gv_narrow((int64) value, arithmetic->result_width, result);
}

static void
float_to_integer(GvCall *call, GvRows rows)
{
	map_arithmetic(call, rows, GV_CAST, cast_float);
}

const GvCallKernel gv_arithmetic_kernels[] = {
	{F_INT2PL, .map = add_integers},
	{F_INT2MI, .map = subtract_integers},
	{F_INT2MUL, .map = multiply_integers},
	{F_INT2DIV, .map = divide_integers},
	{F_INT4PL, .map = add_integers},
	{F_INT4MI, .map = subtract_integers},
	{F_INT4MUL, .map = multiply_integers},
	{F_INT4DIV, .map = divide_integers},
	{F_INT8PL, .map = add_integers},
	{F_INT8MI, .map = subtract_integers},
	{F_INT8MUL, .map = multiply_integers},
	{F_INT8DIV, .map = divide_integers},
	{F_INT24PL, .map = add_integers},
	{F_INT24MI, .map = subtract_integers},
	{F_INT24MUL, .map = multiply_integers},
	{F_INT24DIV, .map = divide_integers},
	{F_INT42PL, .map = add_integers},
	{F_INT42MI, .map = subtract_integers},
	{F_INT42MUL, .map = multiply_integers},
	{F_INT42DIV, .map = divide_integers},
	{F_INT28PL, .map = add_integers},
	{F_INT28MI, .map = subtract_integers},
	{F_INT28MUL, .map = multiply_integers},
	{F_INT28DIV, .map = divide_integers},
	{F_INT82PL, .map = add_integers},
	{F_INT82MI, .map = subtract_integers},
	{F_INT82MUL, .map = multiply_integers},
	{F_INT82DIV, .map = divide_integers},
	{F_INT48PL, .map = add_integers},
	{F_INT48MI, .map = subtract_integers},
	{F_INT48MUL, .map = multiply_integers},
	{F_INT48DIV, .map = divide_integers},
	{F_INT84PL, .map = add_integers},
	{F_INT84MI, .map = subtract_integers},
	{F_INT84MUL, .map = multiply_integers},
	{F_INT84DIV, .map = divide_integers},
	{F_INT2MOD, .map = modulo_integers},
	{F_INT2AND, .map = and_integers},
	{F_INT2UM, .map = negate_integer},
	{F_INT2ABS, .map = absolute_integer},
	{F_INT4MOD, .map = modulo_integers},
	{F_INT4AND, .map = and_integers},
	{F_INT4UM, .map = negate_integer},
	{F_INT4ABS, .map = absolute_integer},
	{F_INT8MOD, .map = modulo_integers},
	{F_INT8AND, .map = and_integers},
	{F_INT8UM, .map = negate_integer},
	{F_INT8ABS, .map = absolute_integer},
	{F_MOD_INT2_INT2, .map = modulo_integers},
	{F_MOD_INT4_INT4, .map = modulo_integers},
	{F_MOD_INT8_INT8, .map = modulo_integers},
	{F_ABS_INT2, .map = absolute_integer},
	{F_ABS_INT4, .map = absolute_integer},
	{F_ABS_INT8, .map = absolute_integer},

	{F_FLOAT4PL, .map = add_floats},
	{F_FLOAT4MI, .map = subtract_floats},
	{F_FLOAT4MUL, .map = multiply_floats},
	{F_FLOAT4DIV, .map = divide_floats},
	{F_FLOAT8PL, .map = add_floats},
	{F_FLOAT8MI, .map = subtract_floats},
	{F_FLOAT8MUL, .map = multiply_floats},
	{F_FLOAT8DIV, .map = divide_floats},
	{F_FLOAT48PL, .map = add_floats},
	{F_FLOAT48MI, .map = subtract_floats},
	{F_FLOAT48MUL, .map = multiply_floats},
	{F_FLOAT48DIV, .map = divide_floats},
	{F_FLOAT84PL, .map = add_floats},
	{F_FLOAT84MI, .map = subtract_floats},
	{F_FLOAT84MUL, .map = multiply_floats},
	{F_FLOAT84DIV, .map = divide_floats},
	{F_FLOAT4UM, .map = negate_float},
	{F_FLOAT8UM, .map = negate_float},
	{F_ABS_FLOAT4, .map = absolute_float},
	{F_ABS_FLOAT8, .map = absolute_float},
	{F_FLOOR_FLOAT8, .map = floor_float},
	{F_CEIL_FLOAT8, .map = ceil_float},
	{F_CEILING_FLOAT8, .map = ceil_float},
	{F_ROUND_FLOAT8, .map = round_float},

	/* A cast is named for its result, and then its argument. */
	{F_INT2_INT4, .map = integer_to_integer},
	{F_INT2_INT8, .map = integer_to_integer},
	{F_INT4_INT2, .map = integer_to_integer},
	{F_INT4_INT8, .map = integer_to_integer},
	{F_INT8_INT2, .map = integer_to_integer},
	{F_INT8_INT4, .map = integer_to_integer},
	{F_INT4_BOOL, .map = integer_to_integer},
	{F_FLOAT4_INT2, .map = integer_to_float},
	{F_FLOAT4_INT4, .map = integer_to_float},
	{F_FLOAT4_INT8, .map = integer_to_float},
	{F_FLOAT8_INT2, .map = integer_to_float},
	{F_FLOAT8_INT4, .map = integer_to_float},
	{F_FLOAT8_INT8, .map = integer_to_float},
	{F_INT2_FLOAT4, .map = float_to_integer},
	{F_INT2_FLOAT8, .map = float_to_integer},
	{F_INT4_FLOAT4, .map = float_to_integer},
	{F_INT4_FLOAT8, .map = float_to_integer},
	{F_INT8_FLOAT4, .map = float_to_integer},
	{F_INT8_FLOAT8, .map = float_to_integer},
	{F_FLOAT4_FLOAT8, .map = float_to_float},
	{F_FLOAT8_FLOAT4, .map = float_to_float},
	{0},
};
