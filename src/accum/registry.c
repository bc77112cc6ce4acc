/*
 * registry.c
 *		Which kernel runs which aggregate.
 *
 * A kernel stands in for a transition function that starts from one particular
 * value, not for an aggregate.  Several aggregates can share its state, and a
 * user's aggregate gets it too if it is built from the same parts.  When
 * partial states are being combined, the combine function is looked up instead.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "accum/ordered.h"
#include "accum/registry.h"

typedef struct GvRegistration
{
	Oid transfn;
	const char *initcond; /* as spelled in pg_aggregate */
	Oid combinefn;		  /* what the kernel's merge method stands in for */
	const GvAggKernel *kernel;
} GvRegistration;

static const GvRegistration registry[] = {
	{F_INT8INC, "0", F_INT8PL, &gv_count},
	{F_INT8INC_ANY, "0", F_INT8PL, &gv_count},
	{F_INT8INC_FLOAT8_FLOAT8, "0", F_INT8PL, &gv_count},

	{F_INT2_SUM, NULL, F_INT8PL, &gv_sum_int2},
	{F_INT4_SUM, NULL, F_INT8PL, &gv_sum_int4},
	{F_INT8PL, NULL, F_INT8PL, &gv_checked_sum_int8},
	{F_INT8PL, "0", F_INT8PL, &gv_checked_sum_int8},
	{F_INT2_AVG_ACCUM, "{0,0}", F_INT4_AVG_COMBINE, &gv_avg_int2},
	{F_INT4_AVG_ACCUM, "{0,0}", F_INT4_AVG_COMBINE, &gv_avg_int4},
	{F_INT8_AVG_ACCUM, NULL, F_INT8_AVG_COMBINE, &gv_avg_int8},
	{F_INT2_ACCUM, NULL, F_NUMERIC_POLY_COMBINE, &gv_variance_int2},
	{F_INT4_ACCUM, NULL, F_NUMERIC_POLY_COMBINE, &gv_variance_int4},
	{F_INT8_ACCUM, NULL, F_NUMERIC_COMBINE, &gv_variance_int8},

	{F_FLOAT4PL, NULL, F_FLOAT4PL, &gv_sum_float4},
	{F_FLOAT8PL, NULL, F_FLOAT8PL, &gv_sum_float8},
	{F_FLOAT4_ACCUM, "{0,0,0}", F_FLOAT8_COMBINE, &gv_moments_float4},
	{F_FLOAT8_ACCUM, "{0,0,0}", F_FLOAT8_COMBINE, &gv_moments_float8},
	{F_FLOAT8_REGR_ACCUM, "{0,0,0,0,0,0}", F_FLOAT8_REGR_COMBINE, &gv_regression},

	{F_NUMERIC_AVG_ACCUM, NULL, F_NUMERIC_AVG_COMBINE, &gv_avg_numeric},

	{F_BOOLAND_STATEFUNC, NULL, F_BOOLAND_STATEFUNC, &gv_bool_and},
	{F_BOOLOR_STATEFUNC, NULL, F_BOOLOR_STATEFUNC, &gv_bool_or},
	{F_INT2AND, NULL, F_INT2AND, &gv_and_int2},
	{F_INT2OR, NULL, F_INT2OR, &gv_or_int2},
	{F_INT2XOR, NULL, F_INT2XOR, &gv_xor_int2},
	{F_INT4AND, NULL, F_INT4AND, &gv_and_int4},
	{F_INT4OR, NULL, F_INT4OR, &gv_or_int4},
	{F_INT4XOR, NULL, F_INT4XOR, &gv_xor_int4},
	{F_INT8AND, NULL, F_INT8AND, &gv_and_int8},
	{F_INT8OR, NULL, F_INT8OR, &gv_or_int8},
	{F_INT8XOR, NULL, F_INT8XOR, &gv_xor_int8},

	{F_INT2SMALLER, NULL, F_INT2SMALLER, &gv_min_int2},
	{F_INT2LARGER, NULL, F_INT2LARGER, &gv_max_int2},
	{F_INT4SMALLER, NULL, F_INT4SMALLER, &gv_min_int4},
	{F_INT4LARGER, NULL, F_INT4LARGER, &gv_max_int4},
	{F_INT8SMALLER, NULL, F_INT8SMALLER, &gv_min_int8},
	{F_INT8LARGER, NULL, F_INT8LARGER, &gv_max_int8},
	{F_CASHSMALLER, NULL, F_CASHSMALLER, &gv_min_int8},
	{F_CASHLARGER, NULL, F_CASHLARGER, &gv_max_int8},
	{F_DATE_SMALLER, NULL, F_DATE_SMALLER, &gv_min_int4},
	{F_DATE_LARGER, NULL, F_DATE_LARGER, &gv_max_int4},
	{F_TIME_SMALLER, NULL, F_TIME_SMALLER, &gv_min_int8},
	{F_TIME_LARGER, NULL, F_TIME_LARGER, &gv_max_int8},
	{F_TIMESTAMP_SMALLER, NULL, F_TIMESTAMP_SMALLER, &gv_min_int8},
	{F_TIMESTAMP_LARGER, NULL, F_TIMESTAMP_LARGER, &gv_max_int8},
	{F_TIMESTAMPTZ_SMALLER, NULL, F_TIMESTAMPTZ_SMALLER, &gv_min_int8},
	{F_TIMESTAMPTZ_LARGER, NULL, F_TIMESTAMPTZ_LARGER, &gv_max_int8},
	{F_FLOAT4SMALLER, NULL, F_FLOAT4SMALLER, &gv_min_float4},
	{F_FLOAT4LARGER, NULL, F_FLOAT4LARGER, &gv_max_float4},
	{F_FLOAT8SMALLER, NULL, F_FLOAT8SMALLER, &gv_min_float8},
	{F_FLOAT8LARGER, NULL, F_FLOAT8LARGER, &gv_max_float8},
	{F_NUMERIC_SMALLER, NULL, F_NUMERIC_SMALLER, &gv_min_numeric},
	{F_NUMERIC_LARGER, NULL, F_NUMERIC_LARGER, &gv_max_numeric},
	{F_TEXT_SMALLER, NULL, F_TEXT_SMALLER, &gv_min_text},
	{F_TEXT_LARGER, NULL, F_TEXT_LARGER, &gv_max_text},
	{F_BPCHAR_SMALLER, NULL, F_BPCHAR_SMALLER, &gv_min_bpchar},
	{F_BPCHAR_LARGER, NULL, F_BPCHAR_LARGER, &gv_max_bpchar},
};

