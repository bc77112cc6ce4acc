\set ECHO none
-- Nested loops over an index.  Float sums and array_agg show that the order of rows is kept.
CALL default_settings();
CREATE SCHEMA scratch;
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/scan_counts.sql
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_bitmapscan = off;
SET enable_memoize = off;
SET enable_material = off;
SET join_collapse_limit = 1;

-- "inner_side" is where the inner rows come from: Index, or Child Plan.
CREATE PROCEDURE looped(query text, inner_side text DEFAULT 'Index', error text DEFAULT NULL)
LANGUAGE plpgsql AS $$
BEGIN
	CALL same(query, error => error, fields => '{"Source": "batch join"}',
			  counts => CASE WHEN error IS NULL THEN format('$."Rows From %s" > 0', inner_side)::jsonpath END);
END $$;

-- Outer keys that ascend closely, ascend with leaps, repeat, are scattered, and are NULL.
CREATE TABLE orders WITH (autovacuum_enabled = off) AS
SELECT id, id * 2 AS close, id + id / 40 * 30 AS leaps, id / 3 AS repeats, nullif(many, 7 * few) AS scattered,
	   (id * 2)::int8 + (id / 1400) * 4294967296 AS wide, date '2024-01-01' + id AS day, few, word, f8
FROM sample WHERE id <= 1500;

-- Up to four lines for a key, but thousands for key 600.
CREATE TABLE lines WITH (autovacuum_enabled = off, fillfactor = 80) AS
SELECT k, n, date '2024-01-01' + k AS day, 'w' || k % 700 AS word, nullif((k + n) % 9, 0) AS v, sin(k * 7 + n) AS f8,
	   repeat('.', CASE WHEN k % 97 = 0 THEN 1500 ELSE 40 END) AS pad
FROM generate_series(1, 4000) k, generate_series(1, CASE k WHEN 600 THEN 2500 ELSE k % 5 END) n;
CREATE UNIQUE INDEX ON lines (k, n);
CREATE INDEX ON lines (day DESC);
CREATE INDEX ON lines USING hash (word);
CREATE TABLE parts WITH (autovacuum_enabled = off) AS SELECT id, maybe, word, url FROM sample WHERE id % 4 > 0;
ALTER TABLE parts ADD PRIMARY KEY (id);
ANALYZE orders, lines, parts;

CREATE PROCEDURE check_loops() LANGUAGE plpgsql AS $$
DECLARE
	key text;
	query text;
BEGIN
	FOREACH key IN ARRAY '{close, leaps, repeats, scattered, wide}'::text[] LOOP
		FOREACH query IN ARRAY ARRAY[
			'SELECT few, sum(l.f8 + o.f8), max(pad) FROM orders o JOIN lines l ON k = o.%I GROUP BY 1',
			'SELECT array_agg(id * 10000 + coalesce(n, 0)) FROM orders o LEFT JOIN lines l ON k = o.%I',
			'SELECT sum(coalesce(l.f8, o.f8)) FROM orders o LEFT JOIN lines l ON k = o.%I AND v > 3 WHERE coalesce(v, 5) <> few',
			'SELECT sum(o.f8) FROM orders o WHERE NOT EXISTS (SELECT FROM lines WHERE k = o.%I)',
			'SELECT p.word, sum(o.f8), count(url) FROM orders o LEFT JOIN parts p ON p.id = o.%I AND maybe > 2 GROUP BY 1']
		LOOP
			CALL looped(format(query, key));
		END LOOP;
	END LOOP;
END $$;
CALL check_loops();
VACUUM lines, parts;
CALL check_loops();
UPDATE lines SET v = v + 1 WHERE k % 7 = 0 AND k / 500 % 2 = 0;
UPDATE lines SET n = n + 5000 WHERE k % 13 = 0 AND k / 500 % 2 = 0;
DELETE FROM lines WHERE n = 1 AND k % 3 = 0 AND k / 500 % 2 = 0;
UPDATE parts SET id = -id WHERE id % 50 = 1;
CALL check_loops();

-- Other conditions and indexes, and a chain of joins.
SET enable_hashagg = off;
CALL looped('SELECT sum(o.f8) FROM orders o WHERE EXISTS (SELECT FROM lines WHERE k = o.close)');
CALL looped('SELECT sum(o.f8) FROM orders o WHERE EXISTS (SELECT FROM lines l WHERE l.day = o.day)');
RESET enable_hashagg;
CALL looped('SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON k = close + 1 AND n = few');
CALL looped('SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON k BETWEEN id AND id + few WHERE id < 300');
CALL looped('SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON l.day = o.day');
CALL looped('SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON l.word = o.word WHERE id < 100', 'Child Plan');
CALL looped('SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON k = close AND 9 / n = few', 'Child Plan');
CALL looped('SELECT p.word, sum(l.f8) FROM orders o LEFT JOIN lines l ON k = close LEFT JOIN parts p ON p.id = k + n GROUP BY 1');
CALL looped('SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON k = close AND few > 2');
CALL looped('SELECT sum(o.f8), count(maybe) FROM orders o LEFT JOIN parts p ON p.id = close AND few > 2');
CALL looped('SELECT sum(s.f8) FROM orders o, LATERAL (SELECT f8 FROM lines WHERE k = close ORDER BY n DESC LIMIT 2) s',
			'Child Plan');

