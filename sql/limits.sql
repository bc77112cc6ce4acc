\set ECHO none
-- The largest queries that the server accepts work or are declined.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE FUNCTION listed(pattern text, n int, separator text DEFAULT ', ') RETURNS text LANGUAGE sql
	RETURN (SELECT string_agg(format(pattern, i), separator) FROM generate_series(1, n) i);

SELECT format('CREATE TABLE wide AS SELECT %s FROM generate_series(1, 40) i', listed('nullif((i + %1$s) %% 9, 0) AS c%1$s', 1600)) \gexec
CALL generated(:ROW_COUNT);

CREATE PROCEDURE check_widths() LANGUAGE plpgsql AS $$
BEGIN
	CALL same('SELECT c1600, sum(c1599), max(c1) FROM wide GROUP BY 1', source => 'heap pages');
	CALL same(format('SELECT c1, c1600, count(*) FROM wide GROUP BY %s', listed('c%s', 1600)));
	CALL same(format('SELECT c1, %s FROM wide GROUP BY 1', listed('sum(c%s)', 1599)));
	CALL same(format('SELECT c1, %s FROM wide GROUP BY 1', listed('count(DISTINCT c%s)', 100)));
	CALL same(format('SELECT c1, count(*) FROM wide GROUP BY CUBE (%s)', listed('c%s', 8)));
END $$;
CALL check_widths();
SET work_mem = '64kB';
CALL check_widths();
SET work_mem = '16MB';

RESET enable_sort;
CALL declined(format('SELECT c1, count(*) FROM wide WHERE c1 = 0 GROUP BY CUBE (%s)', listed('c%s', 12)));
SET enable_sort = off;

-- More aggregates than a select list can hold.
CALL same(format('SELECT c1, ARRAY[%s] FROM wide GROUP BY 1', listed('sum(c2 + %s)', 1800)));

-- Long expressions.
CALL same(format('SELECT c1, count(*) FROM wide WHERE c2 * 900 IN (%s) GROUP BY 1', listed('%s', 5000)));
CALL same(format('SELECT c1, count(*) FROM wide WHERE %s GROUP BY 1', listed('c2 * 90 = c3 + %s', 1000, ' OR ')));
CALL same(format('SELECT CASE %s END, count(*) FROM wide GROUP BY 1', listed('WHEN c2 * 90 = %1$s THEN %1$s', 1000, ' ')));

-- Deep ones are accepted up to a limit.  If that is more than the stack allows, the error is a clean one.
CREATE PROCEDURE check_depth(prefix text, suffix text, deepest int, overflows bool DEFAULT false)
LANGUAGE plpgsql AS $$
DECLARE
	pattern text := 'SELECT c1, sum(%sc2%s) FROM wide GROUP BY 1';
	query text := format(pattern, repeat(prefix, deepest), repeat(suffix, deepest));
	expected text[] := stock_rows_of(query);
	ours record;
	overflowed bool := false;
BEGIN
	CALL same(query);
	CALL declined(format(pattern, repeat(prefix, deepest + 10), repeat(suffix, deepest + 10)));
	FOR kilobytes IN 100 .. 400 BY 50 LOOP
		PERFORM set_config('max_stack_depth', kilobytes::text, false);
		CALL start_trace();
		ours := outcome(query);
		RESET max_stack_depth;
		overflowed := overflowed OR ours.state = '54001' AND node_ran();
		CALL expect(ours.state = '54001' OR ours.rows = expected AND node_ran(), format('%s kB: %s', kilobytes, left(query, 80)));
	END LOOP;
	IF overflows THEN
		CALL expect(overflowed, 'the stack runs out inside the node');
	END IF;
END $$;
CALL check_depth('', ' + 1', 95);
CALL check_depth('', ' + 1.5', 95);
CALL check_depth('CASE WHEN c3 > 1 THEN ', ' END', 95, overflows => true);
CALL check_depth('coalesce(c3, gcd(c4, ', '))', 47);

-- Nodes stacked on one another.
CALL same(repeat('SELECT c1, sum(c2) AS c2 FROM (', 50) || 'TABLE wide' || repeat(') s GROUP BY c1', 50));

CALL finish();