static bool
starts_from(HeapTuple aggregate, const char *initcond)
{
	bool isnull;
	Datum actual = SysCacheGetAttr(AGGFNOID, aggregate, Anum_pg_aggregate_agginitval, &isnull);

	if (isnull || initcond == NULL)
		return isnull && initcond == NULL;

	char *spelling = TextDatumGetCString(actual);
	bool same = strcmp(spelling, initcond) == 0;

	pfree(spelling);
	return same;
}

/* Returns NULL if there is no kernel.  Also gives the aggregate's combine function. */
static const GvRegistration *
find_registration(const Aggref *aggref, Oid *combinefn)
{
	/* We know an internal state only as far as the server's own aggregates show it. */
	if (aggref->aggtranstype == INTERNALOID && aggref->aggfnoid >= FirstGenbkiObjectId)
		return NULL;

	HeapTuple aggregate = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggref->aggfnoid));

	if (!HeapTupleIsValid(aggregate))
		elog(ERROR, "cache lookup failed for aggregate %u", aggref->aggfnoid);

	Form_pg_aggregate form = (Form_pg_aggregate) GETSTRUCT(aggregate);
	Oid transfn = DO_AGGSPLIT_COMBINE(aggref->aggsplit) ? form->aggcombinefn : form->aggtransfn;
	const GvRegistration *found = NULL;

	for (int i = 0; i < lengthof(registry) && found == NULL; i++)
	{
		if (registry[i].transfn == transfn && starts_from(aggregate, registry[i].initcond))
			found = &registry[i];
	}
	*combinefn = form->aggcombinefn;
	ReleaseSysCache(aggregate);
	return found;
}

