\set ECHO none
-- Where rows come from: heap pages of every shape, partitions, bitmaps and other plans.
CALL default_settings();
CREATE SCHEMA scratch;

-- Every alignment, with NULLs and short and long headers shifting the columns after them.
CREATE TABLE shapes WITH (autovacuum_enabled = off) AS
SELECT i % 2 = 0 AS b, nullif(i % 5, 0)::int8 AS i8, repeat('t', i % 140) AS t, (i % 9)::int2 AS i2,
	   nullif(i % 7, 0)::float8 AS f8, ('n' || i % 3)::name AS n, nullif(i % 4, 0) * 1.5 AS num,
	   i % 6 * interval '1 day' AS span, (i % 3 + 65)::"char" AS c, ARRAY[i % 2]::float8[] AS a,
	   md5((i % 4)::text)::uuid AS u, i AS id
FROM generate_series(1, 2500) i;

CREATE PROCEDURE check_each_column() LANGUAGE plpgsql AS $$
DECLARE
	name text;
BEGIN
	FOR name IN SELECT attname FROM pg_attribute WHERE attrelid = 'shapes'::regclass AND attnum > 0
				AND NOT attisdropped LOOP
		CALL same(format('SELECT %I, count(*) FROM shapes GROUP BY 1', name), source => 'heap pages');
		CALL same(format('SELECT %I, sum(id) FROM shapes WHERE i2 > 3 AND %1$I IS NOT NULL GROUP BY 1', name),
				  source => 'heap pages');
	END LOOP;
END $$;
CALL check_each_column();

-- Tuples of three ages, with dead ones and update chains among them.
ALTER TABLE shapes DROP t, DROP i8, ADD added int8 DEFAULT 7, ADD unset text;
INSERT INTO shapes (id, i2, added, unset) SELECT i, i % 9, i % 3, 'u' FROM generate_series(1, 300) i;
ALTER TABLE shapes ADD newest text DEFAULT 'default', ALTER added SET DEFAULT 8;
DELETE FROM shapes WHERE id % 10 = 0 OR id BETWEEN 1000 AND 1300;
UPDATE shapes SET newest = 'changed' WHERE id % 3 = 0;
CALL check_each_column();

-- The transaction's own changes, some of them rolled back, on pages that were all visible.
VACUUM shapes;
BEGIN;
UPDATE shapes SET i2 = 20 WHERE id % 4 = 0;
SAVEPOINT s;
DELETE FROM shapes WHERE id % 5 = 1;
INSERT INTO shapes (i2) VALUES (21);
ROLLBACK TO s;
CALL same('SELECT i2, count(*) FROM shapes GROUP BY i2', source => 'heap pages');
ROLLBACK;

-- No pages, only empty pages, no columns, and the most tuples that a page holds.
CREATE TABLE bare ();
CALL same('SELECT count(*) FROM bare', source => 'heap pages');
INSERT INTO bare SELECT FROM generate_series(1, 5000);
CALL same('SELECT count(*) FROM bare', source => 'heap pages');
DELETE FROM bare;
CALL same('SELECT count(*) FROM bare', source => 'heap pages');

CREATE TEMP TABLE local AS SELECT * FROM sample;
CALL same('SELECT word, sum(f8) FROM local GROUP BY word', source => 'heap pages');

-- Toasted values as keys, arguments and in conditions; a key keeps its stored form.
CREATE TABLE documents AS
SELECT i, repeat(md5((i % 5)::text), 100 * (i % 4)) AS packed,
	   (SELECT string_agg(md5((j + i % 3)::text), '') FROM generate_series(1, 300) j) AS outside,
	   jsonb_build_object('k', i % 3, 'pad', repeat('x', 9000)) AS doc, (repeat('9', 5000) || i % 2)::numeric AS big
FROM generate_series(1, 60) i;
CALL same('SELECT packed, outside, count(*) FROM documents GROUP BY 1, 2', source => 'heap pages');
CALL same('SELECT pg_column_size(packed), pg_column_compression(packed) FROM documents GROUP BY packed');
CALL same('SELECT i % 2, sum(pg_column_size(packed)), min(outside), sum(big), max(big) FROM documents GROUP BY 1');
CALL same($$SELECT doc ->> 'k', sum(length(outside)) FROM documents WHERE packed LIKE '%c4%' GROUP BY 1$$);

