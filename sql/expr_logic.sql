\set ECHO none
-- Three-valued logic, and that no branch runs on a row where the server would skip it.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/expr.sql

CREATE TABLE truth AS SELECT row_number() OVER ()::int AS id, *
FROM unnest('{f, t, NULL}'::bool[]) a, unnest('{f, t, NULL}'::bool[]) b, unnest('{0, 1, NULL}'::int[]) n;

CALL agree('truth', $$
	a AND b; a OR b; NOT a; a AND (b OR n > 0); NOT (a AND b AND n = 1) OR n IS NULL;
	a IS TRUE; a IS NOT TRUE; a IS FALSE; a IS NOT FALSE; a IS UNKNOWN; a IS NOT UNKNOWN;
	n IS NULL; n IS NOT NULL; a IS DISTINCT FROM b; n IS NOT DISTINCT FROM id % 2;
	a AND 1 / n > 0; a OR 1 / n > 0; (a AND b) OR 1 / n > 0; nullif(id, id) + 1 / n;
	CASE WHEN a THEN 1 / n WHEN b THEN 2 END; CASE WHEN a THEN 1 WHEN 1 / n > 0 THEN 2 ELSE 3 END;
	CASE n WHEN 0 THEN 'none' WHEN 1 / n THEN 'one' END; CASE n WHEN 1.0 THEN a ELSE b END;
	CASE n WHEN CASE id % 3 WHEN 1 THEN 0 ELSE 1 END THEN id END; CASE 1 WHEN n THEN id END;
	coalesce(n, id); coalesce(id, 1 / n); coalesce(nullif(n, 1), nullif(id, 3), 1 / n);
	coalesce(a, b); nullif(a, b); nullif(n, 1::int8) $$);

-- The server's evaluator can be given any part, even one that uses a CASE's operand.
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE FUNCTION starts(list int8[], n int) RETURNS bool IMMUTABLE LANGUAGE plpgsql
	AS 'BEGIN RETURN list[1] = n; END';
CREATE OPERATOR = (LEFTARG = int8[], RIGHTARG = int, FUNCTION = starts);
CALL agree('truth', $$
	greatest(n, id - 5) + 1; CASE WHEN a THEN (n, b) END IS NULL; (n, id) < (1, 9); n::text || b; (ARRAY[n, id])[n + 1];
	CASE WHEN n > 0 THEN n::positive END; concat(a, n, b); n = ANY (ARRAY[id, 1]); n < ALL ('{1, 2}');
	CASE ARRAY[n] WHEN '{1}' THEN 1 END; CASE ARRAY[n] WHEN id % 2 THEN 1 END;
	ARRAY[n] IS DISTINCT FROM '{1}'; nullif(ARRAY[n], '{1}') $$, native => false);
CALL same('SELECT n::positive FROM truth GROUP BY 1', error => '23514');

-- Casts by way of text.
CALL agree('truth', $$ n::text; (n || '0000')::int2 + 1; (id * 5000)::text::int2 $$);
CALL agree('truth', 'ARRAY[n]::text::int8[]', native => false);
CALL same('SELECT n::text::positive FROM truth WHERE n = 1 OR n IS NULL GROUP BY 1');

-- IN lists.
CALL agree('truth', $$
	n IN (1, 2); n NOT IN (1, 2); n IN (1, NULL); n NOT IN (1, NULL); n = ANY ('{}'); n <> ALL ('{}');
	n = ANY ('{NULL}'); n <> ALL ('{NULL}'); n = ANY ((SELECT NULL::int[])::int[]);
	n <> ALL ((SELECT NULL::int[])::int[]); n = ANY ('{{0, 5}, {7, 0}}');
	n = ANY ('{4294967297, 0}'::int8[]); -id::int8 = ANY ('{-1, -2}'::int2[]) $$);
CREATE TABLE codes AS
SELECT id, t, t::char(10) AS c10, t::char(20) AS c20, t::bytea || '\x00' AS b, md5(t)::uuid AS u
FROM generate_series(1, 60) id,
	 LATERAL (SELECT nullif(left('abc  fghijklmnopqrst', id % 20), 'ab') || repeat('x', id / 60 * 9000)) s (t);
CALL agree('codes', $$
	t IN ('', 'abc ', 'abc  fgh', 'abc  fghijklmnop'); t NOT IN ('a', 'abc  fghijklmnopq'); t IN ('a', NULL);
	c10 IN ('', 'abc ', 'abc  fghi'); c20 NOT IN ('abc  fghijklmnop  ', 'a'); t::bpchar IN ('abc', 'abc  fghijklmnoX');
	b IN ('a', '\x616263', '\x61626300'); u IN (md5('a')::uuid, md5('abc')::uuid) $$);
CREATE TABLE lists AS SELECT '{w1, w2}'::text[] AS list;
CALL same('SELECT word = ANY ((SELECT list FROM lists)::text[]), count(*) FROM sample GROUP BY 1');
SELECT format($$ many = ANY (%L); maybe <> ALL (%L); url = ANY (%L); token <> ALL (%L) $$,
			  array_agg(many), array_agg(maybe) FILTER (WHERE maybe > 1), array_agg(url), array_agg(token))
	AS lists FROM sample WHERE id <= 500 \gset
