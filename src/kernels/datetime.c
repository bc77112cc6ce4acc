/*
 * datetime.c
 *		Casts and arithmetic among dates, timestamps and intervals.
 *
 * A timestamp is treated as a timestamptz in UTC, so one kernel serves both.
 */
#include "postgres.h"

#include "parser/scansup.h"

#include "kernels/datetime.h"
#include "kernels/zone.h"

typedef struct GvTimeOperation
{
	GvZone *zone;
	int width; /* of the date or timestamp argument */
	int sign;  /* of the other argument: 1 to add it, -1 to subtract */
	GvArena *arena;
} GvTimeOperation;

int
gv_time_unit(Datum name)
{
	text *string = DatumGetTextPP(name);
	char *lower =
		downcase_truncate_identifier(VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string), false);
	int unit;
	int type = DecodeUnits(0, lower, &unit);

	if (type == UNITS)
		return unit;
	if (type != UNKNOWN_FIELD)
		return -1;

	/* extract() has a second table, and these fields in it mean nothing to date_trunc(). */
	type = DecodeSpecial(0, lower, &unit);
	if (type == RESERV && unit == DTK_EPOCH)
		return unit;
	if (type == UNITS &&
		(unit == DTK_DOW || unit == DTK_ISODOW || unit == DTK_DOY || unit == DTK_ISOYEAR))
		return unit;
	return -1;
}

static inline GvTimeOperation
describe(GvCall *call, int sign)
{
	return (GvTimeOperation){gv_variant_zone(call), call->args[0]->type.typlen, sign,
							 call->expr.program->arena};
}

static inline bool
instant_to_local(const void *state, Datum value, Datum unused, Datum *result)
{
	const GvTimeOperation *operation = state;
	int64 local;

	if (!gv_zone_to_local(operation->zone, DatumGetTimestamp(value), &local))
		return false;
	*result = TimestampGetDatum(local);
	return true;
}

static inline bool
instant_to_date(const void *state, Datum value, Datum unused, Datum *result)
{
	Datum local;

	if (!instant_to_local(state, value, unused, &local))
		return false;
	*result = DateADTGetDatum(gv_floor_divide(DatumGetTimestamp(local), USECS_PER_DAY));
	return true;
}

static inline bool
local_to_instant(const void *state, Datum value, Datum unused, Datum *result)
{
	const GvTimeOperation *operation = state;
	int64 time;

	if (!gv_time_widen(value, operation->width, &time) ||
		!gv_zone_to_instant(operation->zone, time, &time))
		return false;
	*result = TimestampGetDatum(time);
	return true;
}

static void
cast_to_date(GvCall *call, GvRows rows)
{
	GvTimeOperation operation = describe(call, 0);

	gv_map_rows(call, rows, 0, 0, instant_to_date, &operation);
}

static void
cast_to_local(GvCall *call, GvRows rows)
{
	GvTimeOperation operation = describe(call, 0);

	gv_map_rows(call, rows, 0, 0, instant_to_local, &operation);
}

static void
cast_to_instant(GvCall *call, GvRows rows)
{
	GvTimeOperation operation = describe(call, 0);

	gv_map_rows(call, rows, 0, 0, local_to_instant, &operation);
}

static bool
prepare_zone(GvCall *call)
{
	call->state = gv_named_zone(gv_call_fixed(call, 0));
	return call->state != NULL;
}

static void
instant_at_zone(GvCall *call, GvRows rows)
{
	GvTimeOperation operation = {call->state, sizeof(Timestamp)};

	gv_map_rows(call, rows, 1, 1, instant_to_local, &operation);
}

static void
local_at_zone(GvCall *call, GvRows rows)
{
	GvTimeOperation operation = {call->state, sizeof(Timestamp)};

	gv_map_rows(call, rows, 1, 1, local_to_instant, &operation);
}

/* Keeps the day of the month, or takes the last if the new month is too short. */
static bool
add_months(int64 *local, int months)
{
	int64 day = gv_floor_divide(*local, USECS_PER_DAY) + POSTGRES_EPOCH_JDATE;
	int year;
	int month;
	int mday;

	j2date(day, &year, &month, &mday);
	months += year * MONTHS_PER_YEAR + month - 1;
	if (months < MONTHS_PER_YEAR)
		return false;
	year = months / MONTHS_PER_YEAR;
	month = months % MONTHS_PER_YEAR;
	mday = Min(mday, day_tab[isleap(year)][month]);
	*local += (date2j(year, month + 1, mday) - day) * USECS_PER_DAY;
	return true;
}

