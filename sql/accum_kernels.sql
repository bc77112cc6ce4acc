\set ECHO none
-- Every builtin aggregate that has a kernel, on awkward values in every order.
CALL default_settings();
CREATE SCHEMA scratch;

-- For each type, the values that a kernel is most likely to get wrong.
CREATE TABLE edges (type regtype, literals text[]);
INSERT INTO edges VALUES
	('bool', '{t, f}'),
	('int2', '{-32768, -1, 0, 1, 21845, 32767}'),
	('int4', '{-2147483648, -1, 0, 1, 1431655765, 2147483647}'),
	('int8', '{-9223372036854775808, -1, 0, 1, 6148914691236517205, 9223372036854775807}'),
	('money', '{-92233720368547758.08, -0.01, 0, 92233720368547758.07}'),
	('float4', '{-Infinity, -1e30, -0, 0, 1e-45, 0.1, 16777216, Infinity, NaN}'),
	('float8', '{-Infinity, -1e120, -0, 0, 5e-324, 0.1, 1e16, Infinity, NaN}'),
	('numeric', '{-Infinity, -9223372036854775808, -0.001, 0.000, 1.0, 1.00, 1e-36, 1e40, Infinity, NaN}'),
	('date', '{-infinity, 4713-01-01 BC, 1999-12-31, 2000-01-01, infinity}'),
	('time', '{00:00, 12:00:00.000001, 24:00}'),
	('timestamp', '{-infinity, 1999-12-31 23:59:59.999999, 2000-01-01, infinity}'),
	('timestamptz', '{-infinity, 1999-12-31 23:59:59.999999, 2000-01-01, infinity}'),
	('text', '{"", " ", a, "a ", ab, B, é}'),
	('bpchar', '{"", " ", a, "a ", "a  ", ab, B}');

-- One group for each sequence of three of them, NULL included, with the groups interleaved.
SELECT format($$
	CREATE TABLE %I AS
	SELECT (a.n * 100 + b.n) * 100 + c.n AS g, step,
		   (ARRAY[a.v, b.v, c.v])[step]::%2$s AS x, (ARRAY[c.v, c.v, a.v])[step]::%2$s AS y
	FROM unnest(%3$L::text[]) WITH ORDINALITY a (v, n), unnest(%3$L::text[]) WITH ORDINALITY b (v, n),
		 unnest(%3$L::text[]) WITH ORDINALITY c (v, n), generate_series(1, 3) step
	ORDER BY step, g$$, 'of_' || typname, typname, literals || NULL::text)
FROM edges JOIN pg_type t ON t.oid = type \gexec
CALL generated(:ROW_COUNT);

-- The calls to check on each of those tables.  Floats are compared by their bits.
CREATE VIEW calls AS
SELECT 'of_' || t.typname AS source, proname,
	   CASE WHEN prorettype IN ('float4'::regtype, 'float8'::regtype)
			THEN prorettype::regtype::text END AS float_type,
	   format('%s(%s)', proname, CASE pronargs WHEN 1 THEN 'x' ELSE 'y, x' END) AS call
FROM edges JOIN pg_type t ON t.oid = type
	 JOIN pg_proc ON proargtypes[0] IN (type, '"any"'::regtype)
	 JOIN pg_aggregate ON aggfnoid = pg_proc.oid
WHERE pronamespace = 'pg_catalog'::regnamespace AND aggkind = 'n' AND proname NOT LIKE '%agg%' AND
	  aggtransfn::text NOT IN ('cash_pl', 'numeric_accum');

CREATE FUNCTION bits(float4) RETURNS bytea LANGUAGE sql RETURN float4send($1);
CREATE FUNCTION bits(float8) RETURNS bytea LANGUAGE sql RETURN float8send($1);

CREATE FUNCTION select_list(tab text, filter text DEFAULT '') RETURNS text LANGUAGE sql AS $$
	SELECT string_agg(format(CASE WHEN float_type IS NULL THEN '%s' ELSE 'bits(%s)' END, call || filter),
					  ', ' ORDER BY call)
	FROM calls WHERE source = tab
$$;

SELECT count(*) AS ncalls FROM calls \gset
CALL expect(:ncalls > 90, 'the catalogs yield the aggregates');

CREATE PROCEDURE check_type(tab text) LANGUAGE plpgsql AS $$
DECLARE
	plain text := select_list(tab);
