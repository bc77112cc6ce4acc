\set ECHO none
-- What stands above and below the node, and what happens between its rows.
CALL default_settings();
CREATE SCHEMA scratch;
RESET enable_sort;
SET statement_timeout = '1min';

-- A work table builds its projection at its first call.
CALL same('WITH RECURSIVE r (id) AS (SELECT id FROM sample WHERE id <= 2000
									 UNION SELECT DISTINCT id + 2000 FROM r WHERE id < 5000)
		   SELECT * FROM r', source => 'child plan');
CALL same('WITH RECURSIVE r (id, depth) AS (SELECT id, 1 FROM sample
											UNION ALL SELECT DISTINCT id, depth + 1 FROM r WHERE depth < 4)
		   SELECT * FROM r', source => 'child plan');
CALL same($$WITH RECURSIVE r (depth, path) AS (
				SELECT 1, 'n' || id FROM sample
				UNION ALL SELECT depth + 1, path || '/x' FROM r WHERE depth < 3 GROUP BY path || '/x', depth)
			SELECT * FROM r$$, source => 'child plan');

-- WITH TIES may take any number of rows from a Sort that has more keys than it.
CREATE VIEW board AS SELECT many, count(*) AS n FROM sample GROUP BY many ORDER BY n DESC, many;
CALL same('SELECT * FROM board ORDER BY n DESC FETCH FIRST 3 ROWS WITH TIES',
		  counts => '$."Groups Dropped by Top-N" == 0');
CALL same('SELECT * FROM board ORDER BY n DESC OFFSET 2 FETCH FIRST 1 ROW WITH TIES');
CALL expect(cardinality(our_rows_of('SELECT * FROM board ORDER BY n DESC FETCH FIRST 3 ROWS WITH TIES')) = 1999,
			'every tie is returned');

-- An INSERT insists on a NULL constant for a generated or dropped column.
CREATE VIEW totals AS SELECT few, count(*) AS n, sum(id) AS total, sum(id) / count(*) AS mean FROM sample GROUP BY few;
CREATE TABLE with_generated (few int, n bigint, total bigint, mean bigint GENERATED ALWAYS AS (total / n) STORED);
CREATE VIEW ranges AS SELECT few, min(id) AS low, max(id) AS high FROM sample GROUP BY few;
CREATE TABLE with_dropped (few int, low int, high int);
ALTER TABLE with_dropped DROP COLUMN low;
CALL start_trace();
INSERT INTO with_generated SELECT few, n, total FROM totals;
CALL expect(node_ran(), 'the node feeds a table with a generated column');
CALL expect(rows_of('TABLE with_generated') = stock_rows_of('TABLE totals'), 'generated column');
CALL start_trace();
INSERT INTO with_dropped SELECT few, high FROM ranges;
CALL expect(node_ran(), 'the node feeds a table with a dropped column');
CALL expect(rows_of('TABLE with_dropped') = stock_rows_of('SELECT few, high FROM ranges'), 'dropped column');

-- A volatile call between rows can change what a stable function returns.
\set setting 'set_config(''my.v'', id::text, true) IS NOT NULL'
\set zoning 'set_config(''timezone'', (id % 9)::text, true) IS NOT NULL'
CALL declined($$SELECT sum(current_setting('my.v')::int) FROM sample WHERE $$ || :'setting');
CALL declined($$SELECT count(DISTINCT current_setting('my.v')) FROM sample WHERE $$ || :'setting');
CALL declined($$SELECT few, count(*) FILTER (WHERE current_setting('my.v') < '3') FROM sample WHERE $$ ||
			  :'setting' || ' GROUP BY 1');
CALL declined($$WITH s AS MATERIALIZED (SELECT * FROM sample WHERE $$ || :'setting' ||
			  $$) SELECT sum(current_setting('my.v')::int) FROM s$$);
CALL declined($$SELECT md5(json_agg(at)::text) FROM sample WHERE $$ || :'zoning');
CALL same($$SELECT extract(hour FROM at), count(*) FROM sample WHERE $$ || :'zoning' || ' GROUP BY 1',
		  source => 'child plan');
SET enable_sort = off;
CALL same($$SELECT current_setting('my.v')::int % 5 + few, sum(id) FROM sample WHERE $$ || :'setting' || ' GROUP BY 1',
		  source => 'child plan');
RESET enable_sort;
SET timezone = 'UTC';

-- One that runs only once all rows are in cannot.
CALL same($$SELECT extract(hour FROM at), count(*), random() < 2 FROM sample GROUP BY 1 ORDER BY 2, 1$$,
		  source => 'heap pages');

-- A domain's CHECK runs for each row if it is volatile, however deep it lies.
CREATE SEQUENCE calls;
CREATE DOMAIN counted AS int CHECK (nextval('calls') > 0);
CREATE TYPE holder AS (c counted);
CREATE FUNCTION calls_in(query text) RETURNS int8 LANGUAGE plpgsql AS $$
BEGIN
	PERFORM setval('calls', 1);
	EXECUTE query;
	RETURN currval('calls') - 1;
