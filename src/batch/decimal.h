/*
 * decimal.h
 *		numeric values as scaled integers.
 *
 * In a column in decimal form, a row with the value v (an int64) and the
 * scale s stands for the numeric v / 10^s whose display scale is s.  What does
 * not fit, NaN and the infinities included, is boxed: its scale is
 * GV_DECIMAL_BOXED and its value is an ordinary numeric Datum in an arena.
 *
 * If column->scale is not GV_DECIMAL_MIXED, then every selected row that is not
 * NULL has that scale, none is boxed, and column->scales is not kept up.
 */
#ifndef GV_DECIMAL_H
#define GV_DECIMAL_H

#include "batch/batch.h"

#define GV_DECIMAL_MAX_SCALE 36
#define GV_DECIMAL_BOXED 255
#define GV_DECIMAL_MIXED (-1)

/* The server's digits are in base 10000. */
#define GV_PLACES_PER_DIGIT 4

typedef struct GvDigits
{
	const uint16 *digits; /* the most significant first */
	int ndigits;
	int weight;
	int scale;
	bool negative;
} GvDigits;

static inline int
gv_decimal_scale(const GvColumn *column, int row)
{
	return column->scale == GV_DECIMAL_MIXED ? column->scales[row] : column->scale;
}

/* Converts the selected rows of a column of numeric Datums to decimal form. */
extern void gv_decimal_decode(const GvColumn *numerics, GvRows rows, GvColumn *result);

/* The numeric value / 10^scale, with that display scale, in the current memory context. */
extern Datum gv_decimal_to_numeric(int128 value, int scale);

/* The same, in an arena. */
extern Datum gv_decimal_to_arena(int128 value, int scale, GvArena *arena);

/* Converts one numeric to a decimal's value, and returns its scale. */
extern int gv_decimal_from_numeric(Datum numeric, Datum *value);

/* Takes apart a computed numeric that is finite, and has under 64 places on either side. */
extern GvDigits gv_numeric_digits(Datum numeric);

/* Sets column->scale, given column->scales for the selected rows. */
extern void gv_decimal_settle(GvColumn *column, GvRows rows);

/* Every power of ten that an int64 holds. */
#define GV_MAX_POWER_OF_TEN 18
extern const int64 gv_powers_of_ten[GV_MAX_POWER_OF_TEN + 1];

#endif /* GV_DECIMAL_H */
