/*
 * collation.h
 *		Ordering strings without asking their collation, where its answer is certain.
 */
#ifndef GV_COLLATION_H
#define GV_COLLATION_H

#include "batch/string.h"

/* What is known of a collation's order. */
typedef enum GvTextOrder
{
	GV_ORDER_UNKNOWN,
	GV_ORDER_OF_ALPHABET, /* among ASCII digits, and ASCII letters of one case, it is the bytes'
						   */
	GV_ORDER_OF_ASCII,	  /* among all ASCII characters it is */
	GV_ORDER_OF_BYTES,
} GvTextOrder;

/* Reads the catalogs. */
extern GvTextOrder gv_text_order(Oid collation);

/* Compares strings, which need not be padded, as varstr_cmp() does, or returns false. */
extern bool gv_text_compare_quickly(GvTextOrder order, GvString a, GvString b, int *sign);

#endif /* GV_COLLATION_H */
