/*
 * extract.c
 *		extract() and date_part(): the first gives a numeric, the second a float8.
 */
#include "postgres.h"

#include "kernels/datetime.h"
#include "kernels/extract.h"
#include "kernels/zone.h"

/* Fields that count seconds have this many decimal places. */
#define SECONDS_SCALE 6

#define UNIX_EPOCH ((UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)

typedef struct GvField
{
	int unit;  /* a DTK_ code */
	int scale; /* of the field's values */
	int width; /* of the argument */
	GvZone *zone;
} GvField;

static bool
prepare_field(GvCall *call)
{
	GvField *field = gv_call_state(call, sizeof(GvField));
	int unit = gv_time_unit(gv_call_fixed(call, 0));
	int width = call->args[1]->type.typlen;
	bool is_date = width == sizeof(DateADT);

	field->unit = unit;
	field->width = width;
	field->scale = !is_date && (unit == DTK_EPOCH || unit == DTK_SECOND) ? SECONDS_SCALE : 0;
	field->zone = unit == DTK_EPOCH ? &gv_utc : gv_variant_zone(call);

	if (width == sizeof(Interval))
		return unit == DTK_EPOCH;
	return !is_date || (unit != DTK_HOUR && unit != DTK_MINUTE && unit != DTK_SECOND);
}

static bool
calendar_field(int unit, int64 day, int64 *result)
{
	int year;
	int month;
	int mday;

	j2date(day + POSTGRES_EPOCH_JDATE, &year, &month, &mday);
	switch (unit)
	{
		case DTK_DAY:
			*result = mday;
			return true;
		case DTK_MONTH:
			*result = month;
			return true;
		case DTK_QUARTER:
			*result = (month + 2) / 3;
			return true;
		case DTK_YEAR:
			*result = year;
			return true;
		case DTK_DOY:
			*result = day + POSTGRES_EPOCH_JDATE - date2j(year, 1, 0);
			return true;
		case DTK_WEEK:
			*result = date2isoweek(year, month, mday);
			return true;
		case DTK_ISOYEAR:
			*result = date2isoyear(year, month, mday);
			return true;
		default:
			return false;
	}
}

/* Gives the field multiplied by 10^scale. */
static pg_attribute_always_inline bool
time_field(const GvField *field, Datum value, int64 *result)
{
	int64 local;

	if (!gv_time_widen(value, field->width, &local) ||
		!gv_zone_to_local(field->zone, local, &local))
		return false;

	switch (field->unit)
	{
		case DTK_EPOCH:
			*result =
				field->scale == 0 ? (local - UNIX_EPOCH) / USECS_PER_SEC : local - UNIX_EPOCH;
			return true;
		case DTK_SECOND:
			*result = gv_floor_modulo(local, USECS_PER_MINUTE);
			return true;
		case DTK_MINUTE:
			*result = gv_floor_modulo(local, USECS_PER_HOUR) / USECS_PER_MINUTE;
			return true;
		case DTK_HOUR:
			*result = gv_floor_modulo(local, USECS_PER_DAY) / USECS_PER_HOUR;
			return true;
		case DTK_DOW:
			*result = gv_weekday(gv_floor_divide(local, USECS_PER_DAY) + 1);
			return true;
		case DTK_ISODOW:
			*result = gv_weekday(gv_floor_divide(local, USECS_PER_DAY)) + 1;
			return true;
		default:
			return calendar_field(field->unit, gv_floor_divide(local, USECS_PER_DAY), result);
	}
}

static inline bool
time_to_decimal(const void *state, Datum value, Datum unused, Datum *result)
{
	int64 scaled;

	if (!time_field(state, value, &scaled))
		return false;
	*result = Int64GetDatum(scaled);
	return true;
}

static inline bool
time_to_float(const void *state, Datum value, Datum unused, Datum *result)
{
	const GvField *field = state;
	int64 scaled;

	if (!time_field(field, value, &scaled))
		return false;

	/* These round at the same steps as the server's. */
	if (field->unit == DTK_SECOND)
	{
		int64 whole = scaled / USECS_PER_SEC;

		*result = Float8GetDatum(whole + scaled % USECS_PER_SEC / (float8) USECS_PER_SEC);
	}
	else if (field->unit == DTK_EPOCH)
		*result = Float8GetDatum(scaled / (float8) USECS_PER_SEC);
	else
		*result = Float8GetDatum(scaled);
	return true;
}

/* The epoch of an interval without months, such as the difference of two timestamps. */
static inline bool
interval_to_decimal(const void *state, Datum value, Datum unused, Datum *result)
{
	const Interval *interval = DatumGetIntervalP(value);

	if (interval->month != 0 || !gv_interval_in_range(interval))
		return false;
	*result = Int64GetDatum(interval->day * USECS_PER_DAY + interval->time);
	return true;
}

static pg_attribute_always_inline void
map_to_decimal(GvCall *call, GvRows rows, GvRowFn function)
{
	GvField field = *(GvField *) call->state;
	int first = rows.index[0];

	/* A row that goes to the real function sets its own scale. */
	memset(call->expr.result->scales + first, field.scale,
		   rows.index[rows.count - 1] + 1 - first);
	gv_map_rows(call, rows, 1, 1, function, &field);
}

static void
extract(GvCall *call, GvRows rows)
{
	map_to_decimal(call, rows, time_to_decimal);
}

static void
extract_duration(GvCall *call, GvRows rows)
{
	map_to_decimal(call, rows, interval_to_decimal);
}

static void
date_part(GvCall *call, GvRows rows)
{
	GvField field = *(GvField *) call->state;

	gv_map_rows(call, rows, 1, 1, time_to_float, &field);
}

#define FIXED_FIELD .prepare = prepare_field, .fixed = GV_ARG(0)

const GvCallKernel gv_extract_kernels[] = {
	{F_EXTRACT_TEXT_DATE, .map = extract, FIXED_FIELD, .variant = GV_NO_ZONE},
	{F_EXTRACT_TEXT_TIMESTAMP, .map = extract, FIXED_FIELD, .variant = GV_NO_ZONE},
	{F_EXTRACT_TEXT_TIMESTAMPTZ, .map = extract, FIXED_FIELD, .variant = GV_SESSION_ZONE},
	{F_EXTRACT_TEXT_INTERVAL, .map = extract_duration, FIXED_FIELD, .variant = GV_NO_ZONE},
	{F_DATE_PART_TEXT_TIMESTAMP, .map = date_part, FIXED_FIELD, .variant = GV_NO_ZONE},
	{F_DATE_PART_TEXT_TIMESTAMPTZ, .map = date_part, FIXED_FIELD, .variant = GV_SESSION_ZONE},
	{0},
};
