-- What EXPLAIN shows.
CALL default_settings();
RESET enable_sort;
\pset format unaligned
\pset tuples_only on

EXPLAIN (COSTS OFF)
SELECT word, count(*) FROM sample WHERE few > 1 GROUP BY word HAVING sum(id) > 5 ORDER BY 2 LIMIT 3;

EXPLAIN (COSTS OFF)
SELECT count(DISTINCT url) FROM (SELECT * FROM sample LIMIT 10) s;

EXPLAIN (COSTS OFF)
SELECT few, word, count(*) FROM sample GROUP BY ROLLUP (few, word);

-- VERBOSE names whatever has no kernel.
EXPLAIN (COSTS OFF, VERBOSE)
SELECT ARRAY[few], sum(gcd(id, 6) + 1), string_agg(word, ',') FROM sample WHERE md5(url) < 'a' GROUP BY 1;

CALL parallel_settings();
EXPLAIN (COSTS OFF) SELECT few, sum(id) FROM sample GROUP BY few;
EXPLAIN (COSTS OFF) SELECT few, count(DISTINCT url) FROM sample GROUP BY few;

-- Measurements vary, and so do the server's own fields between versions.
CREATE FUNCTION our_lines(options text, query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	output text;
BEGIN
	FOR output IN EXECUTE format('EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, %s) %s', options, query) LOOP
		RETURN QUERY
		SELECT regexp_replace(trim(line), '(Batches|Usage)(\W+)\d+', '\1\2N', 'g')
		FROM string_to_table(output, E'\n') line
		WHERE line ~ 'Provider|Group.Key|Key.Store|Source|Batches|Usage|Filter|Groups [DIi]|Launched';
	END LOOP;
END $$;

CALL default_settings();
SET work_mem = '64kB';
\set query 'SELECT url FROM sample GROUP BY url HAVING count(*) > 1'
SELECT our_lines('FORMAT TEXT', :'query');
SELECT our_lines('FORMAT JSON', :'query');
SELECT our_lines('FORMAT YAML', :'query');
SELECT our_lines('FORMAT XML', :'query');

-- A node that never ran has no measurements.
SELECT our_lines('FORMAT TEXT', :'query' || ' LIMIT 0');

-- VERBOSE adds the counters that are not zero.
SET work_mem = '16MB';
RESET enable_sort;
SELECT our_lines('VERBOSE', 'SELECT id FROM sample WHERE id <= 500 GROUP BY id HAVING sum(id) > 100 ORDER BY id DESC LIMIT 3');

-- Workers have lines of their own, and the counters are their totals.
CALL parallel_settings();
SET parallel_leader_participation = off;
\set query 'SELECT url, many, count(*) FROM sample GROUP BY 1, 2'
SELECT our_lines('FORMAT TEXT', :'query');
CALL expect(field(:'query', 'Rows Exchanged')::int = 6000, 'rows sent by all workers');
CALL expect(field(:'query', 'Worker Usage')::jsonb @> '[{"Worker Number": 0}, {"Worker Number": 1}]', 'both workers');
CALL default_settings();
DROP FUNCTION our_lines;

-- The arguments of a subquery in the select list are named as without the node.
SELECT n -> 'Output'
FROM plan_nodes('SELECT (SELECT s.word || max(s.many)) FROM sample s GROUP BY few, word') n
WHERE n ->> 'Node Type' = 'Result';

CALL finish();
