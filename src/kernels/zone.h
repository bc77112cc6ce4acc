/*
 * zone.h
 *		Converting between instants and local times, quickly.
 *
 * Both are microseconds since 2000, as in timestamptz and timestamp.  Each
 * conversion returns false for what it is not sure of: infinities, distant years,
 * and the few weeks in which a zone changed its offset twice.
 */
#ifndef GV_KERNELS_ZONE_H
#define GV_KERNELS_ZONE_H

#include "utils/date.h"
#include "utils/datetime.h"

#include "eval/call.h"

/*
 * Kernels take times within this distance of 2000: the years 859 to 3140.  So
 * they meet no BC dates, and no sum of a few such times can overflow.
 */
#define GV_TIME_LIMIT (INT64CONST(1) << 55)
#define GV_DAY_LIMIT (GV_TIME_LIMIT / USECS_PER_DAY)
#define GV_MONTH_LIMIT (GV_DAY_LIMIT / DAYS_PER_MONTH)

/* Time is cut into spans of 25 days, few of which see two changes of offset. */
#define GV_SPAN_SHIFT 41

/* A zone remembers 71 years of them, so the order of the rows hardly matters. */
#define GV_ZONE_SPANS 1024

typedef struct GvSpan
{
	int64 change;	  /* the first change of offset since the span began */
	int32 offsets[2]; /* seconds east of UTC, before and after it */
	int32 number;
	bool usable;
} GvSpan;

typedef struct GvZone
{
	pg_tz *tz;
	GvSpan *spans; /* direct-mapped; NULL if the offset is fixed */
	int64 offset;  /* if it is, in microseconds */
} GvZone;

/* For the types that have no zone. */
extern GvZone gv_utc;

/* The variants of a kernel that serves both timestamp and timestamptz. */
#define GV_NO_ZONE 0
#define GV_SESSION_ZONE 1

extern GvZone *gv_session_zone(void);
extern GvZone *gv_variant_zone(const GvCall *call);
extern GvZone *gv_named_zone(Datum name);
extern void gv_zone_load_span(GvZone *zone, int32 number, GvSpan *span);

static inline bool
gv_time_in_range(int64 time)
{
	return time > -GV_TIME_LIMIT && time < GV_TIME_LIMIT;
}

static inline bool
gv_days_in_range(int32 days)
{
	return days > -GV_DAY_LIMIT && days < GV_DAY_LIMIT;
}

/* An infinite interval is not. */
static inline bool
gv_interval_in_range(const Interval *interval)
{
	return interval->month > -GV_MONTH_LIMIT && interval->month < GV_MONTH_LIMIT &&
		   gv_days_in_range(interval->day) && gv_time_in_range(interval->time);
}

/* Reads a date, as its midnight, or either kind of timestamp; they differ in width. */
static inline bool
gv_time_widen(Datum value, int width, int64 *time)
{
	if (width == sizeof(Timestamp))
	{
		*time = DatumGetTimestamp(value);
		return true;
	}

	DateADT date = DatumGetDateADT(value);

	if (!gv_days_in_range(date))
		return false;
	*time = date * USECS_PER_DAY;
	return true;
}

/* Days since Monday.  Day 0, the first of 2000, was a Saturday. */
static inline int
gv_weekday(int64 day)
{
	return gv_floor_modulo(day + 5, 7);
}

static inline const GvSpan *
gv_zone_span(GvZone *zone, int64 instant)
{
	int32 number = instant >> GV_SPAN_SHIFT;
	GvSpan *span = &zone->spans[number & (GV_ZONE_SPANS - 1)];

	if (unlikely(span->number != number))
		gv_zone_load_span(zone, number, span);
	return span;
}

static inline bool
gv_zone_to_local(GvZone *zone, int64 instant, int64 *local)
{
	if (!gv_time_in_range(instant))
		return false;
	if (zone->spans == NULL)
	{
		*local = instant + zone->offset;
		return true;
	}

	const GvSpan *span = gv_zone_span(zone, instant);

	*local = instant + span->offsets[instant >= span->change] * USECS_PER_SEC;
	return span->usable;
}

/* Is the offset at an instant sure to hold throughout the range [from, until) around it? */
static inline bool
gv_zone_is_steady(GvZone *zone, int64 instant, int64 from, int64 until)
{
	if (zone->spans == NULL)
		return true;

	int64 change = gv_zone_span(zone, instant)->change;

	return (from >> GV_SPAN_SHIFT == until >> GV_SPAN_SHIFT) &
		   ((change <= from) | (change >= until));
}

/*
 * A local time may have been skipped or repeated.  The server's rule comes to
 * this: take the first change after the same time yesterday, read as UTC, and use
 * the new offset if that gives an instant at or after the change.
 */
static inline bool
gv_zone_to_instant(GvZone *zone, int64 local, int64 *instant)
{
	if (!gv_time_in_range(local))
		return false;
	if (zone->spans == NULL)
	{
		*instant = local - zone->offset;
		return true;
	}

	const GvSpan *span = gv_zone_span(zone, local - USECS_PER_DAY);
	bool after = local - span->offsets[1] * USECS_PER_SEC >= span->change;

	*instant = local - span->offsets[after] * USECS_PER_SEC;
	return span->usable;
}

#endif /* GV_KERNELS_ZONE_H */
