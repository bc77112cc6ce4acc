/*
 * decimal.c
 *		Conversion between numeric and scaled integers.
 */
#include "postgres.h"

#include "common/int.h"

#include "base/compat.h"
#include "base/cpu.h"
#include "batch/decimal.h"
#include "batch/numeric_format.h"
#include "batch/string.h"

#define BASE 10000

/* 39 decimal places, which may straddle a digit at each end. */
#define INT128_DIGITS 11
#define MAX_NUMERIC_BYTES (VARHDRSZ + (2 + INT128_DIGITS) * sizeof(uint16))

/* The fast path takes the digits that one word holds. */
#define WORD_DIGITS 4
#define EVEN_DIGITS UINT64CONST(0x0000FFFF0000FFFF)

/* Four digits have 16 places: all but one can go, and two more fit an int64. */
#define MIN_EXPONENT (-15)
#define MAX_EXPONENT 2

const int64 gv_powers_of_ten[GV_MAX_POWER_OF_TEN + 1] = {
	INT64CONST(1),
	INT64CONST(10),
	INT64CONST(100),
	INT64CONST(1000),
	INT64CONST(10000),
	INT64CONST(100000),
	INT64CONST(1000000),
	INT64CONST(10000000),
	INT64CONST(100000000),
	INT64CONST(1000000000),
	INT64CONST(10000000000),
	INT64CONST(100000000000),
	INT64CONST(1000000000000),
	INT64CONST(10000000000000),
	INT64CONST(100000000000000),
	INT64CONST(1000000000000000),
	INT64CONST(10000000000000000),
	INT64CONST(100000000000000000),
	INT64CONST(1000000000000000000),
};

/*
 * x * 10^e is (x >> shift) * factor, for each e from MIN_EXPONENT up.  Dividing
 * a multiple of 10^k needs no division: shift out 2^k, and multiply by the
 * inverse of 5^k modulo 2^64.
 */
static const struct
{
	uint64 factor;
	uint64 shift;
} scalings[MAX_EXPONENT - MIN_EXPONENT + 1] = {
	{UINT64CONST(0x7738164770402145), 15},
	{UINT64CONST(0x54186F653140A659), 14},
	{UINT64CONST(0xA47A2CF9F6433FBD), 13},
	{UINT64CONST(0x3662E0E1CF503EB1), 12},
	{UINT64CONST(0x0FEE64690C913975), 11},
	{UINT64CONST(0x4FA7F60D3ED61F49), 10},
	{UINT64CONST(0x8E47CE423A2E9C6D), 9},
	{UINT64CONST(0xC767074B22E90E21), 8},
	{UINT64CONST(0xE5032477AE8D46A5), 7},
	{UINT64CONST(0x790FB65668C26139), 6},
	{UINT64CONST(0x5D4E8FB00BCBE61D), 5},
	{UINT64CONST(0xD288CE703AFB7E91), 4},
	{UINT64CONST(0x1CAC083126E978D5), 3},
	{UINT64CONST(0x8F5C28F5C28F5C29), 2},
	{UINT64CONST(0xCCCCCCCCCCCCCCCD), 1},
	{1, 0},
	{10, 0},
	{100, 0},
};

/* Keeps the first n digits of a word, in either byte order. */
static const uint16 digit_masks[WORD_DIGITS + 1][WORD_DIGITS] = {
	{0, 0, 0, 0},
	{0xFFFF, 0, 0, 0},
	{0xFFFF, 0xFFFF, 0, 0},
	{0xFFFF, 0xFFFF, 0xFFFF, 0},
	{0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF},
};

GvDigits
gv_numeric_digits(Datum numeric)
{
	const char *pointer = DatumGetPointer(numeric);
	const uint16 *words = (const uint16 *) VARDATA(pointer);

	Assert(!VARATT_IS_EXTENDED(pointer) &&
		   (words[0] & GV_NUMERIC_FORMAT_MASK) == GV_NUMERIC_FORMAT_SHORT);
	return (GvDigits){
		.digits = words + 1,
		.ndigits = (VARSIZE(pointer) - VARHDRSZ) / sizeof(uint16) - 1,
		.weight = gv_numeric_short_weight(words[0]),
		.scale = gv_numeric_short_scale(words[0]),
		.negative = (words[0] & GV_NUMERIC_SHORT_NEGATIVE) != 0,
	};
}

