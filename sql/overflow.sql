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

-- Where the server sorts, states that grow after memory has run out are kept in a file.  Of equal values the same one wins.
CREATE TABLE growing AS
SELECT id, id % 300 AS k,
	   repeat(md5((id % 7)::text), CASE WHEN id > 600 AND id % 11 > 0 THEN id % 13 * id % 150 ELSE 0 END) || repeat(' ', id % 3) AS string,
	   CASE WHEN id <= 600 OR id % 7 < 3 THEN round(id / 7.0, id % 4)
			WHEN id % 997 = 0 THEN 'NaN' WHEN id % 499 = 0 THEN 'Infinity'
			WHEN id % 7 = 3 THEN 9e18 - id
			ELSE round((id % 9 - 4) * 10 ^ (id % 5 * 200)::numeric + 1 / 3::numeric(900, 800), 800 + id % 4) END AS number
FROM generate_series(1, 3000) id;
ANALYZE growing;
CREATE PROCEDURE check_growing(query text, exchange bool DEFAULT false) LANGUAGE plpgsql AS $$
BEGIN
	CALL same(query, exchange => exchange, counts => '$."States Written" > 0 && $."Disk Usage" > 0');
END $$;
SET work_mem = '128kB';
SELECT format('CALL check_growing(%L)', format('SELECT k, count(DISTINCT id %% 2), %s FROM growing GROUP BY %s', calls, sets))
FROM unnest(ARRAY['k', 'ROLLUP (k)']) sets,
	 unnest(ARRAY[
		'md5(max(string)), md5(min(string) FILTER (WHERE length(string) > 9))',
		'md5(rtrim(max(string::bpchar)))',
		'md5(trim_scale(min(number))::text), md5(trim_scale(max(number))::text)',
		'md5(sum(number)::text), md5(avg(number)::text)'
	 ]) calls \gexec
CALL generated(:ROW_COUNT);
\set grown 'SELECT k, count(DISTINCT id % 2) AS d, max(string) AS s, sum(number) AS n FROM growing GROUP BY k'
CALL check_growing(:'grown' || ' HAVING max(string) > ''a'' AND sum(number) > 0');
CALL check_growing(:'grown' || ' ORDER BY s DESC, k LIMIT 5');
CALL check_growing(format('SELECT max(s), md5(sum(n)::text), sum(d) FROM (%s) g WHERE n < 1e2000', :'grown'));
CALL check_growing(format('SELECT i, (SELECT sum(d) || max(md5(s)) || sum(n) FROM (%s) g) FROM (VALUES (0), (9)) v (i)',
						  replace(:'grown', 'GROUP BY', 'WHERE id > i GROUP BY')));
CALL same(replace(:'grown', 'sum(number)', 'sum(number / (id - 2990))'), error => '22012');
CALL expect(NOT has_temporary_files(), 'the states'' file goes with the query');

-- Ordinary states stay in a full table, and so do any that the server would hash.
CALL same('SELECT count(DISTINCT id), min(url), max(url), sum(amount / 3) FROM docs GROUP BY many % 900',
		  spills => true, counts => '$."States Written" == 0');
SET enable_sort = off;
CALL same('SELECT md5(max(string)) FROM growing GROUP BY k', counts => '$."States Written" == 0');
RESET enable_sort;

-- The server's own states cannot be written, so its sort stays unless their size is known.
CALL declined('SELECT count(DISTINCT few), stddev(amount) FROM docs GROUP BY word');
CALL same('SELECT count(DISTINCT few), stddev(amount::numeric(12, 3)) FROM docs GROUP BY word');
SET work_mem = '64kB';

-- In workers, the backlog and both forms go through the exchange.
CALL parallel_settings();
SET work_mem = '128kB';
SELECT format('CALL same(%L, exchange => true)', format('SELECT count(*), %s FROM docs GROUP BY %s', calls, sets))
FROM unnest(ARRAY['many', 'CUBE (url, few)']) sets,
	 unnest(ARRAY['md5(max(repeat(word, 300)))', 'count(DISTINCT repeat(url, 30)), count(DISTINCT id), min(url)']) calls \gexec
CALL generated(:ROW_COUNT);

CALL check_growing(:'grown', exchange => true);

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

-- Sorted runs take the pages that were read: merged more than once, read in part, rescanned, or left at an error.
\set sorted 'SELECT percentile_disc(0.1) WITHIN GROUP (ORDER BY id) AS n, md5(string_agg(DISTINCT body || id, NULL)) AS s'
\set sorted :sorted ' FROM docs GROUP BY CASE WHEN few > 0 THEN 0 ELSE id % 200 END'
CALL same(:'sorted', exchange => true, counts => '$."Rows Spilled" > 0');
CALL same(format('SELECT * FROM (VALUES (1), (2), (3)) v (i) LEFT JOIN (SELECT sum(n) AS n, max(s) FROM (%s) g) h ON n > i', :'sorted'),
		  exchange => true, counts => '$."Rows Spilled" > 0');
CALL same(:'sorted' || ' HAVING 1 / (1000 / count(*)) >= 0', error => '22012', exchange => true);
RESET enable_material;
CALL expect(NOT has_temporary_files(), 'the pool''s files go with the query');

CALL finish();
