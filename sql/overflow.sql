\set ECHO none
-- The same answers, in the same order of rows, however refused rows wait.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE TABLE docs AS
SELECT id, many, few, maybe, f8, amount, word, url, repeat(url, 9) AS body FROM sample WHERE id <= 5000;
ALTER TABLE docs ADD PRIMARY KEY (id);
ANALYZE docs;
SET enable_indexscan = off;
SET work_mem = '64kB';

-- Arguments that outgrow their columns wait in stored form: from the start, or from some row on.
SELECT format('CALL same(%L, spills => true)', format('SELECT many %% 1500, sum(f8), %s FROM docs GROUP BY 1', calls))
FROM unnest(ARRAY[
	$$md5(max(repeat(word, 300)))$$,
	$$md5(string_agg(repeat(word, CASE WHEN id > 3000 THEN 300 ELSE 1 END), ''))$$,
	$$md5(min(repeat(word, 900 / few)) FILTER (WHERE few > 0)), count(url), avg(amount)$$
]) calls \gexec
CALL generated(:ROW_COUNT);

-- So do those in a backlog.  Short of memory the server would sort, and round its sums otherwise.
\set query 'SELECT sum(f8), md5(max(repeat(word, CASE WHEN id > 3000 THEN 300 / few END)) FILTER (WHERE few > 0)), count(url) FROM docs GROUP BY GROUPING SETS (many % 900, few, ())'
SET work_mem = '64MB';
SELECT stock_rows_of(:'query') AS in_memory \gset
SET work_mem = '64kB';
CALL expect((outcome(:'query')).rows = :'in_memory' AND field(:'query', 'Disk Usage')::int > 0, 'a backlog keeps the order of rows');

-- Carried columns are among the stored ones.
CALL same('SELECT id, md5(body), md5(max(repeat(word, 300))) FROM docs GROUP BY id', spills => true);

-- A row that its set refuses waits with its DISTINCT arguments, in either form.
SELECT format('CALL same(%L, spills => true)', format('SELECT count(*), %s FROM docs GROUP BY %s', calls, sets))
FROM unnest(ARRAY['few', 'many % 1500', 'ROLLUP (url, few)']) sets,
	 unnest(ARRAY[
		'count(DISTINCT id)',
		'count(DISTINCT repeat(url, 30))',
		'count(DISTINCT url), sum(DISTINCT id / few) FILTER (WHERE few > 0), count(DISTINCT maybe)',
		'count(DISTINCT repeat(url, 30)) FILTER (WHERE maybe > 2), count(DISTINCT id)'
	 ]) calls \gexec
CALL generated(:ROW_COUNT);

-- Several tables' rows are written once: with marks of one word, and of several.
CALL same('SELECT count(*), sum(amount) FROM docs WHERE id <= 400 GROUP BY CUBE (id, many, few, word)', spills => true);
SET work_mem = '512kB';
CALL same('SELECT count(*), sum(id) FROM docs WHERE id <= 100 GROUP BY CUBE (id, many, few, word, maybe, url, f8)',
		  spills => true);
SET work_mem = '64kB';