/* Reads up to four digits as one number, as though zeroes followed them. */
static inline uint64
load_digits(const char *digits, int ndigits)
{
	uint64 word;
	uint64 mask;

	memcpy(&word, digits, sizeof(word));
	memcpy(&mask, digit_masks[ndigits], sizeof(mask));
	word &= mask;

#ifdef WORDS_BIGENDIAN
	uint64 pairs = ((word >> 16) & EVEN_DIGITS) * BASE + (word & EVEN_DIGITS);

	return (pairs >> 32) * (BASE * BASE) + (uint32) pairs;
#else
	uint64 pairs = (word & EVEN_DIGITS) * BASE + ((word >> 16) & EVEN_DIGITS);

	return (uint64) (uint32) pairs * (BASE * BASE) + (pairs >> 32);
#endif
}

/*
 * Unlike the fast path this reads nothing past the value's end.  The long format
 * is only used for what is far too large, or has far too many places, to fit.
 */
int
gv_decimal_from_numeric(Datum numeric, Datum *value)
{
	const char *pointer = DatumGetPointer(numeric);

	*value = numeric;
	if (VARATT_IS_EXTERNAL(pointer) || VARATT_IS_COMPRESSED(pointer))
		return GV_DECIMAL_BOXED;

	const char *data = VARDATA_ANY(pointer);
	int ndigits = VARSIZE_ANY_EXHDR(pointer) / sizeof(uint16) - 1;
	uint16 flags = gv_numeric_word(data);
	int scale = gv_numeric_short_scale(flags);

	if ((flags & GV_NUMERIC_FORMAT_MASK) != GV_NUMERIC_FORMAT_SHORT ||
		scale > GV_DECIMAL_MAX_SCALE)
		return GV_DECIMAL_BOXED;

	/* "places" is how many decimal places the result still lacks. */
	int places = (gv_numeric_short_weight(flags) + 1) * GV_PLACES_PER_DIGIT + scale;
	int64 result = 0;

	if (ndigits > 0 && places > GV_MAX_POWER_OF_TEN + GV_PLACES_PER_DIGIT)
		return GV_DECIMAL_BOXED;
	for (int i = 1; i <= ndigits && places > 0; i++)
	{
		int digit = gv_numeric_word(data + i * sizeof(uint16));
		int taken = Min(places, GV_PLACES_PER_DIGIT);

		if (taken < GV_PLACES_PER_DIGIT)
			digit /= (int) gv_powers_of_ten[GV_PLACES_PER_DIGIT - taken];
		if (pg_mul_s64_overflow(result, gv_powers_of_ten[taken], &result) ||
			pg_add_s64_overflow(result, digit, &result))
			return GV_DECIMAL_BOXED;
		places -= taken;
	}
	if (result != 0 && pg_mul_s64_overflow(result, gv_powers_of_ten[places], &result))
		return GV_DECIMAL_BOXED;

	*value = Int64GetDatum((flags & GV_NUMERIC_SHORT_NEGATIVE) ? -result : result);
	return scale;
}

/*
 * Decodes the usual value, which has a one-byte header, the short format and at
 * most four digits, if it has the expected scale.  No branch depends on its
 * length, weight or sign.
 */
static pg_attribute_always_inline bool
decode_usual(const char *pointer, int scale, Datum *value)
{
	uint32 digit_bytes = VARSIZE_1B(pointer) - VARHDRSZ_SHORT - sizeof(uint16);
	uint32 flags = gv_numeric_word(pointer + VARHDRSZ_SHORT);
	uint32 expected = GV_NUMERIC_FORMAT_SHORT | (scale << GV_NUMERIC_SHORT_SCALE_SHIFT);
	uint32 scaling = gv_numeric_short_weight(flags) * GV_PLACES_PER_DIGIT +
					 (scale + (1 - WORD_DIGITS) * GV_PLACES_PER_DIGIT - MIN_EXPONENT);

	if (unlikely(!VARATT_IS_1B(pointer) || digit_bytes > sizeof(uint64) ||
				 (flags & ~(GV_NUMERIC_SHORT_NEGATIVE | GV_NUMERIC_SHORT_WEIGHT_MASK)) !=
					 expected ||
				 scaling >= lengthof(scalings)))
		return false;

	uint64 digits =
		load_digits(pointer + VARHDRSZ_SHORT + sizeof(uint16), digit_bytes / sizeof(uint16));
	uint64 magnitude = (digits >> scalings[scaling].shift) * scalings[scaling].factor;
	uint64 sign = -(uint64) ((flags & GV_NUMERIC_SHORT_NEGATIVE) != 0);

	*value = UInt64GetDatum((magnitude ^ sign) - sign);
	return true;
}

