/*
 * float_sum.c
 *		Sums, averages, variances and regressions of floats.
 *
 * Every operation here is the server's, in the server's order, so that it rounds
 * the same way.  A row that makes a result infinite or NaN is done again by the
 * server's function, which decides whether that is an error and which NaN it is.
 *
 * The server's compiler may have fused a multiplication with an addition, as is
 * usual on Arm.  So each backend first compares our arithmetic with the server's
 * on a sample, and if one bit differs it leaves every row to the server.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "catalog/pg_type.h"
#include "common/pg_prng.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"

#include "accum/registry.h"
#include "accum/support.h"
#include "base/settings.h"

/* Adding -0 changes nothing, whereas +0 would turn a lone -0 into +0. */
#define FLOAT4_MINUS_ZERO ((Datum) PG_INT32_MIN)
#define FLOAT8_MINUS_ZERO ((Datum) PG_INT64_MIN)

/* Below this, even 2^53 rows give no squared deviation above 1e233.  See add_to_average(). */
#define HARMLESS_MAGNITUDE 1e100

/*
 * Fusing changes a sum's last bit in a good share of the first few rows of any
 * group, and less often later, so the sample is many short groups.
 */
#define SAMPLE_GROUPS 32
#define SAMPLE_ROWS 4

/* The states of the Youngs-Cramer algorithm, in the order of the server's arrays. */
typedef struct GvMoments
{
	float8 n, sx, sxx;
} GvMoments;

typedef struct GvRegression
{
	float8 n, sx, sxx, sy, syy, sxy;
} GvRegression;

/* ---- sum ---- */

static inline Datum
add_float4(Datum sum, Datum value)
{
	float4 result = DatumGetFloat4(sum) + DatumGetFloat4(value);

	if (unlikely(!isfinite(result)))
		return DirectFunctionCall2(float4pl, sum, value);
	return Float4GetDatum(result);
}

static inline void
add_float8(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	float8 *sum = state;
	float8 result = *sum + DatumGetFloat8(args->values[row]);

	if (unlikely(!isfinite(result)))
		result = DatumGetFloat8(
			DirectFunctionCall2(float8pl, Float8GetDatum(*sum), args->values[row]));
	*sum = result;
}

static void
sum_float4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold_datums(acc, args[0], rows, add_float4);
}

static void
sum_float8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, add_float8, GV_STATE(float8));
}

const GvAggKernel gv_sum_float4 = {
	.size = sizeof(Datum),
	.identity = FLOAT4_MINUS_ZERO,
	.update = sum_float4,
	.merge = sum_float4,
};

const GvAggKernel gv_sum_float8 = {
	.size = sizeof(Datum),
	.identity = FLOAT8_MINUS_ZERO,
	.update = sum_float8,
	.merge = sum_float8,
};

/* ---- one row, by us or by the server ---- */

/*
 * The server skips the deviations for a group's first row.  They come out as
 * zero then, so it is enough not to divide by zero.
 */
static inline float8
pairs(float8 n, float8 previous_n)
{
	float8 product = n * previous_n;

	return product > 1.0 ? product : 1.0;
}

static inline GvMoments
next_moments(GvMoments old, float8 x)
{
	float8 n = old.n + 1.0;
	float8 sx = old.sx + x;
	float8 dx = x * n - sx;

	return (GvMoments){n, sx, old.sxx + dx * dx / pairs(n, old.n)};
}

/* Here the server multiplies by a reciprocal, which does not round as dividing does. */
static inline GvRegression
next_regression(GvRegression old, float8 y, float8 x)
{
	float8 n = old.n + 1.0;
	float8 sx = old.sx + x;
	float8 sy = old.sy + y;
	float8 dx = x * n - sx;
	float8 dy = y * n - sy;
	float8 weight = 1.0 / pairs(n, old.n);

	return (GvRegression){
		.n = n,
		.sx = sx,
		.sxx = old.sxx + dx * dx * weight,
		.sy = sy,
		.syy = old.syy + dy * dy * weight,
		.sxy = old.sxy + dx * dy * weight,
	};
}