CALL agree('(SELECT * FROM sample WHERE id % 4 = 0) s', :'lists');

-- A stable expression is not evaluated until a row needs it.
CREATE FUNCTION zero() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 0; END';
CALL same('SELECT few, sum(CASE WHEN id < 0 THEN 1 / zero() END) FROM sample GROUP BY few');
CALL same('SELECT few, sum(CASE WHEN id = 5000 THEN 1 / zero() END) FROM sample GROUP BY few',
		  error => '22012');
CALL agree('truth', 'n + CASE zero() WHEN 0 THEN 1 ELSE 1 / zero() END');
CALL same('SELECT few, sum(id + 1 / (SELECT zero())) FROM sample WHERE id < 0 GROUP BY few');

-- Whatever is derived from a Param follows it across rescans.
CALL same($$
	SELECT p.n, s.* FROM (VALUES (1, 'day', 'UTC', 'w1%', '{1, 2}'::int[], 1.5, 'YYYY'),
								 (2, 'month', 'Asia/Tokyo', '%2', '{3}', 2.25, 'MM'),
								 (3, NULL, 'PST', 'w_', NULL, NULL, 'DD'),
								 (4, 'week', 'MSK', '%', '{}', 'NaN', NULL)) p(n, unit, zone, pattern, list, factor, style),
	LATERAL (SELECT date_trunc(unit, at, zone), to_char(at::date, style), few = ANY (list), sum(amount * factor)
			 FROM sample WHERE word LIKE pattern AND id > n * 2 GROUP BY 1, 2, 3) s $$);

-- Each child of an Append is compiled for each scan.  Only an InitPlan's result outlives that.
CREATE TABLE parent AS SELECT id, word, amount FROM sample WHERE id <= 5;
CREATE TABLE heir () INHERITS (parent);
INSERT INTO heir SELECT * FROM parent;
CALL same($$ SELECT word, count(*) FROM parent WHERE greatest(word, (SELECT 'w' || 2)) < 'w4' GROUP BY 1 $$);
CALL same($$ SELECT word, count(*) FROM parent WHERE word <> (SELECT 'w' || 2) GROUP BY 1 $$);

CREATE FUNCTION memory_used(after int8) RETURNS numeric LANGUAGE sql
	AS 'SELECT sum(used_bytes) FROM pg_backend_memory_contexts';
SELECT $$
	SELECT max(used) - min(used) AS growth FROM (
		SELECT CASE WHEN n % 500 = 0 THEN memory_used(total) END AS used
		FROM generate_series(1, 1500) n,
			 LATERAL (SELECT count(*) AS total FROM parent
					  WHERE amount * n NOT IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10)) s) t $$ AS rescans \gset
CALL expect(uses_node(:'rescans'), 'the rescans use the node');
:rescans \gset
CALL expect(:growth < 100000, 'rescans leave nothing behind');

SET plan_cache_mode = force_generic_plan;
PREPARE report(int, varchar[]) AS
	SELECT few + $1, count(*) FROM sample WHERE word = ANY ($2) AND few IN ($1, 3) GROUP BY 1;
CALL expect(uses_node($$ EXECUTE report(1, '{w1}') $$), 'a generic plan uses the node');
SELECT bool_and(rows_of(s) = stock_rows_of(s)) AS agreed
FROM unnest(ARRAY[$$ EXECUTE report(1, '{w1, w2}') $$, $$ EXECUTE report(NULL, '{w3}') $$]) s \gset
CALL expect(:'agreed', 'each execution sees its own parameters');
DEALLOCATE report;
RESET plan_cache_mode;

-- A costly function is called once for each distinct argument, and its calls are counted.
CREATE FUNCTION label(n int) RETURNS text STABLE STRICT LANGUAGE plpgsql
	AS $$ BEGIN RETURN nullif('#' || n, '#3'); END $$;
SET track_functions = pl;
BEGIN;
SELECT count(label(few)) AS labelled FROM sample \gset
CALL expect(pg_stat_get_xact_function_calls('label'::regproc) = 7, 'one call for each argument');
COMMIT;
CALL same('SELECT label(maybe), count(*) FROM sample GROUP BY 1');

-- Too many distinct arguments to remember: in runs, and then never repeated.
SET work_mem = '64kB';
CALL same($$ SELECT few, max(repeat('x', id / 5)), max(to_char(at, 'MI')) FROM sample GROUP BY few $$);
SET work_mem = '16MB';
CALL same('SELECT i % 3, max(i::text) FROM generate_series(1, 15000) i GROUP BY 1');

-- Very deep expressions are left to the server.
SELECT format('SELECT few, sum(%s) FROM sample GROUP BY few', 'id' || repeat(' + id', 50)) AS deep,
	   format('SELECT few, sum(%s) FROM sample GROUP BY few', 'id' || repeat(' + id', 150)) AS too_deep \gset
CALL same(:'deep');
CALL declined(:'too_deep');

CALL finish();
