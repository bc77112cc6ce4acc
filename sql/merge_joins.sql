\set ECHO none
-- Merge joins.  Float sums show that the order of rows is kept.
CALL default_settings();
CREATE SCHEMA scratch;
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/scan_counts.sql
SET enable_hashjoin = off;
SET enable_nestloop = off;
SET enable_hashagg = off;
SET enable_sort = on;

CREATE PROCEDURE merged(query text, error text DEFAULT NULL, source text DEFAULT 'batch join') LANGUAGE plpgsql AS $$
BEGIN
	CALL same(query, error => error, fields => jsonb_build_object('Source', source));
	CALL expect(has_node(query, '{"Node Type": "Merge Join"}'), 'a merge join in ' || query);
END $$;

-- Both have NULLs, repeats and keys that the other lacks.  Keys 7, 100 and 1999 of "b" outlast a batch.
CREATE TABLE a AS
SELECT id, k, k::int8 AS wide, 'k' || k AS name, k / 10.0 AS amount, nullif(id % 3, 0) AS part, f8
FROM sample, LATERAL (SELECT CASE WHEN id % 101 > 0 THEN id * 7 % 2000 END) s (k) WHERE id <= 3000;
CREATE TABLE b AS
SELECT id, k, 'k' || k AS name, round(k / 10.0, 1 + id % 2) AS amount, nullif(id % 4, 0) AS part, f8, url
FROM sample, LATERAL (SELECT CASE WHEN id <= 4500 THEN (ARRAY[7, 100, 1999])[1 + id % 3]
								  WHEN id % 53 > 0 THEN id * 3 % 2600 / 2 * 2 END) s (k);
CREATE UNIQUE INDEX ON b (id);
VACUUM ANALYZE a, b;

CREATE PROCEDURE check_merges(conditions text[] DEFAULT ARRAY['a.k = b.k', 'a.wide = b.k', 'a.name = b.name',
	'a.amount = b.amount', 'a.k = b.k AND a.part = b.part', 'a.k = b.id']) LANGUAGE plpgsql AS $$
DECLARE
	condition text;
	query text;
BEGIN
	FOREACH condition IN ARRAY conditions LOOP
		FOREACH query IN ARRAY ARRAY[
			'SELECT count(*), sum(a.f8 * b.f8), max(url) FROM a JOIN b ON %s',
			'SELECT count(*), sum(a.f8) FROM a WHERE NOT EXISTS (SELECT FROM b WHERE %s)',
			'SELECT count(*), sum(a.f8) FROM a WHERE EXISTS (SELECT FROM b WHERE %s)']
		LOOP
			CALL merged(format(query, condition));
		END LOOP;
	END LOOP;
	CALL merged('SELECT count(*), sum(a.id + b.id), count(a.name) FROM b LEFT JOIN a ON a.wide = b.k');
	CALL merged('SELECT count(*), sum(a.f8 * coalesce(b.f8, 1)), count(url) FROM a LEFT JOIN b ON a.k = b.k');
	CALL merged('SELECT count(*), sum(a.f8 * coalesce(b.f8, 1)) FROM a LEFT JOIN b ON a.k = b.k AND a.f8 > b.f8 + 900
				 WHERE coalesce(b.part, 0) <> a.id % 3');
	CALL merged('SELECT count(*), sum(x.f8 * y.f8), max(y.url) FROM b x JOIN b y ON x.k = y.k WHERE x.id > 4450');
	CALL merged('SELECT sum(x * y) FROM (SELECT a.f8 AS x, b.f8 AS y FROM a JOIN b USING (k) ORDER BY k DESC) s');
END $$;

-- Over sorts; over sorts that spill, and so have a Materialize; and over indexes.
CALL check_merges();
SET work_mem = '64kB';
CALL expect(has_node('SELECT max(url), sum(a.f8) FROM a LEFT JOIN b ON a.k = b.k', '{"Node Type": "Materialize"}'),
			'the inner side is materialized');
CALL check_merges(ARRAY['a.name = b.name']);
CALL merged('SELECT x, (SELECT sum(a.f8 * b.f8) || max(url) FROM a JOIN b ON a.k = b.k WHERE a.id < x)
			 FROM (VALUES (2000), (0), (20), (3000)) p (x)');
CALL merged('SELECT x, (SELECT sum(a.f8 * b.f8) || max(url) FROM a JOIN b ON a.k = b.k WHERE b.id > x)
			 FROM (VALUES (2000), (7000), (20)) p (x)');
CALL expect(NOT has_temporary_files(), 'no stored group is left');
SET work_mem = '16MB';
CREATE INDEX ON a (k, part);
CREATE INDEX ON b (k, part);
SET enable_sort = off;
CALL check_merges(ARRAY['a.k = b.k', 'a.k = b.k AND a.part = b.part', 'a.k = b.id']);
CALL same('SELECT a.k, sum(b.f8) FROM a JOIN b ON a.k = b.k GROUP BY 1', ordered => true, store => 'clustered',
		  source => 'batch join');

-- The server stops at the end of the shorter side, before the row that would fail.
CREATE TABLE short AS SELECT k FROM generate_series(1, 50) k;
CREATE INDEX ON short (k);
VACUUM ANALYZE short;
CALL merged('SELECT count(*) FROM short JOIN b ON b.id = short.k WHERE 1 / (b.id - 55) < 9', source => 'child plan');
CALL merged('SELECT count(*) FROM short JOIN b ON b.id = short.k WHERE 1 / (b.id - 45) < 9', '22012', 'child plan');

-- It does not look at the inner side if the outer has no key.  A sort fails as it starts.
SET enable_sort = on;
SET enable_indexscan = off;
SET enable_indexonlyscan = off;
CALL merged('SELECT count(*) FROM a LEFT JOIN b ON a.k = b.k AND 1 / (b.id - 55) < 9 WHERE a.id % 101 = 0');
CALL merged('SELECT count(*) FROM a LEFT JOIN b ON a.k = b.k AND 1 / (b.id - 55) < 9', '22012');

-- A sort that spills is cheaper on the outer side, which here makes a right join.
SET work_mem = '64kB';
CREATE TABLE c AS SELECT id * 2 AS id, url FROM sample WHERE id <= 900;
CREATE UNIQUE INDEX ON c (id);
ANALYZE c;
\set query 'SELECT count(*), sum(b.id), max(c.url || b.url) FROM c LEFT JOIN b ON b.k = c.id'
CALL expect(has_node(:'query', '{"Join Type": "Right"}'), 'it is a right join');
CALL merged(:'query');

-- Left to the server.
CALL merged('SELECT count(*), sum(a.f8) FROM a FULL JOIN b ON a.k = b.k', source => 'child plan');
CALL merged('SELECT count(*) FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k AND a.f8 < b.f8)', source => 'child plan');

CALL finish();
