/*
 * order_key.h
 *		One key of an ORDER BY.
 */
#ifndef GV_ORDER_KEY_H
#define GV_ORDER_KEY_H

#include <math.h>

#include "nodes/parsenodes.h"
#include "utils/sortsupport.h"

#define GV_SIGN_BIT (UINT64CONST(1) << 63)

/* These two map values to unsigned numbers in the same order. */
static inline uint64
gv_order_of_integer(int64 value)
{
	return (uint64) value ^ GV_SIGN_BIT;
}

/* Every NaN is the same greatest value, and adding zero turns -0 into 0. */
static inline uint64
gv_order_of_float(double value)
{
	uint64 bits = (uint64) Float8GetDatum(value + 0.0);

	if (isnan(value))
		return PG_UINT64_MAX;
	return bits ^ ((bits & GV_SIGN_BIT) != 0 ? PG_UINT64_MAX : GV_SIGN_BIT);
}

typedef struct GvOrderKey
{
	int column;
	SortSupportData support; /* its comparator is never the abbreviated one */

	/* Maps values to numbers, so that a lesser value never has a greater one.  May be NULL. */
	uint64 (*encode)(Datum value, SortSupport support);
	uint64 inversion; /* all ones if the key descends */
	bool exact;		  /* unequal values have unequal numbers */
	bool bytewise; /* text in the order of its bytes, of which the number is the first word */
} GvOrderKey;

/* Reads the catalogs.  Only the "first" key is worth abbreviating. */
extern void gv_order_key_init(GvOrderKey *key, SortGroupClause *clause, List *tlist,
							  bool first);

/* The number for a later word of a bytewise key's value.  Past its end there are zeroes. */
extern uint64 gv_order_key_word(Datum value, int word);

static inline uint64
gv_order_key_prefix(GvOrderKey *key, NullableDatum datum)
{
	if (key->encode == NULL)
		return 0;
	if (datum.isnull)
		return key->support.ssup_nulls_first ? 0 : PG_UINT64_MAX;
	return key->encode(datum.value, &key->support) ^ key->inversion;
}

static inline int
gv_order_key_compare(GvOrderKey *key, NullableDatum left, NullableDatum right)
{
	return ApplySortComparator(left.value, left.isnull, right.value, right.isnull,
							   &key->support);
}

#endif /* GV_ORDER_KEY_H */