-- What only the scan itself can compute.
CALL same('SELECT tableoid::regclass, xmin, max(ctid) FROM sample GROUP BY 1, 2');
CALL same('SELECT few, sum(length(sample::text)) FROM sample GROUP BY few');
CALL same('SELECT few, count(*) FROM sample WHERE random() < 2 GROUP BY few', source => 'child plan',
		  fields => '{"Rows From Child Plan": 6000}');
CALL same('SELECT few + (random() * 0)::int, count(*) FROM sample GROUP BY 1', source => 'child plan');
CALL same('SELECT few, count(*) FROM sample WHERE many NOT IN (SELECT i FROM documents) GROUP BY few');
CALL same('SELECT few, count(*) FROM sample TABLESAMPLE bernoulli (30) REPEATABLE (1) GROUP BY few',
		  source => 'child plan');
CALL same($$SELECT few, count(*) FROM sample WHERE ctid < '(9,1)' GROUP BY few$$);

-- A condition guards the conditions, keys and arguments after it.
CALL same('SELECT 6 / few, sum(id / few) FROM sample WHERE few <> 0 AND 7 / few > 1 GROUP BY 1');
CALL same('SELECT word, sum(id / few) FILTER (WHERE few <> 0) FROM sample GROUP BY word');
CALL same('SELECT word, count(id / few) FROM sample GROUP BY word', error => '22012');
CALL same('SELECT word, corr(nullif(id, id), id / few) FROM sample GROUP BY word', error => '22012');
CALL same('SELECT few, sum(id + 1 / (SELECT 0)) FROM sample WHERE id < 0 GROUP BY few');

-- Partitions, each with its own column order.
CREATE TABLE parts (id int, few int, word text, f8 float8) PARTITION BY RANGE (id);
CREATE TABLE parts_a PARTITION OF parts FOR VALUES FROM (0) TO (2000);
CREATE TABLE parts_b (f8 float8, gone text, word text, few int, id int);
ALTER TABLE parts_b DROP gone;
ALTER TABLE parts ATTACH PARTITION parts_b FOR VALUES FROM (2000) TO (4000);
CREATE TABLE parts_c PARTITION OF parts FOR VALUES FROM (4000) TO (9000) PARTITION BY LIST (few);
CREATE TABLE parts_c0 PARTITION OF parts_c FOR VALUES IN (0);
CREATE TABLE parts_c1 PARTITION OF parts_c DEFAULT;
CREATE TABLE parts_empty PARTITION OF parts DEFAULT;
INSERT INTO parts SELECT id, few, word, f8 FROM sample;
ANALYZE parts;
CALL same('SELECT word, sum(f8) FROM parts GROUP BY word', source => 'heap pages',
		  fields => '{"Rows From Heap Pages": 6000}');
CALL same($$SELECT few + 1, max(word) FROM parts WHERE f8 > 0 AND word LIKE 'w1%' GROUP BY 1$$, source => 'heap pages');
CALL same('SELECT tableoid::regclass, count(*) FROM parts GROUP BY 1');
CALL same('SELECT k, sum(v) FROM (SELECT few, id FROM parts_b UNION ALL SELECT 1, many FROM sample
		   UNION ALL VALUES (1, 2)) u (k, v) GROUP BY k');

-- Pruned at start-up, at run time, wholly, and anew for each rescan.
SELECT format('CALL same(%L)', format('SELECT few, sum(f8) FROM parts WHERE %s GROUP BY few', condition))
FROM unnest(ARRAY[$$id > current_setting('port')::int * 0 + 2500$$, 'id > (SELECT 2500)', 'id = (SELECT NULL::int)',
				  $$id = nullif(current_setting('port'), current_setting('port'))::int$$]) condition \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT * FROM (VALUES (100), (4500), (NULL), (1990), (100)) p (n),
		   LATERAL (SELECT few, sum(f8) FROM parts WHERE id BETWEEN n AND n + 50 GROUP BY few) s');
SET enable_partitionwise_aggregate = on;
CALL same('SELECT id, count(*) FROM parts GROUP BY id');
CALL same('SELECT word, avg(id), max(f8) FROM parts GROUP BY word', fields => '{"Partial Mode": "Partial"}');
RESET enable_partitionwise_aggregate;

