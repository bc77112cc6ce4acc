\set ECHO none
-- Mistakes that other aggregation engines have shipped.
CALL default_settings();
CREATE SCHEMA scratch;

-- Keys that are not in the select list were renumbered.
CALL same('SELECT count(*) FROM (SELECT count(*) FROM sample GROUP BY few, word) s', store => 'none');
CALL same('SELECT count(*) FROM sample GROUP BY few, word');
CALL same('SELECT word, count(*) FROM sample GROUP BY few, word, maybe');

-- Aggregates that share a state got each other's results.
CALL same('SELECT few, avg(f8), stddev(f8), var_pop(f8), sum(i8), avg(i8), sum(amount), avg(amount)
		   FROM sample GROUP BY few');
CALL parallel_settings();
CALL same('SELECT few, avg(i2::float8), round(stddev(i2::float8)::numeric, 6) FROM sample GROUP BY few',
		  fields => '{"Partial Mode": "Partial"}');
CALL default_settings();

-- NaN in min and max.
CREATE TABLE nans (g int, f float8);
INSERT INTO nans VALUES (1, 'NaN'), (1, 1), (1, '-Infinity'), (2, '-Infinity'), (2, 1), (2, 'NaN'),
	(3, 'NaN'), (4, 'Infinity'), (4, 'NaN'), (4, 'Infinity'), (5, NULL), (5, 'NaN');
CALL same('SELECT g, min(f), max(f), min(f::float4), max(f::float4), min(f::numeric), max(f::numeric)
		   FROM nans GROUP BY g');
SELECT format('CALL same(%L)', 'SELECT min(f), max(f) FROM nans WHERE g = ' || g)
FROM generate_series(1, 5) g \gexec
CALL generated(:ROW_COUNT);

-- A function's NULL result stuck to the following rows.
CALL same('SELECT few, sum(array_position(ARRAY[id % 3, maybe], 1)) FROM sample GROUP BY few');

-- Keys that are text only by a relabelling.
CREATE DOMAIN code AS varchar(10);
CREATE TABLE codes AS SELECT word::varchar(10) AS v, word::code AS d FROM sample;
SELECT format('CALL same(%L, store => %L)', format('SELECT %s, count(*) FROM codes GROUP BY 1', k), 'single string')
FROM unnest('{v, d, v::text, d::text}'::text[]) k \gexec
CALL generated(:ROW_COUNT);

-- Unique keys in workers, where the statistics promise one group.
CREATE TABLE stale WITH (autovacuum_enabled = off) AS SELECT 1 AS id FROM generate_series(1, 2000);
ANALYZE stale;
INSERT INTO stale SELECT generate_series(1, 40000);
CALL parallel_settings();
CALL same('SELECT id, count(*) FROM stale GROUP BY id', fields => '{"Partial Mode": "Partial"}');
SET work_mem = '64kB';
CALL same('SELECT id, count(*) FROM stale GROUP BY id', fields => '{"Partial Mode": "Partial"}', spills => true,
		  counts => '$."Partial Flushes" == 0');

-- Only a table that has reduced its rows greatly is flushed, though its groups may come again.
SET max_parallel_workers = 0;
CALL same('SELECT id / 12 % 2500 || ''th dozen'', count(*) FROM stale GROUP BY 1', fields => '{"Partial Mode": "Partial"}',
		  spills => false, counts => '$."Partial Flushes" > 0');
CALL default_settings();

-- A by-reference key of fixed width among several.
CALL same('SELECT token, few, count(*) FROM sample GROUP BY token, few');
CALL same('SELECT few, token, count(*) FROM sample GROUP BY few, token');

-- A hashing node stood in for a sorted one, and lost the order.
CREATE TABLE indexed AS SELECT many, id FROM sample;
CREATE INDEX ON indexed (many);
ANALYZE indexed;
CALL same('SELECT many, sum(id) FROM indexed GROUP BY many ORDER BY many DESC', ordered => true);

-- A key pointed into a batch that had been freed.
CALL same('SELECT repeat(url, 20), count(*), min(url) FROM sample GROUP BY 1');
CALL same('SELECT repeat(url, 20), few, count(*) FROM (SELECT * FROM sample OFFSET 0) s GROUP BY 1, 2');

-- FILTER was ignored.
CALL same('SELECT few, count(*), sum(few) FILTER (WHERE few > 0), count(*) FILTER (WHERE few > 0)
		   FROM sample GROUP BY few');

-- A 128-bit sum survived a rescan.
CALL same('SELECT * FROM (VALUES (0), (5000), (7000), (10)) d (n),
		   LATERAL (SELECT few, sum(i8), var_pop(id), sum(amount) FROM sample WHERE id > d.n GROUP BY few) s');

-- sum(real) gave zero, and a condition without a column was dropped.
CALL same('SELECT few, sum(f4) FROM sample WHERE (SELECT true) GROUP BY few');
CALL same('SELECT few, sum(f4) FROM sample WHERE (SELECT false) GROUP BY few');
CALL same('SELECT sum(f4), count(*) FROM sample WHERE now() IS NULL');

-- Inheritance children were skipped.
CREATE TABLE parent AS SELECT few, id FROM sample WHERE id <= 100;
CREATE TABLE child () INHERITS (parent);
INSERT INTO child SELECT few + 3, id FROM sample WHERE id <= 50;
CALL same('SELECT few, sum(id) FROM parent GROUP BY few');
CALL same('SELECT few, sum(id) FROM ONLY parent GROUP BY few');

-- A condition was accepted and never applied.
SELECT format('CALL same(%L)', format('SELECT few, count(*) FROM sample WHERE maybe %s 5 GROUP BY few', op))
FROM unnest('{=, <>, <, <=, >, >=, IS DISTINCT FROM}'::text[]) op \gexec
CALL generated(:ROW_COUNT);

-- The default of an added column was not read.
ALTER TABLE codes ADD c int DEFAULT 7, ADD t text DEFAULT 'old';
INSERT INTO codes VALUES ('a', 'a', 8, 'new'), ('a', 'a', NULL, NULL), ('a', 'a', 7, 'old');
CALL same('SELECT c, t, count(*), sum(c) FROM codes GROUP BY c, t', source => 'heap pages');

-- One string, stored plain, compressed and out of line, made three groups.
CREATE TABLE toasted (t text);
ALTER TABLE toasted ALTER t SET STORAGE PLAIN;
INSERT INTO toasted VALUES (repeat('ab', 2000));
ALTER TABLE toasted ALTER t SET STORAGE EXTENDED;
INSERT INTO toasted VALUES (repeat('ab', 2000));
ALTER TABLE toasted ALTER t SET STORAGE EXTERNAL;
INSERT INTO toasted VALUES (repeat('ab', 2000));
CALL same('SELECT t, count(*), max(t) FROM toasted GROUP BY t');
CALL same('SELECT t, length(t), count(*) FROM toasted GROUP BY 1, 2');
CALL same('SELECT count(DISTINCT t) FROM toasted');

-- Padding does not count in bpchar, but is shown.
CALL same($$SELECT c, count(*) FROM (VALUES ('a  '::bpchar), ('a'), ('b'), ('b '), (' '), ('')) v (c) GROUP BY c$$);

-- Keys that end in zero bytes.
CREATE TABLE zeroes AS
SELECT decode(repeat('61', ones) || repeat('00', zeroes), 'hex') AS b, copy
FROM generate_series(0, 26) ones, generate_series(0, 26) zeroes, generate_series(1, 2) copy;
CALL same('SELECT b, count(*) FROM zeroes GROUP BY b', store => 'single string');
CALL same('SELECT b, copy, count(*) FROM zeroes GROUP BY b, copy');

-- A cache of the last key merged NULL with its neighbour.
CALL same('SELECT k, count(*) FROM (VALUES (1), (1), (NULL), (0), (NULL), (0)) v (k) GROUP BY k');
CREATE TABLE runs AS
SELECT k, (CASE k WHEN 0 THEN '' ELSE k::text END) AS t
FROM unnest('{1, 1, NULL, 0, NULL, 0}'::int[]) k, LATERAL generate_series(1, 700 + coalesce(k, 0));
CALL same('SELECT k, count(*) FROM runs GROUP BY k');
CALL same('SELECT t, count(*) FROM runs GROUP BY t');
CALL same('SELECT k, t, count(*) FROM runs GROUP BY k, t');

-- Zeroes and NaNs with different bits are equal.
CREATE TABLE bits (f float8, inf float8 DEFAULT 'Infinity');
INSERT INTO bits VALUES ('-0'), (0), ('NaN');
INSERT INTO bits SELECT inf - inf FROM bits LIMIT 1;
INSERT INTO bits SELECT -f FROM bits;
CALL same('SELECT f, count(*) FROM bits GROUP BY f');
CALL same('SELECT f::float4, inf, count(*) FROM bits GROUP BY 1, 2');
CALL same('SELECT count(DISTINCT f), count(DISTINCT f::float4) FROM bits');
CALL same('SELECT inf, count(DISTINCT f) FROM bits GROUP BY inf');

-- NULL was grouped with zero, with the empty string, and with CUBE's own NULL.
CALL same('SELECT a, b, count(*) FROM (VALUES (0, NULL), (NULL, 0), (NULL, NULL), (0, 0)) v (a, b) GROUP BY a, b');
CALL same('SELECT t, count(*), GROUPING(t) FROM runs GROUP BY CUBE (t)');

-- Extremes of smallint beside NULLs.
CALL same('SELECT g, min(s::int2), max(s::int2)
		   FROM (VALUES (1, -5), (1, -3), (2, 4), (2, 9), (3, NULL), (3, -2), (3, NULL), (4, NULL),
						(5, -32768), (6, 32767)) v (g, s) GROUP BY g');

-- Overflow gave a value instead of an error.
CREATE TABLE large AS SELECT 1 AS g, f::float4, 46341 AS i FROM unnest('{2e38, 3e38, -1e38}'::float8[]) f;
CALL same('SELECT g, sum(f) FROM large GROUP BY g', error => '22003');
CALL same('SELECT g, stddev(f), avg(f) FROM large GROUP BY g');
CALL same('SELECT g, sum(i * i) FROM large GROUP BY g', error => '22003');
CALL same('SELECT g, avg(f * 1e162::float8) FROM large GROUP BY g', error => '22003');

-- Top-N dropped a group with only NULLs.
RESET enable_sort;
CALL same('SELECT maybe, max(maybe) FROM sample GROUP BY maybe ORDER BY max(maybe) DESC LIMIT 3', ordered => true,
		  counts => '$."Groups Dropped by Top-N" > 0');
SET enable_sort = off;

-- One table was fed in the order of another.
CALL same('SELECT i8, sum(n) FROM (SELECT i8, few, count(*) AS n FROM sample GROUP BY i8, few) s GROUP BY i8');

-- Equal keys with different bytes.
CALL same('SELECT n, count(*) FROM (VALUES (1.00), (1.0), (1), (0.0), (0)) v (n) GROUP BY n');
CALL same($$SELECT i::interval, count(*) FROM (VALUES ('24 hours'), ('1 day'), ('1 mon'), ('30 days')) v (i)
			GROUP BY 1$$);

-- A memory context for each group made a recursive memory check quadratic.
CALL same('SELECT id, array_agg(id) FROM stale GROUP BY id');

-- An expanded array is such a context.  Measuring up to 40,000 for each batch would come to 800,000.
CREATE AGGREGATE gathered(anycompatible) (SFUNC = array_append, STYPE = anycompatiblearray);
SET work_mem = '256MB';
CALL expect(field('SELECT id, gathered(id) FROM stale GROUP BY id', 'Groups Measured')::int BETWEEN 20000 AND 200000,
			'measuring memory is linear work');

CALL finish();
