\set ECHO none
-- One aggregation, a subquery scan or a sort, as the input of another.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE PROCEDURE in_batches(query text, error text DEFAULT NULL) LANGUAGE sql
	AS $$CALL same(query, error => error, counts => '$."Groups Passed in Batches" > 0')$$;
CREATE PROCEDURE in_rows(query text, error text DEFAULT NULL) LANGUAGE sql AS $$
	CALL same(query, error => error);
	CALL expect(NOT node_ran(counts => '$."Groups Passed in Batches" > 0'), 'by rows: ' || query);
$$;

CALL in_batches('SELECT n, count(*) FROM (SELECT many, count(*) n FROM sample GROUP BY 1) s GROUP BY 1');
CALL in_batches('SELECT count(*) FROM (SELECT DISTINCT url FROM sample) s');
CALL in_batches('SELECT max(n), min(w) FROM (SELECT count(*) n, max(word) w FROM sample WHERE id < 0) s');
CALL in_batches('SELECT maybe, sum(a), sum(f), max(w), max(t), max(length(list)), count(b)
				 FROM (SELECT maybe, url, avg(amount) a, stddev(f8) f, min(word) w, url || count(*) t,
							  string_agg(word, '','') list, bool_or(nullif(few, 1) > 3) b
					   FROM sample GROUP BY 1, 2) s GROUP BY 1');
CALL in_batches('SELECT sum(c), count(*) FROM (SELECT n, count(*) c FROM (SELECT sum(few) n FROM sample GROUP BY many) s GROUP BY 1) t');
CALL in_batches('SELECT sum(n) FROM (SELECT count(DISTINCT word) n FROM sample GROUP BY few) s');

-- HAVING, and the errors of the groups that it lets through.
CALL in_batches('SELECT count(*), sum(10 / n) FROM (SELECT sum(few) n FROM sample GROUP BY many
												   HAVING sum(few) > 0 AND many % 3 = 0) s');
CALL in_batches('SELECT sum(q) FROM (SELECT 10 / sum(few) q FROM sample GROUP BY many HAVING sum(few) <> 0) s');
CALL in_batches('SELECT count(*) FROM (SELECT many FROM sample GROUP BY many HAVING count(*) > 9) s');
CALL in_batches('SELECT sum(q) FROM (SELECT 10 / sum(few) q FROM sample GROUP BY many) s', error => '22012');
CALL in_batches('SELECT count(*) FROM (SELECT many FROM sample GROUP BY many
									   HAVING sum(few) > (SELECT count(*) FROM generate_series(1, many % 9))) s');

-- As either side of a join, which may stop at the first group.
SET enable_nestloop = off;
SET enable_mergejoin = off;
CALL in_batches('SELECT few, count(*) FROM sample JOIN (SELECT many, avg(amount) usual FROM sample GROUP BY 1) u USING (many)
				 WHERE amount > usual GROUP BY 1');
CALL in_batches('SELECT count(*), sum(n) FROM (SELECT id, sum(few) n FROM sample GROUP BY 1) u LEFT JOIN sample s ON s.id = u.id AND s.few = 1');
CALL same('SELECT sum(q) FROM (SELECT id, 1 / (max(id) - 3000) q FROM sample GROUP BY 1 OFFSET 0) u
		   JOIN (SELECT id FROM sample WHERE id + 0 < 0 AND few = 1) s USING (id)');
RESET enable_nestloop;
RESET enable_mergejoin;

-- Rescans, with and without new input, and several tablefuls.
CALL in_batches('SELECT (SELECT sum(n) FROM (SELECT count(*) n FROM sample WHERE few < i GROUP BY many) s) FROM generate_series(0, 3) i');
CALL in_batches('SELECT (SELECT sum(n * i) FROM (SELECT count(*) n FROM sample GROUP BY many HAVING min(few) < i) s) FROM generate_series(0, 3) i');
SET work_mem = '64kB';
CALL same('SELECT n, count(*), max(url) FROM (SELECT url, count(*) n FROM sample GROUP BY 1) s GROUP BY 1',
		  spills => true, counts => '$."Groups Passed in Batches" == 3001');
CALL same('SELECT sum(length(list)), count(*) FROM (SELECT string_agg(repeat(url, 40), '''') list FROM sample GROUP BY many) s',
		  spills => true, counts => '$."Groups Passed in Batches" == 4001');
SET work_mem = '16MB';

-- What stays with the node's own output.
CREATE AGGREGATE total(int) (sfunc = int4pl, stype = int);
CALL in_rows('SELECT max(n) FROM (SELECT total(few) n FROM sample GROUP BY many) s');
CALL in_rows('SELECT max(n), count(few) FROM (SELECT few, count(*) n FROM sample GROUP BY ROLLUP (few)) s');
CALL in_rows('SELECT count(*) FROM (SELECT many FROM sample GROUP BY many HAVING count(*) > random() * 0.5) s');

-- A subquery scan keeps its place under a security barrier, and in a branch that has a filter.
CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM sample WHERE few <> 0;
CALL same('SELECT word, sum(amount * 2), count(maybe) FROM guarded WHERE 10 / few > 2 GROUP BY 1', source => 'heap pages');
CALL same('SELECT count(*) FROM guarded WHERE 10 / (few - 1) > 2', error => '22012', source => 'heap pages');
CALL same('SELECT k, sum(v) FROM (SELECT few::int8 k, amount v FROM sample WHERE id % 2 = 0
								  UNION ALL SELECT maybe, id FROM sample WHERE word > ''w3'') u GROUP BY 1', source => 'heap pages');
CALL same('SELECT (SELECT sum(x) FROM (SELECT id, maybe + i x FROM sample OFFSET 0) s WHERE id % 3 = i) FROM generate_series(0, 3) i',
		  source => 'heap pages');
CALL same('SELECT max(s::text) FROM (SELECT few, word FROM sample OFFSET 0) s', source => 'child plan');

-- A Sort that the server runs reads the join beneath it in batches.
SET enable_hashagg = off;
SET enable_sort = on;
SET enable_nestloop = off;
SET enable_mergejoin = off;
\set joined 'FROM sample a LEFT JOIN sample b ON a.id = b.many'
CALL same('SELECT b.url, a.maybe, sum(a.amount), count(b.token) ' || :'joined' || ' GROUP BY 1, 2', ordered => true,
		  store => 'clustered', source => 'batch join');
CALL same('SELECT b.word, count(*) ' || :'joined' || ' WHERE a.few + b.few > 0 GROUP BY 1', store => 'clustered', source => 'batch join');
CALL same('SELECT 1 / b.few, count(*) ' || :'joined' || ' GROUP BY 1', error => '22012', source => 'batch join');
CALL same('SELECT (SELECT sum(x) FROM (SELECT b.few x ' || :'joined' || ' AND b.few < i ORDER BY a.url) s) FROM generate_series(0, 3) i',
		  source => 'batch join');
CALL same('SELECT (SELECT sum(x + i) FROM (SELECT b.few x ' || :'joined' || ' ORDER BY a.url) s) FROM generate_series(0, 3) i',
		  source => 'batch join');
CALL default_settings();

-- The counts of the nodes that were bypassed.
CREATE FUNCTION counts_of(query text) RETURNS text[] LANGUAGE sql AS $$
	SELECT ARRAY(SELECT concat_ws(' ', n ->> 'Actual Rows', n ->> 'Actual Loops', n ->> 'Rows Removed by Filter')
				 FROM plan_nodes(query, run => true) n)
$$;
\set query 'SELECT count(*) FROM (SELECT sum(few) n FROM sample GROUP BY many HAVING sum(few) > 2 OFFSET 0) s WHERE n % 2 = 0'
CALL in_batches(:'query');
SELECT counts_of(:'query') AS ours \gset
SET groupvalues.enabled = off;
CALL expect(counts_of(:'query') = :'ours', 'row counts');
RESET groupvalues.enabled;

CALL parallel_settings();
CALL in_batches('SELECT n, count(*) FROM (SELECT few, count(*) n FROM sample GROUP BY 1) s GROUP BY 1');
CALL same('SELECT n, count(*) FROM (SELECT many, count(DISTINCT few) n FROM sample GROUP BY 1) s GROUP BY 1');

CALL finish();
