\set ECHO none
/*
 * The checks that the other tests are written in.  The server itself, with
 * the extension switched off, is the oracle.  A test looks like this:
 *
 *		\set ECHO none
 *		CALL default_settings();
 *		CALL same('SELECT few, count(*) FROM sample GROUP BY few');
 *		CALL finish();
 *
 * A check that holds prints nothing and one that does not prints a WARNING, so
 * the whole expected output, on every version, is
 *
 *		\set ECHO none
 *		NOTICE:  checks: 1
 *
 * The checks are same(), declined(), unreached() and expect().  Each \gexec is
 * followed by the line "CALL generated(:ROW_COUNT);".
 */

-- The script's message differs between versions, and no setting hides an INFO.
SELECT setting AS bindir FROM pg_config WHERE name = 'BINDIR' \gset
\setenv BINDIR :bindir
\setenv PGDATABASE :DBNAME
\! "$BINDIR/psql" -Xqc 'CREATE EXTENSION groupvalues' 2>&1 | grep ^ERROR

/*
 * Forces the node on, and leaves the server a serial hash aggregate that
 * reads rows in the same order, so that even float sums must agree.
 */
CREATE PROCEDURE default_settings() LANGUAGE plpgsql AS $$
BEGIN
	LOAD 'groupvalues';
	RESET ALL;
	SET groupvalues.debug_force = on;
	SET enable_sort = off;
	SET max_parallel_workers_per_gather = 0;
	SET synchronize_seqscans = off;
	SET jit = off;
	SET work_mem = '16MB';
	SET timezone = 'UTC';
	SET datestyle = 'ISO';
	SET search_path = scratch, public;

	-- A sequence keeps its count through a rollback.
	IF to_regclass('pg_temp.checks') IS NULL THEN
		CREATE TEMP SEQUENCE checks MINVALUE 0;
		GRANT USAGE ON checks TO PUBLIC;
		PERFORM setval('checks', 0);
	END IF;
END $$;

-- A test with many objects can create the schema "scratch" for them.  finish() drops it.
CREATE PROCEDURE drop_scratch() LANGUAGE sql SET client_min_messages = warning
	AS 'DROP SCHEMA IF EXISTS scratch CASCADE';

CREATE PROCEDURE finish() LANGUAGE plpgsql SET client_min_messages = notice AS $$
BEGIN
	CALL drop_scratch();
	RAISE NOTICE 'checks: %', currval('pg_temp.checks');
END $$;

-- Stands in for checks that this server cannot run, so that the count is the same on all.
CREATE PROCEDURE skip(checks int) LANGUAGE sql
	AS $$SELECT nextval('pg_temp.checks'::text) FROM generate_series(1, checks)$$;

-- Guards a \gexec, which is silent if its query has no rows.
CREATE PROCEDURE generated(statements int8) LANGUAGE plpgsql AS $$
BEGIN
	IF statements = 0 THEN
		RAISE WARNING 'no statement was generated';
	END IF;
END $$;

-- Makes even a small table worth reading in parallel.
CREATE PROCEDURE parallel_settings(workers int DEFAULT 2) LANGUAGE plpgsql AS $$
BEGIN
	PERFORM set_config('max_parallel_workers_per_gather', workers::text, false);
	SET parallel_setup_cost = 0;
	SET parallel_tuple_cost = 0;
	SET min_parallel_table_scan_size = 0;
	SET min_parallel_index_scan_size = 0;
END $$;

CREATE PROCEDURE expect(holds bool, what text) LANGUAGE plpgsql AS $$
BEGIN
	PERFORM nextval('pg_temp.checks');
	IF holds IS NOT TRUE THEN
		RAISE WARNING 'does not hold: %', what;
	END IF;
END $$;

-- Starts recording the nodes that run; see src/node/trace.c.
CREATE PROCEDURE start_trace() LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog AS $$
	SET groupvalues.debug_trace = off;
	SET groupvalues.debug_trace = on;
$$;

-- Stops, and returns the record: an object for each node in each process.
CREATE FUNCTION stop_trace() RETURNS jsonb LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog AS $$
	SET groupvalues.debug_trace = off;
	SELECT current_setting('groupvalues.debug_traced_nodes')::jsonb;
$$;

