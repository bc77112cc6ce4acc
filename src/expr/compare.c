/*
 * compare.c
 *		Comparisons of fixed-width types.
 *
 * One loop serves all six operators of a type: it finds how the two values are
 * ordered, and looks that up in the operator's variant.  Whether a row passes is
 * as unpredictable as a branch can be, so no branch depends on it.
 */
#include "postgres.h"

#include <math.h>

#include "utils/uuid.h"

#include "expr/compare.h"
#include "expr/zone.h"

typedef struct GvComparison
{
	int variant;
	int left_width;
	int right_width;
	GvZone *left_zone; /* in which to read a date or a timestamp */
	GvZone *right_zone;
} GvComparison;

static inline GvComparison
describe(const GvCall *call)
{
	return (GvComparison){call->kernel->variant, call->args[0]->type.typlen,
						  call->args[1]->type.typlen};
}

static inline bool
test_integers(const void *state, Datum left, Datum right, Datum *result)
{
	const GvComparison *comparison = state;
	int64 a = gv_widen(left, comparison->left_width);
	int64 b = gv_widen(right, comparison->right_width);

	*result = gv_ordering_satisfies(comparison->variant, a >= b, a > b);
	return true;
}

static pg_attribute_always_inline GvRows
compare_integers_of_width(GvCall *call, GvRows rows, uint16 *buffer, int width)
{
	GvComparison comparison = {call->kernel->variant, width, width};

	return gv_select_rows(call, rows, buffer, test_integers, &comparison);
}

GvRows
gv_compare_integers(GvCall *call, GvRows rows, uint16 *buffer)
{
	GvComparison comparison = describe(call);

	if (comparison.left_width == sizeof(int32) && comparison.right_width == sizeof(int32))
		return compare_integers_of_width(call, rows, buffer, sizeof(int32));
	if (comparison.left_width == sizeof(int64) && comparison.right_width == sizeof(int64))
		return compare_integers_of_width(call, rows, buffer, sizeof(int64));
	return gv_select_rows(call, rows, buffer, test_integers, &comparison);
}

static inline bool
test_floats(const void *state, Datum left, Datum right, Datum *result)
{
	const GvComparison *comparison = state;
	float8 a = gv_widen_float(left, comparison->left_width);
	float8 b = gv_widen_float(right, comparison->right_width);

	/* NaN equals itself and is above everything else. */
	if (unlikely(isunordered(a, b)))
		*result = gv_ordering_satisfies(comparison->variant, isnan(a), !isnan(b));
	else
		*result = gv_ordering_satisfies(comparison->variant, a >= b, a > b);
	return true;
}

static GvRows
compare_floats(GvCall *call, GvRows rows, uint16 *buffer)
{
	GvComparison comparison = describe(call);

	return gv_select_rows(call, rows, buffer, test_floats, &comparison);
}

static inline bool
test_uuids(const void *state, Datum left, Datum right, Datum *result)
{
	const GvComparison *comparison = state;
	int order = memcmp(DatumGetPointer(left), DatumGetPointer(right), UUID_LEN);

	*result = gv_ordering_satisfies(comparison->variant, order >= 0, order > 0);
	return true;
}

GvRows
gv_compare_uuids(GvCall *call, GvRows rows, uint16 *buffer)
{
	GvComparison comparison = describe(call);

	return gv_select_rows(call, rows, buffer, test_uuids, &comparison);
}

static inline bool
test_times(const void *state, Datum left, Datum right, Datum *result)
{
	const GvComparison *comparison = state;
	int64 a;
	int64 b;

	if (!gv_time_widen(left, comparison->left_width, &a) ||
		!gv_time_widen(right, comparison->right_width, &b) ||
		!gv_zone_to_instant(comparison->left_zone, a, &a) ||
		!gv_zone_to_instant(comparison->right_zone, b, &b))
		return false;
	*result = gv_ordering_satisfies(comparison->variant, a >= b, a > b);
	return true;
}

/* Compares any two of date, timestamp and timestamptz.  A timestamptz's zone is UTC. */
static GvRows
compare_times(GvCall *call, GvRows rows, uint16 *buffer, GvZone *left, GvZone *right)
{
	GvComparison comparison = describe(call);

	comparison.left_zone = left;
	comparison.right_zone = right;
	return gv_select_rows(call, rows, buffer, test_times, &comparison);
}

static GvRows
compare_local_times(GvCall *call, GvRows rows, uint16 *buffer)
{
	return compare_times(call, rows, buffer, &gv_utc, &gv_utc);
}

static GvRows
compare_local_to_instant(GvCall *call, GvRows rows, uint16 *buffer)
{
	return compare_times(call, rows, buffer, gv_session_zone(call->expr.program), &gv_utc);
}

static GvRows
compare_instant_to_local(GvCall *call, GvRows rows, uint16 *buffer)
{
	return compare_times(call, rows, buffer, &gv_utc, gv_session_zone(call->expr.program));
}