/* What a value's scale is if it is a usual one.  Otherwise, some valid scale. */
static inline int
apparent_scale(const char *pointer)
{
	return Min(gv_numeric_short_scale(gv_numeric_word(pointer + VARHDRSZ_SHORT)),
			   GV_DECIMAL_MAX_SCALE);
}

#if GV_X86

/* The words at some offset in four values. */
static inline GV_AVX2 __m256i
load_four(const Datum *values, Size offset)
{
	return _mm256_setr_epi64x((int64) gv_load_word(DatumGetPointer(values[0]) + offset),
							  (int64) gv_load_word(DatumGetPointer(values[1]) + offset),
							  (int64) gv_load_word(DatumGetPointer(values[2]) + offset),
							  (int64) gv_load_word(DatumGetPointer(values[3]) + offset));
}

/*
 * Decodes the leading rows, four at a time, and returns how many.  A value's digits are
 * shifted so that the last of four is the last that the scale has, which gives each
 * the same worth in every row.  It stops at a value that is too large for that.
 */
static GV_AVX2 int
decode_by_fours(const Datum *inputs, int count, int scale, Datum *values)
{
	typedef uint64 Four __attribute__((vector_size(sizeof(__m256i))));

	int fraction_digits = (scale + GV_PLACES_PER_DIGIT - 1) / GV_PLACES_PER_DIGIT;
	int exponent = scale - fraction_digits * GV_PLACES_PER_DIGIT;
	uint64 shift = scalings[exponent - MIN_EXPONENT].shift;
	__m256i factor = _mm256_set1_epi64x((int64) scalings[exponent - MIN_EXPONENT].factor);
	__m256i high_worth =
		_mm256_set1_epi64x(gv_powers_of_ten[2 * GV_PLACES_PER_DIGIT + exponent]);

	/* A value's first word has the one-byte header, and then the flags. */
	uint64 fixed_bits = 1 | (uint16) ~(GV_NUMERIC_SHORT_NEGATIVE | GV_NUMERIC_SHORT_WEIGHT_MASK)
								<< 8;
	uint64 expected = 1 | (GV_NUMERIC_FORMAT_SHORT | scale << GV_NUMERIC_SHORT_SCALE_SHIFT)
							  << 8;
	Size digits_offset = VARHDRSZ_SHORT + sizeof(uint16);
	int row = 0;

	for (; row + 4 <= count; row += 4)
	{
		Four heads = (Four) load_four(inputs + row, 0);
		Four unused_bits = (digits_offset + sizeof(uint64)) * 8 - ((heads & 0xFE) << 2);
		Four leading_zeroes =
			(WORD_DIGITS - 1 - fraction_digits - (heads >> 8)) & GV_NUMERIC_SHORT_WEIGHT_MASK;
		Four unusual = ((heads & fixed_bits) ^ expected) | leading_zeroes / WORD_DIGITS |
					   (Four) (unused_bits > 64);

		if (!_mm256_testz_si256((__m256i) unusual, (__m256i) unusual))
			break;

		/* Unlike C's shifts, these give zero for a distance of 64. */
		__m256i digits = _mm256_sllv_epi64(
			load_four(inputs + row, digits_offset) &
				_mm256_srlv_epi64(_mm256_set1_epi64x(-1), (__m256i) unused_bits),
			(__m256i) (leading_zeroes * 16));
		__m256i pairs = _mm256_madd_epi16(digits, _mm256_set1_epi32(1 << 16 | BASE));
		Four low = (Four) _mm256_mul_epu32((__m256i) ((Four) pairs >> (32 + shift)), factor);
		Four magnitude = (Four) _mm256_mul_epu32(pairs, high_worth) + (low & PG_UINT32_MAX);
		Four sign = (Four) ((heads & GV_NUMERIC_SHORT_NEGATIVE << 8) != 0);

		_mm256_storeu_si256((__m256i_u *) (values + row),
							(__m256i) ((magnitude ^ sign) - sign));
	}
	return row;
}

#endif

/* Decodes rows for as long as they are usual and have one scale, and returns how many. */
static pg_noinline int
decode_uniform(const Datum *inputs, GvRows rows, int scale, Datum *values)
{
	int i = 0;

#if GV_X86
	if (gv_cpu_level >= GV_CPU_AVX2 && gv_rows_dense(rows))
		i = decode_by_fours(inputs, rows.count, scale, values);
#endif
	while (i < rows.count &&
		   decode_usual(DatumGetPointer(inputs[rows.index[i]]), scale, &values[rows.index[i]]))
		i++;
	return i;
}

