\set ECHO none
-- Time kernels in awkward zones, at their changes of offset, and at the ends of time.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/expr.sql

CREATE TABLE zones (zone, changes) AS VALUES
	('UTC', '{1970-01-01, 2000-01-01, 2024-02-29, 2021-01-03}'::date[]),
	('America/New_York', '{1883-11-18, 2024-03-10, 2024-11-03, 2100-03-14, 2300-03-11}'),
	('America/Sao_Paulo', '{2017-10-15, 2018-02-18}'),			-- skips midnight
	('America/Havana', '{2023-11-05, 2020-11-01}'),				-- repeats it
	('America/Asuncion', '{2017-10-01, 2023-10-01}'),			-- on the first of a quarter
	('Australia/Lord_Howe', '{2024-04-06, 2024-10-05}'),		-- moves by half an hour
	('Asia/Kathmandu', '{1919-12-31, 1985-12-31}'),
	('Pacific/Apia', '{2011-12-30}'),							-- skips a day
	('Africa/Monrovia', '{1972-01-07}'),						-- has seconds in its offset
	('Africa/Cairo', '{2010-09-09, 2010-09-30}'),				-- changes twice in a month
	('<+0530>-5:30', '{2024-12-31}'),
	('AAA3BBB,M3.2.0/0,M11.1.0/0', '{1950-03-12, 2024-11-03}');

CREATE TABLE moments (id serial, t timestamptz, l timestamp, d date);

DO $$
DECLARE
	z record;
	units text[] := '{second, minute, hour, day, week, month, quarter, year}';
	exprs text[];
BEGIN
	FOR z IN SELECT * FROM zones LOOP
		DELETE FROM moments;
		INSERT INTO moments (t, l, d)
		SELECT l AT TIME ZONE 'UTC', l, l::date
		FROM unnest(z.changes) change, generate_series(-26, 56) hour,
			 LATERAL (SELECT change + hour * interval '1 hour' - hour % 2 * interval '30 min 1 us') s(l);

		exprs := ARRAY(SELECT format('date_trunc(%L, t, %L)', unit, z.zone) FROM unnest(units[3:6]) unit)
			|| format('t AT TIME ZONE %L', z.zone) || format('l AT TIME ZONE %L', z.zone);
		SET timezone = 'Asia/Tokyo';
		CALL agree_at_once('moments', exprs);

		exprs := ARRAY(SELECT format('date_trunc(%L, t)', unit) FROM unnest(units) unit) || $a$ {
			t::date, t::timestamp, l::timestamptz, d::timestamptz, extract(hour FROM t), extract(day FROM t),
			t + '1 day', t - interval '1 month -1 day 1 hour', t < l, d <= t} $a$::text[];
		PERFORM set_config('timezone', z.zone, false);
		CALL agree_at_once('moments', exprs);
	END LOOP;
END $$;

-- Unordered times over ten centuries, and the values that only the server's functions handle.
SET timezone = 'Europe/Berlin';
CREATE TABLE spread AS
SELECT i AS id, l AT TIME ZONE 'UTC' AS t, l, l::date AS d
FROM generate_series(1, 150) i,
	 LATERAL (SELECT timestamp '2000-01-01' + hashint8extended(i, 0) / (600 * 10 ^ (i % 3)) * interval '1 us') s(l);
CREATE TABLE extremes AS
SELECT n::int AS id, v::timestamptz AS t, v::timestamp AS l, v::date AS d FROM unnest(ARRAY[
	NULL, 'infinity', '-infinity', '4713-01-10 BC', '0001-12-31 23:59:59.5 BC', '0001-01-01', '0860-01-31',
	'1999-12-31 23:59:59.999999', '2000-01-01', '2024-01-31', '3140-06-01', '9999-12-31', '294276-12-31 12:00'
]) WITH ORDINALITY u(v, n);
INSERT INTO extremes (id, t, d) VALUES (100, '2000-01-01', '5874897-12-31');

DO $$
DECLARE
	fields text[] := '{epoch, second, minute, hour, day, dow, isodow, doy, week, month, quarter, year, isoyear}';
	exprs text[] :=
		ARRAY(SELECT format(call, field, value) FROM unnest(fields) field, unnest('{t, l}'::text[]) value,
			  unnest(ARRAY['extract(%s FROM %s)', 'date_part(%L, %s)']) call) ||
		ARRAY(SELECT format('extract(%s FROM d)', field) FROM unnest(fields[1] || fields[5:]) field) ||
		ARRAY(SELECT format('date_trunc(%L, l)', unit)
			  FROM unnest('{ms, second, MIN, hour, Days, week, month, quarter, year}'::text[]) unit);
