\set ECHO none
-- Bitmap scans whose pages the node fetches.  Float sums and array_agg show that the order is kept.
CALL default_settings();
CREATE SCHEMA scratch;
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/scan_counts.sql
SET enable_seqscan = off;
SET enable_indexscan = off;
SET work_mem = '64kB';

CREATE PROCEDURE prefetched(query text, error text DEFAULT NULL) LANGUAGE sql AS $$
	CALL same(query, error => error,
			  counts => CASE WHEN error IS NULL THEN '$."Pages Fetched From Bitmap" > 0'::jsonpath END)
$$;

-- More pages than a bitmap can list, and enough for the scan to remember their buffers.
CREATE TABLE items WITH (autovacuum_enabled = off, fillfactor = 10) AS
SELECT id, many, few, word, f8, repeat('.', CASE WHEN id % 97 = 0 THEN 1500 ELSE 100 END) AS pad, 0 AS version
FROM sample, generate_series(1, 3);
CREATE INDEX ON items (many);
CREATE INDEX ON items (few);
CREATE INDEX ON items USING hash (word);
CREATE INDEX ON items USING brin (id) WITH (pages_per_range = 4);

CREATE PROCEDURE check_scans() LANGUAGE plpgsql AS $$
DECLARE
	condition text;
BEGIN
	FOREACH condition IN ARRAY ARRAY[
		'many < 40', 'many < 3000', 'many < 3000 AND f8 > 0', 'many < 900 AND few = 2',
		$q$many < 90 OR word = 'w7'$q$, 'id BETWEEN 1001 AND 1500', 'id > 5900']
	LOOP
		CALL prefetched('SELECT few, sum(f8), max(pad), sum(version) FROM items WHERE ' || condition || ' GROUP BY 1');
	END LOOP;
	CALL prefetched('SELECT array_agg(id) FROM items WHERE many < 600');
END $$;

-- No visibility map; every page visible; dead rows and update chains; and those pruned.
ANALYZE items;
SELECT sum(f8) AS brings_every_page_in FROM items WHERE id > 0 \gset
CALL check_scans();
VACUUM items;
CALL check_scans();
UPDATE items SET version = 1 WHERE id % 7 = 0 AND id / 500 % 2 = 0;
UPDATE items SET many = many + 1, version = 2 WHERE id % 31 = 0 AND id / 500 % 2 = 0;
DELETE FROM items WHERE id % 11 = 0 AND id / 500 % 2 = 0;
CALL check_scans();
VACUUM items;
BEGIN ISOLATION LEVEL SERIALIZABLE;
UPDATE items SET version = 3 WHERE id % 200 = 0;
CALL check_scans();
ROLLBACK;

-- Pages that are full of the shortest rows.
CREATE TABLE narrow AS SELECT i % 1000 AS k FROM generate_series(1, 20000) i;
CREATE INDEX ON narrow (k);
VACUUM ANALYZE narrow;
CALL prefetched('SELECT array_agg(k) FROM narrow WHERE k > 20');

-- Rescans, with an empty bitmap, and after a scan that a join has left unfinished.
CALL prefetched('SELECT n, (SELECT sum(f8) FROM items WHERE many < n) FROM (VALUES (100), (NULL), (0), (3000)) p (n)');
SET enable_nestloop = off;
SET enable_mergejoin = off;
CALL prefetched('SELECT n, (SELECT count(f8) FROM items JOIN narrow ON k = id AND k < n WHERE many < 3000)
				 FROM (VALUES (-1), (30), (-1), (5)) p (n)');

-- A filter fails only on a row that the bitmap finds, even where it is lossy.
CALL prefetched('SELECT sum(f8) FROM items WHERE many < 3000 AND 1 / (3000 / (many + 1)) >= 0');
CALL prefetched('SELECT sum(f8) FROM items WHERE many < 3100 AND 1 / (3000 / (many + 1)) >= 0', '22012');

-- EXPLAIN's counts.
CALL same_scan_counts('SELECT sum(f8) FROM items WHERE many < 40 AND few > 2');
CALL same_scan_counts('SELECT sum(f8) FROM items WHERE many < 3000 AND f8 > 0');

-- The server fetches the pages of a table that is not in shared buffers.
CREATE TEMP TABLE local AS SELECT many, f8 FROM sample;
CREATE INDEX ON local (many);
ANALYZE local;
CALL same('SELECT sum(f8) FROM local WHERE many < 900', source => 'heap pages',
		  counts => '!exists($."Pages Fetched From Bitmap" ? (@ > 0))');

CALL finish();