-- One partition is read through an index and the others are not.
CREATE INDEX ON parts_b (f8);
SET enable_bitmapscan = off;
CALL same('SELECT few, sum(f8) FROM parts WHERE f8 BETWEEN 0 AND 5 GROUP BY few', source => 'mixed',
		  counts => '$."Rows From Heap Pages" > 0 && $."Rows From Index" > 0');
RESET enable_bitmapscan;

-- Bitmap scans: exact, combined, rechecked, without columns, and rescanned.
CREATE TABLE indexed WITH (fillfactor = 10, autovacuum_enabled = off) AS
SELECT id, few, many, word, f8 FROM sample, generate_series(1, 3);
CREATE INDEX ON indexed (many);
CREATE INDEX ON indexed USING hash (word);
CREATE INDEX ON indexed USING brin (id) WITH (pages_per_range = 4);
VACUUM ANALYZE indexed;
UPDATE indexed SET few = 9 WHERE id % 50 = 0;
SET enable_seqscan = off;
SET enable_indexscan = off;
SELECT format('CALL same(%L, source => %L)',
			  format('SELECT few, sum(f8) FROM indexed WHERE %s GROUP BY few', condition), 'heap pages')
FROM unnest(ARRAY['many < 900', 'many < 0', 'many < 900 AND f8 > 0', $$many < 90 OR word = 'w7'$$,
				  'id BETWEEN 1001 AND 1500']) condition \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT count(*) FROM indexed WHERE many < 900');
