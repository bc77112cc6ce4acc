\set ECHO none
-- What changes while a cursor is open reaches us exactly as far as it reaches the server.
CALL default_settings();
CREATE SCHEMA scratch;

-- Declares a cursor, fetches so many rows, runs "change", and returns the remaining rows.
CREATE FUNCTION fetched_after(query text, change text, early int) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
	rows text[];
BEGIN
	EXECUTE 'DECLARE c NO SCROLL CURSOR FOR ' || query;
	EXECUTE format('MOVE FORWARD %s IN c', early);
	EXECUTE change;
	rows := rows_of('FETCH ALL FROM c');
	RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
	RETURN rows;
END $$;

CREATE PROCEDURE same_after(query text, change text, early int DEFAULT 0) LANGUAGE plpgsql AS $$
DECLARE
	stock text[];
BEGIN
	SET groupvalues.enabled = off;
	stock := fetched_after(query, change, early);
	SET groupvalues.enabled = on;
	CALL expect(uses_node('DECLARE c CURSOR FOR ' || query), 'the node is used: ' || query);
	CALL expect(stock <> '{}' AND fetched_after(query, change, early) = stock, query || ' after ' || change);
END $$;

-- An aggregate is redefined, with a kernel or without, before its tables are made.
CREATE FUNCTION push(int[], int) RETURNS int[] IMMUTABLE LANGUAGE sql AS 'SELECT ARRAY[$1[1] + 1]';
CREATE FUNCTION head(int[]) RETURNS int8 IMMUTABLE LANGUAGE sql AS 'SELECT $1[1]';
\set counting '(int) (sfunc = push, stype = int[], initcond = ''{0}'', finalfunc = head)'
\set summing '(int) (sfunc = int4_sum, stype = int8)'
CREATE AGGREGATE tally :counting;
CREATE AGGREGATE total :summing;
CALL same_after('SELECT tally(id) FROM sample', 'CREATE OR REPLACE AGGREGATE tally' || :'summing');
CALL same_after('SELECT total(id) FROM sample', 'CREATE OR REPLACE AGGREGATE total' || :'counting');
SET work_mem = '64kB';
CALL same_after('SELECT total(1) FROM sample GROUP BY many, url',
				'CREATE OR REPLACE AGGREGATE total' || :'counting');
SET work_mem = '16MB';

-- A privilege is revoked.
CREATE FUNCTION guarded(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
CREATE TABLE readable AS SELECT id, few FROM sample;
GRANT USAGE ON SCHEMA scratch TO PUBLIC;
GRANT SELECT ON readable TO PUBLIC;
SET ROLE pg_monitor;
CALL same_after('SELECT sum(greatest(guarded(id), 1)) FROM readable WHERE guarded(few) > 0',
				'RESET ROLE; REVOKE EXECUTE ON FUNCTION guarded FROM PUBLIC');
RESET ROLE;

-- HAVING sees the time zone of the moment at which each group is fetched.
CALL same_after($$SELECT 1 FROM sample GROUP BY many HAVING max(timestamp '2024-01-01 12:00') < timestamptz '2024-01-01 13:00+00'
				  UNION ALL SELECT 2$$, 'SET LOCAL timezone = ''America/New_York''', early => 1);

-- The budget is that of the moment of declaring.
\set query 'SELECT max(s) FROM (SELECT sum(f8) AS s FROM sample GROUP BY url) g'
CALL same_after(:'query', 'SET LOCAL work_mem = ''64kB''; SET LOCAL temp_file_limit = 0');
SET work_mem = '64kB';
CALL same_after(:'query', 'SET LOCAL work_mem = ''1GB''');
SET work_mem = '16MB';

-- Until it is fetched from, a node holds nothing of a batch's size for its output.
CREATE FUNCTION held_bytes() RETURNS numeric LANGUAGE sql SET groupvalues.enabled = off AS
	$$SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name ~ '^GroupValues (table|spill|top-N)'$$;
RESET enable_sort;
BEGIN;
DECLARE c CURSOR FOR SELECT url, count(*) FROM sample GROUP BY url ORDER BY 2, 1 LIMIT 1000;
CALL expect(held_bytes() IS NULL, 'no table, heap or file before the first fetch');
MOVE 1 IN c;
CALL expect(held_bytes() > 0, 'a table after the first fetch');
COMMIT;

CALL finish();