/* Advances a state by a transition or combine function of up to two more arguments. */
static void
call_server(GvAccumulator *acc, PGFunction function, void *state, Size size, Datum first,
			Datum second)
{
	LOCAL_FCINFO(fcinfo, 3);
	GvWordArray array;

	/* Called by an aggregate, it works in place and allocates nothing. */
	InitFunctionCallInfoData(*fcinfo, NULL, 3, InvalidOid, (Node *) acc->common->aggstate,
							 NULL);
	fcinfo->args[0] = gv_result(gv_word_array(&array, FLOAT8OID, state, size));
	fcinfo->args[1] = gv_result(first);
	fcinfo->args[2] = gv_result(second);

	GvWordArray *result = (GvWordArray *) DatumGetPointer(function(fcinfo));

	memcpy(state, result->words, size);
}

static pg_noinline GvMoments
server_moments(GvAccumulator *acc, PGFunction transfn, GvMoments state, Datum x)
{
	call_server(acc, transfn, &state, sizeof(state), x, (Datum) 0);
	return state;
}

static pg_noinline GvRegression
server_regression(GvAccumulator *acc, GvRegression state, Datum y, Datum x)
{
	call_server(acc, float8_regr_accum, &state, sizeof(state), y, x);
	return state;
}

static bool
agrees_on_one_group(GvAccumulator *acc, pg_prng_state *random)
{
	GvMoments moments = {0};
	GvRegression regression = {0};

	for (int i = 0; i < SAMPLE_ROWS; i++)
	{
		float8 x = pg_prng_double(random);
		float8 y = pg_prng_double(random);
		GvMoments our_moments = next_moments(moments, x);
		GvRegression our_regression = next_regression(regression, y, x);

		moments = server_moments(acc, float8_accum, moments, Float8GetDatum(x));
		regression = server_regression(acc, regression, Float8GetDatum(y), Float8GetDatum(x));
		if (memcmp(&moments, &our_moments, sizeof(moments)) != 0 ||
			memcmp(&regression, &our_regression, sizeof(regression)) != 0)
			return false;
	}
	return true;
}

static bool
server_rounds_as_we_do(GvAccumulator *acc)
{
	static bool tested = false;
	static bool agrees = true;

	if (unlikely(!tested))
	{
		pg_prng_state random;

		pg_prng_seed(&random, 0);
		for (int i = 0; i < SAMPLE_GROUPS && agrees; i++)
			agrees = agrees_on_one_group(acc, &random);
		tested = true;
	}
	return agrees && !gv_debug_fused_floats;
}

/* ---- avg, the variance family, corr, covar and regr ---- */

/* An infinite sum makes the deviations infinite or NaN too, so one test is enough. */
static pg_attribute_always_inline void
add_moments(GvAccumulator *acc, GvMoments *state, PGFunction transfn, Datum value, float8 x)
{
	GvMoments next = next_moments(*state, x);

	if (likely(next.sxx <= DBL_MAX))
		*state = next;
	else
		*state = server_moments(acc, transfn, *state, value);
}

static inline void
add_moments_float4(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	add_moments(acc, state, float4_accum, args->values[row], DatumGetFloat4(args->values[row]));
}

static inline void
add_moments_float8(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	add_moments(acc, state, float8_accum, args->values[row], DatumGetFloat8(args->values[row]));
}

/*
 * avg() has no use for Sxx, but the server raises an error if it overflows.  Rows
 * of harmless magnitude can leave it alone without changing when that happens:
 *
 * Either Sxx is so large that such a row's term is rounded away, and nothing is
 * lost.  Or it is still far below DBL_MAX with two or more rows in.  Each later
 * term is a square divided by n * (n - 1), and finite ones then add up to about
 * DBL_MAX / 2 at most.  So only an infinite square can overflow it, and that
 * depends on n and Sx alone.
 */
static pg_attribute_always_inline void
add_to_average(GvAccumulator *acc, GvMoments *state, PGFunction transfn, Datum value, float8 x)
{
	float8 sx = state->sx + x;

	if (likely(fabs(sx) + fabs(x) < HARMLESS_MAGNITUDE))
	{
		state->n += 1.0;
		state->sx = sx;
	}
	else
		*state = server_moments(acc, transfn, *state, value);
}

