/*
 * key_numeric.c
 *		numeric keys, such as extract() returns.
 *
 * The packed form is the sign, the weight and the digits, without the display
 * scale, so 1.0 and 1.00 are one key.  Keys too long to pack use the operator's
 * functions.
 */
#include "postgres.h"

#include "batch/numeric_format.h"
#include "keys/key.h"

/* What precedes the digits in a packed key. */
typedef struct Prefix
{
	uint8 length; /* of the whole packed value */
	uint8 sign;	  /* the high byte of the long format's sign, or of a special value's */
	int16 weight;
} Prefix;

static inline void
pack_one(const char *numeric, GvPackedRows packed, int row)
{
	const char *digits = VARDATA_ANY(numeric) + sizeof(uint16);
	uint32 digit_bytes = VARSIZE_ANY_EXHDR(numeric) - sizeof(uint16);
	uint16 flags = gv_numeric_word(VARDATA_ANY(numeric));
	uint16 format = flags & GV_NUMERIC_FORMAT_MASK;
	Prefix prefix = {0};

	if (format == GV_NUMERIC_FORMAT_SHORT)
	{
		prefix.sign =
			(flags & GV_NUMERIC_SHORT_NEGATIVE) ? GV_NUMERIC_FORMAT_LONG_NEGATIVE >> 8 : 0;
		prefix.weight = (int16) gv_numeric_short_weight(flags);
	}
	else if (format == GV_NUMERIC_FORMAT_SPECIAL)
	{
		prefix.sign = (flags & GV_NUMERIC_SPECIAL_MASK) >> 8;
		digit_bytes = 0;
	}
	else
	{
		prefix.sign = format >> 8;
		prefix.weight = (int16) gv_numeric_word(digits);
		digits += sizeof(int16);
		digit_bytes -= sizeof(int16);
	}
	prefix.length = sizeof(Prefix) + digit_bytes;

	char *end = gv_packed_end(packed, row);

	gv_packed_advance(packed, row, sizeof(Prefix) + digit_bytes);
	memcpy(end, &prefix, sizeof(Prefix));
	memcpy(end + sizeof(Prefix), digits, Min(digit_bytes, GV_PACKED_BYTES - sizeof(Prefix)));
}

static void
pack_numeric(GvKey *key, const Datum *values, GvRows rows, GvPackedRows packed)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		char *numeric = (char *) PG_DETOAST_DATUM_PACKED(values[row]);

		pack_one(numeric, packed, row);
		if (numeric != DatumGetPointer(values[row]))
			pfree(numeric);
	}
}

const GvKeyKind gv_key_numeric = {gv_key_generic_hash, gv_key_generic_compare, pack_numeric};
