/*
 * zone.c
 *		A cache of each time zone's offsets.
 *
 * The server searches a zone's transitions, and takes a date apart, for every
 * value.  We ask it once for each span of time what the offset is and when it
 * next changes.  All knowledge of zones stays with the server.
 *
 * The server keeps each zone that it has loaded, unchanged, until the process ends.
 * The cache is about as large, and lasts as long.
 */
#include "postgres.h"

#include "parser/scansup.h"
#include "utils/builtins.h"

#include "kernels/zone.h"

/*
 * Zones that change are only cached from 1858 to 2141.  Further out the server
 * extrapolates, and not in quite the same way in both directions of conversion.
 */
#define MAX_SPAN_NUMBER 2047

/* Converting a local time looks up to two days beyond the span that it consults. */
#define SPAN_OVERHANG (2 * USECS_PER_DAY)

#define UNIX_TO_POSTGRES_SECS ((int64) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY)

GvZone gv_utc = {0};

static List *zones; /* a GvZone for each one met */

static GvZone *
add_zone(GvZone contents)
{
	MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);
	GvZone *zone = palloc(sizeof(GvZone));

	*zone = contents;
	zones = lappend(zones, zone);
	MemoryContextSwitchTo(outer);
	return zone;
}

/* A zone of the server's, or with no "tz" a fixed offset in seconds. */
static GvZone *
find_zone(pg_tz *tz, long offset)
{
	ListCell *cell;

	foreach(cell, zones)
	{
		GvZone *zone = lfirst(cell);

		if (zone->tz == tz && (tz != NULL || zone->offset == offset * USECS_PER_SEC))
			return zone;
	}
	if (tz == NULL || pg_get_timezone_offset(tz, &offset))
		return add_zone((GvZone){tz, NULL, offset * USECS_PER_SEC});

	GvSpan *spans = MemoryContextAlloc(TopMemoryContext, GV_ZONE_SPANS * sizeof(GvSpan));

	for (int i = 0; i < GV_ZONE_SPANS; i++)
		spans[i].number = PG_INT32_MIN;
	return add_zone((GvZone){tz, spans, 0});
}

GvZone *
gv_session_zone(void)
{
	return find_zone(session_timezone, 0);
}

GvZone *
gv_variant_zone(const GvCall *call)
{
	return call->kernel->variant == GV_SESSION_ZONE ? gv_session_zone() : &gv_utc;
}

/*
 * Reads a name as AT TIME ZONE does: first as an abbreviation, then as a zone.
 * Returns NULL for an unknown name, an abbreviation whose meaning has varied,
 * and a zone with leap seconds, which cannot be the session's.
 */
GvZone *
gv_named_zone(Datum name)
{
	char buffer[TZ_STRLEN_MAX + 1];
	int offset;

	text_to_cstring_buffer(DatumGetTextPP(name), buffer, sizeof(buffer));

	int type = gv_decode_zone_abbreviation(
		downcase_truncate_identifier(buffer, strlen(buffer), false), &offset);

	if (type == TZ || type == DTZ)
		return find_zone(NULL, offset);

	pg_tz *tz = type == UNKNOWN_FIELD ? pg_tzset(buffer) : NULL;

	return tz != NULL && pg_tz_acceptable(tz) ? find_zone(tz, 0) : NULL;
}

/* Fills in the first change after an instant, or returns false if it is not a plain one. */
static bool
find_change(const pg_tz *tz, int64 instant, GvSpan *span)
{
	pg_time_t time = gv_floor_divide(instant, USECS_PER_SEC) + UNIX_TO_POSTGRES_SECS;
	pg_time_t change;
	long before;
	long after;
	int before_isdst;
	int after_isdst;
	int found =
		pg_next_dst_boundary(&time, &before, &before_isdst, &change, &after, &after_isdst, tz);

	if (found < 0)
		return false;
	if (found == 0 || change - UNIX_TO_POSTGRES_SECS > GV_TIME_LIMIT / USECS_PER_SEC)
	{
		span->change = PG_INT64_MAX;
		after = before;
	}
	else
		span->change = (change - UNIX_TO_POSTGRES_SECS) * USECS_PER_SEC;
	span->offsets[0] = before;
	span->offsets[1] = after;

	/* Before a zone's first change, the server's two routines may not agree. */
	struct pg_tm *local = pg_localtime(&time, tz);

	return local != NULL && local->tm_gmtoff == before && labs(before) < SECS_PER_DAY &&
		   labs(after) < SECS_PER_DAY;
}

void
gv_zone_load_span(GvZone *zone, int32 number, GvSpan *span)
{
	int64 start = number * (INT64CONST(1) << GV_SPAN_SHIFT);
	int64 end = start + (INT64CONST(1) << GV_SPAN_SHIFT);
	GvSpan next;

	*span = (GvSpan){.number = number};
	if (abs(number) > MAX_SPAN_NUMBER || !find_change(zone->tz, start, span))
		return;
	span->usable = span->change >= end || (find_change(zone->tz, span->change, &next) &&
										   next.change > end + SPAN_OVERHANG);
}