static inline void
add_float4_to_average(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	add_to_average(acc, state, float4_accum, args->values[row],
				   DatumGetFloat4(args->values[row]));
}

static inline void
add_float8_to_average(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	add_to_average(acc, state, float8_accum, args->values[row],
				   DatumGetFloat8(args->values[row]));
}

static pg_attribute_always_inline void
add_regression(GvAccumulator *acc, void *pointer, const GvColumn *args, int row)
{
	GvRegression *state = pointer;
	Datum y = args[0].values[row];
	Datum x = args[1].values[row];
	GvRegression next = next_regression(*state, DatumGetFloat8(y), DatumGetFloat8(x));

	if (likely(next.sxx + next.syy + fabs(next.sxy) <= DBL_MAX))
		*state = next;
	else
		*state = server_regression(acc, *state, y, x);
}

static void
update_by_server(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	const GvColumn *last = args[acc->pertrans->numTransInputs - 1];

	acc->common->counters->of[GV_ROWS_ROUNDED_BY_SERVER] += rows.count;
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		call_server(acc, acc->pertrans->transfn.fn_addr, gv_state_of(acc, row),
					acc->kernel->size, args[0]->values[row], last->values[row]);
	}
}

static void
moments_float4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	if (server_rounds_as_we_do(acc))
		gv_fold(acc, args, rows, 1, add_moments_float4, GV_STATE(GvMoments));
	else
		update_by_server(acc, args, rows);
}

static void
moments_float8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	if (server_rounds_as_we_do(acc))
		gv_fold(acc, args, rows, 1, add_moments_float8, GV_STATE(GvMoments));
	else
		update_by_server(acc, args, rows);
}

static void
average_float4(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, add_float4_to_average, GV_STATE(GvMoments));
}

static void
average_float8(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, add_float8_to_average, GV_STATE(GvMoments));
}

static void
regression(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	if (server_rounds_as_we_do(acc))
		gv_fold(acc, args, rows, 2, add_regression, GV_STATE(GvRegression));
	else
		update_by_server(acc, args, rows);
}

static void
merge_by_server(GvAccumulator *acc, PGFunction combinefn, const GvColumn *column, GvRows rows)
{
	Size size = acc->kernel->size;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvWordArray other;

		gv_word_array(&other, FLOAT8OID, DatumGetPointer(column->values[row]), size);
		call_server(acc, combinefn, gv_state_of(acc, row), size, PointerGetDatum(&other),
					(Datum) 0);
	}
}

static void
merge_moments(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	merge_by_server(acc, float8_combine, args[0], rows);
}

static void
merge_regression(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	merge_by_server(acc, float8_regr_combine, args[0], rows);
}

static NullableDatum
float_array(GvAccumulator *acc, void *state)
{
	GvWordArray *array = palloc(sizeof(GvWordArray));

	return gv_result(gv_word_array(array, FLOAT8OID, state, acc->kernel->size));
}

static NullableDatum
float_average(GvAccumulator *acc, void *pointer)
{
	const GvMoments *state = pointer;

	if (state->n == 0.0)
		return GV_NULL_RESULT;
	return gv_result(Float8GetDatum(state->sx / state->n));
}

const GvAggKernel gv_moments_float4 = {
	.size = sizeof(GvMoments),
	.update = moments_float4,
	.lean_update = average_float4,
	.merge = merge_moments,
	.transition_value = float_array,
	.shortcuts = {{F_FLOAT8_AVG, float_average}},
};

const GvAggKernel gv_moments_float8 = {
	.size = sizeof(GvMoments),
	.update = moments_float8,
	.lean_update = average_float8,
	.merge = merge_moments,
	.transition_value = float_array,
	.shortcuts = {{F_FLOAT8_AVG, float_average}},
};

const GvAggKernel gv_regression = {
	.size = sizeof(GvRegression),
	.update = regression,
	.merge = merge_regression,
	.transition_value = float_array,
};
