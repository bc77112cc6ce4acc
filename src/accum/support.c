/*
 * support.c
 *		Transition values in the server's formats, and calls to its functions.
 *
 * The structs behind the server's "internal" states are private, so a kernel
 * never builds one.  It writes the serialized form, which is what a partial
 * aggregate must emit anyway, and lets the server's deserialization function
 * make a real state where one is needed.
 */
#include "postgres.h"

#include "port/pg_bswap.h"
#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "accum/support.h"
#include "base/compat.h"
#include "batch/decimal.h"

#define SIGN_POSITIVE 0x0000
#define SIGN_NEGATIVE 0x4000

/* The longest state that we write, the variance of bigints, takes at most 132. */
#define MAX_SERIAL_BYTES 160

StaticAssertDecl(offsetof(GvWordArray, words) == ARR_OVERHEAD_NONULLS(1),
				 "GvWordArray must have the layout of a one-dimensional array");

Datum
gv_word_array(GvWordArray *array, Oid element_type, const void *words, Size size)
{
	Assert(size <= sizeof(array->words));

	array->header = (ArrayType){.ndim = 1, .elemtype = element_type};
	SET_VARSIZE(array, offsetof(GvWordArray, words) + size);
	array->length = size / sizeof(Datum);
	array->lower_bound = 1;
	memcpy(array->words, words, size);
	return PointerGetDatum(array);
}

MemoryContext
gv_enter_aggregate(GvAccumulator *acc)
{
	GvCommon *common = acc->common;
	AggState *aggstate = common->aggstate;
	ExprContext **context = acc->ordered != NULL ? &common->group_context : &common->aggcontext;

	if (*context == NULL)
		*context = CreateWorkExprContext(aggstate->ss.ps.state);
	aggstate->curaggcontext = *context;
	return (*context)->ecxt_per_tuple_memory;
}

static Datum
call_as_aggregate(GvAccumulator *acc, PGFunction function, Datum state, Datum arg)
{
	LOCAL_FCINFO(fcinfo, 2);

	InitFunctionCallInfoData(*fcinfo, NULL, 2, InvalidOid, (Node *) acc->common->aggstate,
							 NULL);
	fcinfo->args[0] = (NullableDatum){.value = state, .isnull = state == (Datum) 0};
	fcinfo->args[1] = gv_result(arg);

	Datum result = function(fcinfo);

	if (fcinfo->isnull)
		elog(ERROR, "aggregate support function returned NULL");
	return result;
}

Datum
gv_call_support(GvAccumulator *acc, PGFunction function, Datum state, Datum arg)
{
	gv_enter_aggregate(acc);
	return call_as_aggregate(acc, function, state, arg);
}

Datum
gv_call_transiently(GvAccumulator *acc, PGFunction function, Datum state, Datum arg)
{
	ExprContext context = {T_ExprContext, .ecxt_per_tuple_memory = CurrentMemoryContext};

	acc->common->aggstate->curaggcontext = &context;

	Datum result = call_as_aggregate(acc, function, state, arg);

	gv_enter_aggregate(acc);
	return result;
}

GvSerial
gv_serial_begin(void)
{
	bytea *result = palloc(MAX_SERIAL_BYTES);

	return (GvSerial){.result = result, .next = (char *) result + VARHDRSZ};
}

static inline void
append(GvSerial *serial, const void *bytes, Size size)
{
	Assert(serial->next + size <= (char *) serial->result + MAX_SERIAL_BYTES);

	memcpy(serial->next, bytes, size);
	serial->next += size;
}

static void
append_int32(GvSerial *serial, int32 value)
{
	append(serial, &(uint32){pg_hton32(value)}, sizeof(uint32));
}

void
gv_serial_int64(GvSerial *serial, int64 value)
{
	append(serial, &(uint64){pg_hton64(value)}, sizeof(uint64));
}

void
gv_serial_number(GvSerial *serial, Datum numeric)
{
	GvDigits number = gv_numeric_digits(numeric);

	append_int32(serial, number.ndigits);
	append_int32(serial, number.weight);
	append_int32(serial, number.negative ? SIGN_NEGATIVE : SIGN_POSITIVE);
	append_int32(serial, number.scale);
	for (int i = 0; i < number.ndigits; i++)
		append(serial, &(uint16){pg_hton16(number.digits[i])}, sizeof(uint16));
}

void
gv_serial_tallies(GvSerial *serial, int64 count, int scale)
{
	/* The largest scale, and how many had it, which only a window's inverse step asks. */
	append_int32(serial, scale);
	gv_serial_int64(serial, count);

	/* How many were NaN, Infinity and -Infinity. */
	gv_serial_int64(serial, 0);
	gv_serial_int64(serial, 0);
	gv_serial_int64(serial, 0);
}

Datum
gv_serial_end(GvSerial *serial)
{
	SET_VARSIZE(serial->result, serial->next - (char *) serial->result);
	return PointerGetDatum(serial->result);
}

Datum
gv_numeric_average(int128 sum, int scale, int64 count)
{
	return DirectFunctionCall2(numeric_div, gv_decimal_to_numeric(sum, scale),
							   gv_decimal_to_numeric(count, 0));
}