-- The backlog is read again by a rescan, and goes when the query does.
CALL same('SELECT (SELECT sum(c * c) FROM (SELECT count(*) AS c FROM docs WHERE id > n GROUP BY GROUPING SETS (url, many)) s)
		   FROM (VALUES (0), (4990), (1000)) p (n)', spills => true);
CALL same('SELECT count(*) FROM (SELECT FROM docs GROUP BY GROUPING SETS (url, many) LIMIT 2000) s', spills => true);
CALL expect(NOT has_temporary_files(), 'no file is left');

-- Groups are withdrawn in the middle of a batch, with their rows before and after it.
CREATE FUNCTION swell(s text, n int) RETURNS text IMMUTABLE LANGUAGE sql RETURN md5(s || n) || repeat('x', n);
CREATE AGGREGATE swollen(int) (sfunc = swell, stype = text, initcond = '');
SET work_mem = '512kB';
SELECT format('CALL same(%L, spills => true)', format(query, 'md5(swollen(9000 + few)), sum(f8), md5(swollen(id % 9) FILTER (WHERE few = 1))'))
FROM unnest(ARRAY[
	'SELECT many %% 300, %s FROM docs WHERE id <= 1500 GROUP BY 1',
	'SELECT left(url, 16), %s FROM docs WHERE id <= 700 GROUP BY 1 HAVING count(*) > 1',
	'SELECT many %% 100, few, %s FROM docs WHERE id <= 900 GROUP BY GROUPING SETS ((1, 2), 1, 2)'
]) query \gexec
CALL generated(:ROW_COUNT);
RESET enable_sort;
CALL same('SELECT many, md5(max(repeat(url, 400))), count(*) FROM docs WHERE id <= 1500 GROUP BY many ORDER BY 3, 1 LIMIT 5',
		  ordered => true, spills => true);

-- The top-N filter gives up, or stops learning, when its keys outgrow its memory.
\set ranked 'SELECT md5(m) FROM (SELECT max(url || repeat(''x'', %s)) AS m FROM docs WHERE id < 900 GROUP BY id ORDER BY 1 LIMIT 9) s'
CALL same(format(:'ranked', 20000), ordered => true, counts => '$."Groups Dropped by Top-N" == 0');
CALL same(format(:'ranked', 'CASE WHEN id % 100 = 0 THEN 50000 ELSE 1 END'), ordered => true);

-- Sorted input is handed out early when its states swell.
SET enable_hashagg = off;
CALL same('SELECT many % 300, md5(swollen(id % 3 * 9000)), count(*) FROM docs WHERE id <= 1500 GROUP BY 1',
		  ordered => true, store => 'clustered', spills => false);
RESET enable_hashagg;

-- The same in workers, where the backlog and both forms go through the exchange.
CALL parallel_settings();
SET work_mem = '128kB';
SELECT format('CALL same(%L, exchange => true)', format('SELECT count(*), %s FROM docs GROUP BY %s', calls, sets))
FROM unnest(ARRAY['many', 'CUBE (url, few)']) sets,
	 unnest(ARRAY['md5(max(repeat(word, 300)))', 'count(DISTINCT repeat(url, 30)), count(DISTINCT id), min(url)']) calls \gexec
CALL generated(:ROW_COUNT);

-- Values join their groups once any process has refused one: few groups, some too many, or a large one among many.
SELECT format('CALL same(%L, exchange => true)', format('SELECT %s, count(*), %s FROM docs GROUP BY 1', key, calls))
FROM unnest(ARRAY['nullif(word, ''w1'')', 'id / 9 || word', 'CASE WHEN few > 1 THEN word ELSE body END', 'round(many % 700, 1)']) key,
	 unnest(ARRAY[
		'count(DISTINCT id), sum(amount)',
		'count(DISTINCT repeat(url, 30))',
		'count(DISTINCT url), sum(DISTINCT id / few) FILTER (WHERE few > 0), count(DISTINCT maybe)',
		'count(DISTINCT repeat(url, 30)) FILTER (WHERE maybe > 2), count(DISTINCT id)'
	 ]) calls \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT id, body, count(DISTINCT n), sum(DISTINCT n % 2) FROM docs, generate_series(1, 3) n GROUP BY id', exchange => true);

-- They follow a group that is refused again, and a rescan starts with no pages to reuse.
SET work_mem = '64kB';
SET groupvalues.debug_hash_bits = 2;
SELECT format('CALL same(%L, exchange => true, counts => %L)',
			  format('SELECT url, %s FROM docs GROUP BY url', calls), '$."Rows Spilled" > 0')
FROM unnest(ARRAY['count(DISTINCT id)', 'count(DISTINCT repeat(word, 300))', 'count(DISTINCT id), count(DISTINCT word)']) calls \gexec
CALL generated(:ROW_COUNT);
RESET groupvalues.debug_hash_bits;
SET enable_material = off;
CALL same('SELECT i, sum(n) FROM (VALUES (1), (2), (3)) v (i)
		   LEFT JOIN (SELECT count(DISTINCT id) AS n FROM docs GROUP BY body) s ON n <= i GROUP BY i', exchange => true);
RESET enable_material;

CALL finish();
