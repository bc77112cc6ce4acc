\set ECHO none
-- Aggregates without a kernel run on our groups, under all the server's rules.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE FUNCTION add_or_give_up(int, int) RETURNS int LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN nullif($1 + $2, 12);
CREATE FUNCTION note(text, anyelement) RETURNS text LANGUAGE sql IMMUTABLE
	AS $$SELECT right(concat($1, coalesce($2::text, '?')), 40)$$;
CREATE FUNCTION describe(text, anyelement) RETURNS text LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN RETURN concat($1, pg_typeof($2)); END$$;
CREATE FUNCTION push(a int[], n int) RETURNS int[] LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN a[1 + n % 3] := n; RETURN a; END$$;
CREATE FUNCTION weigh(float8, float8, int) RETURNS float8 LANGUAGE sql IMMUTABLE STRICT RETURN $1 / 2 + $2 * $3;

-- A strict function adopts its first input, and a NULL that it returns is final.
CREATE AGGREGATE fragile(int) (SFUNC = add_or_give_up, STYPE = int);
CREATE AGGREGATE trail(anyelement) (SFUNC = note, STYPE = text, FINALFUNC = describe, FINALFUNC_EXTRA);
CREATE AGGREGATE expanded(int) (SFUNC = push, STYPE = int[], INITCOND = '{0, 0, 0}');
CREATE AGGREGATE decayed(float8, int) (SFUNC = weigh, STYPE = float8, INITCOND = '1');
CREATE AGGREGATE gathered(anycompatible) (SFUNC = array_append, STYPE = anycompatiblearray, INITCOND = '{}');

-- These borrow a built-in transition function, and must not be taken for its aggregate.
CREATE AGGREGATE count_from_ten(*) (SFUNC = int8inc, STYPE = int8, INITCOND = '10', COMBINEFUNC = int8pl);
CREATE AGGREGATE sum_from_ten(int) (SFUNC = int4_sum, STYPE = int8, INITCOND = '10');
CREATE AGGREGATE at_least_five(int) (SFUNC = int4larger, STYPE = int, INITCOND = '5');
CREATE AGGREGATE negated_sum(float8) (SFUNC = float8pl, STYPE = float8, FINALFUNC = float8um);
CREATE AGGREGATE moments(float8) (SFUNC = float8_accum, STYPE = float8[], INITCOND = '{0,0,0}');
CREATE AGGREGATE count_and_sum(int) (SFUNC = int4_avg_accum, STYPE = int8[], INITCOND = '{0,0}');
CREATE AGGREGATE own_sum(numeric) (SFUNC = numeric_avg_accum, STYPE = internal, FINALFUNC = numeric_sum);

CREATE PROCEDURE check_aggregates() LANGUAGE plpgsql AS $$
DECLARE
	calls text;
BEGIN
	FOREACH calls IN ARRAY ARRAY[
		'fragile(maybe), trail(maybe), trail(word), decayed(f8, maybe)',
		'expanded(id), gathered(word) FILTER (WHERE id < 300), json_object_agg(id, maybe) FILTER (WHERE id < 300)',
		'count_from_ten(*), count(*), sum_from_ten(maybe), sum(maybe), at_least_five(maybe), max(maybe)',
		'negated_sum(f8), sum(f8), moments(f8), avg(f8), count_and_sum(maybe), own_sum(amount), avg(amount)'] LOOP
		CALL same(format('SELECT %s FROM sample WHERE id < 1500', calls));
		CALL same(format('SELECT %s FROM sample WHERE id < 0', calls));
		CALL same(format('SELECT many / 4, %s FROM sample WHERE id < 2500 GROUP BY 1', calls));
	END LOOP;
END $$;
CALL check_aggregates();
SET work_mem = '64kB';
CALL check_aggregates();
CALL default_settings();

