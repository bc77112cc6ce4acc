/*
 * key_numeric.c
 *		numeric keys, such as extract() returns.
 *
 * The packed form is the sign, the weight and the digits, without the display
 * scale, so 1.0 and 1.00 are one key.  It is read from the on-disk format, which
 * pg_upgrade keeps fixed, and in which digits have no zeroes at either end.
 * Keys too long to pack use the operator's functions.
 */
#include "postgres.h"

#include "base/compat.h"
#include "keys/key.h"

#define HEADER_KIND_MASK 0xC000
#define HEADER_NEGATIVE 0x4000
#define HEADER_SHORT 0x8000
#define HEADER_SPECIAL 0xC000
#define SPECIAL_MASK 0xF000
#define SHORT_NEGATIVE 0x2000
#define SHORT_WEIGHT_NEGATIVE 0x0040
#define SHORT_WEIGHT_MASK 0x003F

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
	uint16 header;
	Prefix prefix = {0};

	memcpy(&header, VARDATA_ANY(numeric), sizeof(header));
	if ((header & HEADER_KIND_MASK) == HEADER_SHORT)
	{
		prefix.sign = (header & SHORT_NEGATIVE) ? HEADER_NEGATIVE >> 8 : 0;
		prefix.weight =
			(int16) ((header & SHORT_WEIGHT_MASK) - (header & SHORT_WEIGHT_NEGATIVE));
	}
	else if ((header & HEADER_KIND_MASK) == HEADER_SPECIAL)
	{
		prefix.sign = (header & SPECIAL_MASK) >> 8;
		digit_bytes = 0;
	}
	else
	{
		prefix.sign = (header & HEADER_KIND_MASK) >> 8;
		memcpy(&prefix.weight, digits, sizeof(int16));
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
