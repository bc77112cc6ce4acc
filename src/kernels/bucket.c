/*
 * bucket.c
 *		date_trunc() and date_bin().
 */
#include "postgres.h"

#include "kernels/bucket.h"
#include "kernels/datetime.h"
#include "kernels/zone.h"

#define USECS_PER_MSEC 1000
#define MONTHS_PER_QUARTER 3

typedef struct GvTruncation
{
	int unit; /* a DTK_ code */
	GvZone *zone;

	/* Rows often come in order of time: all instants in this range give "bucket". */
	int64 from;
	uint64 length;
	int64 bucket;
} GvTruncation;

typedef struct GvBins
{
	int64 stride;
	int64 origin;
} GvBins;

static bool
prepare_truncation(GvCall *call)
{
	GvTruncation *truncation = gv_call_state(call, sizeof(GvTruncation));

	truncation->zone =
		call->nargs == 3 ? gv_named_zone(gv_call_fixed(call, 2)) : gv_variant_zone(call);
	truncation->unit = gv_time_unit(gv_call_fixed(call, 0));
	truncation->length = 0;
	return truncation->zone != NULL;
}

/* The first day of the period of some months that a day is in. */
static inline int64
first_day(int64 day, int months)
{
	int year;
	int month;
	int mday;

	j2date(day + POSTGRES_EPOCH_JDATE, &year, &month, &mday);
	if (months == 1)
		return day - (mday - 1);
	return date2j(year, month - (month - 1) % months, 1) - POSTGRES_EPOCH_JDATE;
}

/* The first day of the bucket that a day is in, for a unit of a day or more. */
static inline bool
truncate_day(int unit, int64 *day)
{
	switch (unit)
	{
		case DTK_DAY:
			return true;
		case DTK_WEEK:
			*day -= gv_weekday(*day);
			return true;
		case DTK_MONTH:
			*day = first_day(*day, 1);
			return true;
		case DTK_QUARTER:
			*day = first_day(*day, MONTHS_PER_QUARTER);
			return true;
		case DTK_YEAR:
			*day = first_day(*day, MONTHS_PER_YEAR);
			return true;
		default:
			return false;
	}
}

/* Finds an instant's bucket.  "step" is the unit's length, or a day if that is less. */
static pg_attribute_always_inline bool
find_bucket(GvTruncation *truncation, int64 step, int64 instant)
{
	GvZone *zone = truncation->zone;
	int64 local;

	if (!gv_zone_to_local(zone, instant, &local))
		return false;

	int64 steps = gv_floor_divide(local, step);
	int64 from = instant - (local - steps * step);
	int64 bucket = from;

	/* Units under a day keep the value's own offset; midnight has its own. */
	if (step == USECS_PER_DAY && !(truncate_day(truncation->unit, &steps) &&
								   gv_zone_to_instant(zone, steps * USECS_PER_DAY, &bucket)))
		return false;

	truncation->from = from;
	truncation->length = gv_zone_is_steady(zone, instant, from, from + step) ? step : 0;
	truncation->bucket = bucket;
	return true;
}

static pg_attribute_always_inline void
truncate_rows(GvCall *call, GvRows rows, int64 step)
{
	GvTruncation truncation = *(GvTruncation *) call->state;
	const Datum *values = call->columns[1]->values;
	Datum *results = call->expr.result->values;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		int64 instant = DatumGetTimestamp(values[row]);

		if ((uint64) instant - truncation.from < truncation.length ||
			find_bucket(&truncation, step, instant))
			results[row] = TimestampGetDatum(truncation.bucket);
		else
			gv_call_row(call, row);
	}
	*(GvTruncation *) call->state = truncation;
}

static void
date_trunc(GvCall *call, GvRows rows)
{
	switch (((GvTruncation *) call->state)->unit)
	{
		case DTK_MILLISEC:
			truncate_rows(call, rows, USECS_PER_MSEC);
			break;
		case DTK_SECOND:
			truncate_rows(call, rows, USECS_PER_SEC);
			break;
		case DTK_MINUTE:
			truncate_rows(call, rows, USECS_PER_MINUTE);
			break;
		case DTK_HOUR:
			truncate_rows(call, rows, USECS_PER_HOUR);
			break;
		default:
			truncate_rows(call, rows, USECS_PER_DAY);
			break;
	}
}

static bool
prepare_bins(GvCall *call)
{
	GvBins *bins = gv_call_state(call, sizeof(GvBins));
	const Interval *stride = DatumGetIntervalP(gv_call_fixed(call, 0));

	if (stride->month != 0 || !gv_interval_in_range(stride))
		return false;
	bins->stride = stride->day * USECS_PER_DAY + stride->time;
	bins->origin = DatumGetTimestamp(gv_call_fixed(call, 2));
	return bins->stride > 0 && gv_time_in_range(bins->origin);
}

static inline bool
bin_time(const void *state, Datum value, Datum unused, Datum *result)
{
	const GvBins *bins = state;
	int64 time = DatumGetTimestamp(value);

	if (!gv_time_in_range(time))
		return false;

	int64 excess = gv_floor_modulo(time - bins->origin, bins->stride);

	*result = TimestampGetDatum(time - excess);

	/* Minor releases differ on a bin's very start, when that is before the origin. */
	return excess != 0 || time >= bins->origin;
}

static void
date_bin(GvCall *call, GvRows rows)
{
	GvBins bins = *(GvBins *) call->state;

	gv_map_rows(call, rows, 1, 1, bin_time, &bins);
}

#define ALL_BUT_TIME (GV_ARG(0) | GV_ARG(2))
#define TRUNC_KERNEL .map = date_trunc, .prepare = prepare_truncation, .fixed = ALL_BUT_TIME
#define BIN_KERNEL .map = date_bin, .prepare = prepare_bins, .fixed = ALL_BUT_TIME

const GvCallKernel gv_bucket_kernels[] = {
	{F_DATE_TRUNC_TEXT_TIMESTAMP, TRUNC_KERNEL, .variant = GV_NO_ZONE},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ, TRUNC_KERNEL, .variant = GV_SESSION_ZONE},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, TRUNC_KERNEL},
	{F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP, BIN_KERNEL},
	{F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ, BIN_KERNEL},
	{0},
};
