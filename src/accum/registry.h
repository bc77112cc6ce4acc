/*
 * registry.h
 *		The kernels, and the choice among them.
 */
#ifndef GV_REGISTRY_H
#define GV_REGISTRY_H

#include "accum/accumulator.h"

/* A kernel, or else the generic accumulator. */
typedef struct GvChoice
{
	const GvAggKernel *kernel;
	GvAccumulatorTraits traits;
	bool unbounded;
	bool is_volatile;
	GvTextOrder text_order;
	const struct GvOrdered *ordered; /* if it collects */
} GvChoice;

struct GvStatesSpec
{
	AggState *aggstate;
	int nvolatile;
	GvChoice choices[FLEXIBLE_ARRAY_MEMBER]; /* by transno */
};

/* generic.c */
extern const GvAggKernel gv_generic_accumulator;

/* integer_sum.c */
extern const GvAggKernel gv_count, gv_sum_int2, gv_sum_int4, gv_checked_sum_int8;
extern const GvAggKernel gv_avg_int2, gv_avg_int4, gv_avg_int8;
extern const GvAggKernel gv_variance_int2, gv_variance_int4, gv_variance_int8;

/* float_sum.c */
extern const GvAggKernel gv_sum_float4, gv_sum_float8;
extern const GvAggKernel gv_moments_float4, gv_moments_float8, gv_regression;

/* numeric_sum.c */
extern const GvAggKernel gv_avg_numeric;

/* bitwise.c */
extern const GvAggKernel gv_bool_and, gv_bool_or;
extern const GvAggKernel gv_and_int2, gv_or_int2, gv_xor_int2;
extern const GvAggKernel gv_and_int4, gv_or_int4, gv_xor_int4;
extern const GvAggKernel gv_and_int8, gv_or_int8, gv_xor_int8;

/* extrema.c */
extern const GvAggKernel gv_min_int2, gv_max_int2, gv_min_int4, gv_max_int4;
extern const GvAggKernel gv_min_int8, gv_max_int8;
extern const GvAggKernel gv_min_float4, gv_max_float4, gv_min_float8, gv_max_float8;

/* numeric_extrema.c */
extern const GvAggKernel gv_min_numeric, gv_max_numeric;

/* text_extrema.c */
extern const GvAggKernel gv_min_text, gv_max_text, gv_min_bpchar, gv_max_bpchar;

#endif /* GV_REGISTRY_H */
