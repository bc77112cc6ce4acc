\set ECHO none
-- Sums at the limits of their states fail, or widen, exactly when the server's do.
CALL default_settings();
CREATE SCHEMA scratch;

-- Aggregates the values as the only group, and as one of two.
CREATE PROCEDURE check_values(calls text, type text, literals text[], error text DEFAULT NULL)
LANGUAGE plpgsql AS $$
BEGIN
	CALL same(format('SELECT %s FROM unnest(%L::%s[]) x', calls, literals, type), error => error);
	CALL same(format('SELECT g, %s FROM (SELECT unnest(%L::%s[]) AS x, generate_series(1, %s) * 0 AS g
									   UNION ALL SELECT 1, 1) s GROUP BY g',
					 calls, literals, type, cardinality(literals)), error => error);
END $$;

CALL check_values('sum(x)', 'float4', '{3e38, 3e38, -3e38}', '22003');
CALL check_values('sum(x)', 'float4', '{3e38, -3e38, 3e38}');
CALL check_values('sum(x)', 'float4', '{Infinity, 3e38, 3e38}');
CALL check_values('avg(x), stddev(x)', 'float4', '{3e38, 3e38, -3e38}');
CALL check_values('sum(x)', 'float8', '{-1e308, -1e308}', '22003');
CALL check_values('sum(x)', 'float8', '{NaN, 1e308, 1e308}');

-- avg fails if the squared deviations overflow, though it does not use them.
CALL check_values('avg(x)', 'float8', '{1e200, -1e200}', '22003');
CALL check_values('avg(x)', 'float8', '{1e200, 1}', '22003');
CALL check_values('avg(x)', 'float8', '{1, 2, 3, 1e154}', '22003');
CALL check_values('avg(x)', 'float8', '{1, 2, 3, 4e153}');
CALL check_values('avg(x)', 'float8', '{1e200, 1e200}');
CALL check_values('avg(x)', 'float8', '{1e150, -1e150, 1, 2}');
CALL check_values('avg(x)', 'float8', '{Infinity, 1e200, -1e200}');

SELECT format('CALL check_values(%L, %L, %L, %L)', call, 'float8', ARRAY[a, b, c], 'any')
FROM unnest(ARRAY['avg(x)', 'var_samp(x)', 'corr(x, 1)', 'regr_sxy(1e150, x)']) call,
	 unnest('{1, 1e154, -Infinity}'::text[]) a, unnest('{-4e153, 1e308}'::text[]) b,
	 unnest('{0, 1e308}'::text[]) c \gexec
CALL generated(:ROW_COUNT);

-- The function that combines counts is checked, unlike the one that sums integers.
CREATE AGGREGATE checked_sum(int8) (SFUNC = int8pl, STYPE = int8);
CALL check_values('checked_sum(x)', 'int8', '{9223372036854775807, -1, 1}');
CALL check_values('checked_sum(x)', 'int8', '{9223372036854775807, 1, -1}', '22003');

-- A numeric sum leaves 128 bits by a change of scale, by one addition, or by many.
CALL check_values('sum(x), avg(x)', 'numeric', '{9223372036854775807, 1e-18, 1}');
CALL check_values('sum(x), avg(x)', 'numeric', '{9223372036854775807, 1e-19, 1}');
CALL check_values('sum(x), avg(x)', 'numeric', '{1e-36, -42, -43, 85}');
CALL check_values('sum(x), avg(x)', 'numeric', '{1e-37, 1}');
CALL check_values('sum(x), avg(x)', 'numeric', '{1.5, -1.5, 0.00000}');
CALL check_values('sum(x), avg(x)', 'numeric', '{1e-18}' || array_fill('9223372036854775807'::text, '{50}'));
CALL check_values('sum(x), avg(x)', 'numeric', '{1e-18}' || array_fill('-9223372036854775807'::text, '{50}'));

-- Only the result must fit a numeric, not the sum on the way.
CALL check_values('length(sum(x)::text)', 'numeric', '{9e131071, 9e131071, -9e131071}');
CALL check_values('length(sum(x)::text)', 'numeric', '{9e131071, 9e131071}', '22003');
CALL same($$SELECT g, count(*) FROM (VALUES (1, 1), (1, 2), (1, 3), (2, 9e131071), (2, 9e131071)) v (g, x)
			GROUP BY g HAVING sum(x) > 0 ORDER BY count(*) DESC LIMIT 1$$, error => '22003');

-- Batches of one scale after another, into groups of which only some are promoted.
CREATE TABLE amounts AS
SELECT id % 5 AS g, CASE WHEN id = 2501 THEN 'NaN' WHEN id = 2502 THEN 1e30
						 ELSE round(f8::numeric, (ARRAY[2, 0, 9, 4])[1 + id / 2100]) END AS x
FROM sample;
CALL same('SELECT g, sum(x), avg(x), min(x), max(x) FROM amounts GROUP BY g', native => true);

CALL finish();