/*
 * The nodes that ran since start_trace(), or in the last same() or compare().
 * Each has its fields of EXPLAIN (ANALYZE, VERBOSE), totalled over the processes, and
 *
 *	Workers		how many parallel workers ran it
 *	Spills		whether it wrote to disk
 *	Native		whether no key, aggregate or expression took a generic path
 */
CREATE FUNCTION traced_nodes() RETURNS SETOF jsonb LANGUAGE sql SET groupvalues.enabled = off AS $$
	SELECT n - 'Worker Number' || jsonb_build_object(
		'Workers', coalesce(workers, 0),
		'Spills', n @@ '$."Disk Usage" > 0 || $."Rows Spilled" > 0',
		'Native', NOT n ?| '{Generic Keys, Generic Aggregates, Generic Expressions}')
	FROM (SELECT jsonb_object_agg(key, value) AS n, max(shares) FILTER (WHERE key = 'Worker Number') AS workers
		  FROM (SELECT share ->> 'Statement' AS statement, share -> 'Plan Node' AS id, key,
					   count(DISTINCT value) AS shares,
					   CASE WHEN key IN ('Plan Node', 'Top-N') OR min(jsonb_typeof(value)) <> 'number'
							THEN jsonb_agg(value) -> 0
							ELSE to_jsonb(sum(value::numeric) FILTER (WHERE jsonb_typeof(value) = 'number')) END AS value
				FROM jsonb_array_elements(stop_trace()) trace (share), jsonb_each(share)
				GROUP BY 1, 2, 3) totals
		  GROUP BY statement, id ORDER BY statement, id) nodes
$$;

-- Did one of them have these fields, and satisfy this predicate?
CREATE FUNCTION node_ran(fields jsonb DEFAULT '{}', counts jsonpath DEFAULT 'true') RETURNS bool
LANGUAGE sql AS 'SELECT EXISTS (SELECT FROM traced_nodes() n WHERE n @> fields AND n @@ counts)';

-- A statement that returns each of the query's rows as text, and so needs all its columns.
CREATE FUNCTION collecting(query text) RETURNS text LANGUAGE sql AS $$
	SELECT format(E'SELECT (collected.*)::text FROM (%s\n) collected', query)
$$;

