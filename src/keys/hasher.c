/*
 * hasher.c
 *		Hashing arrays, records and ranges by their parts.
 *
 * The server hashes a 64-bit integer by the XOR of its halves, and containers inherit
 * that.  Two numbers packed into one then collide in their thousands.  order.c keeps that
 * from being quadratic, but a better hash is cheaper still.
 *
 * A value is taken apart as the server's equality takes it apart.  Integers and
 * intervals go into the hash whole, and any other part as the server hashes it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/arrayaccess.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rangetypes.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "base/hash.h"
#include "batch/integer.h"
#include "keys/hasher.h"

/* Nested records can have any number of parts.  After this many, no more are taken apart. */
#define MAX_PARTS 256

typedef uint64 (*AddFn)(GvHasher *hasher, uint64 hash, Datum value);

struct GvHasher
{
	AddFn add;
	TypeCacheEntry *type;
	Oid collation;
	FmgrInfo function; /* the server's */
	GvHasher **parts;  /* an element, a bound, or each field; NULL for a dropped one */
	TupleDesc fields;
};

uint64
gv_hasher_add(GvHasher *hasher, uint64 hash, Datum value)
{
	return hasher->add(hasher, hash, value);
}

static uint64
add_part(GvHasher *part, uint64 hash, Datum value, bool absent)
{
	return absent ? gv_hash_add(hash, GV_HASH_MULTIPLIER) : gv_hasher_add(part, hash, value);
}

static uint64
add_by_server(GvHasher *hasher, uint64 hash, Datum value)
{
	Datum result = FunctionCall1Coll(&hasher->function, hasher->collation, value);

	return gv_hash_add(hash, DatumGetUInt32(result));
}

static uint64
add_integer(GvHasher *hasher, uint64 hash, Datum value)
{
	return gv_hash_add(hash, gv_widen(value, hasher->type->typlen));
}

/* Intervals are equal if they are as long, with 30 days to a month. */
static uint64
add_interval(GvHasher *hasher, uint64 hash, Datum value)
{
	const Interval *interval = DatumGetIntervalP(value);
	uint64 days = (int64) interval->month * DAYS_PER_MONTH + interval->day;

	return gv_hash_add(hash, days * USECS_PER_DAY + interval->time);
}

static uint64
add_array(GvHasher *hasher, uint64 hash, Datum value)
{
	AnyArrayType *array = DatumGetAnyArrayP(value);
	const TypeCacheEntry *type = hasher->parts[0]->type;
	int count = ArrayGetNItems(AARR_NDIM(array), AARR_DIMS(array));
	array_iter iterator;

	array_iter_setup(&iterator, array);
	for (int i = 0; i < count; i++)
	{
		bool isnull;
		Datum element = array_iter_next(&iterator, &isnull, i, type->typlen, type->typbyval,
										type->typalign);

		hash = add_part(hasher->parts[0], hash, element, isnull);
	}
	return gv_hash_add(hash, count);
}

static uint64
add_record(GvHasher *hasher, uint64 hash, Datum value)
{
	HeapTupleHeader header = DatumGetHeapTupleHeader(value);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	int nfields = hasher->fields->natts;
	Datum *values = palloc(nfields * (sizeof(Datum) + sizeof(bool)));
	bool *nulls = (bool *) (values + nfields);

	check_stack_depth();
	heap_deform_tuple(&tuple, hasher->fields, values, nulls);
	for (int i = 0; i < nfields; i++)
	{
		if (hasher->parts[i] != NULL)
			hash = add_part(hasher->parts[i], hash, values[i], nulls[i]);
	}
	pfree(values);
	return hash;
}

static uint64
add_range(GvHasher *hasher, uint64 hash, Datum value)
{
	RangeBound lower;
	RangeBound upper;
	bool empty;

	range_deserialize(hasher->type, DatumGetRangeTypeP(value), &lower, &upper, &empty);
	hash = add_part(hasher->parts[0], hash, lower.val, empty || lower.infinite);
	return add_part(hasher->parts[0], hash, upper.val, empty || upper.infinite);
}

static GvHasher *make_hasher(Oid type, Oid collation, int *nparts);

static void
take_apart(GvHasher *hasher, Oid type, Oid collation, int *nparts)
{
	hasher->parts = palloc(sizeof(GvHasher *));
	hasher->parts[0] = make_hasher(type, collation, nparts);
}

static void
take_record_apart(GvHasher *hasher, int *nparts)
{
	hasher->fields = lookup_rowtype_tupdesc_copy(hasher->type->type_id, -1);
	hasher->parts = palloc0(hasher->fields->natts * sizeof(GvHasher *));
	for (int i = 0; i < hasher->fields->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(hasher->fields, i);

		if (!field->attisdropped)
			hasher->parts[i] = make_hasher(field->atttypid, field->attcollation, nparts);
	}
}

/* A range type may name an order of its own, in which other bounds are equal. */
static bool
has_default_order(Oid range)
{
	TypeCacheEntry *type = lookup_type_cache(range, TYPECACHE_RANGE_INFO);

	return type->rng_cmp_proc_finfo.fn_oid ==
		   lookup_type_cache(type->rngelemtype->type_id, TYPECACHE_CMP_PROC)->cmp_proc;
}

static AddFn
choose_method(GvHasher *hasher, int *nparts)
{
	TypeCacheEntry *type = hasher->type;

	switch (get_opcode(type->eq_opr))
	{
		case F_INT2EQ:
		case F_INT4EQ:
		case F_INT8EQ:
		case F_PG_LSN_EQ:
		case F_TIME_EQ:
		case F_TIMESTAMP_EQ:
		case F_TIMESTAMPTZ_EQ:
		case F_XID8EQ:
			return add_integer;
		case F_INTERVAL_EQ:
			return add_interval;
		case F_ARRAY_EQ:
			take_apart(hasher, get_element_type(type->type_id), hasher->collation, nparts);
			return add_array;
		case F_RECORD_EQ:
			take_record_apart(hasher, nparts);
			return add_record;
		case F_RANGE_EQ:
			if (!has_default_order(type->type_id))
				return add_by_server;
			take_apart(hasher, type->rngelemtype->type_id, type->rng_collation, nparts);
			return add_range;
		default:
			return add_by_server;
	}
}

static TypeCacheEntry *
look_up(Oid type)
{
	return lookup_type_cache(getBaseType(type), TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC);
}

static GvHasher *
make_hasher(Oid type, Oid collation, int *nparts)
{
	GvHasher *hasher = palloc(sizeof(GvHasher));

	check_stack_depth();
	*hasher = (GvHasher){add_by_server, look_up(type), collation};
	fmgr_info(hasher->type->hash_proc, &hasher->function);
	if (++*nparts <= MAX_PARTS)
		hasher->add = choose_method(hasher, nparts);
	return hasher;
}

GvHasher *
gv_hasher_create(Oid type, Oid collation)
{
	int nparts = 0;

	/* A container has a hash function only if all of its parts do. */
	if (!OidIsValid(look_up(type)->hash_proc))
		return NULL;

	GvHasher *hasher = make_hasher(type, collation, &nparts);

	return hasher->add != add_by_server ? hasher : NULL;
}