CALL same('SELECT * FROM (VALUES (100), (0), (300)) p (n),
		   LATERAL (SELECT few, sum(f8) FROM indexed WHERE many < n GROUP BY few) s');
-- The bitmap no longer fits, and remembers only pages.
SET work_mem = '64kB';
CALL same('SELECT few, sum(f8) FROM indexed WHERE many < 3000 GROUP BY few', source => 'heap pages');
CALL default_settings();

-- Other children, whose key expressions the node may take over.
SET enable_seqscan = off;
SET enable_bitmapscan = off;
CALL same('SELECT id / 100, sum(f8) FROM indexed WHERE many < 300 AND random() >= 0 GROUP BY 1',
		  source => 'child plan');
CALL same('SELECT many / 10, count(*) FROM indexed WHERE many < 300 AND random() >= 0 GROUP BY 1',
		  source => 'child plan');
CALL default_settings();
CALL same($$SELECT date_trunc('day', at), sum(d.i) FROM sample JOIN documents d ON d.i = many GROUP BY 1$$,
		  source => 'batch join');
CALL same('SELECT coalesce(d.i, -1), d.one, count(*)
		   FROM sample LEFT JOIN (SELECT i, 1 AS one FROM documents) d ON d.i = many GROUP BY 1, 2');
CALL same('SELECT 10 / (d.i - 1), count(*) FROM sample JOIN documents d ON d.i = many + 2 GROUP BY 1');

-- The scans below the node report what they would have without it.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/scan_counts.sql
CALL same_scan_counts('SELECT few, count(*) FROM sample WHERE f8 > 0 AND maybe > 2 GROUP BY few');
CALL same_scan_counts('SELECT count(*) FROM bare');
CALL same_scan_counts('SELECT few, count(*) FROM parts WHERE id > (SELECT 2500) GROUP BY few');
CALL same_scan_counts('SELECT * FROM (VALUES (100), (4500)) p (n),
					   LATERAL (SELECT few, count(*) FROM parts WHERE id < n GROUP BY few) s');
SET enable_seqscan = off;
SET enable_indexscan = off;
CALL same_scan_counts('SELECT few, count(*) FROM indexed WHERE id BETWEEN 1001 AND 1500 AND f8 > 0 GROUP BY few');
CALL same_scan_counts('SELECT few, count(*) FROM indexed WHERE many < 900 GROUP BY few');
CALL default_settings();

-- So do the cumulative statistics.
BEGIN;
SELECT seq_scan, seq_tup_read FROM pg_stat_xact_user_tables WHERE relid = 'sample'::regclass \gset
SELECT count(*) FROM sample WHERE few > 2 \gset
SELECT (seq_scan - :seq_scan, seq_tup_read - :seq_tup_read) = (1, 6000) AS counted
FROM pg_stat_xact_user_tables WHERE relid = 'sample'::regclass \gset
CALL expect(:'counted', 'one scan of 6000 rows is counted');
SET LOCAL enable_seqscan = off;
SET LOCAL enable_indexscan = off;
SELECT pg_stat_get_xact_tuples_fetched('indexed'::regclass) AS fetched \gset
CALL start_trace();
SELECT count(few) FROM indexed WHERE many < 900 \gset
CALL expect(node_ran('{"Source": "heap pages"}') AND
			pg_stat_get_xact_tuples_fetched('indexed'::regclass) - :fetched = :count, 'a bitmap''s rows are counted');
COMMIT;

-- A condition that reads no column is tested once for each scan, before anything beneath it.
CALL default_settings();
CALL same($$SELECT few, sum(id) FROM sample WHERE now() > '2000-01-01' GROUP BY few$$, source => 'heap pages');
CALL same($$SELECT sum(1 / (id - 7)) FROM sample WHERE now() < '2000-01-01' AND 1 / (id - 9) > 0$$, source => 'heap pages');
CALL same('SELECT count(*) FROM sample WHERE 1 / (SELECT min(few) FROM sample) > 0', error => '22012');
CALL same('SELECT n, (SELECT sum(a.id) FROM sample a JOIN sample b ON a.many = b.id AND b.few < n WHERE n % 2 = 0)
		   FROM (VALUES (1), (2), (2), (3), (NULL), (6), (5), (4)) v (n)', source => 'batch join');
CALL parallel_settings();
CALL same($$SELECT count(*) FROM sample a JOIN sample b ON a.many = b.id WHERE current_setting('jit') = 'off'$$, source => 'batch join');
CALL same($$SELECT count(*) FROM sample a JOIN sample b ON a.many = b.id WHERE current_setting('jit') = 'on'$$, source => 'batch join');
CALL default_settings();

-- Another table access method, even one that is the heap in disguise.
CREATE ACCESS METHOD second_heap TYPE TABLE HANDLER heap_tableam_handler;
CREATE TABLE elsewhere USING second_heap AS SELECT * FROM sample;
CALL same('SELECT word, sum(f8) FROM elsewhere GROUP BY word');

-- Generated columns are virtual by default from version 18, and must be stored before it.
SELECT format('CREATE TABLE derived (a int, b int GENERATED ALWAYS AS (a %% 5) %s)',
			  CASE WHEN current_setting('server_version_num')::int < 180000 THEN 'STORED' END) \gexec
CALL generated(:ROW_COUNT);
INSERT INTO derived SELECT maybe FROM sample;
CALL same('SELECT b, sum(a + b) FROM derived GROUP BY b', source => 'heap pages');
CALL same('SELECT sum(a), count(b) FROM derived WHERE b > 1', source => 'heap pages');

-- No plan is made again when the row type of a function changes, so each run must check it.
CREATE TABLE shifting AS SELECT id, id::text AS retyped, id::text AS dropped FROM sample;
CREATE FUNCTION shifting_rows() RETURNS SETOF shifting LANGUAGE plpgsql
	AS 'BEGIN RETURN QUERY EXECUTE $$TABLE shifting$$; END';
CREATE FUNCTION state_of(statement text) RETURNS text LANGUAGE plpgsql
	AS 'BEGIN EXECUTE statement; RETURN NULL; EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE; END';
PREPARE retyped AS SELECT length(retyped), count(*) FROM shifting_rows() GROUP BY 1;
PREPARE dropped AS SELECT length(dropped), count(*) FROM shifting_rows() GROUP BY 1;
CALL expect(uses_node('EXECUTE retyped') AND uses_node('EXECUTE dropped'), 'the cached plans have the node');
ALTER TABLE shifting ALTER retyped TYPE int USING id, DROP dropped;
CALL expect(state_of('EXECUTE retyped') = '42804', 'a column of another type is refused');
CALL expect(state_of('EXECUTE dropped') = '42703', 'a dropped column is refused');

CALL drop_scratch();
DROP ACCESS METHOD second_heap;

CALL finish();