void
gv_decimal_decode(const GvColumn *numerics, GvRows rows, GvColumn *result)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];

	result->has_nulls = numerics->has_nulls;
	if (numerics->has_nulls)
	{
		for (int i = 0; i < rows.count; i++)
			result->nulls[rows.index[i]] = numerics->nulls[rows.index[i]];
		rows = gv_rows_not_null(rows, numerics, buffer);
	}

	const Datum *inputs = numerics->values;
	Datum *values = result->values;
	uint8 *scales = result->scales;

	result->scale = rows.count > 0 ? apparent_scale(DatumGetPointer(inputs[rows.index[0]])) : 0;

	int done = decode_uniform(inputs, rows, result->scale, values);

	if (done == rows.count)
		return;

	memset(scales, result->scale, rows.index[done]);
	for (int i = done; i < rows.count; i++)
	{
		int row = rows.index[i];
		const char *pointer = DatumGetPointer(inputs[row]);
		int scale = apparent_scale(pointer);

		if (!decode_usual(pointer, scale, &values[row]))
			scale = gv_decimal_from_numeric(inputs[row], &values[row]);
		scales[row] = scale;
	}
	gv_decimal_settle(result, rows);
}

void
gv_decimal_settle(GvColumn *column, GvRows rows)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];
	int any_bits = 0;
	int all_bits = PG_UINT8_MAX;

	rows = gv_rows_not_null(rows, column, buffer);
	for (int i = 0; i < rows.count; i++)
	{
		any_bits |= column->scales[rows.index[i]];
		all_bits &= column->scales[rows.index[i]];
	}

	/* The OR and the AND of the scales are equal only if all the scales are. */
	if (rows.count == 0)
		column->scale = 0;
	else if (any_bits == all_bits && any_bits != GV_DECIMAL_BOXED)
		column->scale = any_bits;
	else
		column->scale = GV_DECIMAL_MIXED;
}

/* Writes the very bytes that the server would, and returns how many. */
static Size
encode(int128 value, int scale, char *result)
{
	uint128 magnitude = value < 0 ? -(uint128) value : (uint128) value;
	uint16 digits[INT128_DIGITS];
	int first = INT128_DIGITS;
	int end = INT128_DIGITS;
	int odd_places = scale % GV_PLACES_PER_DIGIT;

	/* Digits are aligned on the decimal point, so the last may be partly filled. */
	if (odd_places != 0)
	{
		uint64 filler = gv_powers_of_ten[GV_PLACES_PER_DIGIT - odd_places];

		if (magnitude <= PG_UINT64_MAX)
			magnitude *= filler;
		else
		{
			digits[--first] = magnitude % gv_powers_of_ten[odd_places] * filler;
			magnitude /= gv_powers_of_ten[odd_places];
		}
	}
	for (; magnitude > PG_UINT64_MAX; magnitude /= BASE)
		digits[--first] = magnitude % BASE;
	for (uint64 rest = magnitude; rest != 0; rest /= BASE)
		digits[--first] = rest % BASE;

	int weight = end - first - 1 - (scale + GV_PLACES_PER_DIGIT - 1) / GV_PLACES_PER_DIGIT;

	while (end > first && digits[end - 1] == 0)
		end--;
	if (value == 0)
		weight = 0;

	uint16 *next = (uint16 *) (result + VARHDRSZ);

	if (scale <= GV_NUMERIC_SHORT_MAX_SCALE)
		*next++ = GV_NUMERIC_FORMAT_SHORT | (value < 0 ? GV_NUMERIC_SHORT_NEGATIVE : 0) |
				  (scale << GV_NUMERIC_SHORT_SCALE_SHIFT) |
				  (weight & GV_NUMERIC_SHORT_WEIGHT_MASK);
	else
	{
		*next++ = (value < 0 ? GV_NUMERIC_FORMAT_LONG_NEGATIVE : 0) | scale;
		*next++ = (uint16) weight;
	}
	while (first < end)
		*next++ = digits[first++];

	Size size = (char *) next - result;

	SET_VARSIZE(result, size);
	return size;
}

Datum
gv_decimal_to_numeric(int128 value, int scale)
{
	char *result = palloc(MAX_NUMERIC_BYTES);

	encode(value, scale, result);
	return PointerGetDatum(result);
}

Datum
gv_decimal_to_arena(int128 value, int scale, GvArena *arena)
{
	char *result = gv_arena_alloc(arena, MAX_NUMERIC_BYTES, ALIGNOF_INT);

	/* Give back what the digits did not need. */
	arena->next = result + encode(value, scale, result);
	return PointerGetDatum(result);
}
