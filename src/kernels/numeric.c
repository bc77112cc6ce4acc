/*
 * numeric.c
 *		Arithmetic and comparisons of numerics.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "utils/numeric.h"

#include "kernels/compare.h"
#include "kernels/numeric.h"

/* Every number with this many decimal places fits an int128. */
#define INT128_PLACES 38

/* Brings two decimals to the larger of their scales. */
static inline bool
align(GvDecimal a, GvDecimal b, GvWideDecimal *wide_a, GvWideDecimal *wide_b)
{
	int scale = Max(a.scale, b.scale);

	if (scale - Min(a.scale, b.scale) > GV_MAX_POWER_OF_TEN)
		return false;
	*wide_a = (GvWideDecimal){(int128) a.value * gv_powers_of_ten[scale - a.scale], scale};
	*wide_b = (GvWideDecimal){(int128) b.value * gv_powers_of_ten[scale - b.scale], scale};
	return true;
}

/* Likewise, for a division of 64-bit integers that cannot trap. */
static inline bool
align_for_division(GvDecimal *a, GvDecimal *b)
{
	GvWideDecimal wide_a;
	GvWideDecimal wide_b;

	if (!align(*a, *b, &wide_a, &wide_b) || !gv_fits(wide_a) || !gv_fits(wide_b) ||
		b->value <= 0)
		return false;
	*a = (GvDecimal){(int64) wide_a.value, wide_a.scale};
	*b = (GvDecimal){(int64) wide_b.value, wide_b.scale};
	return true;
}

static inline bool
sum_of(GvDecimal a, GvDecimal b, GvWideDecimal *result)
{
	GvWideDecimal other;

	if (!align(a, b, result, &other))
		return false;
	result->value += other.value;
	return true;
}

static void
add(GvCall *call, GvRows rows)
{
	gv_map_decimals(call, rows, sum_of);
}

static inline bool
difference_of(GvDecimal a, GvDecimal b, GvWideDecimal *result)
{
	GvWideDecimal other;

	if (!align(a, b, result, &other))
		return false;
	result->value -= other.value;
	return true;
}

static void
subtract(GvCall *call, GvRows rows)
{
	gv_map_decimals(call, rows, difference_of);
}

static inline bool
product_of(GvDecimal a, GvDecimal b, GvWideDecimal *result)
{
	*result = (GvWideDecimal){(int128) a.value * b.value, a.scale + b.scale};
	return true;
}

static void
multiply(GvCall *call, GvRows rows)
{
	gv_map_decimals(call, rows, product_of);
}

/* How a decimal begins when it is written in the server's base 10000. */
typedef struct GvLeadingDigit
{
	int digit;
	int weight;
	int places; /* the number of decimal places in the whole value */
} GvLeadingDigit;

static inline GvLeadingDigit
leading_digit(GvDecimal decimal)
{
	uint64 value = gv_magnitude(decimal.value);

	if (value == 0)
		return (GvLeadingDigit){0};

	/* A bit is a little over 3/10 of a decimal place, so this starts at most one short. */
	int places = pg_leftmost_one_pos64(value) * 3 / 10 + 1;

	if (places <= GV_MAX_POWER_OF_TEN && value >= (uint64) gv_powers_of_ten[places])
		places++;

	int exponent = places - 1 - decimal.scale;
	int weight = gv_floor_divide(exponent, GV_PLACES_PER_DIGIT);
	int excess = places - (exponent - weight * GV_PLACES_PER_DIGIT + 1);

	value = excess >= 0 ? value / gv_powers_of_ten[excess] : value * gv_powers_of_ten[-excess];
	return (GvLeadingDigit){value, weight, places};
}

/*
 * The server rounds a quotient to at least 16 significant places, which it reckons
 * from the leading digits, and to no fewer decimal places than either argument has.
 */
static inline bool
quotient_of(GvDecimal a, GvDecimal b, GvWideDecimal *result)
{
	GvLeadingDigit top = leading_digit(a);
	GvLeadingDigit bottom = leading_digit(b);
	int weight = top.weight - bottom.weight - (top.digit <= bottom.digit);
	int scale =
		Max(NUMERIC_MIN_SIG_DIGITS - weight * GV_PLACES_PER_DIGIT, Max(a.scale, b.scale));
	int shift = scale - a.scale + b.scale;

	if (b.value == 0 || shift > 2 * GV_MAX_POWER_OF_TEN || top.places + shift > INT128_PLACES)
		return false;

	uint64 divisor = gv_magnitude(b.value);
	uint128 dividend = (uint128) gv_magnitude(a.value) * (uint64) gv_powers_of_ten[shift / 2] *
					   (uint64) gv_powers_of_ten[shift - shift / 2];
	int128 rounded = (dividend + divisor / 2) / divisor;

	*result = (GvWideDecimal){(a.value < 0) != (b.value < 0) ? -rounded : rounded, scale};
	return true;
}