-- Conditions on both sides move to the join, unless one of the scan's could fail.
CALL looped('SELECT sum(l.f8) FROM orders o JOIN lines l ON k = close AND v > few AND n < 4');
CALL looped('SELECT array_agg(id * 10000 + coalesce(n, 0)) FROM orders o LEFT JOIN lines l ON k = scattered AND (v = few OR l.f8 > o.f8)');
CALL looped('SELECT count(*), count(n) FROM orders o LEFT JOIN lines l ON k = close AND n <> few');
CALL looped('SELECT sum(o.f8) FROM orders o WHERE NOT EXISTS (SELECT FROM parts p WHERE p.id = close AND maybe > few)');
CALL looped('SELECT x, (SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON k = close AND v > few WHERE id < x)
			 FROM (VALUES (100), (0), (900)) p (x)');
CALL looped('SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON k = close AND n > few AND 1 / (n + 0 - 2 * sign(few + 1)) < 9',
			error => '22012');
CALL expect(has_node('SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON k = close AND v > few',
					 '{"Join Filter": "(l.v > o.few)"}'), 'EXPLAIN shows where the condition runs');

-- Through Memoize, whose counts stay true.
SET enable_memoize = on;
\set query 'SELECT p.word, sum(o.f8) FROM orders o LEFT JOIN parts p ON p.id = o.few GROUP BY 1'
CALL expect(has_node(:'query', '{"Node Type": "Memoize"}'), 'the inner side is memoized');
CALL looped(:'query', 'Child Plan');
CALL same_scan_counts(:'query');
CALL looped('SELECT few, sum(o.f8 * l.f8) FROM orders o LEFT JOIN lines l ON k = nullif(few, 3) + 596 WHERE id < 200 GROUP BY 1',
			'Child Plan');
SET enable_memoize = off;

-- A join that stops at its first match tries no condition on a later row.
SET enable_hashagg = off;
CALL looped('SELECT count(*) FROM orders o WHERE EXISTS (SELECT FROM lines WHERE k = close AND k > 500 AND k < 1000 AND 9 / (n - 2) < few)',
			'Child Plan');
CALL looped('SELECT count(*) FROM orders o WHERE NOT EXISTS (SELECT FROM lines WHERE k = close AND k > 500 AND k < 1000 AND 9 / (n - 2) < 0)',
			'Child Plan');
CALL looped('SELECT count(*) FROM orders o WHERE NOT EXISTS (SELECT FROM lines WHERE k = close AND 9 / (n - 2) > few)',
			error => '22012');
CALL looped('SELECT count(*) FROM orders o WHERE NOT EXISTS (SELECT FROM lines WHERE k = close AND few > 2)', 'Child Plan');
RESET enable_hashagg;

-- Nor is one tried on the rows between two outer keys.
CALL looped('SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON k = close AND 1 / (k % 2 - 1) < 0');

-- Rescans, with new values on either side, and with no outer rows.
CALL looped('SELECT x, (SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON k = close AND v <> x WHERE id < x * 100)
			 FROM (VALUES (1), (0), (8), (NULL), (3)) p (x)');

-- A sorted aggregation above relies on the outer side's order.
ALTER TABLE orders ADD PRIMARY KEY (id);
SET enable_hashagg = off;
CALL same('SELECT id, sum(l.f8) FROM orders o LEFT JOIN lines l ON k = close GROUP BY id',
		  ordered => true, store => 'clustered', source => 'batch join');
RESET enable_hashagg;

-- The counts.  A range of keys takes one search of the index.
CALL same_scan_counts('SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON k = scattered AND v > 3 AND few > 1', '{Index Searches}');
CALL same_scan_counts('SELECT count(*) FROM orders o WHERE NOT EXISTS (SELECT FROM lines WHERE k = close)', '{Index Searches}');
BEGIN;
SELECT pg_stat_get_xact_numscans('lines_k_n_idx'::regclass) AS scans \gset
SELECT sum(l.f8) FROM orders o LEFT JOIN lines l ON k = close \gset
CALL expect(pg_stat_get_xact_numscans('lines_k_n_idx'::regclass) - :scans BETWEEN 1 AND 50, 'close keys share their scans');
COMMIT;

-- Volatile calls keep their order.
CALL same('SELECT count(v) FROM orders o LEFT JOIN lines l ON k = close WHERE o.f8 < 2000 + random()', source => 'child plan');

CALL parallel_settings();
CALL same('SELECT few, sum(v) FROM orders o LEFT JOIN lines l ON k = close GROUP BY 1', source => 'batch join',
		  fields => '{"Partial Mode": "Partial"}');

CALL finish();
