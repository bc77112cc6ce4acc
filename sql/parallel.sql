\set ECHO none
-- Partial aggregation and the exchange.  Only results that do not depend on the order of rows.
CALL default_settings();
CREATE SCHEMA scratch;
CALL parallel_settings();
RESET enable_sort;

-- Every kind of partial state.
SELECT format('CALL same(%L, fields => %L)', format(query, calls), '{"Partial Mode": "Partial"}')
FROM unnest(ARRAY['SELECT %s FROM sample', 'SELECT maybe, %s FROM sample GROUP BY maybe']) query,
	 unnest(ARRAY[
		'count(*), count(maybe), sum(i2), sum(maybe), avg(maybe), sum(i8), avg(-i8), var_samp(id), stddev(i8)',
		$$sum(amount), avg(amount * 1e30), var_pop(amount), sum(CASE WHEN id = 9 THEN 'NaN' ELSE amount END)$$,
		'sum(i2::float4), avg(i2::float8), round(corr(i2, id)::numeric, 6), round(var_pop(i2::float8)::numeric, 6)',
		'min(i2), max(f8), min(url), max(at), bit_xor(id), bool_and(f8 > -999), max(ARRAY[many]), sum(at - now())',
		'sum(i8) FILTER (WHERE id = 1), avg(amount) FILTER (WHERE id < 0), max(word) FILTER (WHERE id = 6000)'
	 ]) calls \gexec
CALL generated(:ROW_COUNT);

-- Either half can be the server's: it keeps the one with a volatile argument, or that a LIMIT may stop.
CREATE FUNCTION unpredictable(int8) RETURNS int8 LANGUAGE plpgsql VOLATILE PARALLEL SAFE AS 'BEGIN RETURN $1; END';
\set calls 'avg(amount), var_pop(id), avg(i2), avg(i8), stddev(i8), sum(i2::float8), max(url)'
SET enable_sort = off;
CALL same(format('SELECT maybe, sum(unpredictable(i8)), %s FROM sample GROUP BY maybe', :'calls'),
		  fields => '{"Partial Mode": "Finalize"}');
CALL expect(NOT node_ran('{"Partial Mode": "Partial"}'), 'the server makes the partial states');
RESET enable_sort;
CALL same(format('SELECT maybe, %s FROM sample GROUP BY maybe ORDER BY maybe LIMIT 11', :'calls'), ordered => true,
		  fields => '{"Partial Mode": "Partial"}');
CALL expect(NOT node_ran('{"Partial Mode": "Finalize"}'), 'the server combines the partial states');

CREATE TABLE parts (LIKE sample) PARTITION BY HASH (many);
SELECT format('CREATE TABLE parts_%s PARTITION OF parts FOR VALUES WITH (MODULUS 3, REMAINDER %1$s)', i)
FROM generate_series(0, 2) i \gexec
CALL generated(:ROW_COUNT);
INSERT INTO parts SELECT * FROM sample;
CREATE INDEX ON parts (i2);
ANALYZE parts;

-- The same queries under each shortage of workers or memory.
CREATE PROCEDURE check_queries(workers int) LANGUAGE plpgsql AS $$
DECLARE
	shared jsonb := jsonb_build_object('Workers', workers);
BEGIN
	CALL same('SELECT word, sum(i8) FROM parts GROUP BY word', fields => shared || '{"Partial Mode": "Partial"}');
	CALL same('SELECT url, many, count(*), sum(amount), max(word) FROM sample GROUP BY 1, 2',
			  exchange => true, fields => shared || '{"Rows Exchanged": 6000}');
	CALL same('SELECT few, count(DISTINCT url), sum(DISTINCT many), avg(id) FROM sample GROUP BY few',
			  exchange => true, fields => shared);
	CALL same('SELECT count(DISTINCT url), count(*) FROM parts', exchange => true, fields => shared);
	CALL same('SELECT many, maybe, GROUPING(many, maybe), sum(i8) FROM sample GROUP BY CUBE (many, maybe)',
			  exchange => true, fields => shared);
	CALL same('SELECT few, count(*) FROM sample WHERE id < 0 GROUP BY ROLLUP (few)');
	CALL same('SELECT count(DISTINCT url) FROM sample WHERE id < 0');
	CALL same('SELECT DISTINCT token FROM sample');
	CALL same('SELECT url, count(*) FROM sample GROUP BY url ORDER BY 2 DESC, 1 LIMIT 5', ordered => true,
			  counts => '$."Groups Dropped by Top-N" > 0');
	CALL same('SELECT count(*) FROM (SELECT i8, count(*) FROM sample GROUP BY i8 LIMIT 10) s');
END $$;