BEGIN
	CALL agree_at_once('spread', exprs);
	CALL agree_at_once('extremes', exprs);
END $$;

SELECT $$
	date_trunc('day', t); date_trunc('month', d); date_trunc('century', t); t::date; l::date;
	d::timestamp; t::timestamp; l::timestamptz; extract(julian FROM t); extract(timezone FROM t);
	date_bin('15 min', t, '2001-01-01'); date_bin('1 day 1 us', l, '2000-01-01');
	date_bin('1 day', l, '2030-01-01'); floor(extract(epoch FROM t) / 300) * 300;
	floor(date_part('epoch', l) / 300) * 300; t AT TIME ZONE 'PST'; l AT TIME ZONE 'edt';
	t AT TIME ZONE 'MSK'; t AT TIME ZONE 'CET'; l AT TIME ZONE 'UTC+3'; date_trunc('day', t, 'EST');
	t + '1 year 1 month'; l - interval '13 months 40 days'; d + interval '1 month 1 hour';
	d - interval '1000 years'; t - interval '5000 years'; d + 30; d - id; d - date '2000-03-01';
	t - '2020-01-01'; extract(epoch FROM l - '2020-01-01'); t > now() - interval '7 days' $$ AS others \gset
CALL agree('spread', :'others');
CALL agree('extremes', :'others');

-- Arguments that are errors, though not for every row.
CALL agree('extremes', $$
	date_trunc('fortnight', t); date_trunc('dow', l); date_trunc('epoch', l); extract(hour FROM d);
	extract(timezone FROM l); date_part('now', t); t AT TIME ZONE 'Nowhere'; date_trunc('day', t, 'Nowhere');
	date_bin('1 month', t, '2000-01-01'); date_bin('0', t, '2000-01-01'); date_bin('1 day', l, 'infinity') $$);

CREATE TABLE crossed AS
SELECT x.id * 1000 + y.id AS id, x.t, x.l, x.d, y.t AS t2, y.l AS l2, y.d AS d2 FROM extremes x, extremes y;
SELECT array_agg(c) AS crossings FROM unnest('{t, l, d}'::text[]) a, unnest('{t2, l2, d2}'::text[]) b,
	unnest(comparisons(a, b)) c \gset
CALL agree_at_once('crossed', :'crossings');

CALL pairs('spans', 'timestamptz', '{2024-03-31 01:30, 2024-01-31}', 'interval',
		   '{0, 1 month, -1 day, 1 mon -1 day 1 us, 2000 years, 2147483647 days, 2562047788 hours}');
CALL agree('spans', 'a + b; a - b; extract(epoch FROM b); extract(day FROM b)');

-- Ordered rows reuse the last bucket, but not across a change of offset.
CREATE TABLE minutes AS
SELECT i AS id, day + i % 200 * interval '7 min' AS t
FROM generate_series(0, 399) i,
	 LATERAL (SELECT ('{2024-04-06 04:00+00, 2024-10-05 04:00+00}'::timestamptz[])[i / 200 + 1]) s(day);
SET timezone = 'Australia/Lord_Howe';
CALL agree('minutes', $$ date_trunc('hour', t); date_trunc('day', t); date_trunc('hour', t, 'Asia/Kolkata') $$);

CALL same($$ SELECT to_char(date_trunc('day', at), 'Dy DD Mon'), count(*) FROM sample GROUP BY 1 $$);

-- A rescan reads a zone's name afresh, as a setting may have changed its meaning.
SET timezone = 'UTC';
BEGIN;
DECLARE rescanned NO SCROLL CURSOR FOR
	SELECT s.* FROM generate_series(1, 2) n,
	LATERAL (SELECT max(at AT TIME ZONE 'IST') FROM sample WHERE id > n GROUP BY few * 0) s;
FETCH rescanned \gset israel_
SET LOCAL timezone_abbreviations = 'India';
FETCH rescanned \gset india_
CALL expect(:'india_max'::timestamp - :'israel_max' = '3:30', 'a rescan follows the abbreviations');
COMMIT;

CALL finish();
