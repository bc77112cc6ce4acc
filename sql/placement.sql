\set ECHO none
-- The node wherever an aggregation can stand, and whatever it has to compute after grouping.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE VIEW totals AS SELECT few, count(*) AS n, sum(f8) AS total FROM sample GROUP BY few;

CALL same('SELECT * FROM totals WHERE n > 857');
CALL same('SELECT * FROM totals a JOIN totals b ON a.few = b.few + 1');
CALL same('WITH t AS MATERIALIZED (SELECT * FROM totals) SELECT * FROM t a, t b');
CALL same('SELECT * FROM totals UNION ALL SELECT maybe, count(*), 0 FROM sample GROUP BY maybe');
CALL same('SELECT few FROM totals EXCEPT SELECT 3');
CALL same('SELECT i, (SELECT max(many) FROM sample) FROM generate_series(1, 3) i');
CALL same('SELECT i FROM generate_series(850, 860) i WHERE i NOT IN (SELECT n FROM totals)');
CALL same('SELECT few, rank() OVER (ORDER BY sum(id)), sum(count(*)) OVER () FROM sample GROUP BY few');
CALL same('SELECT few, generate_series(1, count(*) / 400) FROM sample GROUP BY few');
CALL same('SELECT generate_series(1, few), count(*) FROM sample GROUP BY 1');
CALL same('WITH RECURSIVE r (n) AS (SELECT 0 UNION ALL SELECT few + 1 FROM r, totals WHERE few = r.n) TABLE r');
CALL same('SELECT FROM sample GROUP BY few');

-- The inner side of a merge join is marked and restored.
RESET enable_sort;
SET enable_hashjoin = off;
SET enable_nestloop = off;
CALL same('SELECT i, n FROM generate_series(1, 30) i JOIN totals ON few = i % 5');
CALL default_settings();

-- HAVING comes before the select list, and groups that are not fetched are not finished.
CALL same('SELECT few, 1 / sum(few) FROM sample GROUP BY few HAVING sum(few) <> 0');
CALL same('SELECT few, 1 / sum(few) FROM sample GROUP BY few', error => '22012');
CALL same('SELECT few FROM sample GROUP BY few HAVING count(*) < 0');
CALL same('SELECT count(*) FROM sample HAVING count(*) < 0');
CALL same('SELECT few FROM sample GROUP BY few HAVING sum(id) > (SELECT avg(id) * 857 FROM sample)');
CALL same('SELECT few, (SELECT count(*) FROM generate_series(few, max(s.maybe))) FROM sample s GROUP BY few');
CALL same('SELECT few FROM sample s GROUP BY few HAVING EXISTS (SELECT WHERE min(s.id) > few OFFSET 0)');
CALL same('SELECT few, random() < 2 FROM sample GROUP BY few HAVING sum(id) > random()');

-- Empty input gives a row only without GROUP BY, even if the planner has removed every key.
CALL same('SELECT few, count(*) FROM sample WHERE id < 0 GROUP BY few');
CALL same('SELECT count(*), sum(id), avg(f8), min(word), array_agg(id) FROM sample WHERE id < 0', store => 'none');
CALL same('SELECT few, count(*) FROM sample WHERE few = 99 GROUP BY few');
CALL same('SELECT few, count(*) FROM sample WHERE few = 2 GROUP BY few');

-- Columns that depend on the primary key are carried along, even without an equality operator.
CREATE TABLE owners (id int PRIMARY KEY, name text, home point, notes json);
INSERT INTO owners SELECT i, nullif(repeat('n', i * 900), ''), point(i, i), to_json(i) FROM generate_series(0, 6) i;
SET enable_indexscan = off;
CALL same('SELECT o.*, sum(s.id) FROM owners o JOIN sample s ON s.few = o.id GROUP BY o.id');
CALL same('SELECT o.id, o.name, count(*) FROM owners o GROUP BY o.id, o.name HAVING count(*) < o.home[0]');
CALL same('SELECT o.id, (SELECT length(o.name)) FROM owners o GROUP BY o.id');
CALL same('SELECT o, o.ctid FROM owners o GROUP BY o.id');
RESET enable_indexscan;

-- A semijoin made unique by an aggregation, across types.
SET enable_hashjoin = off;
SET enable_mergejoin = off;
CALL same('SELECT id FROM owners WHERE id IN (SELECT i2 FROM sample)');
CALL default_settings();

-- Rescans: a parameter in each place that it can have, and in none.
SELECT format('CALL same(%L)',
			  format('SELECT * FROM (VALUES (2), (2), (NULL), (5), (9000)) p (n), LATERAL (%s OFFSET 0) s', query))
FROM unnest(ARRAY[
	'SELECT few, sum(id) FROM sample WHERE id > n GROUP BY few',
	'SELECT few, sum(id * n) FROM sample GROUP BY few',
	'SELECT few, count(*) FILTER (WHERE maybe < n) FROM sample GROUP BY few',
	'SELECT few / n, count(*) FROM sample GROUP BY 1',
	'SELECT few, sum(id) + n FROM sample GROUP BY few',
	'SELECT few FROM sample GROUP BY few HAVING min(id) > n',
	'SELECT sum(id + n), max(word || n) FROM sample',
	'SELECT sum(id) + n FROM sample',
	'SELECT few, sum(id + (SELECT n)) FROM sample GROUP BY few',
	'SELECT few, count(*) FROM sample WHERE maybe = (SELECT n + 1) GROUP BY few',
	'SELECT few, count(DISTINCT maybe / n) FROM sample GROUP BY few ORDER BY 2',
	'SELECT few, sum(id * n) FROM sample GROUP BY ROLLUP (few)',
	'SELECT count(*) FROM (SELECT many FROM sample GROUP BY many LIMIT n) l',
	'SELECT few, string_agg(word, n::text) FROM (SELECT * FROM sample LIMIT n) l GROUP BY few'
]) query \gexec
CALL generated(:ROW_COUNT);

