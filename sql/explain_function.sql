\set ECHO none
-- groupvalues_explain(): its rows, the statements that it takes, and the rights that it has.
CALL default_settings();
RESET enable_sort;
CREATE SCHEMA scratch;
\pset format unaligned
\pset tuples_only on
\set VERBOSITY terse

CREATE FUNCTION opaque(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1; END';
CREATE TABLE copies AS SELECT id, few FROM sample;
CREATE TABLE parts (k int, v int) PARTITION BY LIST (k);
CREATE TABLE part0 PARTITION OF parts FOR VALUES IN (0);
CREATE TABLE part1 PARTITION OF parts FOR VALUES IN (1);
ANALYZE copies, parts;

CREATE FUNCTION shown(query text) RETURNS SETOF text LANGUAGE sql AS $$
	SELECT query UNION ALL
	SELECT concat_ws(' | ', '    ' || part, node, batched, reason, generic) FROM groupvalues_explain(query)
$$;

-- Each generic expression is in the row of the part that evaluates it.
SELECT shown('SELECT sum(opaque(id)), array_agg(id ORDER BY id) FROM sample WHERE opaque(few) > 0 GROUP BY ARRAY[many]');
SELECT shown('SELECT count(*) FROM sample s LEFT JOIN copies c ON c.id = opaque(s.many) WHERE c.id IS NULL');
SELECT shown('SELECT count(*) FROM sample WHERE id NOT IN (SELECT id FROM copies WHERE opaque(few) = 1)');
SELECT shown('SELECT DISTINCT ON (few) id FROM sample WHERE opaque(id) > 0 ORDER BY few, id');
SELECT shown('SELECT sum(random()) FROM sample');
SELECT shown('SELECT count(*) FROM (SELECT FROM sample WHERE opaque(id) > 0 ORDER BY url OFFSET 0) s');
SELECT shown('SELECT sum(v) FROM parts WHERE k = $1 AND opaque(v) > 0');
SELECT shown('SELECT id FROM sample');

-- The server evaluates a direct argument, and so its subquery.
SELECT batched FROM groupvalues_explain('SELECT percentile_disc((few IN (SELECT few FROM copies))::int)
	WITHIN GROUP (ORDER BY id) FROM sample GROUP BY few') WHERE node = 'Seq Scan on copies';
CALL parallel_settings();
RESET groupvalues.debug_force;
SELECT part, split_part(node, ' on ', 1), batched FROM groupvalues_explain('SELECT count(*) FROM sample');
CALL default_settings();
SET groupvalues.enabled = off;
SELECT shown('SELECT count(*) FROM sample');
RESET groupvalues.enabled;

-- Each of these aggregates in batches.  Most are not valid for PREPARE.
SELECT format('CALL expect(%L, %L)',
			  (SELECT bool_or(batched) FROM groupvalues_explain(query) WHERE part = 'aggregation'), query)
FROM unnest(ARRAY[
	'SELECT count(*) FROM sample WHERE id > $1 AND word = $2 LIMIT $3',
	'SELECT count($7), $9 FROM sample WHERE $2 IS NULL OR word = $2',
	'SELECT count(*) AS "né" FROM sample WHERE at > now() - interval $1 AND at < date $10 + interval $2 day',
	'SELECT count(*) FROM sample WHERE at > timestamp with time zone $1 GROUP BY extract($2 FROM at)',
	'SELECT sum(CASE WHEN word = $1 THEN $2 ELSE $3 END) FILTER (WHERE url = $4) FROM sample',
	'SELECT bool_or(CASE WHEN id = $1 THEN $2 ELSE $3 END), sum($4 * $5) FROM sample',
	'SELECT percentile_cont($1) WITHIN GROUP (ORDER BY f8) FROM sample WHERE at::date > current_date - $2',
	'SELECT sum(i) FROM generate_series($1, $2) i',
	'SELECT sum(one) FROM (SELECT $1 AS one FROM sample WHERE word IN ($2 /*, ... */)) s',
	$$SELECT date_trunc($1, at), count(*) FROM sample GROUP BY date_trunc('day', at) ORDER BY date_trunc('day', at)$$,
	'SELECT extract($1 FROM at), id / $2 + $3 FROM sample GROUP BY ROLLUP (extract(year FROM at), id / $4)',
	'SELECT count(*) FROM (SELECT DISTINCT id % $1 FROM sample ORDER BY id % 10) s',
	'SELECT few IN ($1 /*, ... */), count(*) FROM sample GROUP BY few IN (1, 2, 3)',
	'SELECT extract(year FROM at), extract($1 FROM at) FROM sample GROUP BY extract(year FROM at)',
	'VACUUM; SELECT 1; SELECT count(*) FROM sample;',
	'PREPARE p (int8) AS SELECT sum($1) FROM sample',
	'DECLARE c CURSOR FOR SELECT count(*) FROM sample',
	'COPY (SELECT count(*) FROM sample) TO STDOUT',
	'EXPLAIN ANALYZE CREATE TABLE made AS SELECT count(*) FROM sample',
	'SELECT count(*) INTO made FROM sample',
	'INSERT INTO copies SELECT count(*), $1 FROM sample',
	'UPDATE copies SET few = (SELECT count(*) FROM sample)',
	'WITH gone AS (DELETE FROM copies RETURNING id) SELECT count(*) FROM gone',
	'MERGE INTO copies USING (SELECT $1::int) s (id) ON true WHEN MATCHED THEN UPDATE SET few = (SELECT count(*) FROM sample)'
]) query \gexec
CALL generated(:ROW_COUNT);

-- Nothing has run, and no lock is kept.
SELECT to_regclass('made') IS NULL, (SELECT sum(few) FROM copies) = (SELECT sum(few) FROM sample);
BEGIN;
SELECT count(*) FROM groupvalues_explain('SELECT sum(1 / (id - id)) FROM copies');
SELECT count(*) FROM pg_locks WHERE relation = 'copies'::regclass;
INSERT INTO copies VALUES (0, 0);
ROLLBACK;

-- These have no plan.
SELECT count(*) FROM unnest(ARRAY[NULL, '', '-- only;', 'VACUUM', 'DROP TABLE copies', 'COPY copies TO STDOUT',
								  'CREATE TABLE made AS EXECUTE p', 'CALL finish()']) query, groupvalues_explain(query);

-- Errors are the server's, and point into the query.
\set VERBOSITY default
SELECT * FROM groupvalues_explain('SELECT sum(missing) FROM sample WHERE at > date $1');
\set VERBOSITY terse
SELECT part, reason
FROM unnest(ARRAY['SELEC', 'SELECT 1 $1', 'SELECT $0', 'SELECT FROM missing', 'SELECT sum(word || $1) FROM sample',
				  'SELECT id + $1 FROM sample GROUP BY few + 1', 'SELECT 1 / 0']) query,
	 groupvalues_explain_as(query, quote_ident(current_user)::regrole);

-- Privileges and policies are those of the caller, or of a role that the caller may become.
CREATE ROLE regress_gv_asker;
CREATE ROLE regress_gv_other;
GRANT USAGE ON SCHEMA scratch TO regress_gv_asker;
GRANT SELECT (id) ON copies TO regress_gv_asker;
ALTER TABLE copies ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_rows ON copies USING (opaque(id) > 5);
CREATE FUNCTION whoami() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RAISE '%', current_user; END$$;
CREATE FUNCTION writes() RETURNS int LANGUAGE sql AS 'DELETE FROM copies RETURNING 1';
CREATE FUNCTION resets() RETURNS int LANGUAGE plpgsql AS 'BEGIN RESET ROLE; RETURN 1; END';
CREATE FUNCTION folded(name text) RETURNS int LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN RETURN CASE name WHEN 'writes' THEN writes() ELSE resets() END; END$$;

SELECT generic FROM groupvalues_explain('SELECT sum(id) FROM copies') WHERE part = 'scan';
SELECT generic FROM groupvalues_explain_as('SELECT sum(id) FROM copies', 'regress_gv_asker') WHERE part = 'scan';
SELECT reason
FROM unnest(ARRAY['SELECT sum(few) FROM copies', 'SELECT whoami()', $$SELECT folded('resets')$$]) query,
	 groupvalues_explain_as(query, 'regress_gv_asker');
SELECT * FROM groupvalues_explain($$SELECT folded('writes')$$);
CALL expect(current_user = session_user, 'the caller is back');

SET ROLE regress_gv_asker;
SELECT generic FROM groupvalues_explain('SELECT sum(id) FROM copies') WHERE part = 'scan';
SELECT * FROM groupvalues_explain('SELECT sum(few) FROM copies');
SELECT * FROM groupvalues_explain('DELETE FROM copies');
SELECT part, reason ~ '"regress_gv_other"' FROM groupvalues_explain_as('SELECT 1', 'regress_gv_other');
RESET ROLE;

-- A cancel is no fault of the query's.
CREATE FUNCTION slow() RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN PERFORM pg_sleep(60); END';
SET statement_timeout = '50ms';
SELECT * FROM groupvalues_explain_as('SELECT slow()', 'regress_gv_asker');
RESET statement_timeout;

CALL finish();
DROP ROLE regress_gv_asker, regress_gv_other;
