\set ECHO none
-- Which plan wins when nothing is forced.
CALL default_settings();
CREATE SCHEMA scratch;
RESET groupvalues.debug_force;
RESET enable_sort;

CREATE TABLE visits AS SELECT id * 5 + copy AS id, many, word, url, at FROM sample, generate_series(0, 4) copy;
ALTER TABLE visits ADD PRIMARY KEY (id);
VACUUM ANALYZE visits;

CALL same('SELECT word, count(*) FROM visits GROUP BY word');
CALL same('SELECT count(*), sum(many) FROM visits');

-- The server would sort these.
CALL same('SELECT count(DISTINCT many) FROM visits');
CALL same('SELECT word, count(DISTINCT url) FROM visits GROUP BY word');
CALL same($$SELECT date_trunc('day', at), count(*) FROM visits GROUP BY 1 ORDER BY 1$$, ordered => true,
		  source => 'heap pages');
CALL same('SELECT word, many, count(*) FROM visits GROUP BY ROLLUP (word, many)', source => 'heap pages');
CALL same('SELECT word, count(DISTINCT url) FROM visits WHERE many + 0 = many AND id + 0 = id GROUP BY word',
		  source => 'heap pages');

-- A time bucket is hashed even if a group for each timestamp would spill.
SET work_mem = '64kB';
CALL same($$SELECT date_trunc('day', at + id * interval '1 s'), count(*) FROM visits GROUP BY 1 ORDER BY 1$$,
		  ordered => true, store => 'single fixed');
SET work_mem = '16MB';

-- The server's plan is the better one.
CALL declined('SELECT id, count(*) FROM visits GROUP BY id ORDER BY id LIMIT 5', ordered => true);
CALL declined('SELECT min(id), max(id) FROM visits');
CALL declined('SELECT word, count(*) FROM visits WHERE id < 15 GROUP BY word');

-- Nothing hashes against the user's wish.
SET enable_hashagg = off;
CREATE FUNCTION hashes(query text) RETURNS bool LANGUAGE sql
	RETURN EXISTS (SELECT FROM our_nodes(query) n WHERE n ->> 'Key Store' NOT IN ('none', 'clustered'));
SELECT format('CALL expect(NOT hashes(%1$L), %1$L)', query)
FROM unnest(ARRAY['SELECT word, count(*) FROM visits GROUP BY word',
				  'SELECT word, count(DISTINCT url) FROM visits GROUP BY word',
				  'SELECT DISTINCT word FROM visits',
				  'SELECT word, count(*) FROM visits GROUP BY ROLLUP (word)']) query \gexec
CALL generated(:ROW_COUNT);
RESET enable_hashagg;

-- States that grow without bound stay in the sorted plan that the server chose.
SET work_mem = '64kB';
CALL expect(NOT hashes('SELECT url, array_agg(id) FROM visits GROUP BY url ORDER BY url'), 'array_agg stays sorted');

-- Groups that fit the server's memory are not sent through the exchange's files.
CREATE TABLE long_keys AS SELECT repeat(md5((i % 40000)::text), 4) AS key FROM generate_series(1, 160000) i;
ANALYZE long_keys;
SET work_mem = '16MB';
SET temp_file_limit = 0;
CALL parallel_settings();
CALL same('SELECT key, count(*) FROM long_keys GROUP BY 1 HAVING count(*) <> 4', exchange => false);
RESET temp_file_limit;

SET groupvalues.enabled = off;
SET groupvalues.debug_force = on;
CALL expect(NOT uses_node('SELECT word, count(DISTINCT url) FROM visits GROUP BY word'), 'off wins over forcing');

CALL finish();
