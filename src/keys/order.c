/*
 * order.c
 *		Ordering keys whose hashes may fail to tell them apart.
 *
 * A type's own hash function can be weak.  bigint's XORs its halves, and hasher.c cannot
 * make up for that in users' types.  Where the server sorts, it does not notice.  A hash
 * table would take time quadratic in the keys that share a hash, and so would spilling,
 * since they all go to one partition.
 *
 * So such keys are told apart by their order: in memory by key_tree.c, and on the
 * way to disk by ranges.c.  The order only ever divides keys of one hash.  A group is
 * still the rows whose hashes and values are both equal, as in the server's own hash
 * tables, even for a type whose hash function disagrees with its equality.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "keys/order.h"

GvKeyOrder
gv_key_order(GvKey *keys, int nkeys)
{
	GvKeyOrder order = {keys, palloc(nkeys * sizeof(int))};

	for (int k = 0; k < nkeys; k++)
	{
		if (OidIsValid(keys[k].order.fn_oid))
			order.numbers[order.count++] = k;
	}
	return order;
}

void
gv_key_order_read(const GvKeyOrder *order, const GvColumn *const *columns, int row,
				  NullableDatum *values)
{
	for (int i = 0; i < order->count; i++)
	{
		const GvColumn *column = columns[order->numbers[i]];

		values[i] = (NullableDatum){column->values[row], gv_column_is_null(column, row)};
	}
}

static int
compare_values(GvKey *key, NullableDatum left, NullableDatum right)
{
	if (left.isnull || right.isnull)
		return left.isnull - right.isnull;

	MemoryContext caller = MemoryContextSwitchTo(key->temp);
	Datum result = FunctionCall2Coll(&key->order, key->collation, left.value, right.value);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(key->temp);
	return DatumGetInt32(result);
}

int
gv_key_order_compare(const GvKeyOrder *order, const NullableDatum *left,
					 const NullableDatum *right)
{
	int result = 0;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < order->count && result == 0; i++)
		result = compare_values(&order->keys[order->numbers[i]], left[i], right[i]);
	return result;
}