-- Unlike a cursor, RETURN QUERY may go parallel and is known to read every row.
CREATE FUNCTION collect(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
	RETURN QUERY EXECUTE collecting(query);
END $$;

-- Runs a query under the present settings.  Either rows or state is NULL.
CREATE FUNCTION outcome(query text, ordered bool DEFAULT false,
						OUT rows text[], OUT state text, OUT message text)
LANGUAGE plpgsql AS $$
BEGIN
	rows := ARRAY(SELECT r FROM collect(query) r);
	IF NOT ordered THEN
		rows := ARRAY(SELECT r FROM unnest(rows) r ORDER BY r COLLATE "C");
	END IF;
EXCEPTION WHEN OTHERS THEN
	state := SQLSTATE;
	message := SQLERRM;
END $$;

-- The sorted rows of a statement that cannot stand in a subquery, such as EXECUTE or FETCH.
CREATE FUNCTION rows_of(statement text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
	rows text[] := '{}';
	one record;
BEGIN
	FOR one IN EXECUTE statement LOOP
		rows := rows || one::text;
	END LOOP;
	RETURN ARRAY(SELECT r FROM unnest(rows) r ORDER BY r COLLATE "C");
END $$;

-- The same, where our node must run to make them.
CREATE FUNCTION our_rows_of(statement text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
	rows text[];
BEGIN
	CALL start_trace();
	rows := rows_of(statement);
	IF stop_trace() = '[]' THEN
		RAISE WARNING 'the node did not run: %', statement;
	END IF;
	RETURN rows;
END $$;

-- The sorted rows that the server alone gives for a statement.
CREATE FUNCTION stock_rows_of(statement text) RETURNS text[] LANGUAGE sql
	SET groupvalues.enabled = off AS 'SELECT rows_of(statement)';

-- Every node of a statement's EXPLAIN (VERBOSE), outermost first.
CREATE FUNCTION plan_nodes(statement text, run bool DEFAULT false) RETURNS SETOF jsonb
LANGUAGE plpgsql AS $$
DECLARE
	plan jsonb;
BEGIN
	EXECUTE format('EXPLAIN (FORMAT JSON, VERBOSE, ANALYZE %s, TIMING false) %s',
				   run::text, statement) INTO plan;
	RETURN QUERY SELECT jsonb_path_query(plan, 'strict $.** ? (exists (@."Node Type"))') - 'Plans';
END $$;

-- Only the GroupValuesAgg nodes among them.
CREATE FUNCTION our_nodes(statement text, run bool DEFAULT false) RETURNS SETOF jsonb
LANGUAGE sql AS $$
	SELECT n FROM plan_nodes(statement, run) n WHERE n ->> 'Custom Plan Provider' = 'GroupValuesAgg'
$$;

CREATE FUNCTION uses_node(statement text) RETURNS bool LANGUAGE sql
	AS 'SELECT EXISTS (SELECT FROM our_nodes(statement))';

-- Runs a statement, and returns one EXPLAIN field of its outermost GroupValuesAgg.
CREATE FUNCTION field(statement text, name text) RETURNS text LANGUAGE sql
	AS 'SELECT n ->> name FROM our_nodes(statement, run => true) n LIMIT 1';

/*
 * Compares a query's outcome with the extension off and on.  This passes even if
 * the extension does nothing, so a test calls it only where that is left open.
 *
 * error is NULL if the query must succeed, the SQLSTATE that it must fail
 * with, or 'any' if it may either succeed or raise a data exception.
 */
CREATE PROCEDURE compare(query text, ordered bool DEFAULT false, error text DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
	enabled text := current_setting('groupvalues.enabled');
	stock record;
	ours record;
BEGIN
	PERFORM nextval('pg_temp.checks');
	SET groupvalues.enabled = off;
	stock := outcome(query, ordered);
	SET groupvalues.enabled = on;
	CALL start_trace();
	ours := outcome(query, ordered);
	PERFORM stop_trace();
	SET groupvalues.enabled = off;

	IF stock.state IS DISTINCT FROM error AND
	   (error = 'any' AND coalesce(stock.state, '22') LIKE '22%') IS NOT TRUE THEN
		RAISE WARNING 'the server itself gives %, not %: %',
			coalesce(stock.state || ' (' || stock.message || ')', 'rows'),
			coalesce(error, 'rows'), query;
	ELSIF ours.state IS DISTINCT FROM stock.state THEN
		RAISE WARNING 'got % instead of %: %',
			coalesce(ours.state || ' (' || ours.message || ')', 'rows'),
			coalesce(stock.state || ' (' || stock.message || ')', 'rows'), query;
	ELSIF ours.rows IS DISTINCT FROM stock.rows THEN
		RAISE WARNING 'rows differ: %', query USING DETAIL = format(
			'%s rows instead of %s; missing %s; extra %s',
			cardinality(ours.rows), cardinality(stock.rows),
			left(ARRAY(SELECT unnest(stock.rows) EXCEPT ALL SELECT unnest(ours.rows) LIMIT 3)::text, 600),
			left(ARRAY(SELECT unnest(ours.rows) EXCEPT ALL SELECT unnest(stock.rows) LIMIT 3)::text, 600));
	END IF;
	PERFORM set_config('groupvalues.enabled', enabled, false);
END $$;

-- Did a node's rows really come from this source?  One that read no rows passes.
CREATE FUNCTION read_from(node jsonb, source text) RETURNS bool LANGUAGE sql AS $$
	SELECT used = '{}' OR CASE source WHEN 'mixed' THEN cardinality(used) > 1
									  WHEN 'heap pages' THEN used = ARRAY[source]
									  ELSE source = ANY (used) END
	FROM (SELECT ARRAY(SELECT lower(substring(key FROM '^Rows From (.*)')) FROM jsonb_each(node)
					   WHERE key ^@ 'Rows From ' AND value <> '0')) sources (used)
$$;

/*
 * The usual check: the outcome is the server's, and our node ran in the very
 * statement that gave it.  One and the same node must show whatever else is asked for:
 *
 *	store			its "Key Store"
 *	source			its "Source", and where its rows came from
 *	spills, native	see traced_nodes()
 *	exchange		whether it is parallel aware and, unless it failed, sent rows
 *	fields			any other fields, by jsonb containment
 *	counts			a predicate on them, such as '$."Rows Spilled" > 100 && $.Workers == 2'
 *	nested			that it is not in the query's own plan, but in that of a function or cursor
 */
CREATE PROCEDURE same(query text, ordered bool DEFAULT false, error text DEFAULT NULL,
					  store text DEFAULT NULL, source text DEFAULT NULL,
					  spills bool DEFAULT NULL, exchange bool DEFAULT NULL,
					  native bool DEFAULT NULL, fields jsonb DEFAULT '{}',
					  counts jsonpath DEFAULT NULL, nested bool DEFAULT false)
LANGUAGE plpgsql AS $$
DECLARE
	wanted jsonb := fields || jsonb_strip_nulls(jsonb_build_object(
		'Key Store', store, 'Source', source, 'Parallel Aware', exchange,
		'Spills', spills, 'Native', native));
	nodes jsonb[];
BEGIN
	CALL compare(query, ordered, error);
	nodes := ARRAY(SELECT n - 'Statement' FROM traced_nodes() n
				   WHERE starts_with(collecting(query), n ->> 'Statement') <> nested);
	IF cardinality(nodes) = 0 THEN
		RAISE WARNING 'the node did not run: %', query;
	ELSIF NOT EXISTS (SELECT FROM unnest(nodes) n
					  WHERE n @> wanted AND n @@ coalesce(counts, 'true') AND
							(source IS NULL OR read_from(n, source)) AND
							(exchange IS NOT TRUE OR error IS NOT NULL OR n @@ '$."Rows Exchanged" > 0')) THEN
		RAISE WARNING 'no node has %: %', concat_ws(' and ', nullif(wanted, '{}'), counts), query
			USING DETAIL = left(to_jsonb(nodes)::text, 1500);
	END IF;
END $$;

-- The outcome is the server's, and the plan has our node, but the statement ends before it runs.
CREATE PROCEDURE unreached(query text, ordered bool DEFAULT false, error text DEFAULT NULL)
LANGUAGE plpgsql AS $$
BEGIN
	CALL compare(query, ordered, error);
	IF node_ran() THEN
		RAISE WARNING 'the node ran: %', query;
	ELSIF NOT uses_node(collecting(query)) THEN
		RAISE WARNING 'the node is not used: %', query;
	END IF;
END $$;

-- The outcome is the server's, and the plan does not have our node.
CREATE PROCEDURE declined(query text, ordered bool DEFAULT false, error text DEFAULT NULL)
LANGUAGE plpgsql AS $$
BEGIN
	CALL compare(query, ordered, error);
	IF uses_node(collecting(query)) THEN
		RAISE WARNING 'the node is used: %', query;
	END IF;
END $$;

-- Does this connection have any, private or shared?  1663 is the default tablespace.
CREATE FUNCTION has_temporary_files(tablespace oid DEFAULT 1663) RETURNS bool LANGUAGE sql AS $$
	SELECT EXISTS (
		SELECT FROM pg_ls_dir(CASE tablespace WHEN 1663 THEN 'base' ELSE
			format('pg_tblspc/%s/%s', tablespace, (SELECT pg_ls_dir('pg_tblspc/' || tablespace, true, false))) END
			|| '/pgsql_tmp', true, false) name
		WHERE name LIKE 'pgsql\_tmp' || pg_backend_pid() || '.%')
$$;

-- A table for any test to read: several batches, and enough groups to spill at 64 kB.
CREATE TABLE sample WITH (autovacuum_enabled = off) AS
SELECT i AS id,
	   i % 7 AS few,
	   i * 7919 % 4001 AS many,
	   nullif(i % 11, 3) AS maybe,
	   (i * 31 % 201 - 100)::int2 AS i2,
	   i * 1000000007::int8 AS i8,
	   (i / 7.0)::float4 AS f4,
	   sin(i) * 1000 AS f8,
	   round(i / 7.0, i % 4) AS amount,
	   'w' || i % 50 AS word,
	   repeat('/path', i * 13 % 3001 % 9) || i * 13 % 3001 AS url,
	   md5((i % 3500)::text)::uuid AS token,
	   timestamptz '2024-03-01 00:00+00' + i * interval '11 min' AS at
FROM generate_series(1, 6000) i;
VACUUM ANALYZE sample;