const GvKernel gv_compare_kernels[] = {
	{F_INT2EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_INT2NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_INT2LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_INT2LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_INT2GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_INT2GE, .select = gv_compare_integers, .variant = GV_GE},
	{F_INT4EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_INT4NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_INT4LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_INT4LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_INT4GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_INT4GE, .select = gv_compare_integers, .variant = GV_GE},
	{F_INT8EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_INT8NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_INT8LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_INT8LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_INT8GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_INT8GE, .select = gv_compare_integers, .variant = GV_GE},
	{F_INT24EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_INT24NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_INT24LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_INT24LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_INT24GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_INT24GE, .select = gv_compare_integers, .variant = GV_GE},
	{F_INT42EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_INT42NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_INT42LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_INT42LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_INT42GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_INT42GE, .select = gv_compare_integers, .variant = GV_GE},
	{F_INT28EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_INT28NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_INT28LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_INT28LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_INT28GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_INT28GE, .select = gv_compare_integers, .variant = GV_GE},
	{F_INT82EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_INT82NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_INT82LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_INT82LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_INT82GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_INT82GE, .select = gv_compare_integers, .variant = GV_GE},
	{F_INT48EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_INT48NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_INT48LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_INT48LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_INT48GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_INT48GE, .select = gv_compare_integers, .variant = GV_GE},
	{F_INT84EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_INT84NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_INT84LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_INT84LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_INT84GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_INT84GE, .select = gv_compare_integers, .variant = GV_GE},

	{F_BOOLEQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_BOOLNE, .select = gv_compare_integers, .variant = GV_NE},
	{F_BOOLLT, .select = gv_compare_integers, .variant = GV_LT},
	{F_BOOLLE, .select = gv_compare_integers, .variant = GV_LE},
	{F_BOOLGT, .select = gv_compare_integers, .variant = GV_GT},
	{F_BOOLGE, .select = gv_compare_integers, .variant = GV_GE},
	{F_DATE_EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_DATE_NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_DATE_LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_DATE_LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_DATE_GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_DATE_GE, .select = gv_compare_integers, .variant = GV_GE},
	{F_TIME_EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_TIME_NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_TIME_LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_TIME_LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_TIME_GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_TIME_GE, .select = gv_compare_integers, .variant = GV_GE},
	{F_TIMESTAMP_EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_TIMESTAMP_NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_TIMESTAMP_LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_TIMESTAMP_LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_TIMESTAMP_GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_TIMESTAMP_GE, .select = gv_compare_integers, .variant = GV_GE},
	{F_TIMESTAMPTZ_EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_TIMESTAMPTZ_NE, .select = gv_compare_integers, .variant = GV_NE},
	{F_TIMESTAMPTZ_LT, .select = gv_compare_integers, .variant = GV_LT},
	{F_TIMESTAMPTZ_LE, .select = gv_compare_integers, .variant = GV_LE},
	{F_TIMESTAMPTZ_GT, .select = gv_compare_integers, .variant = GV_GT},
	{F_TIMESTAMPTZ_GE, .select = gv_compare_integers, .variant = GV_GE},

	/* These are not ordered as signed integers. */
	{F_CHAREQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_CHARNE, .select = gv_compare_integers, .variant = GV_NE},
	{F_OIDEQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_OIDNE, .select = gv_compare_integers, .variant = GV_NE},
	{F_ENUM_EQ, .select = gv_compare_integers, .variant = GV_EQ},
	{F_ENUM_NE, .select = gv_compare_integers, .variant = GV_NE},

	{F_FLOAT4EQ, .select = compare_floats, .variant = GV_EQ},
	{F_FLOAT4NE, .select = compare_floats, .variant = GV_NE},
	{F_FLOAT4LT, .select = compare_floats, .variant = GV_LT},
	{F_FLOAT4LE, .select = compare_floats, .variant = GV_LE},
	{F_FLOAT4GT, .select = compare_floats, .variant = GV_GT},
	{F_FLOAT4GE, .select = compare_floats, .variant = GV_GE},
	{F_FLOAT8EQ, .select = compare_floats, .variant = GV_EQ},
	{F_FLOAT8NE, .select = compare_floats, .variant = GV_NE},
	{F_FLOAT8LT, .select = compare_floats, .variant = GV_LT},
	{F_FLOAT8LE, .select = compare_floats, .variant = GV_LE},
	{F_FLOAT8GT, .select = compare_floats, .variant = GV_GT},
	{F_FLOAT8GE, .select = compare_floats, .variant = GV_GE},
	{F_FLOAT48EQ, .select = compare_floats, .variant = GV_EQ},
	{F_FLOAT48NE, .select = compare_floats, .variant = GV_NE},
	{F_FLOAT48LT, .select = compare_floats, .variant = GV_LT},
	{F_FLOAT48LE, .select = compare_floats, .variant = GV_LE},
	{F_FLOAT48GT, .select = compare_floats, .variant = GV_GT},
	{F_FLOAT48GE, .select = compare_floats, .variant = GV_GE},
	{F_FLOAT84EQ, .select = compare_floats, .variant = GV_EQ},
	{F_FLOAT84NE, .select = compare_floats, .variant = GV_NE},
	{F_FLOAT84LT, .select = compare_floats, .variant = GV_LT},
	{F_FLOAT84LE, .select = compare_floats, .variant = GV_LE},
	{F_FLOAT84GT, .select = compare_floats, .variant = GV_GT},
	{F_FLOAT84GE, .select = compare_floats, .variant = GV_GE},

	{F_UUID_EQ, .select = gv_compare_uuids, .variant = GV_EQ},
	{F_UUID_NE, .select = gv_compare_uuids, .variant = GV_NE},
	{F_UUID_LT, .select = gv_compare_uuids, .variant = GV_LT},
	{F_UUID_LE, .select = gv_compare_uuids, .variant = GV_LE},
	{F_UUID_GT, .select = gv_compare_uuids, .variant = GV_GT},
	{F_UUID_GE, .select = gv_compare_uuids, .variant = GV_GE},

	{F_DATE_EQ_TIMESTAMP, .select = compare_local_times, .variant = GV_EQ},
	{F_DATE_NE_TIMESTAMP, .select = compare_local_times, .variant = GV_NE},
	{F_DATE_LT_TIMESTAMP, .select = compare_local_times, .variant = GV_LT},
	{F_DATE_LE_TIMESTAMP, .select = compare_local_times, .variant = GV_LE},
	{F_DATE_GT_TIMESTAMP, .select = compare_local_times, .variant = GV_GT},
	{F_DATE_GE_TIMESTAMP, .select = compare_local_times, .variant = GV_GE},
	{F_TIMESTAMP_EQ_DATE, .select = compare_local_times, .variant = GV_EQ},
	{F_TIMESTAMP_NE_DATE, .select = compare_local_times, .variant = GV_NE},
	{F_TIMESTAMP_LT_DATE, .select = compare_local_times, .variant = GV_LT},
	{F_TIMESTAMP_LE_DATE, .select = compare_local_times, .variant = GV_LE},
	{F_TIMESTAMP_GT_DATE, .select = compare_local_times, .variant = GV_GT},
	{F_TIMESTAMP_GE_DATE, .select = compare_local_times, .variant = GV_GE},

	{F_DATE_EQ_TIMESTAMPTZ, .select = compare_local_to_instant, .variant = GV_EQ},
	{F_DATE_NE_TIMESTAMPTZ, .select = compare_local_to_instant, .variant = GV_NE},
	{F_DATE_LT_TIMESTAMPTZ, .select = compare_local_to_instant, .variant = GV_LT},
	{F_DATE_LE_TIMESTAMPTZ, .select = compare_local_to_instant, .variant = GV_LE},
	{F_DATE_GT_TIMESTAMPTZ, .select = compare_local_to_instant, .variant = GV_GT},
	{F_DATE_GE_TIMESTAMPTZ, .select = compare_local_to_instant, .variant = GV_GE},
	{F_TIMESTAMP_EQ_TIMESTAMPTZ, .select = compare_local_to_instant, .variant = GV_EQ},
	{F_TIMESTAMP_NE_TIMESTAMPTZ, .select = compare_local_to_instant, .variant = GV_NE},
	{F_TIMESTAMP_LT_TIMESTAMPTZ, .select = compare_local_to_instant, .variant = GV_LT},
	{F_TIMESTAMP_LE_TIMESTAMPTZ, .select = compare_local_to_instant, .variant = GV_LE},
	{F_TIMESTAMP_GT_TIMESTAMPTZ, .select = compare_local_to_instant, .variant = GV_GT},
	{F_TIMESTAMP_GE_TIMESTAMPTZ, .select = compare_local_to_instant, .variant = GV_GE},
	{F_TIMESTAMPTZ_EQ_DATE, .select = compare_instant_to_local, .variant = GV_EQ},
	{F_TIMESTAMPTZ_NE_DATE, .select = compare_instant_to_local, .variant = GV_NE},
	{F_TIMESTAMPTZ_LT_DATE, .select = compare_instant_to_local, .variant = GV_LT},
	{F_TIMESTAMPTZ_LE_DATE, .select = compare_instant_to_local, .variant = GV_LE},
	{F_TIMESTAMPTZ_GT_DATE, .select = compare_instant_to_local, .variant = GV_GT},
	{F_TIMESTAMPTZ_GE_DATE, .select = compare_instant_to_local, .variant = GV_GE},
	{F_TIMESTAMPTZ_EQ_TIMESTAMP, .select = compare_instant_to_local, .variant = GV_EQ},
	{F_TIMESTAMPTZ_NE_TIMESTAMP, .select = compare_instant_to_local, .variant = GV_NE},
	{F_TIMESTAMPTZ_LT_TIMESTAMP, .select = compare_instant_to_local, .variant = GV_LT},
	{F_TIMESTAMPTZ_LE_TIMESTAMP, .select = compare_instant_to_local, .variant = GV_LE},
	{F_TIMESTAMPTZ_GT_TIMESTAMP, .select = compare_instant_to_local, .variant = GV_GT},
	{F_TIMESTAMPTZ_GE_TIMESTAMP, .select = compare_instant_to_local, .variant = GV_GE},
	{0},
};
