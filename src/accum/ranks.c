/*
 * ranks.c
 *		percentile_cont, percentile_disc and mode.
 *
 * A group that has spilled can be read only once, so all the aggregates of one
 * column go together.  First each says which places in the order it wants, then the
 * values in those places are picked out, and last the results are made from them.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"

#include "accum/ordered.h"

/* What one aggregate asks of a group. */
typedef struct Request
{
	bool is_mode;
	bool interpolates;
	bool isnull;	  /* whatever the values are */
	ArrayType *shape; /* of the fractions, if they are an array */
	int count;
	Datum *fractions;
	bool *nulls;
	Datum fraction; /* where those two point otherwise */
} Request;

/* A percentile lies so far on the way from one place to another. */
typedef struct Span
{
	int64 low;
	int64 high;
	double part;
} Span;

typedef struct Picking
{
	GvAccumulator *acc;
	GvColumnType type;
	int64 nrows;
	int64 *places; /* ascending */
	Datum *values; /* in those */
	int nplaces;
	Datum mode;
} Picking;

bool
gv_is_rank_aggregate(const Aggref *aggref)
{
	switch (aggref->aggfnoid)
	{
		case F_MODE:
		case F_PERCENTILE_CONT_FLOAT8_FLOAT8:
		case F_PERCENTILE_CONT_FLOAT8_INTERVAL:
		case F_PERCENTILE_CONT__FLOAT8_FLOAT8:
		case F_PERCENTILE_CONT__FLOAT8_INTERVAL:
		case F_PERCENTILE_DISC_FLOAT8_ANYELEMENT:
		case F_PERCENTILE_DISC__FLOAT8_ANYELEMENT:
			return true;
		default:
			return false;
	}
}

static void
check_fraction(double fraction)
{
	if (!(fraction >= 0 && fraction <= 1))
		ereport(ERROR, (errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
						errmsg("percentile value %g is not between 0 and 1", fraction)));
}

/* The server checks a single fraction even for a group with no values, but not an array. */
static void
make_request(Request *request, AggState *aggstate, AggStatePerAgg peragg, int64 nrows)
{
	Oid aggregate = peragg->aggref->aggfnoid;

	*request = (Request){
		.is_mode = aggregate == F_MODE,
		.interpolates = aggregate != F_PERCENTILE_DISC_FLOAT8_ANYELEMENT &&
						aggregate != F_PERCENTILE_DISC__FLOAT8_ANYELEMENT,
		.isnull = nrows == 0,
	};
	if (request->is_mode)
		return;

	bool isnull;
	Datum argument =
		ExecEvalExpr(linitial(peragg->aggdirectargs), aggstate->ss.ps.ps_ExprContext, &isnull);

	request->isnull |= isnull;
	if (isnull)
		return;
	if (aggregate == F_PERCENTILE_CONT_FLOAT8_FLOAT8 ||
		aggregate == F_PERCENTILE_CONT_FLOAT8_INTERVAL ||
		aggregate == F_PERCENTILE_DISC_FLOAT8_ANYELEMENT)
	{
		check_fraction(DatumGetFloat8(argument));
		request->fraction = argument;
		request->fractions = &request->fraction;
		request->nulls = &request->isnull;
		request->count = 1;
	}
	else if (nrows > 0)
	{
		request->shape = DatumGetArrayTypeP(argument);
		deconstruct_array(request->shape, FLOAT8OID, sizeof(float8), true, TYPALIGN_DOUBLE,
						  &request->fractions, &request->nulls, &request->count);
		for (int i = 0; i < request->count; i++)
		{
			if (!request->nulls[i])
				check_fraction(DatumGetFloat8(request->fractions[i]));
		}
	}
}

static Span
find_span(const Request *request, int i, int64 nrows)
{
	double fraction = DatumGetFloat8(request->fractions[i]);

	if (!request->interpolates)
	{
		int64 place = Max((int64) ceil(fraction * (double) nrows), 1) - 1;

		return (Span){place, place};
	}

	double place = fraction * (double) (nrows - 1);

	return (Span){(int64) floor(place), (int64) ceil(place), place - floor(place)};
}

static int
compare_places(const void *left, const void *right)
{
	int64 a = *(const int64 *) left;
	int64 b = *(const int64 *) right;

	return (a > b) - (a < b);
}

static void
list_places(Picking *picking, const Request *requests, int nrequests)
{
	Size most = 0;
	Size count = 0;

	for (int r = 0; r < nrequests; r++)
		most += 2 * (Size) requests[r].count;
	picking->places = MemoryContextAllocHuge(CurrentMemoryContext, most * sizeof(int64));

	for (const Request *request = requests; request < requests + nrequests; request++)
	{
		for (int i = 0; i < request->count; i++)
		{
			if (request->nulls[i])
				continue;

			Span span = find_span(request, i, picking->nrows);

			picking->places[count++] = span.low;
			picking->places[count++] = span.high;
		}
	}
	if (count > 2)
		qsort(picking->places, count, sizeof(int64), compare_places);
	picking->nplaces = (int) qunique(picking->places, count, sizeof(int64), compare_places);
	picking->values = palloc(picking->nplaces * sizeof(Datum));
}

