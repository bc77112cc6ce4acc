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

#include "base/cpu.h"
#include "kernels/compare.h"
#include "kernels/zone.h"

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

/* With no selection to follow, the compiler can use vectors. */
static void
mark_integers(GvComparison comparison, const Datum *left, const Datum *right, int count,
			  bool *restrict passes)
{
	bool if_less = comparison.variant & GV_LT;
	bool if_equal = comparison.variant & GV_EQ;
	bool if_greater = comparison.variant & GV_GT;

	for (int row = 0; row < count; row++)
	{
		int64 a = gv_widen(left[row], comparison.left_width);
		int64 b = gv_widen(right[row], comparison.right_width);

		passes[row] = ((a < b) & if_less) | ((a == b) & if_equal) | ((a > b) & if_greater);
	}
}

GV_CLONE(void, mark_integers,
		 (GvComparison comparison, const Datum *left, const Datum *right, int count,
		  bool *passes),
		 (comparison, left, right, count, passes));

static pg_attribute_always_inline GvRows
compare_integers_of_width(GvCall *call, GvRows rows, uint16 *buffer, int width)
{
	GvComparison comparison = {call->kernel->variant, width, width};

	return gv_select_rows(call, rows, buffer, test_integers, &comparison);
}

static GvRows
compare_integers(GvCall *call, GvRows rows, uint16 *buffer)
{
	GvComparison comparison = describe(call);
	bool passes[GV_MAX_BATCH_ROWS];

	if (gv_cpu_level > GV_CPU_PORTABLE && gv_rows_dense(rows))
	{
		mark_integers_cloned(comparison, call->columns[0]->values, call->columns[1]->values,
							 rows.count, passes);
		return gv_rows_where(rows, passes, true, buffer);
	}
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

static GvRows
compare_uuids(GvCall *call, GvRows rows, uint16 *buffer)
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
	return compare_times(call, rows, buffer, gv_session_zone(), &gv_utc);
}

static GvRows
compare_instant_to_local(GvCall *call, GvRows rows, uint16 *buffer)
{
	return compare_times(call, rows, buffer, &gv_utc, gv_session_zone());
}

#define AS_INTEGERS .select = compare_integers, .equality = GV_SAME_INTEGER

const GvCallKernel gv_compare_kernels[] = {
	GV_ORDERING_KERNELS(F_INT2, , AS_INTEGERS),
	GV_ORDERING_KERNELS(F_INT4, , AS_INTEGERS),
	GV_ORDERING_KERNELS(F_INT8, , AS_INTEGERS),
	GV_ORDERING_KERNELS(F_INT24, , AS_INTEGERS),
	GV_ORDERING_KERNELS(F_INT42, , AS_INTEGERS),
	GV_ORDERING_KERNELS(F_INT28, , AS_INTEGERS),
	GV_ORDERING_KERNELS(F_INT82, , AS_INTEGERS),
	GV_ORDERING_KERNELS(F_INT48, , AS_INTEGERS),
	GV_ORDERING_KERNELS(F_INT84, , AS_INTEGERS),

	GV_ORDERING_KERNELS(F_BOOL, , AS_INTEGERS),
	GV_ORDERING_KERNELS(F_DATE_, , AS_INTEGERS),
	GV_ORDERING_KERNELS(F_TIME_, , AS_INTEGERS),
	GV_ORDERING_KERNELS(F_TIMESTAMP_, , AS_INTEGERS),
	GV_ORDERING_KERNELS(F_TIMESTAMPTZ_, , AS_INTEGERS),

	/* These are not ordered as signed integers. */
	GV_EQUALITY_KERNELS(F_CHAR, , AS_INTEGERS),
	GV_EQUALITY_KERNELS(F_OID, , AS_INTEGERS),
	GV_EQUALITY_KERNELS(F_ENUM_, , AS_INTEGERS),

	GV_ORDERING_KERNELS(F_FLOAT4, , .select = compare_floats),
	GV_ORDERING_KERNELS(F_FLOAT8, , .select = compare_floats),
	GV_ORDERING_KERNELS(F_FLOAT48, , .select = compare_floats),
	GV_ORDERING_KERNELS(F_FLOAT84, , .select = compare_floats),

	GV_ORDERING_KERNELS(F_UUID_, , .select = compare_uuids, .equality = GV_SAME_UUID),

	GV_ORDERING_KERNELS(F_DATE_, _TIMESTAMP, .select = compare_local_times),
	GV_ORDERING_KERNELS(F_TIMESTAMP_, _DATE, .select = compare_local_times),

	GV_ORDERING_KERNELS(F_DATE_, _TIMESTAMPTZ, .select = compare_local_to_instant),
	GV_ORDERING_KERNELS(F_TIMESTAMP_, _TIMESTAMPTZ, .select = compare_local_to_instant),
	GV_ORDERING_KERNELS(F_TIMESTAMPTZ_, _DATE, .select = compare_instant_to_local),
	GV_ORDERING_KERNELS(F_TIMESTAMPTZ_, _TIMESTAMP, .select = compare_instant_to_local),
	{0},
};