CALL check_queries(workers => 2);
SET parallel_leader_participation = off;
CALL check_queries(workers => 2);
SET max_parallel_workers = 0;
CALL check_queries(workers => 0);
RESET parallel_leader_participation;
SET max_parallel_workers = 1;
CALL check_queries(workers => 1);
RESET max_parallel_workers;
SET work_mem = '64kB';
CALL check_queries(workers => 2);
SET groupvalues.debug_hash_bits = 7;
CALL check_queries(workers => 2);
RESET groupvalues.debug_hash_bits;
CREATE TABLE wordy AS SELECT few, repeat(md5(id::text), 20) AS a, repeat(md5(id::text), 40) AS b FROM sample;
ANALYZE wordy;
SET temp_file_limit = '16kB';
\set query 'SELECT few, count(DISTINCT a) FROM wordy GROUP BY few'
CALL same(:'query', error => '53400', exchange => true);
RESET temp_file_limit;
CALL expect(NOT has_temporary_files(), 'no shared file is left');
SET work_mem = '16MB';

-- What shared memory cannot hold goes through files, and each process has only its share of that memory.
SET parallel_leader_participation = off;
CALL same('SELECT few, count(DISTINCT a || b) FROM wordy GROUP BY few', exchange => true,
		  counts => '$."Disk Usage" > 1000 && $."Rows Spilled" == 0');
SET work_mem = '1MB';
CALL same('SELECT few, count(DISTINCT a) FROM wordy GROUP BY few', exchange => true,
		  counts => '$."Disk Usage" > 1000 && $."Rows Spilled" == 0');
SET work_mem = '16MB';
RESET parallel_leader_participation;

-- Equal keys with different bytes meet in one partition.
CALL same('SELECT trim_scale(k), n FROM (SELECT round(many, id % 3) AS k, count(*) AS n FROM sample GROUP BY 1) s');
CALL same($$SELECT k::text, n FROM (SELECT (many || repeat(' ', few))::bpchar AS k, count(*) AS n FROM sample GROUP BY 1) s$$);

-- Other children.
CALL same('SELECT a.url, count(DISTINCT b.word) FROM sample a JOIN parts b ON a.id = b.many GROUP BY 1');
SET enable_seqscan = off;
CALL same('SELECT url, sum(id) FROM parts WHERE i2 > 0 GROUP BY url');
SET enable_indexscan = off;
CALL same('SELECT url, sum(id) FROM parts WHERE i2 > 0 GROUP BY url', source => 'heap pages');
RESET enable_seqscan;
RESET enable_indexscan;
CALL same('SELECT url, sum(id + (SELECT 1)) FROM parts WHERE many = (SELECT 77) GROUP BY url');
SET enable_partitionwise_aggregate = on;
CALL same('SELECT many, count(DISTINCT word) FROM parts GROUP BY many');
CALL same('SELECT url, avg(i8) FROM parts GROUP BY url');

-- The server has gathered its own partial paths before ours compete with them.
CREATE TABLE more_parts (many int, word text) PARTITION BY HASH (many);
SELECT format('CREATE TABLE more_parts_%s PARTITION OF more_parts FOR VALUES WITH (MODULUS 3, REMAINDER %1$s)', i)
FROM generate_series(0, 2) i \gexec
CALL generated(:ROW_COUNT);
INSERT INTO more_parts SELECT i % 4001, i FROM generate_series(1, 30000) i;
ANALYZE more_parts;
RESET groupvalues.debug_force;
CALL same('SELECT many, count(word), rank() OVER (ORDER BY many) FROM more_parts GROUP BY many');
SET groupvalues.debug_force = on;
RESET enable_partitionwise_aggregate;

-- Other parents.
\set grouped '(SELECT many, count(DISTINCT word) AS n FROM sample GROUP BY many)'
CALL same(format('%1$s UNION ALL %1$s', :'grouped'));
CALL same(format('SELECT * FROM %1$s a JOIN %1$s b USING (many)', :'grouped'));
CALL same(format('SELECT n, count(*) FROM %s a JOIN parts USING (many) GROUP BY n', :'grouped'));
SELECT format('CALL same(%L, exchange => true)', format(query, :'grouped'))
FROM unnest(ARRAY[
	'SELECT count(DISTINCT n) FROM %s s',
	'SELECT DISTINCT n FROM %s s',
	'SELECT many, rank() OVER (ORDER BY n, many) FROM %s s',
	'SELECT id FROM sample WHERE id NOT IN (SELECT n FROM %s s)',
	'SELECT EXISTS (SELECT FROM %s s WHERE n > 1)',
	'WITH s AS MATERIALIZED %s SELECT * FROM s a JOIN s b USING (many)',
	'SELECT few, generate_series(1, count(DISTINCT word) / 20) FROM sample GROUP BY few',
	'SELECT count(DISTINCT word) FROM sample UNION ALL SELECT count(DISTINCT url) FROM sample UNION ALL SELECT 1',
	'SELECT count(DISTINCT word) FROM sample GROUP BY GROUPING SETS ((), ())'
]) query \gexec
CALL generated(:ROW_COUNT);