static inline Datum
copy_value(const Picking *picking, Datum value)
{
	return picking->type.byval ? value : datumCopy(value, false, picking->type.typlen);
}

static void
pick_places(Picking *picking, uint32 group)
{
	GvSorter *sorter = picking->acc->sorter;
	NullableDatum datum;
	int64 next = 0;

	gv_sorter_open_group(sorter, group, (GvPlaces){picking->places, picking->nplaces});
	for (int i = 0; i < picking->nplaces; i++)
	{
		gv_sorter_skip(sorter, picking->places[i] - next);
		if (gv_sorter_next(sorter, &datum) == 0)
			elog(ERROR, "missing row for a percentile");
		picking->values[i] = copy_value(picking, datum.value);
		next = picking->places[i] + 1;
	}
}

/* Of values that are equally common, the first in the order is the mode. */
static void
pick_mode_and_places(Picking *picking, uint32 group)
{
	GvSorter *sorter = picking->acc->sorter;
	NullableDatum datum;
	int64 greatest = 0;
	int64 passed = 0;
	int64 weight;
	int i = 0;

	gv_sorter_open_group(sorter, group, GV_ALL_PLACES);
	while ((weight = gv_sorter_next_distinct(sorter, &datum)) > 0)
	{
		CHECK_FOR_INTERRUPTS();
		for (passed += weight; i < picking->nplaces && picking->places[i] < passed; i++)
			picking->values[i] = copy_value(picking, datum.value);
		if (weight <= greatest)
			continue;
		if (greatest > 0 && !picking->type.byval)
			pfree(DatumGetPointer(picking->mode));
		picking->mode = copy_value(picking, datum.value);
		greatest = weight;
	}
}

static Datum
value_at(const Picking *picking, int64 place)
{
	const int64 *found =
		bsearch(&place, picking->places, picking->nplaces, sizeof(int64), compare_places);

	return picking->values[found - picking->places];
}

/* The steps are the server's, for the same rounding.  Only float8 is passed by value. */
static Datum
percentile(const Picking *picking, const Request *request, int i)
{
	Span span = find_span(request, i, picking->nrows);
	Datum low = value_at(picking, span.low);

	if (span.low == span.high)
		return low;

	Datum high = value_at(picking, span.high);

	if (picking->type.byval)
		return Float8GetDatum(DatumGetFloat8(low) +
							  span.part * (DatumGetFloat8(high) - DatumGetFloat8(low)));

	Datum way = DirectFunctionCall2(interval_mi, high, low);

	way = DirectFunctionCall2(interval_mul, way, Float8GetDatum(span.part));
	return DirectFunctionCall2(interval_pl, way, low);
}

static Datum
make_result(const Picking *picking, const Request *request)
{
	const ArrayType *shape = request->shape;

	if (request->is_mode)
		return picking->mode;
	if (shape == NULL)
		return percentile(picking, request, 0);

	TargetEntry *argument = linitial(picking->acc->pertrans->aggref->args);
	Oid type = request->interpolates ? (picking->type.byval ? FLOAT8OID : INTERVALOID)
									 : exprType((Node *) argument->expr);
	Datum *elements = palloc(request->count * sizeof(Datum));

	for (int i = 0; i < request->count; i++)
		elements[i] = request->nulls[i] ? (Datum) 0 : percentile(picking, request, i);
	return PointerGetDatum(construct_md_array(
		elements, request->nulls, ARR_NDIM(shape), ARR_DIMS(shape), ARR_LBOUND(shape), type,
		picking->type.typlen, picking->type.byval, picking->acc->ordered->typalign));
}

void
gv_ranks_finalize(GvAccumulator *acc, uint32 group, int64 nrows, Datum *values, bool *nulls)
{
	AggState *aggstate = acc->common->aggstate;
	const List *aggnos = acc->ordered->aggnos;
	Request *requests = palloc(list_length(aggnos) * sizeof(Request));
	Picking picking = {acc, acc->ordered->format->types[0], nrows};
	bool wants_mode = false;

	for (int r = 0; r < list_length(aggnos); r++)
	{
		make_request(&requests[r], aggstate, &aggstate->peragg[list_nth_int(aggnos, r)], nrows);
		wants_mode |= requests[r].is_mode;
	}

	list_places(&picking, requests, list_length(aggnos));
	if (wants_mode)
		pick_mode_and_places(&picking, group);
	else if (picking.nplaces > 0)
		pick_places(&picking, group);

	for (int r = 0; r < list_length(aggnos); r++)
	{
		int aggno = list_nth_int(aggnos, r);

		nulls[aggno] = requests[r].isnull;
		values[aggno] = nulls[aggno] ? (Datum) 0 : make_result(&picking, &requests[r]);
	}
}
