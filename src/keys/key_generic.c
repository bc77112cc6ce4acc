/*
 * key_generic.c
 *		Keys of any other type, through their operator's own functions.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/hash.h"
#include "keys/key.h"

void
gv_key_generic_hash(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes)
{
	MemoryContext caller = MemoryContextSwitchTo(key->temp);

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		if (key->hasher != NULL)
			hashes[row] = gv_hasher_add(key->hasher, hashes[row], values[row]);
		else
			hashes[row] = gv_hash_add(
				hashes[row],
				DatumGetUInt32(FunctionCall1Coll(&key->hash, key->collation, values[row])));
		MemoryContextReset(key->temp);
		CHECK_FOR_INTERRUPTS();
	}
	MemoryContextSwitchTo(caller);
}

void
gv_key_generic_compare(GvKey *key, const Datum *left, const Datum *right, GvRows rows,
					   bool *differs)
{
	LOCAL_FCINFO(call, 2);
	MemoryContext caller = MemoryContextSwitchTo(key->temp);

	InitFunctionCallInfoData(*call, &key->equal, 2, key->collation, NULL, NULL);
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		call->args[0] = (NullableDatum){left[row], false};
		call->args[1] = (NullableDatum){right[row], false};
		call->isnull = false;

		bool equal = DatumGetBool(FunctionCallInvoke(call));

		differs[row] |= call->isnull || !equal;
		MemoryContextReset(key->temp);
		CHECK_FOR_INTERRUPTS();
	}
	MemoryContextSwitchTo(caller);
}

const GvKeyKind gv_key_generic = {gv_key_generic_hash, gv_key_generic_compare};
