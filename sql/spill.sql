\set ECHO none
-- The same answers, bit for bit, when the groups do not fit in memory.
CALL default_settings();
CREATE SCHEMA scratch;
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;

-- Each key store, with states that depend on the order of rows.
SELECT format('CALL same(%L, spills => true)',
			  format('SELECT %1$s, count(*), sum(f8), sum(f4) FROM sample GROUP BY %1$s', keys))
FROM unnest(ARRAY['many', 'nullif(many, 77)', 'token', 'url', 'many::text::char(9)', 'many, maybe', 'url, maybe',
				  'round(many / 2, id % 3)', 'ARRAY[many]', 'many / 2 * 1.0, word']) keys \gexec
CALL generated(:ROW_COUNT);

-- Rows of one group in one batch keep their order too.
CALL same('SELECT id / 4, sum(f8), sum(f4) FROM sample GROUP BY 1', spills => true);
CALL same('SELECT id / 4, array_agg(id) FROM sample GROUP BY 1', spills => true);

-- Each kind of state.
SELECT format('CALL same(%L, spills => true)', format('SELECT many, %s FROM sample GROUP BY many', calls))
FROM unnest(ARRAY[
	'sum(i2), avg(id), sum(i8), var_samp(id), bit_xor(id), bool_or(maybe > 5)',
	'avg(f8), stddev(f4), corr(f8, maybe), min(f8)',
	'sum(amount), avg(amount * 1e30), max(amount), stddev(amount)',
	'min(url), max(word), max(at), sum(at - now())',
	$$array_agg(id), string_agg(url, word), jsonb_agg(maybe)$$,
	'sum(f8) FILTER (WHERE maybe > 5), count(maybe), sum(id / few) FILTER (WHERE few > 0)',
	'count(DISTINCT word), sum(DISTINCT maybe), count(*)'
]) calls \gexec
CALL generated(:ROW_COUNT);

