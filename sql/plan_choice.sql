\set ECHO none
-- A plan of ours is not taken where wrong estimates could make it slower, or make it spill.
CALL default_settings();
CREATE SCHEMA scratch;
RESET groupvalues.debug_force;
RESET enable_sort;

CREATE TABLE events WITH (autovacuum_enabled = off) AS
SELECT i AS id, i / 10 AS run, i * 7919 % 4001 AS many, md5(i::text) AS tag,
	   CASE WHEN i <= 5 THEN i ELSE 0 END AS owner
FROM generate_series(1, 30000) i;
ALTER TABLE events ADD PRIMARY KEY (id);
CREATE INDEX ON events (run);
CREATE INDEX ON events (owner);
VACUUM ANALYZE events;

CREATE FUNCTION has_node(query text, type text) RETURNS bool LANGUAGE sql
	RETURN EXISTS (SELECT FROM plan_nodes(query) n WHERE n ->> 'Node Type' ^@ type);
CREATE FUNCTION hashes(query text) RETURNS bool LANGUAGE sql
	RETURN EXISTS (SELECT FROM our_nodes(query) n WHERE n ->> 'Key Store' NOT IN ('none', 'clustered'));

-- The planner calls this once each time that it plans a query.
CREATE TEMP SEQUENCE plannings;
CREATE FUNCTION counted(value int) RETURNS int LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
	AS $$BEGIN PERFORM nextval('pg_temp.plannings'); RETURN value; END$$;
CREATE FUNCTION times_planned(query text) RETURNS int8 LANGUAGE plpgsql AS $$
BEGIN
	PERFORM setval('plannings', 1);
	EXECUTE 'EXPLAIN ' || query;
	RETURN currval('plannings') - 1;
END $$;

-- A plan that stops at a LIMIT stays, however few rows are expected to pass its filter.
CALL declined('SELECT run, count(DISTINCT many) FROM events WHERE id + 0 = id GROUP BY 1 ORDER BY 1 LIMIT 100',
			  ordered => true);
CALL declined('SELECT run, count(DISTINCT many) FROM events GROUP BY 1 ORDER BY 1 LIMIT 2500', ordered => true);

-- Input that comes sorted is hashed only if it would fit with every row in a group of its own.
SET enable_seqscan = off;
\set streamed 'SELECT run, count(DISTINCT tag) FROM events GROUP BY 1 ORDER BY 1'
SELECT :SERVER_VERSION_NUM >= 160000 AS presorts \gset
\if :presorts
CALL same(:'streamed', ordered => true, store => 'single fixed', spills => false);
\else
CALL skip(1);
\endif
SET work_mem = '256kB';
SET temp_file_limit = 0;
CALL declined(:'streamed', ordered => true);
CALL same('SELECT run, count(*) FROM events GROUP BY 1 ORDER BY 1', ordered => true, store => 'clustered');
CALL expect(NOT hashes('SELECT id, count(*) FROM events GROUP BY ROLLUP (id)'), 'a rollup streams');
CALL expect(NOT hashes('SELECT DISTINCT id, run FROM events ORDER BY 1, 2'), 'DISTINCT streams');
RESET temp_file_limit;
CALL expect(has_node('SELECT count(DISTINCT id) FROM events', 'Aggregate') = :'presorts'::bool,
			'a presorted DISTINCT argument is left alone');
RESET enable_seqscan;

-- Where the server would sort, it spills too.
CALL same('SELECT many, count(DISTINCT tag) FROM events GROUP BY 1', store => 'single fixed', spills => true);
SET work_mem = '16MB';

-- A range of an index is not given up for the whole table, since it may be nearly empty.
SET random_page_cost = 1;
PREPARE ranged (int) AS SELECT run, count(DISTINCT tag) FROM events WHERE run > $1 GROUP BY 1;
SET plan_cache_mode = force_generic_plan;
CALL expect(NOT has_node('EXECUTE ranged (2990)', 'Seq Scan'), 'a range with a parameter');
RESET plan_cache_mode;
CALL expect(NOT has_node('SELECT run, count(DISTINCT tag) FROM events WHERE run > 300 GROUP BY 1', 'Seq Scan'),
			'a wide range');
RESET random_page_cost;

-- Workers are started only for work that is certain.
CALL parallel_settings();
SET parallel_setup_cost = 20;
SET parallel_tuple_cost = 0.1;
CALL expect(has_node('SELECT count(DISTINCT many) FROM events', 'Gather'), 'workers for a whole table');
CALL expect(NOT has_node('SELECT count(DISTINCT many) FROM events WHERE id > 20000', 'Gather'), 'none for a range');
CALL same('SELECT many % 7, count(DISTINCT tag) FROM events WHERE id > 20000 GROUP BY 1', store => 'single fixed');

-- A join is judged by the rows that it scans, though one is expected to come of it.
\set unmatched 'SELECT e.many, count(*) FROM events e LEFT JOIN sample s ON s.many = e.id WHERE s.id IS NULL GROUP BY 1'
CALL same(:'unmatched', source => 'batch join');
SET max_parallel_workers_per_gather = 0;
CALL same(:'unmatched', source => 'batch join');

-- Planning again has to pay.
CALL expect(times_planned('SELECT many, count(DISTINCT tag) FROM events WHERE id > counted(0) GROUP BY 1') = 2,
			'twice for a large saving');
