/*
 * collation.c
 *		Ordering strings without asking their collation, where its answer is certain.
 *
 * A language's collation first compares base letters from left to right, and looks at
 * case, accents and perhaps punctuation only to break ties.  So if two strings begin alike
 * and then have different letters, those letters decide.  That fails where letters combine,
 * like the Czech "ch", or stand elsewhere, like the Estonian "z", and no number of trial
 * comparisons could rule it out.  So we go by a list of the C library's locales.  ICU has a
 * fast path of its own for such strings, and is always asked.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "batch/collation.h"

/* How the names begin of locales that keep the Latin alphabet as it is. */
static const char *const plain_languages[] = {"de_", "en_", "fr_", "it_", "pt_"};

/* Returns NULL if the C library does not provide the collation. */
static char *
libc_locale(Oid collation)
{
	bool is_default = collation == DEFAULT_COLLATION_OID;
	int cache = is_default ? DATABASEOID : COLLOID;
	HeapTuple tuple =
		SearchSysCache1(cache, ObjectIdGetDatum(is_default ? MyDatabaseId : collation));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for collation %u", collation);

	bool isnull;
	Datum provider = SysCacheGetAttr(
		cache, tuple,
		is_default ? Anum_pg_database_datlocprovider : Anum_pg_collation_collprovider, &isnull);
	Datum locale = SysCacheGetAttr(
		cache, tuple, is_default ? Anum_pg_database_datcollate : Anum_pg_collation_collcollate,
		&isnull);
	char *name = DatumGetChar(provider) == COLLPROVIDER_LIBC && !isnull
					 ? TextDatumGetCString(locale)
					 : NULL;

	ReleaseSysCache(tuple);
	return name;
}

GvTextOrder
gv_text_order(Oid collation)
{
	if (!OidIsValid(collation))
		return GV_ORDER_UNKNOWN;
	if (gv_collates_as_c(collation))
		return GV_ORDER_OF_BYTES;

	const char *locale = libc_locale(collation);

	if (locale == NULL)
		return GV_ORDER_UNKNOWN;
	if (pg_strcasecmp(locale, "C.UTF-8") == 0 || pg_strcasecmp(locale, "C.utf8") == 0)
		return GV_ORDER_OF_ASCII;
	for (int i = 0; i < lengthof(plain_languages); i++)
	{
		if (strncmp(locale, plain_languages[i], strlen(plain_languages[i])) == 0)
			return GV_ORDER_OF_ALPHABET;
	}
	return GV_ORDER_UNKNOWN;
}

/* Also gathers the bits that are set anywhere in it. */
static inline Size
common_prefix(GvString a, GvString b, uint64 *bits)
{
	Size length = Min(a.length, b.length);
	Size same = 0;

	for (; same + sizeof(uint64) <= length &&
		   gv_load_word(a.data + same) == gv_load_word(b.data + same);
		 same += sizeof(uint64))
		*bits |= gv_load_word(a.data + same);
	for (; same < length && a.data[same] == b.data[same]; same++)
		*bits |= (uint8) a.data[same];
	return same;
}

/* The first character of its range of digits or letters, or 0. */
static inline int
range_of(int byte)
{
	return byte >= 'a' && byte <= 'z'	? 'a'
		   : byte >= 'A' && byte <= 'Z' ? 'A'
		   : byte >= '0' && byte <= '9' ? '0'
										: 0;
}

bool
gv_text_compare_quickly(GvTextOrder order, GvString a, GvString b, int *sign)
{
	if (order == GV_ORDER_UNKNOWN)
		return false;

	/* No string has a zero byte, which can therefore stand for the end. */
	uint64 bits = 0;
	Size same = common_prefix(a, b, &bits);
	int next_a = same < a.length ? (uint8) a.data[same] : 0;
	int next_b = same < b.length ? (uint8) b.data[same] : 0;

	*sign = next_a - next_b;
	if (order == GV_ORDER_OF_BYTES || *sign == 0)
		return true;
	if (((bits | next_a | next_b) & GV_HIGH_BITS) != 0)
		return false;
	if (order == GV_ORDER_OF_ASCII)
		return true;
	if (next_a == 0 || next_b == 0)
		return range_of(next_a | next_b) != 0;
	return range_of(next_a) != 0 && range_of(next_a) == range_of(next_b);
}
