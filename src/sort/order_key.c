/*
 * order_key.c
 *		One key of an ORDER BY, and the numbers that stand for its values.
 *
 * The way to encode is chosen by the ordering operator's function, never by type
 * name.  Failing one of ours, the server's abbreviated keys serve if they are unsigned.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "port/pg_bswap.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "batch/numeric_format.h"
#include "sort/order_key.h"

/* A numeric's magnitude is its weight in 7 bits, and then its first digits. */
#define ENCODED_DIGITS 4
#define DIGIT_BITS 14
#define WEIGHT_BIAS 64
#define MAX_BIASED_WEIGHT 127

static uint64
encode_int2(Datum value, SortSupport support)
{
	return gv_order_of_integer(DatumGetInt16(value));
}

static uint64
encode_int4(Datum value, SortSupport support)
{
	return gv_order_of_integer(DatumGetInt32(value));
}

static uint64
encode_int8(Datum value, SortSupport support)
{
	return gv_order_of_integer(DatumGetInt64(value));
}

static uint64
encode_float4(Datum value, SortSupport support)
{
	return gv_order_of_float(DatumGetFloat4(value));
}

static uint64
encode_float8(Datum value, SortSupport support)
{
	return gv_order_of_float(DatumGetFloat8(value));
}

static uint64
encode_magnitude(int weight, const char *digits, const char *end)
{
	int biased = weight + WEIGHT_BIAS;

	if (digits == end || biased <= 0)
		return 0;
	if (biased > MAX_BIASED_WEIGHT)
		return GV_SIGN_BIT - 1;

	uint64 magnitude = biased;

	for (int d = 0; d < ENCODED_DIGITS; d++)
	{
		magnitude <<= DIGIT_BITS;
		if (digits == end)
			continue;
		magnitude |= gv_numeric_word(digits);
		digits += sizeof(uint16);
	}
	return magnitude;
}

static uint64
encode_plain_numeric(const char *data, const char *end)
{
	uint16 flags = gv_numeric_word(data);
	int format = flags & GV_NUMERIC_FORMAT_MASK;
	bool negative;
	uint64 magnitude;

	data += sizeof(uint16);
	if (format == GV_NUMERIC_FORMAT_SPECIAL)
		return (flags & GV_NUMERIC_SPECIAL_MASK) == GV_NUMERIC_MINUS_INFINITY ? 0
																			  : PG_UINT64_MAX;
	if (format == GV_NUMERIC_FORMAT_SHORT)
	{
		negative = (flags & GV_NUMERIC_SHORT_NEGATIVE) != 0;
		magnitude = encode_magnitude(gv_numeric_short_weight(flags), data, end);
	}
	else
	{
		negative = format == GV_NUMERIC_FORMAT_LONG_NEGATIVE;
		magnitude = encode_magnitude((int16) gv_numeric_word(data), data + sizeof(int16), end);
	}
	return negative ? GV_SIGN_BIT - magnitude : GV_SIGN_BIT + magnitude;
}

static uint64
encode_numeric(Datum value, SortSupport support)
{
	struct varlena *plain = PG_DETOAST_DATUM_PACKED(value);
	uint64 number =
		encode_plain_numeric(VARDATA_ANY(plain), VARDATA_ANY(plain) + VARSIZE_ANY_EXHDR(plain));

	if (PointerGetDatum(plain) != value)
		pfree(plain);
	return number;
}

uint64
gv_order_key_word(Datum value, int word)
{
	struct varlena *plain = PG_DETOAST_DATUM_PACKED(value);
	Size length = VARSIZE_ANY_EXHDR(plain);
	Size offset = word * sizeof(uint64);
	uint64 number = 0;

	if (offset + sizeof(uint64) <= length)
		memcpy(&number, VARDATA_ANY(plain) + offset, sizeof(uint64));
	else if (offset < length)
		memcpy(&number, VARDATA_ANY(plain) + offset, length - offset);
	if (PointerGetDatum(plain) != value)
		pfree(plain);
	return pg_ntoh64(number);
}

static uint64
encode_text(Datum value, SortSupport support)
{
	return gv_order_key_word(value, 0);
}

static uint64
abbreviate(Datum value, SortSupport support)
{
	return (uint64) support->abbrev_converter(value, support);
}

static const struct
{
	Oid less;
	Oid greater;
	uint64 (*encode)(Datum value, SortSupport support);
} encodings[] = {
	{F_INT2LT, F_INT2GT, encode_int2},
	{F_INT4LT, F_INT4GT, encode_int4},
	{F_INT8LT, F_INT8GT, encode_int8},
	{F_CASH_LT, F_CASH_GT, encode_int8},
	{F_DATE_LT, F_DATE_GT, encode_int4},
	{F_TIME_LT, F_TIME_GT, encode_int8},
	{F_TIMESTAMP_LT, F_TIMESTAMP_GT, encode_int8},
	{F_TIMESTAMPTZ_LT, F_TIMESTAMPTZ_GT, encode_int8},
	{F_FLOAT4LT, F_FLOAT4GT, encode_float4},
	{F_FLOAT8LT, F_FLOAT8GT, encode_float8},
	{F_NUMERIC_LT, F_NUMERIC_GT, encode_numeric},
};

void
gv_order_key_init(GvOrderKey *key, SortGroupClause *clause, List *tlist, bool first)
{
	TargetEntry *entry = get_sortgroupclause_tle(clause, tlist);
	Oid function = get_opcode(clause->sortop);
	Oid collation = exprCollation((Node *) entry->expr);
	SortSupport support = &key->support;

	*key = (GvOrderKey){.column = entry->resno - 1};
	for (Size i = 0; i < lengthof(encodings); i++)
	{
		if (function != encodings[i].less && function != encodings[i].greater)
			continue;
		key->encode = encodings[i].encode;
		key->inversion = function == encodings[i].greater ? PG_UINT64_MAX : 0;
		key->exact = key->encode != encode_numeric;
	}

	if ((function == F_TEXT_LT || function == F_TEXT_GT) && OidIsValid(collation) &&
		gv_collates_as_c(collation))
	{
		key->encode = encode_text;
		key->inversion = function == F_TEXT_GT ? PG_UINT64_MAX : 0;
		key->bytewise = true;
	}

	support->ssup_cxt = CurrentMemoryContext;
	support->ssup_collation = collation;
	support->ssup_nulls_first = clause->nulls_first;
	support->abbreviate = first && key->encode == NULL;
	PrepareSortSupportFromOrderingOp(clause->sortop, support);
	if (support->abbrev_converter == NULL)
		return;

	if (support->comparator == ssup_datum_unsigned_cmp)
	{
		key->encode = abbreviate;
		key->inversion = support->ssup_reverse ? PG_UINT64_MAX : 0;
	}
	support->comparator = support->abbrev_full_comparator;
}
