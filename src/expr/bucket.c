/*
 * bucket.c
 *		date_trunc() and date_bin().
 */
#include "postgres.h"

#include "expr/zone.h"

#define USECS_PER_MSEC 1000
#define MONTHS_PER_QUARTER 3

typedef struct GvTruncation
{
	int unit; /* a DTK_ code */
	GvZone *zone;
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

	truncation->zone = call->nargs == 3
						   ? gv_named_zone(call->expr.program, gv_call_fixed(call, 2))
						   : gv_variant_zone(call);
	truncation->unit = gv_time_unit(gv_call_fixed(call, 0));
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

static pg_attribute_always_inline bool
truncate_to(int unit, GvZone *zone, int64 instant, int64 *result)
{
	int64 local;

	if (!gv_zone_to_local(zone, instant, &local))
		return false;

	int64 day = gv_floor_divide(local, USECS_PER_DAY);

	/* Units under a day keep the value's own offset; midnight has its own. */
	switch (unit)
	{
		case DTK_MILLISEC:
			*result = instant - gv_floor_modulo(local, USECS_PER_MSEC);
			return true;
		case DTK_SECOND:
			*result = instant - gv_floor_modulo(local, USECS_PER_SEC);
			return true;
		case DTK_MINUTE:
			*result = instant - gv_floor_modulo(local, USECS_PER_MINUTE);
			return true;
		case DTK_HOUR:
			*result = instant - gv_floor_modulo(local, USECS_PER_HOUR);
			return true;
		case DTK_DAY:
			break;
		case DTK_WEEK:
			day -= gv_weekday(day);
			break;
		case DTK_MONTH:
			day = first_day(day, 1);
			break;
		case DTK_QUARTER:
			day = first_day(day, MONTHS_PER_QUARTER);
			break;
		case DTK_YEAR:
			day = first_day(day, MONTHS_PER_YEAR);
			break;
		default:
			return false;
	}
	return gv_zone_to_instant(zone, day * USECS_PER_DAY, result);
}

static inline bool
truncate_time(const void *state, Datum value, Datum unused, Datum *result)
{
	const GvTruncation *truncation = state;
	int64 start;

	if (!truncate_to(truncation->unit, truncation->zone, DatumGetTimestamp(value), &start))
		return false;
	*result = TimestampGetDatum(start);
	return true;
}

static void
date_trunc(GvCall *call, GvRows rows)
{
	GvTruncation truncation = *(GvTruncation *) call->state;

	gv_map_rows(call, rows, 1, 1, truncate_time, &truncation);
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

const GvKernel gv_bucket_kernels[] = {
	{F_DATE_TRUNC_TEXT_TIMESTAMP, TRUNC_KERNEL, .variant = GV_NO_ZONE},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ, TRUNC_KERNEL, .variant = GV_SESSION_ZONE},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, TRUNC_KERNEL},
	{F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP, BIN_KERNEL},
	{F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ, BIN_KERNEL},
	{0},
};
