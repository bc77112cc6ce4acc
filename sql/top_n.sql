\set ECHO none
-- Groups that ORDER BY ... LIMIT or HAVING would discard may be dropped early, but no others.
CALL default_settings();
CREATE SCHEMA scratch;
RESET enable_sort;

CALL same('SELECT url, count(*) FROM sample GROUP BY url ORDER BY 2 DESC, 1 LIMIT 10', ordered => true,
		  fields => '{"Top-N": 10}', counts => '$."Groups Dropped by Top-N" > 1000');

-- Without ties, and with the best groups last in their batch, exactly the others are dropped.
CALL same('SELECT id, count(*) FROM sample WHERE id <= 500 GROUP BY id ORDER BY id DESC LIMIT 7 OFFSET 3', ordered => true,
		  fields => '{"Top-N": 10, "Groups Dropped by Top-N": 490}');

-- Ties at the boundary, NULLs and NaNs, in memory and across spilled batches.
CREATE PROCEDURE check_orders(spills bool) LANGUAGE plpgsql AS $$
DECLARE
	value text;
	direction text;
	query text;
BEGIN
	FOREACH value IN ARRAY ARRAY['count(*)', 'sum(maybe)', 'min(i2)', 'sum(i8)', 'avg(maybe)', 'max(word)',
								 $x$max(CASE WHEN id % 900 = 0 THEN 'NaN' ELSE maybe * f8 END)$x$] LOOP
		FOREACH direction IN ARRAY ARRAY['', 'DESC', 'DESC NULLS LAST'] LOOP
			query := format('SELECT many, %s FROM sample WHERE many < 1800 GROUP BY many ORDER BY 2 %s', value, direction);
			CALL same(query || ', 1 LIMIT 7 OFFSET 5', ordered => true, spills => spills,
					  counts => '$."Groups Dropped by Top-N" > 100');
			CALL same(query || ' FETCH FIRST 3 ROWS WITH TIES', spills => spills, fields => '{"Top-N": 3}');
		END LOOP;
	END LOOP;
END $$;
CALL check_orders(spills => false);
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
CALL check_orders(spills => true);
RESET hash_mem_multiplier;
SET work_mem = '16MB';

\set ranked 'SELECT many, sum(id) FROM sample GROUP BY many'
SELECT format('CALL same(%L, ordered => true)', :'ranked' || ' ' || ending)
FROM unnest(ARRAY['ORDER BY 2, 1 LIMIT 5000', 'ORDER BY 2, 1 LIMIT NULL',
				  'ORDER BY 2, 1 OFFSET 3990', 'ORDER BY 2, 1 LIMIT (SELECT 4)', 'ORDER BY -sum(id), 1 LIMIT 4',
				  'ORDER BY 2, 1 LIMIT 9223372036854775807 OFFSET 3990', 'ORDER BY 1 DESC LIMIT 4',
				  'HAVING many % 2 = count(*) % 2 ORDER BY 2 DESC, 1 LIMIT 4',
				  'HAVING sum(id) < 5000 ORDER BY 2 DESC, 1 LIMIT 4']) ending \gexec
CALL generated(:ROW_COUNT);
CALL unreached(:'ranked' || ' ORDER BY 2, 1 LIMIT 0');
CALL unreached(:'ranked' || ' ORDER BY 2 LIMIT -1', error => '2201W');
CALL same('SELECT * FROM (VALUES (1), (9), (3)) p (n), LATERAL (' || :'ranked' || ' ORDER BY 2, 1 LIMIT n) s');
CALL same('SELECT * FROM (VALUES (900), (5400), (2700)) p (n),
		   LATERAL (SELECT many, sum(id) FROM sample GROUP BY many HAVING sum(id) > n ORDER BY 2, 1 LIMIT 3) s',
		  counts => '$."Groups Dropped by Top-N" > 3000');
CALL same('SELECT few, maybe, count(*) FROM sample GROUP BY CUBE (few, maybe) ORDER BY 3 DESC, 1, 2 LIMIT 9', ordered => true,
		  counts => '$."Groups Dropped by Top-N" > 0');
CALL same('SELECT word, count(DISTINCT many / 9) FROM sample GROUP BY word ORDER BY 2 DESC, 1 LIMIT 4', ordered => true,
		  counts => '$."Groups Dropped by Top-N" > 0');

-- Something between the aggregation and the limit needs every group.
CALL same('SELECT sum(id), count(*) OVER () FROM sample GROUP BY many ORDER BY 1 LIMIT 3', ordered => true);
CALL same('SELECT DISTINCT count(*) FROM sample GROUP BY many ORDER BY 1 LIMIT 2', ordered => true);
CALL same('SELECT sum(id), generate_series(1, many % 2) FROM sample GROUP BY many ORDER BY 1 LIMIT 9', ordered => true);
CALL same('SELECT * FROM (' || :'ranked' || ' ORDER BY 2, 1 OFFSET 0) s WHERE many % 50 = 0 LIMIT 3', ordered => true);

-- A group that loses still raises its error.
CALL same('SELECT 1 / (many - 77), sum(id) FROM sample GROUP BY many ORDER BY 2 LIMIT 1', error => '22012');
CALL same('SELECT many FROM sample GROUP BY many HAVING count(*) / (many - 77) < 5 ORDER BY sum(id) LIMIT 1',
		  error => '22012');
CALL same('SELECT many FROM sample GROUP BY many HAVING (max(url)::int IS NULL) AND count(*) > 9', error => 'any');
CALL same('SELECT many FROM sample GROUP BY many HAVING count(*) > 9 AND count(*) / (many - 77) < 5');
\set overflowing 'SELECT few, sum(CASE few WHEN 3 THEN 9e131071 END) FROM sample WHERE id < 30 GROUP BY few'
CALL same(:'overflowing' || ' ORDER BY min(id) LIMIT 1', error => '22003');
CALL same(:'overflowing' || ' HAVING count(*) > 99', error => '22003');

-- Comparisons in HAVING, either way round and across types.  A group that is not returned is dropped in its batch.
CREATE PROCEDURE check_having(test text) LANGUAGE plpgsql AS $$
DECLARE
	query text := 'SELECT many FROM sample WHERE many < 500 GROUP BY many HAVING ' || test;
BEGIN
	CALL same(query, fields => jsonb_build_object('Groups Dropped by Batch Filter', 500 - cardinality(stock_rows_of(query))));
END $$;
SELECT format('CALL check_having(%L)', format(test, op))
FROM unnest(ARRAY['count(*) %s 1', '5 %s sum(maybe)', 'min(i2) %s 70000', 'avg(maybe) %s 4.5',
				  'max(f8) %s 0', 'count(*) %s (SELECT NULL::int)']) test,
	 unnest('{=, <>, <, <=, >, >=}'::text[]) op \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT many FROM sample GROUP BY many HAVING sum(maybe) > 4.5');
CALL expect(field('SELECT many FROM sample GROUP BY many HAVING count(*) > 1', 'Rows Removed by Filter')::numeric = 2002,
			'groups that never became tuples count as removed');

CALL finish();
