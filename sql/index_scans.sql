\set ECHO none
-- Index and index-only scans.  Float sums and array_agg show that the index's order is kept.
CALL default_settings();
CREATE SCHEMA scratch;
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/scan_counts.sql
SET enable_seqscan = off;
SET enable_bitmapscan = off;

CREATE PROCEDURE indexed(query text, scan text, error text DEFAULT NULL) LANGUAGE plpgsql AS $$
BEGIN
	CALL same(query, source => 'index', error => error);
	CALL expect(has_node(query, jsonb_build_object('Node Type', scan)), scan || ' in ' || query);
END $$;

-- "id" follows the order of the rows, and "many" does not.  Some rows are too long to copy.
CREATE TABLE items WITH (autovacuum_enabled = off, fillfactor = 80) AS
SELECT id, many, few, maybe, f8, amount, word, url, token, ('n' || nullif(id % 9, 0))::name AS label,
	   point(id % 80, id / 80) AS place, repeat('.', CASE WHEN id % 97 = 0 THEN 1500 ELSE id % 5 END) AS pad, 0 AS version
FROM sample;
CREATE UNIQUE INDEX ON items (id);
CREATE INDEX ON items (many);
CREATE INDEX ON items (maybe DESC NULLS LAST, word) INCLUDE (f8, amount);
CREATE INDEX ON items (label, few);
CREATE INDEX ON items (lower(url)) WHERE few = 2;
CREATE INDEX ON items USING hash (word);
CREATE INDEX ON items USING gist (place) INCLUDE (few);
CREATE INDEX ON items USING spgist (url);

CREATE PROCEDURE check_scans() LANGUAGE plpgsql AS $$
DECLARE
	query text;
BEGIN
	FOREACH query IN ARRAY ARRAY[
		'SELECT few, sum(f8), max(url), sum(version) FROM items WHERE id BETWEEN 500 AND 4000 GROUP BY 1',
		'SELECT few, sum(f8), max(pad), sum(version) FROM items WHERE many < 2500 GROUP BY 1',
		'SELECT sum(f8), count(maybe) FROM items WHERE many < 2500 AND few > 2',
		'SELECT array_agg(few) FROM (SELECT few FROM items WHERE many < 900 ORDER BY many DESC) s',
		'SELECT array_agg(few) FROM (SELECT few FROM items WHERE id < 900 ORDER BY id DESC) s',
		$q$SELECT many, count(*), max(pad) FROM items WHERE many = ANY ('{700, 3, 512, 3, NULL, 41, 700}'::int8[]) GROUP BY 1$q$,
		$q$SELECT count(*), sum(f8) FROM items WHERE few = 2 AND lower(url) > '/path/path'$q$,
		$q$SELECT few, sum(f8) FROM items WHERE word = 'w7' GROUP BY 1$q$,
		$q$SELECT sum(f8) FROM items WHERE place <@ polygon '((0,0),(70,3),(20,60))'$q$,
		'SELECT sum(f8) FROM items WHERE many < 0']
	LOOP
		CALL indexed(query, 'Index Scan');
	END LOOP;
	FOREACH query IN ARRAY ARRAY[
		'SELECT count(*) FROM items WHERE many < 2500',
		'SELECT many % 10, sum(many) FROM items WHERE many > 100 AND many % 3 > 0 GROUP BY 1',
		'SELECT maybe, max(word), sum(f8), sum(amount) FROM items GROUP BY 1',
		$q$SELECT count(maybe), sum(f8) FROM items WHERE maybe IS NULL AND word > 'w3'$q$,
		'SELECT array_agg(many) FROM (SELECT many FROM items WHERE many < 900 ORDER BY many DESC) s',
		'SELECT label, sum(few) FROM items GROUP BY 1',
		$q$SELECT few, sum(place[0]) FROM items WHERE place <@ polygon '((0,0),(70,3),(20,60))' GROUP BY 1$q$,
		$q$SELECT length(url), max(url) FROM items WHERE url ^@ '/path' GROUP BY 1$q$]
	LOOP
		CALL indexed(query, 'Index Only Scan');
	END LOOP;
END $$;

-- No visibility map; every page visible; then dead rows and update chains on some pages.
ANALYZE items;
CALL check_scans();
VACUUM items;
CALL check_scans();
UPDATE items SET version = 1 WHERE id % 7 = 0 AND id / 500 % 2 = 0;
UPDATE items SET many = many + 1, version = 2 WHERE id % 31 = 0 AND id / 500 % 2 = 0;
DELETE FROM items WHERE id % 11 = 0 AND id / 500 % 2 = 0;
CALL check_scans();

