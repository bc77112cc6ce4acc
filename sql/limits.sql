\set ECHO none
-- The largest queries that the server accepts work or are declined.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE FUNCTION listed(pattern text, n int, separator text DEFAULT ', ') RETURNS text LANGUAGE sql
	RETURN (SELECT string_agg(format(pattern, i), separator) FROM generate_series(1, n) i);

SELECT format('CREATE TABLE wide AS SELECT %s FROM generate_series(1, 40) i', listed('nullif((i + %1$s) %% 9, 0) AS c%1$s', 1600)) \gexec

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
CALL compare(format('SELECT c1, ARRAY[%s] FROM wide GROUP BY 1', listed('sum(c2 + %s)', 1800)));

-- Long expressions.
CALL same(format('SELECT c1, count(*) FROM wide WHERE c2 * 900 IN (%s) GROUP BY 1', listed('%s', 5000)));
CALL same(format('SELECT c1, count(*) FROM wide WHERE %s GROUP BY 1', listed('c2 * 90 = c3 + %s', 1000, ' OR ')));
CALL same(format('SELECT CASE %s END, count(*) FROM wide GROUP BY 1', listed('WHEN c2 * 90 = %1$s THEN %1$s', 1000, ' ')));

-- Deep ones, up to and past what the stack allows.  Either side may run out first, cleanly.
CREATE PROCEDURE check_depth(prefix text, suffix text) LANGUAGE plpgsql AS $$
DECLARE
	query text;
	ours record;
	stock record;
BEGIN
	FOREACH query IN ARRAY ARRAY(
		SELECT format('SELECT c1, sum(%sc2%s) FROM wide GROUP BY 1', repeat(prefix, depth), repeat(suffix, depth))
		FROM unnest('{20, 100, 200, 400, 800}'::int[]) depth) LOOP
		ours := outcome(query);
		SET LOCAL groupvalues.enabled = off;
		stock := outcome(query);
		SET LOCAL groupvalues.enabled = on;
		CALL expect(ours IS NOT DISTINCT FROM stock OR '54001' IN (ours.state, stock.state), left(query, 80));
	END LOOP;
END $$;
CALL same(format('SELECT c1, sum(c2%s) FROM wide GROUP BY 1', repeat(' + 1', 90)));
CALL declined(format('SELECT c1, sum(c2%s) FROM wide GROUP BY 1', repeat(' + 1', 300)));
SET max_stack_depth = '200kB';
CALL check_depth('', ' + 1');
CALL check_depth('', ' + 1.5');
CALL check_depth('CASE WHEN c3 > 1 THEN ', ' END');
CALL check_depth('coalesce(c3, gcd(c4, ', '))');
RESET max_stack_depth;

-- Nodes stacked on one another.
CALL same(repeat('SELECT c1, sum(c2) AS c2 FROM (', 50) || 'TABLE wide' || repeat(') s GROUP BY c1', 50));

CALL drop_scratch();