BEGIN
	-- Many groups, with every row, with some rows, and with rows for some states only.
	CALL same(format('SELECT g, count(*), %s FROM %s GROUP BY g', plain, tab), native => true);
	CALL same(format('SELECT g, %s FROM %s WHERE x IS NOT NULL GROUP BY g', plain, tab));
	CALL same(format('SELECT g, %s, %s FROM %s GROUP BY g',
					 select_list(tab, ' FILTER (WHERE g % 3 >= step)'),
					 select_list(tab, ' FILTER (WHERE step > 3)'), tab));

	-- A few long groups; no rows at all; and one group at a time, rescanned.
	CALL same(format('SELECT g / 10000, %s FROM %s WHERE step = 1 GROUP BY 1', plain, tab));
	CALL same(format('SELECT %s FROM %s WHERE g < 0', plain, tab));
	CALL same(format('SELECT * FROM (SELECT g FROM %2$s WHERE step = 1 AND g %% 7 = 0) groups,
					  LATERAL (SELECT %1$s FROM %2$s WHERE g = groups.g) s', plain, tab));
END $$;

SELECT DISTINCT format('CALL check_type(%L)', source) FROM calls \gexec
CALL generated(:ROW_COUNT);

-- Alone, avg(float) does less work than beside stddev.
CALL same('SELECT g, bits(avg(x)) FROM of_float4 GROUP BY g');
CALL same('SELECT g, bits(avg(x)) FROM of_float8 GROUP BY g');

-- Ordinary values round as the server's do, in long groups and in short ones.
SELECT format('CALL same(%L)', format($$
	SELECT %s, sum(f4), sum(f8), avg(f8 * 3), avg(-f4), stddev(f4), var_pop(f8), corr(f8, f4), regr_intercept(f4, f8),
		   sum(i2), avg(i2), avg(maybe), variance(id), sum(i8), avg(i8), sum(amount), avg(amount),
		   min(f8), max(maybe), min(amount), max(url), min(at), bit_xor(i8), bool_and(maybe < 10)
	FROM sample GROUP BY 1$$, key))
FROM unnest(ARRAY['id < 0', 'id > 3000', 'few', 'many', 'id']) key \gexec
CALL generated(:ROW_COUNT);

-- The same on a server that fuses multiplications with additions, where its functions do the work.
SET groupvalues.debug_fused_floats = on;
SELECT format('CALL same(%L, counts => %L)', format(query, select_list(tab), tab), '$."Rows Rounded by Server" > 0')
FROM unnest('{of_float4, of_float8}'::text[]) tab,
	 unnest(ARRAY['SELECT g, %s FROM %s GROUP BY g', 'SELECT %s FROM %s WHERE abs(x) < 9 AND abs(y) < 9']) query \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT few, stddev(f4), var_pop(f8), regr_intercept(f4, f8) FROM sample GROUP BY few',
		  fields => '{"Rows Rounded by Server": 18000}');
RESET groupvalues.debug_fused_floats;

-- A state's first NULL, or its first value, can come long after its group's first batch.
CALL same('SELECT few, sum(id) FILTER (WHERE id > 5995), max(f8) FILTER (WHERE id < 4) FROM sample GROUP BY 1');
CALL same('SELECT id / 100, sum(CASE WHEN id / 100 <> 50 THEN id END) FROM sample GROUP BY 1');

-- HAVING and a sort under a LIMIT read an aggregate for many groups at a time.
SELECT format('CALL same(%L, counts => %L)', format(query, call, middle),
			  '$."Groups Dropped by Batch Filter" + $."Groups Dropped by Top-N" > 0')
FROM unnest(ARRAY['count(maybe)', 'sum(maybe)', 'max(id)', 'avg(maybe)', 'sum(amount)', 'avg(f8)', 'stddev(f8)'],
			ARRAY[1, 7, 4000, 5, 600, 1, 500]) calls (call, middle),
	 unnest(ARRAY['SELECT many, %1$s FROM sample GROUP BY 1 HAVING %1$s > %s',
				  'SELECT many, %s FROM sample GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5']) query \gexec
CALL generated(:ROW_COUNT);

-- Which of two NaNs survives, and a sum that stays -0.
CALL same($$SELECT g, bits(sum(x * 0 + y)), bits(max(x - y)), bits(min(-(x - y))), bits(avg(x - y)),
				   bits(stddev(-x)), bits(covar_pop(x - y, -y)), bits(sum(-abs(x) * 0))
			FROM of_float8 GROUP BY g$$);

-- Compressed and out-of-line strings, as a group's only row, its first and its last.
CREATE TABLE long_strings (g int, compressed text, external text);
ALTER TABLE long_strings ALTER external SET STORAGE EXTERNAL;
INSERT INTO long_strings
SELECT i * i % 17, s, s FROM generate_series(0, 40) i, repeat(md5(i::text), 1 + i % 3 * 100) s;
INSERT INTO long_strings SELECT 20, s, s FROM repeat('alone', 1000) s;
CALL same('SELECT g, md5(min(compressed)), md5(max(compressed)), md5(min(external)), md5(max(external::bpchar))
		   FROM long_strings GROUP BY g');

-- A full table takes only some of a batch's rows, and each later pass starts from fresh states.
SET work_mem = '64kB';
CALL same('SELECT many, count(*), sum(maybe), avg(f8), sum(amount), max(amount), min(url), corr(f8, f4)
		   FROM sample GROUP BY 1', spills => true);

CALL finish();