-- The chains are now redirections on visible pages.  Then the transaction's own changes.
VACUUM items;
CALL check_scans();
BEGIN;
UPDATE items SET version = 3 WHERE id % 200 = 0;
SAVEPOINT s;
DELETE FROM items WHERE id % 300 = 1;
ROLLBACK TO s;
CALL check_scans();
ROLLBACK;
VACUUM items;
BEGIN ISOLATION LEVEL SERIALIZABLE;
CALL check_scans();
COMMIT;

-- Rows older than a column, and a temporary table.
ALTER TABLE items ADD added int8 DEFAULT 7;
CALL indexed('SELECT added, count(*) FROM items WHERE many < 900 GROUP BY 1', 'Index Scan');
CREATE TEMP TABLE local AS SELECT id, many, f8 FROM sample;
CREATE INDEX ON local (many);
VACUUM ANALYZE local;
CALL indexed('SELECT sum(f8) FROM local WHERE many > 5', 'Index Scan');

-- Three columns: a condition that skips one, dead rows within a batch, and a filter on an outer row.
CREATE TABLE triples WITH (autovacuum_enabled = off, fillfactor = 80) AS
SELECT i / 40 AS a, i % 40 AS b, CASE WHEN i / 40 % 3 > 0 OR i % 7 > 0 THEN 'c' || i % 5 END AS c, repeat('.', 200) AS pad
FROM generate_series(0, 5999) i;
CREATE INDEX ON triples (a, b, c);
VACUUM ANALYZE triples;
DELETE FROM triples WHERE a < 100 AND b % 4 = 1;
UPDATE triples SET pad = 'changed' WHERE a < 100 AND b % 4 = 2;
CALL indexed('SELECT a, count(*) FROM triples WHERE a < 30 AND c IS NULL GROUP BY a', 'Index Only Scan');
CALL indexed($$SELECT b % 4, count(*) FILTER (WHERE pad = 'changed') FROM triples
			   WHERE a BETWEEN 60 AND 130 AND c <> 'c2' GROUP BY 1$$, 'Index Scan');