-- A subquery keeps its argument when the join that used it is removed, and may then run in workers.
CREATE TABLE keyed (id int PRIMARY KEY) WITH (parallel_workers = 0);
\set query 'SELECT many, count(DISTINCT word), (SELECT a.id FROM keyed a LEFT JOIN keyed b ON b.id = many) FROM sample GROUP BY many'
CALL expect(field(:'query', 'Parallel Aware')::bool, 'a subquery with an argument is sent to workers');

-- A Gather that is rescanned, having been read wholly or in part.
SET enable_material = off;
CALL same(format('SELECT * FROM (VALUES (1), (2), (3)) v (i) LEFT JOIN %s s ON many < i * 100', :'grouped'),
		  exchange => true);
CALL same(format('SELECT i, (SELECT count(*) FROM (%s LIMIT i) s) FROM (VALUES (1), (5000), (9)) v (i)', :'grouped'));
RESET enable_material;

-- The server's workers keep the first scan's LIMIT, so ours must not be under one that changes.
SET parallel_leader_participation = off;
SELECT format('CALL same(%L)', format('SELECT i, (SELECT count(*) FROM (%s LIMIT i) s) FROM (VALUES (2), (50)) v (i)', query))
FROM unnest(ARRAY[:'grouped', :'grouped' || ' ORDER BY 2, 1', format('SELECT * FROM %s g', :'grouped')]) query \gexec
CALL generated(:ROW_COUNT);
RESET parallel_leader_participation;

-- A parallel plan whose rows are fetched in parts runs without shared memory.
CREATE FUNCTION lazily() RETURNS SETOF int8 LANGUAGE sql STABLE
	AS 'SELECT count(DISTINCT word) FROM sample GROUP BY many';
CALL same('SELECT lazily()', nested => true, fields => '{"Parallel Aware": true, "Rows Exchanged": 0}');
PREPARE report AS :grouped;
CALL expect(our_rows_of('EXECUTE report') = stock_rows_of('EXECUTE report'), 'EXECUTE');
CREATE FUNCTION first_row() RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
	n int8;
BEGIN
	SELECT count(DISTINCT url) INTO n FROM sample;
	RETURN n;
END $$;
CALL same('SELECT first_row()', nested => true, fields => '{"Parallel Aware": true, "Rows Exchanged": 0}');
BEGIN;
CALL start_trace();
DECLARE c CURSOR FOR :grouped;
CALL expect(rows_of('FETCH ALL FROM c') = stock_rows_of(:'grouped'), 'a cursor');
CALL expect(node_ran('{"Workers": 0}'), 'a cursor has the node');
COMMIT;

-- An error in a worker, before and after the exchange.
SET parallel_leader_participation = off;
CALL same('SELECT many, count(DISTINCT 1 / (id - 5000)) FROM sample GROUP BY many', error => '22012',
		  exchange => true, counts => '$.Workers > 0');
CALL same('SELECT 1 / (many - 77), count(DISTINCT word) FROM sample GROUP BY many', error => '22012',
		  exchange => true, counts => '$.Workers > 0');

-- What is not safe in a worker stays out of one.
CREATE FUNCTION leader_only(int8) RETURNS int8 LANGUAGE plpgsql STABLE PARALLEL RESTRICTED AS $$
BEGIN
	RETURN $1 + pg_backend_pid();
END $$;
CALL same('SELECT many, leader_only(count(DISTINCT word)) FROM sample GROUP BY many');
CALL same('SELECT many FROM sample GROUP BY many HAVING leader_only(count(DISTINCT word)) = pg_backend_pid() + 1');
CALL same('SELECT many, sum(DISTINCT leader_only(few)) FROM sample GROUP BY many');

-- A scan hands on rare rows as it goes, or else one process could take them all.
CREATE FUNCTION pages_read(id int8) RETURNS int8 LANGUAGE plpgsql STABLE PARALLEL SAFE
	AS $$BEGIN RETURN pg_stat_get_xact_blocks_fetched('sample'::regclass); END$$;
SET max_parallel_workers = 0;
SET parallel_leader_participation = on;
CALL start_trace();
SELECT max(pages_read(id)) FILTER (WHERE id > 2000) - min(pages_read(id)) FILTER (WHERE id > 2000) AS spread
FROM sample WHERE id < 1500 OR id % 500 = 100 \gset
CALL expect(node_ran('{"Partial Mode": "Partial", "Source": "heap pages"}'), 'the scan is parallel, and by pages');
CALL expect(:spread > pg_relation_size('sample') / 8192 / 2, 'the first rare rows are aggregated long before the last page is read');

CALL finish();