-- With no parameter, the groups are made once.
SET enable_material = off;
CALL same('SELECT * FROM generate_series(1, 3) i LEFT JOIN totals ON few > i', fields => '{"Groups Indexed Directly": 7}');
CALL same('SELECT * FROM generate_series(1, 3) i
		   LEFT JOIN (SELECT few, avg(amount), array_agg(maybe) FROM sample GROUP BY few) t ON few > i');
RESET enable_material;

-- Prepared statements, whose cached plans follow the setting.
SET plan_cache_mode = force_generic_plan;
PREPARE report (int, text) AS SELECT few, sum(id + $1) FROM sample WHERE word <> $2 GROUP BY few;
SELECT format($$CALL expect(our_rows_of(%1$L) = stock_rows_of(%1$L), %1$L)$$, 'EXECUTE report ' || arguments)
FROM unnest(ARRAY[$$(1, 'w1')$$, $$(2, 'w2')$$, $$(NULL, 'w2')$$, '(1, NULL)']) arguments \gexec
CALL generated(:ROW_COUNT);
CALL expect(uses_node($$EXECUTE report (1, '')$$), 'a prepared statement has the node');
SET groupvalues.enabled = off;
CALL expect(NOT uses_node($$EXECUTE report (1, '')$$), 'switching off reaches a cached plan');
SET groupvalues.enabled = on;
CALL expect(uses_node($$EXECUTE report (1, '')$$), 'switching on reaches a cached plan');

-- A cached plan sees the memory setting of each execution.
PREPARE wide AS SELECT url, count(*) FROM sample GROUP BY url;
CALL expect(field('EXECUTE wide', 'Disk Usage')::int = 0, 'no spill at first');
SET work_mem = '64kB';
CALL expect(field('EXECUTE wide', 'Disk Usage')::int > 0, 'a spill once work_mem is lowered');

-- Cursors: fetched in parts, two at once, backwards, and after their transaction.
BEGIN;
CALL start_trace();
DECLARE one CURSOR FOR SELECT url, count(*) FROM sample GROUP BY url;
DECLARE two SCROLL CURSOR WITH HOLD FOR SELECT url, count(*) FROM sample GROUP BY url;
DECLARE abandoned CURSOR FOR SELECT url, count(*) FROM sample GROUP BY url;
CREATE TABLE fetched AS SELECT unnest(rows_of('FETCH 10 FROM one')) AS r;
MOVE 2000 IN two;
MOVE 1 IN abandoned;
SELECT count(*) AS spilling FROM traced_nodes() n WHERE n @> '{"Spills": true}' \gset
CALL expect(:spilling = 3, 'each cursor has a node that spills');
INSERT INTO fetched SELECT unnest(rows_of('FETCH ALL FROM one'));
CALL expect(rows_of('SELECT r::text FROM fetched') =
			stock_rows_of('SELECT (url, count(*))::text FROM sample GROUP BY url'), 'a cursor fetched in parts');
CALL expect(cardinality(rows_of('FETCH ALL FROM one')) = 0, 'a finished cursor stays finished');
CALL expect(cardinality(rows_of('FETCH BACKWARD ALL FROM two')) = 1999, 'a cursor fetched backwards');
COMMIT;
CALL expect(rows_of('FETCH ALL FROM two') = stock_rows_of('EXECUTE wide'), 'a held cursor');
CLOSE two;
CALL default_settings();

-- Functions that aggregate, called from within an aggregation.
CREATE FUNCTION groups_below(n int) RETURNS int8 LANGUAGE sql STABLE
	AS 'SELECT count(*) FROM (SELECT FROM generate_series(1, n) i GROUP BY i % 4) s';
CREATE FUNCTION triangle(n int) RETURNS int8 LANGUAGE plpgsql STABLE AS $$
BEGIN
	RETURN (SELECT coalesce(sum(i), 0) FROM generate_series(1, n) i);
END $$;
CALL same('SELECT groups_below(few), sum(triangle(maybe)), triangle(max(few)) FROM sample WHERE id < 300 GROUP BY 1');
SELECT count(*) AS nodes FROM traced_nodes() \gset
CALL expect(:nodes = 4, 'the functions have the node too');

-- Statements that write.
CALL start_trace();
CREATE TABLE summary AS SELECT * FROM totals;
CREATE MATERIALIZED VIEW stored AS SELECT * FROM totals;
CALL expect(jsonb_array_length(stop_trace()) = 2, 'both ran the node');
CALL expect(rows_of('TABLE summary') = stock_rows_of('TABLE totals'), 'CREATE TABLE AS');
CALL expect(rows_of('TABLE stored') = stock_rows_of('TABLE totals'), 'a materialized view');
CALL start_trace();
INSERT INTO summary SELECT few, sum(n), 0 FROM summary GROUP BY few;
UPDATE summary SET n = s.n FROM (SELECT few, sum(n) AS n FROM summary GROUP BY few) s WHERE s.few = summary.few;
CALL expect(jsonb_array_length(stop_trace()) = 2, 'INSERT and UPDATE ran the node');
CALL expect(rows_of('SELECT few, n FROM summary') = stock_rows_of('SELECT few, n * 2 FROM totals, generate_series(1, 2)'),
			'a statement does not see its own rows');

CALL finish();