CALL same('SELECT DISTINCT url FROM sample', spills => true);
CALL same('SELECT many, few, sum(f8), GROUPING(many, few) FROM sample GROUP BY CUBE (many, few)
		   HAVING count(*) < 3', spills => true);
CALL same('SELECT url, sum(f8) FROM (SELECT * FROM sample OFFSET 0) s GROUP BY url', spills => true);

-- The DISTINCT values of one group do not fit.
CALL same('SELECT count(DISTINCT url), count(DISTINCT token), sum(DISTINCT i8), sum(id) FROM sample', spills => true);
CALL same('SELECT few, count(DISTINCT url) FILTER (WHERE maybe > 1), count(*) FROM sample GROUP BY few', spills => true);

-- Carried columns travel with spilled rows.
CREATE TABLE keyed AS SELECT id, url, point(id, few) AS p FROM sample;
ALTER TABLE keyed ADD PRIMARY KEY (id);
SET enable_indexscan = off;
CALL same('SELECT id, url, p, count(*) FROM keyed GROUP BY id', spills => true);
RESET enable_indexscan;

-- Partitions that have to be split again, under estimates that are far too low and too high.
CREATE FUNCTION underestimated(int, int) RETURNS SETOF int LANGUAGE internal STRICT ROWS 10 AS 'generate_series_int4';
CREATE FUNCTION overestimated(int, int) RETURNS SETOF int LANGUAGE internal STRICT ROWS 1e9 AS 'generate_series_int4';
CALL same('SELECT i % 40000, sum(i / 3::float8) FROM underestimated(1, 60000) i GROUP BY 1',
		  counts => '$."Rows Spilled" > 60000');
CALL same('SELECT i, count(*) FROM overestimated(1, 20) i GROUP BY 1', spills => false);

-- Progress when no hash tells the keys apart.
SET groupvalues.debug_hash_bits = 0;
CALL same('SELECT url, sum(f8) FROM sample WHERE id <= 2000 GROUP BY url', spills => true);
CALL same('SELECT i8, word, sum(f8) FROM sample WHERE id <= 2000 GROUP BY 1, 2', spills => true);
CALL same('SELECT count(DISTINCT url) FROM sample WHERE id <= 2000', spills => true);
RESET groupvalues.debug_hash_bits;

-- Progress when a single key, argument or state is larger than the budget.
CALL same('SELECT md5(k), n FROM (SELECT repeat(word, 40000) AS k, count(*) AS n
		   FROM sample WHERE id <= 70 GROUP BY 1) s', spills => true);
CALL same('SELECT few, md5(max(repeat(url, 20000))) FROM sample WHERE id <= 30 GROUP BY few');
CALL same($$SELECT id / 1500, md5(string_agg(repeat(url, 9), '')) FROM sample GROUP BY 1$$);

-- Toasted keys and arguments.
CREATE TABLE documents AS
SELECT i, (SELECT string_agg(md5((j * (i % 400))::text), '') FROM generate_series(1, 70) j) AS body
FROM generate_series(1, 500) i;
CALL same('SELECT body, sum(i), max(body) FROM documents GROUP BY body', spills => true);

-- An error in a spilled group is still raised.
CALL same($$SELECT many, sum(CASE WHEN many = 3999 THEN 3e38 ELSE 1 END::float4) FROM sample, generate_series(1, 2)
			GROUP BY many$$, error => '22003', spills => true);

-- Rescans, also from the middle of the output and with nothing changed.
CALL same('SELECT * FROM (VALUES (0), (5990), (1000)) p (n),
		   LATERAL (SELECT url, sum(f8) FROM sample WHERE id > n GROUP BY url) s', spills => true);
CALL same('SELECT n, (SELECT count(*) FROM (SELECT url FROM sample GROUP BY url LIMIT n) s)
		   FROM (VALUES (1), (2500), (9000), (9000)) p (n)', spills => true);

-- EXPLAIN tells the truth, and the budget holds.
\set query 'SELECT url, count(*), sum(f8) FROM sample GROUP BY url'
CALL expect(field(:'query', 'HashAgg Batches')::int > 1, 'a spill has several batches');
SET work_mem = '256kB';
\set large 'SELECT i, i::text, count(*) FROM underestimated(1, 30000) i GROUP BY 1, 2'
CALL expect(field(:'large', 'Peak Memory Usage')::int BETWEEN 100 AND 256, 'the peak is near the budget');
SET hash_mem_multiplier = 4;
CALL expect(field(:'large', 'Peak Memory Usage')::int BETWEEN 400 AND 1024, 'hash_mem_multiplier counts');
SET work_mem = '16MB';
CALL expect(field(:'query', 'HashAgg Batches')::int = 1, 'one batch in memory');

-- The server's limit on temporary files applies, and none is left behind.
SET work_mem = '64kB';
SET temp_file_limit = '16kB';
CALL same(:'query', error => '53400', spills => true);
RESET temp_file_limit;
CALL expect(NOT has_temporary_files(), 'no file is left');

-- They go where temp_tablespaces says.
SET allow_in_place_tablespaces = on;
CREATE TABLESPACE regress_spill LOCATION '';
SELECT oid AS tablespace FROM pg_tablespace WHERE spcname = 'regress_spill' \gset
SET temp_tablespaces = regress_spill;
BEGIN;
DECLARE c CURSOR FOR :query;
MOVE 1 IN c;
CALL expect(has_temporary_files(:tablespace), 'the files are in the temporary tablespace');
CLOSE c;
CALL expect(NOT has_temporary_files(:tablespace), 'closing a cursor removes its files');
DECLARE c NO SCROLL CURSOR FOR :query;
MOVE ALL IN c;
CALL expect(NOT has_temporary_files(:tablespace), 'so does reading it to the end');
COMMIT;
RESET temp_tablespaces;
DROP TABLESPACE regress_spill;

CALL finish();