END $$;
CALL declined('SELECT sum(1::counted) FROM sample');
SELECT format('CALL expect(calls_in(%1$L) = 6000, %1$L)', query)
FROM unnest(ARRAY['SELECT sum(1::counted) FROM sample',
				  'SELECT count(*) FROM sample WHERE id > 0::counted',
				  'SELECT count(*) FROM sample GROUP BY few + 1::counted',
				  $$SELECT count('{1}'::text::counted[]) FROM sample$$,
				  $$SELECT count(jsonb_populate_record(NULL::holder, '{"c": 1}')) FROM sample$$]) query \gexec
CALL generated(:ROW_COUNT);

CREATE DOMAIN later AS int CHECK (VALUE > 0);
PREPARE cached AS SELECT sum(1::later) FROM sample;
CALL expect(uses_node('EXECUTE cached'), 'an immutable CHECK is no obstacle');
ALTER DOMAIN later ADD CHECK (nextval('calls') > 0);
CALL expect(calls_in('EXECUTE cached') = 6000, 'a cached plan follows a new CHECK');

-- Where the server streams groups, it never reaches the rows of the last, which fail.
CREATE TABLE failing AS SELECT id, id % 100 AS g, id % 7 AS c, 99 - id % 100 AS d FROM sample;
CREATE TABLE indexed AS TABLE failing;
CREATE INDEX ON indexed (g);
VACUUM ANALYZE failing, indexed;
\set sorts 'SELECT g, count(DISTINCT id) AS n, sum(id / d) AS total FROM failing GROUP BY g ORDER BY g'
\set mixes 'SELECT g, c, sum(100 / d) AS total FROM (SELECT * FROM indexed ORDER BY g) s GROUP BY GROUPING SETS ((g), (c))'
\set clusters 'SELECT g, sum(100 / d) AS total FROM (SELECT * FROM indexed ORDER BY g) s GROUP BY g ORDER BY g'
\set projects 'SELECT g, 1 / (n - 60 + 99 - g) AS total FROM (SELECT g, count(DISTINCT id) AS n FROM failing GROUP BY g) s ORDER BY g'

CREATE FUNCTION first_of_loop(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	one record;
BEGIN
	FOR one IN EXECUTE query LOOP
		RETURN one::text;
	END LOOP;
END $$;

SELECT format(form, query)
FROM unnest(ARRAY[:'sorts', :'mixes', :'clusters', :'projects']) query,
	 unnest(ARRAY[$$CALL same(%L, error => '22012')$$,
				  $$CALL declined(%L || ' LIMIT 3', ordered => true)$$,
				  $$CALL declined('WITH s AS MATERIALIZED (' || %L || ') SELECT * FROM s LIMIT 3')$$,
				  $$CALL declined('SELECT EXISTS (' || %L || ' OFFSET 1)')$$,
				  $$CALL declined(format('SELECT first_of_loop(%%L)', %L))$$]) form \gexec
CALL generated(:ROW_COUNT);

-- A function's plan is kept, and runs again.
SELECT format('CREATE FUNCTION first_%s() RETURNS bigint LANGUAGE plpgsql AS %L', name,
			  format('DECLARE one record; BEGIN %s INTO one; RETURN one.total; END', query)),
	   format('CREATE FUNCTION sql_%s() RETURNS record LANGUAGE sql AS %L', name, query),
	   format('CALL declined(%L)', format('SELECT first_%1$s(), sql_%1$s() FROM generate_series(1, 3)', name))
FROM (VALUES ('sorts', :'sorts'), ('mixes', :'mixes'), ('clusters', :'clusters'), ('projects', :'projects')) v (name, query) \gexec
CALL generated(:ROW_COUNT);

BEGIN;
DECLARE c CURSOR FOR :sorts;
CALL expect(cardinality(rows_of('FETCH 3 FROM c')) = 3, 'a cursor stops before the failing group');
COMMIT;

-- If nothing can fail, or every row is read, hashing in place of sorting does not show.
CALL same('SELECT g, count(DISTINCT id), sum(d) FROM failing GROUP BY g ORDER BY g LIMIT 3', ordered => true);
CALL same('SELECT g, count(DISTINCT id), sum(id / (d + 1)) FROM failing GROUP BY g ORDER BY 3, 1 LIMIT 3',
		  ordered => true);
CALL same('WITH s AS MATERIALIZED (SELECT g, count(DISTINCT id), sum(id / (d + 1)) FROM failing GROUP BY g)
		   SELECT * FROM s ORDER BY 3, 1 LIMIT 3', ordered => true);

-- An aggregate above may show the order in which groups come.
CALL same('SELECT array_agg(many) FROM (SELECT many FROM sample GROUP BY many) s', store => 'none');
CALL same('SELECT json_agg(s)::text FROM (SELECT word, count(DISTINCT id) FROM sample GROUP BY word) s',
		  store => 'none');
CALL same('SELECT json_agg(s)::text FROM (SELECT word, count(DISTINCT id) FROM sample GROUP BY word ORDER BY word) s',
		  store => 'single string');
CALL same('SELECT n, array_agg(many) FROM (SELECT many, count(*) AS n FROM sample GROUP BY many) s GROUP BY n ORDER BY n',
		  source => 'child plan', counts => '$."Rows From Child Plan" == 4001');

CALL finish();