/* DISTINCT needs no order if a kernel gives the same result for any, and can be hashed. */
static bool
needs_order(const Aggref *aggref, const GvRegistration *found)
{
	if (aggref->aggorder != NIL)
		return true;
	return aggref->aggdistinct != NIL &&
		   (found == NULL || !found->kernel->order_free || found->kernel->decimal_args ||
			list_length(aggref->args) != 1);
}

static GvChoice
make_choice(const Aggref *aggref, const GvRegistration *found, Oid combinefn)
{
	if (needs_order(aggref, found))
		return (GvChoice){&gv_collector,
						  {.kernel = gv_is_rank_aggregate(aggref), .collects = true}};
	if (found == NULL)
		return (GvChoice){&gv_generic_accumulator};

	GvAccumulatorTraits traits = {
		.kernel = true,
		.decimal_args = found->kernel->decimal_args,
		.mergeable = combinefn == found->combinefn,
		.order_free = found->kernel->order_free,
	};

	return (GvChoice){found->kernel, traits};
}

GvAccumulatorTraits
gv_accumulator_traits(const Aggref *aggref)
{
	Oid combinefn = InvalidOid;
	const GvRegistration *found = find_registration(aggref, &combinefn);

	return make_choice(aggref, found, combinefn).traits;
}

/* An ordered-set aggregate's own functions keep its rows, which will do for one group. */
static GvChoice
choose_ordered(AggState *aggstate, int transno, bool one_group)
{
	const GvOrdered *ordered = gv_ordered_create(aggstate, transno);

	if (one_group && !ordered->ranks &&
		AGGKIND_IS_ORDERED_SET(aggstate->pertrans[transno].aggref->aggkind))
		return (GvChoice){&gv_generic_accumulator, .unbounded = true};
	return (GvChoice){
		&gv_collector, {.kernel = ordered->ranks, .collects = true}, .ordered = ordered};
}

static bool
is_volatile(AggStatePerTrans pertrans)
{
	return func_volatile(pertrans->transfn_oid) == PROVOLATILE_VOLATILE ||
		   (OidIsValid(pertrans->deserialfn_oid) &&
			func_volatile(pertrans->deserialfn_oid) == PROVOLATILE_VOLATILE);
}

GvStatesSpec *
gv_states_spec_create(AggState *aggstate, bool one_group)
{
	GvStatesSpec *spec =
		palloc(offsetof(GvStatesSpec, choices) + aggstate->numtrans * sizeof(GvChoice));

	spec->aggstate = aggstate;
	spec->nvolatile = 0;
	for (int transno = 0; transno < aggstate->numtrans; transno++)
	{
		AggStatePerTrans pertrans = &aggstate->pertrans[transno];
		Oid combinefn = InvalidOid;
		const GvRegistration *found = find_registration(pertrans->aggref, &combinefn);

		/* Another connection may have redefined it since the AggState was built. */
		if (found != NULL && (found->transfn != pertrans->transfn_oid ||
							  (found->initcond == NULL) != pertrans->initValueIsNull))
			found = NULL;
		if (needs_order(pertrans->aggref, found))
		{
			spec->choices[transno] = choose_ordered(aggstate, transno, one_group);
			continue;
		}
		spec->choices[transno] = make_choice(pertrans->aggref, found, combinefn);
		spec->choices[transno].unbounded =
			found != NULL ? found->kernel->unbounded
						  : pertrans->transtypeLen < 0 || pertrans->aggtranstype == INTERNALOID;
		spec->choices[transno].is_volatile = found == NULL && is_volatile(pertrans);
		spec->nvolatile += spec->choices[transno].is_volatile;
		if (found != NULL && found->kernel->compares_text)
			spec->choices[transno].text_order = gv_text_order(pertrans->aggCollation);
	}
	return spec;
}

GvAccumulatorTraits
gv_states_traits(const GvStatesSpec *spec, int transno)
{
	return spec->choices[transno].traits;
}

int
gv_states_sorters(const GvStatesSpec *spec)
{
	int count = 0;

	for (int transno = 0; transno < spec->aggstate->numtrans; transno++)
		count += spec->choices[transno].traits.collects;
	return count;
}

bool
gv_states_unbounded(const GvStatesSpec *spec)
{
	for (int transno = 0; transno < spec->aggstate->numtrans; transno++)
	{
		if (spec->choices[transno].unbounded)
			return true;
	}
	return false;
}
