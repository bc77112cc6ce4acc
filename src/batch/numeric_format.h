/*
 * numeric_format.h
 *		How a numeric is stored.
 *
 * The server keeps numeric's layout private, but it is the on-disk format, so
 * pg_upgrade pins it.  After the varlena header come a 16-bit word of flags, in
 * the long format a 16-bit weight, and then digits in base 10000, the most
 * significant first.  The first digit counts 10000^weight.  No digit at either
 * end is zero, and no decimal place beyond the display scale is other than zero.
 */
#ifndef GV_NUMERIC_FORMAT_H
#define GV_NUMERIC_FORMAT_H

/* The top two bits of the flags give the format. */
#define GV_NUMERIC_FORMAT_MASK 0xC000
#define GV_NUMERIC_FORMAT_LONG_NEGATIVE 0x4000
#define GV_NUMERIC_FORMAT_SHORT 0x8000
#define GV_NUMERIC_FORMAT_SPECIAL 0xC000

/* These tell NaN and the two infinities apart. */
#define GV_NUMERIC_SPECIAL_MASK 0xF000
#define GV_NUMERIC_MINUS_INFINITY 0xF000

/* The short format's flags hold the sign, the display scale, and a signed weight. */
#define GV_NUMERIC_SHORT_NEGATIVE 0x2000
#define GV_NUMERIC_SHORT_SCALE_SHIFT 7
#define GV_NUMERIC_SHORT_MAX_SCALE 63
#define GV_NUMERIC_SHORT_WEIGHT_SIGN 0x0040
#define GV_NUMERIC_SHORT_WEIGHT_MASK 0x007F

/* Reads the flags, a weight or a digit, which need not be aligned. */
static inline uint16
gv_numeric_word(const char *pointer)
{
	uint16 result;

	memcpy(&result, pointer, sizeof(result));
	return result;
}

static inline int
gv_numeric_short_scale(uint32 flags)
{
	return (flags >> GV_NUMERIC_SHORT_SCALE_SHIFT) & GV_NUMERIC_SHORT_MAX_SCALE;
}

static inline int
gv_numeric_short_weight(uint32 flags)
{
	return (int) ((flags & GV_NUMERIC_SHORT_WEIGHT_MASK) ^ GV_NUMERIC_SHORT_WEIGHT_SIGN) -
		   GV_NUMERIC_SHORT_WEIGHT_SIGN;
}

#endif /* GV_NUMERIC_FORMAT_H */
