/*
 * cast.c
 *		Casts between text and numbers.
 *
 * Only the plainest spelling is read here: a minus sign, digits and a point.  Spaces,
 * exponents, other bases and all mistakes go to the type's input function.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "kernels/cast.h"

/* A double holds every integer up to this. */
#define MAX_EXACT_DOUBLE (INT64CONST(1) << 53)

bool
gv_cast_decimal(GvDecimal decimal, Oid type, GvColumn *result, int row)
{
	int64 value = decimal.value;

	switch (type)
	{
		case NUMERICOID:
			result->values[row] = Int64GetDatum(value);
			result->scales[row] = decimal.scale;
			return !gv_is_boxed(decimal);
		case INT2OID:
			result->values[row] = Int16GetDatum((int16) value);
			return decimal.scale == 0 && value == (int16) value;
		case INT4OID:
			result->values[row] = Int32GetDatum((int32) value);
			return decimal.scale == 0 && value == (int32) value;
		case INT8OID:
			result->values[row] = Int64GetDatum(value);
			return decimal.scale == 0;
		case FLOAT8OID:
			/* With both operands exact, the one rounding is that of strtod(). */
			if (decimal.scale > GV_MAX_POWER_OF_TEN || gv_magnitude(value) > MAX_EXACT_DOUBLE)
				return false;
			result->values[row] =
				Float8GetDatum((double) value / (double) gv_powers_of_ten[decimal.scale]);
			return true;
		default:
			return false;
	}
}

static inline bool
parse_decimal(GvString string, GvDecimal *decimal)
{
	bool negative = string.length > 0 && string.data[0] == '-';
	const char *first = string.data + negative;
	const char *end = string.data + string.length;
	int64 value = 0;
	int scale = 0;

	if (first == end || end - first > GV_MAX_POWER_OF_TEN)
		return false;
	for (const char *next = first; next < end; next++)
	{
		if (*next >= '0' && *next <= '9')
			value = value * 10 + (*next - '0');
		else if (*next == '.' && scale == 0 && next > first && next < end - 1)
			scale = (int) (end - next - 1);
		else
			return false;
	}
	*decimal = (GvDecimal){negative ? -value : value, scale};

	/* A float has a negative zero. */
	return !negative || value != 0;
}

static inline bool
spells(GvString string, const char *word)
{
	return string.length == strlen(word) && memcmp(string.data, word, strlen(word)) == 0;
}

bool
gv_cast_string(GvString string, Oid type, GvColumn *result, int row)
{
	GvDecimal decimal;

	if (type != BOOLOID)
		return parse_decimal(string, &decimal) && gv_cast_decimal(decimal, type, result, row);
	result->values[row] = BoolGetDatum(spells(string, "true"));
	return spells(string, "true") || spells(string, "false");
}

Datum
gv_decimal_to_text(GvDecimal decimal, GvArena *arena)
{
	char space[sizeof("-0.") + GV_DECIMAL_MAX_SCALE + GV_PADDING] = {0};
	char *end = space + sizeof(space) - GV_PADDING;
	char *start = end;
	uint64 rest = gv_magnitude(decimal.value);

	for (int place = 0; rest > 0 || place <= decimal.scale; place++, rest /= 10)
	{
		if (place == decimal.scale && place > 0)
			*--start = '.';
		*--start = (char) ('0' + rest % 10);
	}
	if (decimal.value < 0)
		*--start = '-';
	return gv_string_to_text(arena, (GvString){start, end - start});
}

/* The variant is the type of the result. */
static void
read_numbers(GvCall *call, GvRows rows)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvString string;

		if (!gv_string_get(call->columns[0]->values[row], &string) ||
			!gv_cast_string(string, call->kernel->variant, call->expr.result, row))
			gv_call_row(call, row);
	}
}

static void
write_numbers(GvCall *call, GvRows rows)
{
	GvOperand numbers = gv_any_operand(call, 0);

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvDecimal decimal = gv_operand_get(numbers, row);

		if (gv_is_boxed(decimal))
			gv_call_row(call, row);
		else
			call->expr.result->values[row] =
				gv_decimal_to_text(decimal, call->expr.program->arena);
		if (gv_expr_cut(&call->expr, row))
			break;
	}
}

static const GvCallKernel readers[] = {
	{F_INT2IN, .map = read_numbers, .variant = INT2OID},
	{F_INT4IN, .map = read_numbers, .variant = INT4OID},
	{F_INT8IN, .map = read_numbers, .variant = INT8OID},
	{F_NUMERIC_IN, .map = read_numbers, .variant = NUMERICOID},
	{F_FLOAT8IN, .map = read_numbers, .variant = FLOAT8OID},
	{F_BOOLIN, .map = read_numbers, .variant = BOOLOID},
};

static const GvCallKernel writer = {F_TEXTIN, .map = write_numbers};

static bool
is_text(Oid type)
{
	return type == TEXTOID || type == VARCHAROID;
}

const GvCallKernel *
gv_text_cast_kernel(Oid from, Oid to)
{
	if (is_text(to) &&
		(from == INT2OID || from == INT4OID || from == INT8OID || from == NUMERICOID))
		return &writer;
	for (int i = 0; is_text(from) && i < lengthof(readers); i++)
	{
		if (readers[i].variant == to)
			return &readers[i];
	}
	return NULL;
}