/* Months, and then days, are each added to the local time; the rest to the instant. */
static inline bool
shift_time(const void *state, Datum value, Datum amount, Datum *result)
{
	const GvTimeOperation *operation = state;
	const Interval *interval = DatumGetIntervalP(amount);
	GvZone *zone = operation->zone;
	int sign = operation->sign;
	int64 time;
	int64 local;

	if (!gv_time_widen(value, operation->width, &time) || !gv_time_in_range(time) ||
		!gv_interval_in_range(interval))
		return false;
	if (interval->month != 0 &&
		!(gv_zone_to_local(zone, time, &local) && add_months(&local, sign * interval->month) &&
		  gv_zone_to_instant(zone, local, &time)))
		return false;
	if (interval->day != 0 &&
		!(gv_zone_to_local(zone, time, &local) &&
		  gv_zone_to_instant(zone, local + sign * interval->day * USECS_PER_DAY, &time)))
		return false;
	*result = TimestampGetDatum(time + sign * interval->time);
	return true;
}

static void
add_interval(GvCall *call, GvRows rows)
{
	GvTimeOperation operation = describe(call, 1);

	gv_map_rows(call, rows, 0, 1, shift_time, &operation);
}

static void
subtract_interval(GvCall *call, GvRows rows)
{
	GvTimeOperation operation = describe(call, -1);

	gv_map_rows(call, rows, 0, 1, shift_time, &operation);
}

/* A difference is in days of 24 hours and a remainder of the same sign. */
static inline bool
time_between(const void *state, Datum end, Datum start, Datum *result)
{
	const GvTimeOperation *operation = state;

	if (!gv_time_in_range(DatumGetTimestamp(end)) ||
		!gv_time_in_range(DatumGetTimestamp(start)))
		return false;

	int64 elapsed = DatumGetTimestamp(end) - DatumGetTimestamp(start);
	Interval *interval =
		(Interval *) gv_arena_alloc(operation->arena, sizeof(Interval), MAXIMUM_ALIGNOF);

	*interval = (Interval){.day = elapsed / USECS_PER_DAY, .time = elapsed % USECS_PER_DAY};
	*result = IntervalPGetDatum(interval);
	return true;
}

static void
subtract_times(GvCall *call, GvRows rows)
{
	GvTimeOperation operation = describe(call, -1);

	gv_map_rows(call, rows, 0, 1, time_between, &operation);
}

/* "days" is a number of days, or to be subtracted another date. */
static inline bool
shift_date(const void *state, Datum date, Datum days, Datum *result)
{
	const GvTimeOperation *operation = state;

	if (!gv_days_in_range(DatumGetDateADT(date)) || !gv_days_in_range(DatumGetInt32(days)))
		return false;
	*result = Int32GetDatum(DatumGetDateADT(date) + operation->sign * DatumGetInt32(days));
	return true;
}

static void
add_days(GvCall *call, GvRows rows)
{
	gv_map_rows(call, rows, 0, 1, shift_date, &(GvTimeOperation){.sign = 1});
}

static void
subtract_days(GvCall *call, GvRows rows)
{
	gv_map_rows(call, rows, 0, 1, shift_date, &(GvTimeOperation){.sign = -1});
}

#define FIXED_ZONE .prepare = prepare_zone, .fixed = GV_ARG(0)

const GvCallKernel gv_datetime_kernels[] = {
	{F_DATE_TIMESTAMP, .map = cast_to_date, .variant = GV_NO_ZONE},
	{F_DATE_TIMESTAMPTZ, .map = cast_to_date, .variant = GV_SESSION_ZONE},
	{F_TIMESTAMP_TIMESTAMPTZ, .map = cast_to_local, .variant = GV_SESSION_ZONE},
	{F_TIMESTAMP_DATE, .map = cast_to_instant, .variant = GV_NO_ZONE},
	{F_TIMESTAMPTZ_DATE, .map = cast_to_instant, .variant = GV_SESSION_ZONE},
	{F_TIMESTAMPTZ_TIMESTAMP, .map = cast_to_instant, .variant = GV_SESSION_ZONE},

	{F_TIMEZONE_TEXT_TIMESTAMPTZ, .map = instant_at_zone, FIXED_ZONE},
	{F_TIMEZONE_TEXT_TIMESTAMP, .map = local_at_zone, FIXED_ZONE},

	{F_DATE_PL_INTERVAL, .map = add_interval, .variant = GV_NO_ZONE},
	{F_DATE_MI_INTERVAL, .map = subtract_interval, .variant = GV_NO_ZONE},
	{F_TIMESTAMP_PL_INTERVAL, .map = add_interval, .variant = GV_NO_ZONE},
	{F_TIMESTAMP_MI_INTERVAL, .map = subtract_interval, .variant = GV_NO_ZONE},
	{F_TIMESTAMPTZ_PL_INTERVAL, .map = add_interval, .variant = GV_SESSION_ZONE},
	{F_TIMESTAMPTZ_MI_INTERVAL, .map = subtract_interval, .variant = GV_SESSION_ZONE},
	{F_TIMESTAMP_MI, .map = subtract_times},
	{F_TIMESTAMPTZ_MI, .map = subtract_times},

	{F_DATE_PLI, .map = add_days},
	{F_DATE_MII, .map = subtract_days},
	{F_DATE_MI, .map = subtract_days},
	{0},
};