CALL expect(times_planned('SELECT count(*) FROM events WHERE id > counted(0)') = 1, 'once with nothing to offer');
CALL expect(times_planned('SELECT count(DISTINCT many) FROM events WHERE id > (SELECT max(id) - counted(9) FROM events)') = 1,
			'once where the rows are a guess');
\set guessed 'SELECT count(DISTINCT many), sum(run) FROM events WHERE id > (SELECT max(id) - 5000 FROM events)'
CALL same(:'guessed');
CALL expect(NOT has_node(:'guessed', 'Sort'), 'nor is a Sort kept for what the node hashes');
SELECT string_agg(format('JOIN events e%s USING (id)', i), ' ') AS joins FROM generate_series(1, 6) i \gset
CALL expect(times_planned(format('SELECT e.many, count(DISTINCT e.tag) FROM events e %s WHERE e.id < counted(1500) GROUP BY 1',
								 :'joins')) = 1, 'once with many joins and few rows');

-- The server's merge join stops before the last run, whose code is no number.  A hash join would read it.
CREATE TABLE runs AS SELECT i AS run, CASE WHEN i < 3500 THEN i::text ELSE 'none' END AS code FROM generate_series(0, 3500) i;
ALTER TABLE runs ADD PRIMARY KEY (run);
VACUUM ANALYZE runs;
BEGIN;
SET LOCAL groupvalues.debug_force = on;
SET LOCAL random_page_cost = 1;
SET LOCAL enable_sort = off;
\set cast 'SELECT run, count(DISTINCT many) FROM events JOIN runs USING (run) WHERE code::int >= 0 GROUP BY 1'
CALL compare(:'cast');
CALL expect(has_node(:'cast', 'Merge Join'), 'a filter that can fail keeps its rows');
CALL expect(has_node(replace(:'cast', 'code::int >= 0', 'code IS NOT NULL'), 'Hash Join'), 'one that cannot leaves us free');
COMMIT;

-- A table that was tiny when it was analyzed may have grown.
CREATE TABLE grown WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 200) AS n;
ANALYZE grown;
CALL declined('SELECT n % 3, count(*) FROM grown GROUP BY 1');
INSERT INTO grown SELECT generate_series(1, 5000);
CALL same('SELECT n % 3, count(*) FROM grown GROUP BY 1');

-- A cached plan that keeps finding few rows leaves them to the server, and looks again now and then.
CREATE FUNCTION total(whose int) RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
	result int8;
BEGIN
	SELECT sum(many) INTO result FROM events WHERE owner = (SELECT whose);
	RETURN result;
END $$;
CREATE FUNCTION runs_of_node(whose int, calls int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
	expected int8 := (SELECT sum(many) FROM events WHERE owner = whose OR random() < 0);
BEGIN
	CALL start_trace();
	FOR i IN 1..calls LOOP
		ASSERT total(whose) = expected;
	END LOOP;
	RETURN jsonb_array_length(stop_trace());
END $$;
SET plan_cache_mode = force_generic_plan;
SET enable_seqscan = off;
CALL expect(runs_of_node(1, 5) = 5, 'a new plan has credit');
CALL expect(runs_of_node(1, 400) BETWEEN 3 AND 16, 'few rows are left to the server');
CALL expect(runs_of_node(0, 130) >= 25, 'many rows bring the node back');

-- Where the server would sort what an index finds, we hash.
SET enable_indexscan = off;
CALL expect(hashes('SELECT id / 100, sum(many) FROM events WHERE run < 600 GROUP BY 1 ORDER BY 1'), 'in place of a Sort');
RESET enable_indexscan;

-- Our plan ends in a Sort, which could run backwards.  The server's, which takes over, cannot.
CREATE TABLE visits AS
SELECT CASE WHEN i <= 30 THEN 1 ELSE 2 + i / 15000 END AS site, i % 7 AS kind, i % 1000 AS visitor FROM generate_series(1, 29999) i;
CREATE INDEX ON visits (site);
ANALYZE visits;
PREPARE visitors AS SELECT kind, count(DISTINCT visitor) FROM visits WHERE site = $1 GROUP BY 1 ORDER BY 1;
CALL expect(hashes('EXECUTE visitors(1)'), 'the cursor has a plan of ours');
CREATE FUNCTION step_back(whose int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	groups CURSOR FOR SELECT kind, count(DISTINCT visitor) FROM visits WHERE site = whose GROUP BY 1 ORDER BY 1;
	fetched record;
BEGIN
	OPEN groups;
	MOVE FORWARD 2 IN groups;
	FETCH PRIOR FROM groups INTO fetched;
	CLOSE groups;
	RETURN fetched;
EXCEPTION WHEN object_not_in_prerequisite_state THEN
	RETURN 'refused';
END $$;
CALL expect(rows_of('SELECT DISTINCT step_back(1) FROM generate_series(1, 20)') = '{(refused)}',
			'a cursor scrolls only if both plans can');

-- Where its workers would send up every row, ours aggregate them.
CALL default_settings();
CALL parallel_settings();
RESET groupvalues.debug_force;
RESET enable_sort;
SET parallel_tuple_cost = 0.001;
\set query 'SELECT tag, sum(many) FROM events WHERE many < 20 GROUP BY 1 ORDER BY 1'
CALL same(:'query', ordered => true, source => 'heap pages', exchange => true);

CALL finish();