-- Combining is the aggregate's own affair too: this one keeps the largest partial count.
CREATE AGGREGATE largest_share(*) (SFUNC = int8inc, STYPE = int8, INITCOND = '0', COMBINEFUNC = int8larger, PARALLEL = SAFE);
CREATE TABLE halves (k int, g int) PARTITION BY LIST (k);
CREATE TABLE half_0 PARTITION OF halves FOR VALUES IN (0);
CREATE TABLE half_1 PARTITION OF halves FOR VALUES IN (1);
INSERT INTO halves SELECT id % 2, few FROM sample;
ANALYZE halves;
SET enable_partitionwise_aggregate = on;
CALL same('SELECT g, largest_share(*) FROM halves GROUP BY g', fields => '{"Partial Mode": "Finalize"}');

-- Volatile transition functions are called in the server's order, which their results show.
CALL default_settings();
CREATE FUNCTION tick(state int8, value int) RETURNS int8 LANGUAGE plpgsql STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN (state * 31 + value + set_config('test.ticks', (current_setting('test.ticks')::int + 1)::text, true)::int) % 1000003;
END $$;
CREATE FUNCTION tick_text(state text, value int) RETURNS text LANGUAGE sql RETURN tick(state::int8, coalesce(value, 0));
CREATE AGGREGATE ticks(int) (SFUNC = tick, STYPE = int8, INITCOND = '0');
CREATE AGGREGATE text_ticks(int) (SFUNC = tick_text, STYPE = text, INITCOND = '0');
SET test.ticks = 0;

-- Each run counts from zero, since a function's SET clause undoes what is set within it.
CREATE FUNCTION ticked(query text) RETURNS SETOF text LANGUAGE sql SET test.ticks = 0 AS 'SELECT collect(query)';
CREATE PROCEDURE in_order(query text, ours bool) LANGUAGE plpgsql AS $$
BEGIN
	CALL compare(format('SELECT ticked(%L)', query));
	CALL expect(node_ran() = ours, 'the node runs or not: ' || query);
END $$;
CALL in_order('SELECT ticks(id), count(DISTINCT few) FROM sample WHERE few > 1', true);
CALL in_order('SELECT ticks(maybe), text_ticks(maybe), sum(id), ticks(id) FILTER (WHERE few = 2) FROM sample', true);
CALL in_order('SELECT many, ticks(maybe), max(word), text_ticks(id) FILTER (WHERE few > 2), ticks(few) FROM sample GROUP BY 1', true);
CALL in_order('SELECT n, (SELECT ticks(id) FROM sample WHERE few = n) FROM generate_series(1, 2) n', false);
CALL in_order('SELECT * FROM generate_series(1, 2) n, LATERAL (SELECT ticks(id) FROM sample WHERE few = n) s', true);
CALL in_order('SELECT a.few, ticks(b.id), ticks(a.id) FROM sample a JOIN sample b ON a.id = b.many GROUP BY 1', true);

-- Not if something could watch them, or the server calls them in another order.
CALL in_order($$SELECT ticks(id), sum(current_setting('test.ticks')::int) FROM sample$$, false);
CALL in_order($$SELECT ticks(id) FROM sample WHERE current_setting('test.ticks')::int < 100 + few$$, false);
CALL in_order($$SELECT ticks(id) FROM sample WHERE id < 9 OR id < (SELECT current_setting('test.ticks')::int * 2)$$, false);
CALL in_order($$SELECT date_trunc('day', at), ticks(id) FROM sample GROUP BY 1$$, false);
CALL in_order('SELECT few, ticks(id) FROM sample GROUP BY ROLLUP (few)', false);
CALL in_order('SELECT ticks(DISTINCT few), ticks(id ORDER BY id) FROM sample', false);
SET enable_sort = on;
SET enable_hashagg = off;
CALL in_order('SELECT few, ticks(id) FROM sample GROUP BY few', false);
RESET enable_hashagg;
SET enable_sort = off;
SET work_mem = '64kB';
CALL in_order('SELECT many, ticks(id) FROM sample GROUP BY 1', false);

CALL finish();