CALL same('SELECT k, count(*), sum(length(pad)) FROM (VALUES (11, 1), (12, 2), (12, 7), (NULL, 3), (15, NULL)) l (k, v)
		   JOIN triples ON a = k AND b % 10 = v GROUP BY k', source => 'batch join');

-- An index that returns values longer than a page.
CREATE TABLE long_texts AS
SELECT repeat(md5((i % 3)::text), (ARRAY[1, 200, 300, 3000])[1 + i % 4]) || i AS t FROM generate_series(1, 12) i;
CREATE INDEX ON long_texts USING spgist (t);
VACUUM ANALYZE long_texts;
CALL indexed($$SELECT md5(t), count(*) FROM long_texts WHERE t > '' AND length(t) > 5 GROUP BY t$$, 'Index Only Scan');

-- Run-time keys, over rescans, one of which may stop early; and partitions.
CALL indexed('SELECT sum(f8) FROM items WHERE many < (SELECT 700)', 'Index Scan');
CALL indexed('SELECT * FROM (VALUES (100), (NULL), (0), (3000)) p (n),
			  LATERAL (SELECT few, sum(f8) FROM items WHERE many < n AND id <> n GROUP BY few) s', 'Index Scan');
CALL indexed('SELECT n, (SELECT sum(many) FROM items WHERE many < n) FROM (VALUES (100), (NULL), (3000)) p (n)',
			 'Index Only Scan');
CREATE TABLE parts (id int, many int, f8 float8) PARTITION BY RANGE (id);
CREATE TABLE parts_1 PARTITION OF parts FOR VALUES FROM (0) TO (3000);
CREATE TABLE parts_2 PARTITION OF parts DEFAULT;
INSERT INTO parts SELECT id, many, f8 FROM sample;
CREATE INDEX ON parts (many);
VACUUM ANALYZE parts;
CALL indexed('SELECT n, (SELECT sum(f8) FROM parts WHERE many < n) FROM (VALUES (100), (3000)) p (n)', 'Index Scan');

-- A filter fails only on a row that the index finds.
CALL indexed('SELECT sum(f8) FROM items WHERE id > 50 AND 1 / (id - 50) >= 0', 'Index Scan');
CALL indexed('SELECT sum(f8) FROM items WHERE id > 49 AND 1 / (id - 50) >= 0', 'Index Scan', error => '22012');

-- An order by distance is the server's to keep.
CALL same($$SELECT array_agg(few) FROM (SELECT few FROM items ORDER BY place <-> point '(3.1,4.2)') s$$,
		  source => 'child plan');

-- EXPLAIN's counts, and the cumulative ones.
UPDATE items SET version = 4 WHERE id % 400 = 0;
CALL same_scan_counts('SELECT sum(f8) FROM items WHERE many IN (5, 900, 3000) AND few > 2');
CALL same_scan_counts('SELECT sum(many) FROM items WHERE many < 2500 AND many % 3 > 0');
CALL same_scan_counts($$SELECT sum(f8) FROM items WHERE place <@ polygon '((0,0),(70,3),(20,60))'$$);
CALL same_scan_counts('SELECT n, (SELECT sum(f8) FROM items WHERE many < n) FROM (VALUES (100), (900)) p (n)');
CREATE FUNCTION index_counts(index regclass) RETURNS int8[] LANGUAGE sql AS $$
	SELECT ARRAY[pg_stat_get_xact_numscans(index), pg_stat_get_xact_tuples_returned(index),
				 pg_stat_get_xact_tuples_fetched(index)]
$$;
CREATE FUNCTION counted(query text, index regclass) RETURNS int8[] LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
	before int8[];
BEGIN
	-- Planning may read the index too.
	EXECUTE 'PREPARE counting AS ' || query;
	EXECUTE 'EXPLAIN EXECUTE counting';
	before := index_counts(index);
	EXECUTE 'EXECUTE counting';
	DEALLOCATE counting;
	RETURN ARRAY(SELECT a - b FROM unnest(index_counts(index), before) c (a, b));
END $$;
SELECT count(*) AS n FROM items WHERE many < 2500 AND f8 <> 0 \gset
CALL start_trace();
SELECT counted('SELECT sum(f8) FROM items WHERE many < 2500', 'items_many_idx') AS counts \gset
CALL expect(node_ran('{"Source": "index"}') AND (:'counts'::int8[])[1] = 1 AND (:'counts'::int8[])[2] >= :n AND
			(:'counts'::int8[])[3] = :n, 'one scan and its rows are counted');

-- A scan kills the entries of dead rows.  Other sessions cannot keep a temporary table's alive.
DELETE FROM local WHERE id % 1000 < 100;
CALL start_trace();
SELECT counted('SELECT sum(f8) FROM local WHERE many >= 0', 'local_many_idx') AS first,
	   counted('SELECT sum(f8) FROM local WHERE many >= 0', 'local_many_idx') AS second \gset
CALL expect(node_ran('{"Source": "index"}') AND (:'second'::int8[])[2] < (:'first'::int8[])[2] - 100,
			format('dead entries are killed: %s, then %s', :'first', :'second'));

-- Rows that no VACUUM has seen are queued too, until dead ones turn up, far into the scan.
CREATE TEMP TABLE fresh AS SELECT i AS id, i % 7 AS few, sin(i) AS f8 FROM generate_series(1, 20000) i;
CREATE INDEX ON fresh (id);
ANALYZE fresh;
DELETE FROM fresh WHERE id BETWEEN 5001 AND 15000;
CALL start_trace();
SELECT counted('SELECT sum(f8) FROM fresh WHERE id > 0', 'fresh_id_idx') AS first,
	   counted('SELECT sum(f8) FROM fresh WHERE id > 0', 'fresh_id_idx') AS second \gset
CALL expect(node_ran('{"Source": "index"}') AND (:'first'::int8[])[2] = 20000 AND
			(:'second'::int8[])[2] BETWEEN 10001 AND 10300,
			format('all but a queue of dead entries are killed: %s, then %s', :'first', :'second'));
BEGIN;
UPDATE fresh SET f8 = f8 + 1 WHERE few = 3;
DELETE FROM fresh WHERE few = 4;
CALL indexed('SELECT few, sum(f8) FROM fresh WHERE id > 0 GROUP BY 1', 'Index Scan');
ROLLBACK;
CALL indexed('SELECT few, sum(f8) FROM fresh WHERE id > 0 GROUP BY 1', 'Index Scan');

-- In parallel.
CALL parallel_settings();
ALTER TABLE items SET (parallel_workers = 2);
SELECT format('CALL same(%L, source => %L)', query, 'index'),
	   format($$CALL expect(has_node(%L, '{"Scan Direction": "Forward", "Parallel Aware": true}'), %1$L)$$, query)
FROM unnest(ARRAY['SELECT few, sum(amount) FROM items WHERE id > (SELECT 5) GROUP BY 1',
				  'SELECT count(*), sum(many) FROM items WHERE many > 5']) query \gexec
CALL generated(:ROW_COUNT);

CALL finish();