static void
divide(GvCall *call, GvRows rows)
{
	/* The scale of a quotient depends on its size. */
	gv_map_mixed(call, rows, gv_decimal_operand(call->columns[0]),
				 gv_decimal_operand(call->columns[1]), quotient_of);
}

/*
 * The floor of a quotient, unless rounding might first carry it up to the next
 * integer.  That lies gap / b above a / b, and rounding to 16 significant places
 * adds less than |a / b| / 10^16.
 */
static inline bool
floored_quotient_of(GvDecimal a, GvDecimal b, GvWideDecimal *result)
{
	if (!align_for_division(&a, &b))
		return false;

	int64 remainder = a.value % b.value;
	uint64 gap = remainder < 0 ? -remainder : b.value - remainder;

	*result = (GvWideDecimal){a.value / b.value - (remainder < 0), 0};
	return gap > gv_magnitude(a.value) / UINT64CONST(10000000000000000);
}

static void
divide_for_floor(GvCall *call, GvRows rows)
{
	gv_map_decimals(call, rows, floored_quotient_of);
}

/*
 * floor(x / n) is how dashboards make buckets, and needs none of the quotient's
 * decimal places.  So the division may give its floor instead, which floor() will
 * leave as it is, and the rows that go to the real function still come out right.
 */
const GvCallKernel gv_floored_division = {F_NUMERIC_DIV, .map = divide_for_floor};

static inline bool
remainder_of(GvDecimal a, GvDecimal b, GvWideDecimal *result)
{
	if (!align_for_division(&a, &b))
		return false;
	*result = (GvWideDecimal){a.value % b.value, a.scale};
	return true;
}

static void
modulo(GvCall *call, GvRows rows)
{
	gv_map_decimals(call, rows, remainder_of);
}

static inline bool
negation_of(GvDecimal a, GvDecimal b, GvWideDecimal *result)
{
	*result = (GvWideDecimal){-(int128) a.value, a.scale};
	return true;
}

static void
negate(GvCall *call, GvRows rows)
{
	gv_map_numbers(call, rows, negation_of);
}

static inline bool
magnitude_of(GvDecimal a, GvDecimal b, GvWideDecimal *result)
{
	*result = (GvWideDecimal){gv_magnitude(a.value), a.scale};
	return true;
}

static void
absolute(GvCall *call, GvRows rows)
{
	gv_map_numbers(call, rows, magnitude_of);
}

static GvRows
compare(GvCall *call, GvRows rows, uint16 *buffer)
{
	GvOperand left = gv_decimal_operand(call->columns[0]);
	GvOperand right = gv_decimal_operand(call->columns[1]);
	int variant = call->kernel->variant;
	bool marks[GV_MAX_BATCH_ROWS];

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvDecimal a = gv_operand_get(left, row);
		GvDecimal b = gv_operand_get(right, row);
		GvWideDecimal x;
		GvWideDecimal y;

		if (unlikely(gv_is_boxed(a) || gv_is_boxed(b) || !align(a, b, &x, &y)))
			marks[i] = gv_call_test_row(call, row);
		else
		{
			int128 difference = x.value - y.value;

			marks[i] =
				DatumGetBool(gv_ordering_satisfies(variant, difference >= 0, -difference < 0));
		}
	}
	return gv_rows_marked(rows, marks, buffer);
}

const GvCallKernel gv_numeric_kernels[] = {
	GV_ORDERING_KERNELS(F_NUMERIC_, , .select = compare),

	{F_NUMERIC_ADD, .map = add},
	{F_NUMERIC_SUB, .map = subtract},
	{F_NUMERIC_MUL, .map = multiply},
	{F_NUMERIC_DIV, .map = divide},
	{F_NUMERIC_MOD, .map = modulo},
	{F_MOD_NUMERIC_NUMERIC, .map = modulo},
	{F_NUMERIC_UMINUS, .map = negate},
	{F_ABS_NUMERIC, .map = absolute},
	{0},
};
