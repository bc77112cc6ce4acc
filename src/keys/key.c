/*
 * key.c
 *		The registry of key kinds, and what is common to them all.
 */
#include "postgres.h"

#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/hash.h"
#include "keys/key.h"

/* Stands for NULL in a hash.  Any value would do; an unlikely one collides least. */
#define NULL_WORD UINT64CONST(0x3C6EF372FE94F82B)

StaticAssertDecl(GV_PADDING >= GV_PACKED_BYTES, "packing reads into the padding");

static const struct
{
	Oid equality_function;
	const GvKeyKind *kind;
	bool collatable;
} registry[] = {
	{F_BOOLEQ, &gv_key_byte},
	{F_CHAREQ, &gv_key_byte},
	{F_INT2EQ, &gv_key_int16},
	{F_INT4EQ, &gv_key_int32},
	{F_OIDEQ, &gv_key_int32},
	{F_ENUM_EQ, &gv_key_int32},
	{F_DATE_EQ, &gv_key_int32},
	{F_INT8EQ, &gv_key_int64},
	{F_TIME_EQ, &gv_key_int64},
	{F_TIMESTAMP_EQ, &gv_key_int64},
	{F_TIMESTAMPTZ_EQ, &gv_key_int64},
	{F_FLOAT4EQ, &gv_key_float4},
	{F_FLOAT8EQ, &gv_key_float8},
	{F_UUID_EQ, &gv_key_uuid},
	{F_NUMERIC_EQ, &gv_key_numeric},
	{F_BYTEAEQ, &gv_key_string},
	{F_TEXTEQ, &gv_key_string, .collatable = true},
	{F_BPCHAREQ, &gv_key_bpchar, .collatable = true},
};

const GvKeyKind *
gv_key_kind(Oid equality_function, Oid collation)
{
	for (Size i = 0; i < lengthof(registry); i++)
	{
		if (registry[i].equality_function != equality_function)
			continue;

		/* With no collation, the operator's own functions raise the right error. */
		if (!registry[i].collatable ||
			(OidIsValid(collation) && get_collation_isdeterministic(collation)))
			return registry[i].kind;
	}
	return &gv_key_generic;
}

/* Looks for what can make up for a weak hash function. */
static void
examine_generic(GvKey *key, Oid type, Oid equality)
{
	/* Unlike the operator's family, this knows whether a container's elements have an order. */
	TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_EQ_OPR | TYPECACHE_CMP_PROC);

	if (entry->eq_opr != equality)
		return;
	if (OidIsValid(entry->cmp_proc))
		fmgr_info(entry->cmp_proc, &key->order);
	key->hasher = gv_hasher_create(type, key->collation);
}

void
gv_key_init(GvKey *key, Oid type, Oid equality, Oid collation, MemoryContext temp)
{
	Oid equality_function = get_opcode(equality);
	Oid hash_function;

	*key = (GvKey){
		.kind = gv_key_kind(equality_function, collation),
		.type = gv_column_type(type),
		.collation = collation,
		.temp = temp,
	};
	fmgr_info(equality_function, &key->equal);
	if (get_op_hash_functions(equality, &hash_function, NULL))
		fmgr_info(hash_function, &key->hash);
	if (key->kind == &gv_key_generic)
		examine_generic(key, type, equality);
}

void
gv_keys_hash(GvKey *keys, int nkeys, const GvColumn *const *columns, GvRows rows,
			 uint64 *hashes)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];

	for (int i = 0; i < rows.count; i++)
		hashes[rows.index[i]] = GV_HASH_SEED;

	for (int k = 0; k < nkeys; k++)
	{
		const GvColumn *column = columns[k];
		GvRows present = gv_rows_not_null(rows, column, buffer);

		keys[k].kind->hash(&keys[k], column->values, present, hashes);
		if (present.count == rows.count)
			continue;

		for (int i = 0; i < rows.count; i++)
		{
			int row = rows.index[i];
			uint64 if_null = gv_hash_add(hashes[row], NULL_WORD);

			hashes[row] = column->nulls[row] ? if_null : hashes[row];
		}
	}
}

void
gv_key_compare(GvKey *key, const GvColumn *left, const GvColumn *right, GvRows rows,
			   bool *differs)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];

	if (left->has_nulls || right->has_nulls)
	{
		int count = 0;

		for (int i = 0; i < rows.count; i++)
		{
			int row = rows.index[i];
			bool left_null = gv_column_is_null(left, row);
			bool right_null = gv_column_is_null(right, row);

			differs[row] |= left_null != right_null;
			buffer[count] = row;
			count += !(left_null | right_null);
		}
		rows = (GvRows){buffer, count};
	}
	key->kind->compare(key, left->values, right->values, rows, differs);
}
