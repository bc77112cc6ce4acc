\set ECHO none
-- When a merge join or a nested loop gives way to batch hash joins, and when it must not.
CALL default_settings();
CREATE SCHEMA scratch;
RESET groupvalues.debug_force;
RESET enable_sort;

CREATE TABLE heads AS SELECT i AS id, i % 7 AS kind, i % 1000 AS rare FROM generate_series(1, 50000) i;
CREATE TABLE tails AS SELECT i AS id, i % 13 AS size FROM generate_series(1, 50000) i;
CREATE INDEX ON heads (id);
CREATE INDEX ON tails (id);
VACUUM ANALYZE heads, tails;

CREATE FUNCTION joins(query text) RETURNS text LANGUAGE sql
	RETURN (SELECT string_agg(n ->> 'Node Type', ', ') FROM plan_nodes(query) n WHERE n ? 'Join Type');
CREATE FUNCTION stock_joins(query text) RETURNS text LANGUAGE sql SET groupvalues.enabled = off
	RETURN joins(query);

CREATE PROCEDURE hashed(query text) LANGUAGE plpgsql AS $$
BEGIN
	CALL same(query, source => 'batch join');
	CALL expect(stock_joins(query) !~ 'Hash', 'the server does not hash: ' || query);
END $$;

CREATE PROCEDURE kept(query text, error text DEFAULT NULL) LANGUAGE plpgsql AS $$
BEGIN
	CALL compare(query, error => error);
	CALL expect(joins(query) = stock_joins(query) AND joins(query) !~ 'Hash', 'the join is kept: ' || query);
END $$;

-- With both tables in the order of their keys, and cheap indexes, the server merges.
SET random_page_cost = 0.5;
SET cpu_index_tuple_cost = 0;
SET cpu_operator_cost = 0.001;
\set merged 'SELECT kind, sum(size) FROM heads JOIN tails USING (id) GROUP BY 1'
CALL hashed(:'merged');
CALL hashed('SELECT count(size), sum(kind) FROM heads LEFT JOIN tails USING (id)');
CALL hashed('SELECT kind, count(DISTINCT size) FROM heads JOIN tails USING (id) GROUP BY 1');
CALL expect(current_setting('enable_mergejoin')::bool AND current_setting('enable_nestloop')::bool, 'settings are restored');

SET enable_hashjoin = off;
CALL kept(:'merged');
RESET enable_hashjoin;

-- The server would run the hash join.
CALL kept('SELECT kind, count(DISTINCT size::bit(4)) FROM heads JOIN tails USING (id) GROUP BY 1');
CALL kept('SELECT * FROM (SELECT count(*) FROM sample) s, (SELECT kind, size FROM heads JOIN tails USING (id) OFFSET 0) j');

-- The order of the rows would show.
CALL kept('SELECT md5(array_agg(size)::text), sum(kind) FROM heads JOIN tails USING (id)');

-- The merge would stop early.
CALL kept('SELECT id, sum(kind + size) FROM heads JOIN tails USING (id) GROUP BY 1 ORDER BY 1 LIMIT 10');
CALL kept('SELECT sum(kind), sum(size) FROM (SELECT * FROM heads JOIN tails USING (id) ORDER BY id LIMIT 10) s');

-- Lookups are not traded for a scan, since there may be few.
CALL kept('SELECT kind, sum(size) FROM heads JOIN tails USING (id) WHERE rare < 30 GROUP BY 1');

-- Even when forced, a condition that may fail meets no new rows.
SET groupvalues.debug_force = on;
CALL hashed('SELECT kind, sum(size) FROM heads JOIN tails USING (id) WHERE rare = 1 AND size <> 5 GROUP BY 1');
CALL kept('SELECT kind, sum(size) FROM heads JOIN tails USING (id) WHERE rare = 1 AND 1 / (tails.id - 2) < 9 GROUP BY 1');
RESET groupvalues.debug_force;

-- The first outer row is far off.  The search for it strides, and still counts each row once.
SET enable_nestloop = off;
SET enable_mergejoin = off;
\set late 'SELECT count(*), sum(kind) FROM heads LEFT JOIN sample ON few = kind AND sample.id < 3 WHERE rare > 700'
CALL same(:'late', source => 'batch join');
SELECT bool_or(n @> '{"Relation Name": "heads", "Actual Rows": 14950, "Rows Removed by Filter": 35050}') AS counted
FROM plan_nodes(:'late', run => true) n \gset
CALL expect(:'counted', 'rows are counted once');
RESET enable_nestloop;
RESET enable_mergejoin;

-- A merge of two indexes needs no temporary files.
SET work_mem = '256kB';
CALL kept(:'merged');

CALL finish();
