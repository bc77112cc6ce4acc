\set ECHO none
-- Filtered scans beneath an aggregation whose parent is left to the server.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE FUNCTION sieves(query text) RETURNS int8 LANGUAGE sql AS $$
	SELECT count(*) FROM plan_nodes(collecting(query)) n WHERE n ->> 'Custom Plan Provider' = 'GroupValuesScan'
$$;
CREATE PROCEDURE sieved(query text, times int DEFAULT 1, error text DEFAULT NULL) LANGUAGE sql AS $$
	CALL compare(query, error => error);
	CALL expect(sieves(query) = times, format('%s scans are sieved: %s', times, query));
$$;
CREATE TABLE rows WITH (autovacuum_enabled = off) AS TABLE sample;
CREATE INDEX ON rows (many);
DELETE FROM rows WHERE id % 10 = 0 OR id BETWEEN 1000 AND 1300;
UPDATE rows SET word = 'changed' WHERE id % 9 = 0;
ANALYZE rows;

-- Under an aggregate that needs rows for a system column's sake, with each kind of output.
\set by_rows 'array_agg(amount ORDER BY ctid)'
SELECT format('CALL sieved(%L)', format('SELECT %s FROM rows r WHERE few = 3 AND word LIKE ''w1%%''', output))
FROM unnest(ARRAY[:'by_rows', 'array_agg(ctid ORDER BY id), array_agg(tableoid ORDER BY id)', 'array_agg(r ORDER BY id)']) output \gexec
CALL generated(:ROW_COUNT);
CALL sieved(format('SELECT upper(word), %s FROM rows WHERE maybe < 2 GROUP BY 1', :'by_rows'));
CALL sieved(format('SELECT %s FROM rows WHERE few > 9', :'by_rows'));
CALL sieved(format('SELECT %s FROM rows WHERE few NOT IN (SELECT generate_series(1, 5))', :'by_rows'));
CALL sieved(format('SELECT %s FROM rows WHERE 10 / few = 1', :'by_rows'), error => '22012');
CALL sieved(format('SELECT (SELECT %s FROM rows WHERE few = i) FROM generate_series(0, 3) i', :'by_rows'));

SET enable_seqscan = off;
SET enable_indexscan = off;
CALL sieved(format('SELECT %s FROM rows WHERE many < 3000 AND few = 3', :'by_rows'));
CALL sieved(format('SELECT (SELECT %s FROM rows WHERE many < i * 1000 AND few = 3) FROM generate_series(0, 3) i', :'by_rows'));
RESET enable_seqscan;
RESET enable_indexscan;

-- Under the server's own join, on both sides.  It may abandon its outer one.
SET enable_nestloop = off;
SET enable_mergejoin = off;
\set joined 'SELECT array_agg(a.id) FROM rows a JOIN sample b ON a.id = b.many WHERE '
CALL sieved(:'joined' || 'a.few < 5 AND b.word = ''w7''', 2);
CALL sieved(:'joined' || '1 / (a.id - 3) IS NOT NULL AND b.id < 0', 1);
CALL sieved(:'joined' || 'a.at::date IS NOT NULL AND b.word = ''w7''', 1);
RESET enable_nestloop;
RESET enable_mergejoin;

-- Not where a pipeline reads the scan, nothing aggregates, or the order of calls could show.
CALL sieved('SELECT count(*) FROM rows WHERE few = 3', 0);
CALL sieved('SELECT id, (SELECT count(*) FROM sample) FROM rows WHERE few = 3', 0);
CALL sieved(format('SELECT %s FROM rows WHERE few = 3 AND random() < 2', :'by_rows'), 0);
CALL sieved('SELECT array_agg(id ORDER BY id) FROM (SELECT id FROM rows WHERE 1 / (id - 5) <= 0 LIMIT 2) s', 0);
SET scratch.bound = 1;
CALL sieved($$SELECT array_agg(set_config('scratch.bound', (id % 3)::text, true) ORDER BY id)
			  FROM rows WHERE id = 1 OR few > current_setting('scratch.bound')::int$$, 0);

-- Nor, by default, where there is little to save.
RESET groupvalues.debug_force;
CALL sieved(format('SELECT %s FROM rows WHERE few = 3', :'by_rows'));
CALL sieved(format('SELECT %s FROM rows WHERE few <> 3', :'by_rows'), 0);
SET groupvalues.debug_force = on;

-- The scan keeps its counts.
SELECT n ->> 'Actual Rows' AS passed, n ->> 'Rows Removed by Filter' AS removed
FROM plan_nodes(format('SELECT %s FROM sample WHERE few = 3', :'by_rows'), run => true) n WHERE n ? 'Relation Name' \gset
CALL expect(:passed = 857 AND :removed = 5143, 'the counts of a sieved scan');

CALL parallel_settings();
SET enable_sort = on;
CALL sieved(format('SELECT word, %s FROM rows WHERE few = 3 GROUP BY 1', :'by_rows'));

CALL finish();
