/*
 * order.h
 *		Ordering keys whose hashes may fail to tell them apart.
 */
#ifndef GV_ORDER_H
#define GV_ORDER_H

#include "keys/key.h"

/*
 * The keys that have the server's hash function, and a btree comparison as well.
 * The others play no part, so unequal rows may tie; equal rows always do.
 */
typedef struct GvKeyOrder
{
	GvKey *keys;  /* all of them */
	int *numbers; /* those that count */
	int count;
} GvKeyOrder;

extern GvKeyOrder gv_key_order(GvKey *keys, int nkeys);

/* Fills "values", which has an entry for each key that counts. */
extern void gv_key_order_read(const GvKeyOrder *order, const GvColumn *const *columns, int row,
							  NullableDatum *values);

extern int gv_key_order_compare(const GvKeyOrder *order, const NullableDatum *left,
								const NullableDatum *right);

#endif /* GV_ORDER_H */
