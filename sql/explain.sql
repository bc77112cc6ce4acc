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

-- So are a nested loop's parameters, wherever the node stands.
CREATE SCHEMA scratch;
CREATE TABLE indexed AS SELECT id, many FROM sample;
CREATE INDEX ON indexed (id);
CREATE FUNCTION opaque(int, int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1; END';
VACUUM ANALYZE indexed;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_memoize = off;
SET enable_bitmapscan = off;

CREATE PROCEDURE names(query text, expression text) LANGUAGE plpgsql AS $$
DECLARE
	plan text := (SELECT string_agg(n::text, '') FROM plan_nodes(query) n);
BEGIN
	CALL same(query);
	CALL expect(uses_node(query) AND plan !~ '\$\d' AND strpos(plan, expression) > 0, plan);
END $$;

CALL names('SELECT s.* FROM sample o, LATERAL (SELECT sum(opaque(i.id, o.few)) FROM indexed i
			WHERE i.id = o.id AND opaque(i.many, o.many) > 1) s', 'opaque(i.many, o.many)');
CALL names('SELECT s.* FROM sample o, LATERAL (SELECT count(*) FROM indexed i WHERE i.id = o.id
			GROUP BY ARRAY[i.many, o.many]) s', 'ARRAY[i.many, o.many]');
CALL names('SELECT s.* FROM sample o, LATERAL (SELECT sum(i.id + o.few), (SELECT i.many + 1) FROM indexed i
			WHERE i.id = o.id GROUP BY i.many) s', '(i.many + 1)');
CALL names('SELECT count(*) FROM sample o JOIN indexed i ON i.id = o.id AND opaque(i.many, o.many) > 1',
		   'opaque(i.many, o.many)');

-- Only what the user has disabled is marked so.  Servers before 18 mark nothing.
CREATE PROCEDURE marks(query text, node text) LANGUAGE plpgsql AS $$
DECLARE
	marked text[] := ARRAY(SELECT DISTINCT n ->> 'Node Type' FROM plan_nodes(query) n WHERE n @> '{"Disabled": true}');
	used bool := EXISTS (SELECT FROM plan_nodes(query) n WHERE n ->> 'Custom Plan Provider' = node);
BEGIN
	CALL expect(used AND marked = CASE WHEN current_setting('server_version_num')::int >= 180000
									   THEN '{Seq Scan}'::text[] ELSE '{}' END, format('%s in %s', marked, query));
END $$;

CALL default_settings();
RESET enable_sort;
SET enable_seqscan = off;
CALL marks('SELECT count(*) FROM sample GROUP BY few ORDER BY 1 LIMIT 3', 'GroupValuesAgg');
CALL marks('SELECT count(DISTINCT url) FROM sample GROUP BY few ORDER BY 1', 'GroupValuesAgg');
CALL marks('SELECT (SELECT count(*) FROM sample) UNION ALL SELECT sum(id) FROM sample', 'GroupValuesAgg');
CALL marks('SELECT count(*) FROM (SELECT FROM sample WHERE few = 1 ORDER BY id OFFSET 0) s', 'GroupValuesScan');
CALL marks('SELECT DISTINCT ON (few) id FROM sample ORDER BY few, url', 'GroupValuesFirsts');

CALL finish();
