\set ECHO none
-- A failure at any reservation, allocation or spill write is a clean error, and nothing leaks.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE FUNCTION memory_in_use() RETURNS int8 LANGUAGE plpgsql SET groupvalues.enabled = off AS $$
BEGIN
	RETURN (SELECT sum(used_bytes) FROM pg_backend_memory_contexts);
END $$;

-- Fails each point in turn, until the query gets through with the right rows.
CREATE PROCEDURE fail_everywhere(query text, spills bool DEFAULT false) LANGUAGE plpgsql AS $$
DECLARE
	expected text[] := stock_rows_of(query);
	result record;
	point int := 0;
	wrote bool := false;
	before int8;
BEGIN
	LOOP
		-- Late points are the same few, met again for each spilled partition.
		point := point + 1 + point / 100 * 7;
		PERFORM set_config('groupvalues.debug_fail_at', point::text, false);
		result := outcome(query);
		RESET groupvalues.debug_fail_at;
		EXIT WHEN result.state IS DISTINCT FROM '53000';
		wrote := wrote OR result.message LIKE '%spill write';
		COMMIT;
		before := coalesce(before, memory_in_use());
	END LOOP;
	CALL expect(point > 1, 'something failed in ' || query);
	CALL expect(wrote = spills, 'a spill write failed, if there is one, in ' || query);
	CALL expect(result.rows = expected, format('rows and not "%s" from %s', result.message, query));
	CALL expect(NOT has_temporary_files(), 'no file is left by ' || query);
	result := NULL;
	CALL expect(memory_in_use() < before + 500000, 'no memory is left by ' || query);
END $$;

CREATE TABLE small AS SELECT * FROM sample WHERE id <= 1200;
ANALYZE small;

CALL fail_everywhere('SELECT many, sum(amount), min(url), array_agg(id) FROM small GROUP BY many');
CALL fail_everywhere('SELECT count(DISTINCT url), avg(id) FROM (SELECT * FROM small OFFSET 0) s');
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
CALL fail_everywhere('SELECT url, sum(f8) FROM small GROUP BY url', spills => true);
CALL fail_everywhere('SELECT word, amount, count(DISTINCT few) FROM small GROUP BY 1, 2', spills => true);
CALL fail_everywhere('SELECT token, few, count(*) FROM small GROUP BY ROLLUP (token, few)', spills => true);
SET enable_mergejoin = off;
SET enable_nestloop = off;
CALL fail_everywhere('SELECT count(*), max(a.url), max(b.url) FROM small a FULL JOIN small b USING (token)', spills => true);

-- Each process counts for itself, so which one fails is a matter of chance, unless the leader only waits.
CREATE PROCEDURE fail_in_parallel(query text) LANGUAGE plpgsql AS $$
DECLARE
	expected text[] := stock_rows_of(query);
	result record;
	failures int := 0;
	exchanging int := 0;
BEGIN
	FOR step IN 1 .. 15 LOOP
		PERFORM set_config('groupvalues.debug_fail_at', (step * step)::text, false);
		CALL start_trace();
		result := outcome(query);
		RESET groupvalues.debug_fail_at;
		CALL expect(result.state = '53000' OR result.rows = expected, format('point %s: %s', step * step, result.message));
		IF result.state = '53000' THEN
			failures := failures + node_ran('{"Parallel Aware": true}')::int;
			exchanging := exchanging + node_ran(counts => '$."Rows Exchanged" > 0 || $."Rows Spilled by Joins" > 0')::int;
		END IF;
	END LOOP;
	CALL expect(failures >= 5 AND exchanging > 0, format('%s failures, %s with rows in the exchange', failures, exchanging));
	CALL expect(NOT has_temporary_files(), 'no shared file is left');
	CALL same(query, exchange => true, fields => '{"Workers": 2}');
END $$;
CALL parallel_settings();
CALL fail_in_parallel('SELECT many, count(DISTINCT url) FROM sample GROUP BY many');
SET parallel_leader_participation = off;
CALL fail_in_parallel('SELECT many, count(DISTINCT url) FROM sample GROUP BY many');
CALL fail_in_parallel('SELECT a.many, count(DISTINCT b.url) FROM sample a JOIN sample b USING (id) GROUP BY 1');
CALL default_settings();

-- Memory stays flat over many executions and rescans.  A leak of 8 bytes each time would show.
CREATE TABLE tiny AS SELECT * FROM sample WHERE id <= 5;
CREATE FUNCTION growth_over_executions() RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
	before int8;
BEGIN
	FOR i IN 1 .. 10100 LOOP
		PERFORM word, few, sum(amount), max(url), array_agg(id) FROM tiny WHERE f8 > -999 GROUP BY 1, 2;
		IF i IN (99, 100) THEN
			before := memory_in_use();
		END IF;
	END LOOP;
	RETURN memory_in_use() - before;
END $$;
CALL expect(growth_over_executions() < 60000, 'memory is flat over executions');

-- The query is rescanned with a new n each time, and memory is measured from inside the statement.
CREATE PROCEDURE check_rescans(query text, times int DEFAULT 10000) LANGUAGE plpgsql AS $$
DECLARE
	statement text := format(
		'SELECT ARRAY(SELECT memory_in_use() FROM (SELECT generate_series(1, %1$s)) p (n)
					  WHERE CASE WHEN (SELECT count(s) FROM (%2$s) s) >= 0 THEN n IN (%1$s / 10, %1$s) END)',
		times, query);
	sizes int8[];
BEGIN
	EXECUTE statement INTO sizes;
	CALL expect(uses_node(statement) AND sizes[2] - sizes[1] < 60000, format('%s is flat for %s', sizes, query));
END $$;
CALL check_rescans('SELECT few, sum(amount + n), max(url || n), array_agg(id) FROM tiny GROUP BY 1');
CALL check_rescans($$SELECT url, amount, count(DISTINCT word) FROM tiny WHERE word <> 'w' || n GROUP BY 1, 2$$);
CALL check_rescans('SELECT word, avg(id) FROM (SELECT * FROM tiny LIMIT n) t GROUP BY ROLLUP (word)');
CALL check_rescans('SELECT word, avg(amount) + n FROM tiny GROUP BY word');
SET enable_nestloop = off;
SET enable_mergejoin = off;
CALL check_rescans('SELECT count(*), max(b.url) FROM tiny a FULL JOIN (SELECT * FROM tiny WHERE id <> n) b USING (word)');
SET work_mem = '64kB';
CALL check_rescans('SELECT url, sum(id + n) FROM small GROUP BY url', times => 200);
CALL check_rescans('SELECT max(a.url), max(b.url) FROM small a JOIN small b USING (token) WHERE a.id <> n', times => 200);

CALL finish();
