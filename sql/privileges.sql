\set ECHO none
-- A user can learn and run no more with the node than without it.
CALL default_settings();
CREATE SCHEMA scratch;
CREATE ROLE regress_reader;
CREATE ROLE regress_author;
GRANT ALL ON SCHEMA scratch TO regress_reader, regress_author;

CREATE TABLE accounts AS SELECT id, few AS tenant, word, maybe AS secret FROM sample;
GRANT SELECT (id, tenant, word) ON accounts TO regress_reader;
ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON accounts USING (tenant <> 0 AND word || '' <> 'w9');
CREATE VIEW guarded WITH (security_barrier) AS SELECT id, few AS tenant, word FROM sample WHERE few::text <> '0';
GRANT SELECT ON guarded TO regress_reader;

-- So cheap that the planner would run it first, if it were allowed to.
CREATE FUNCTION peek(tenant int) RETURNS bool LANGUAGE plpgsql STABLE COST 0.0001 AS $$
BEGIN
	IF tenant = 0 THEN
		RAISE WARNING 'a hidden row was seen';
	END IF;
	RETURN true;
END $$;

SET ROLE regress_reader;
CALL same('SELECT tenant, count(*) FROM accounts GROUP BY tenant', source => 'heap pages');
SELECT format('CALL same(%L)', format(query, relation))
FROM unnest('{accounts, guarded}'::text[]) relation,
	 unnest(ARRAY['SELECT word, count(*) FROM %s WHERE peek(tenant) GROUP BY word',
				  'SELECT word, count(*) FROM %s WHERE 6 / tenant > 1 GROUP BY word',
				  'SELECT peek(tenant), 6 / tenant, sum(id / tenant) FROM %s GROUP BY 1, 2',
				  'SELECT count(*) FILTER (WHERE peek(tenant)), count(DISTINCT 6 / tenant) FROM %s']) query \gexec
CALL generated(:ROW_COUNT);

-- These fail as the executor starts, so neither EXPLAIN nor a trace can show the node.
CALL compare('SELECT tenant, sum(secret) FROM accounts GROUP BY tenant', error => '42501');
CALL compare('SELECT count(*) FROM sample', error => '42501');

-- Anyone may switch the extension off, but not provoke failures or collisions, nor watch what runs.
SELECT format($$CALL expect((outcome(%L)).state = '42501', %L)$$,
			  format($$SELECT set_config('groupvalues.%s', '1', true)$$, name), name)
FROM unnest('{debug_fail_at, debug_hash_bits, debug_fused_floats, debug_trace, debug_trace_segment}'::text[]) name \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT tenant, count(*) FROM accounts GROUP BY tenant');
CALL expect(current_setting('groupvalues.debug_traced_nodes') = '[]', 'the trace is hidden');
RESET ROLE;
CALL expect(current_setting('groupvalues.debug_traced_nodes') <> '[]', 'a superuser sees the trace');

-- Functions need EXECUTE even where a kernel stands in for them.
CREATE PROCEDURE check_revoked(function text, query text) LANGUAGE plpgsql AS $$
BEGIN
	SET ROLE regress_reader;
	CALL same(query);
	RESET ROLE;
	EXECUTE format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', function);
	SET ROLE regress_reader;
	CALL compare(query, error => '42501');
	ROLLBACK;
END $$;
CALL check_revoked('sum(int4)', 'SELECT tenant, sum(id) FROM accounts GROUP BY tenant');
CALL check_revoked('count("any")', 'SELECT tenant, count(DISTINCT id) FROM accounts GROUP BY tenant');
CALL check_revoked('int4mul', 'SELECT tenant, sum(id * 2) FROM accounts GROUP BY tenant');
CALL check_revoked('int4mul', 'SELECT id * 2, count(*) FROM accounts GROUP BY 1');
CALL check_revoked('int4mul', 'SELECT id * 2, count(*) FROM guarded GROUP BY 1');
CALL check_revoked('int4mul', 'SELECT a.id * 2, count(*) FROM accounts a JOIN accounts b USING (id) GROUP BY 1');
CALL check_revoked('int4mul', 'SELECT count(*) FROM accounts WHERE id * 2 > 9');
CALL check_revoked('int48gt', 'SELECT tenant FROM accounts GROUP BY tenant HAVING max(id) > 5::int8');
CALL check_revoked('date_eq', $$SELECT date '2000-01-01' + tenant, count(*) FROM accounts GROUP BY 1$$);

-- A cached plan checks again, and support functions are checked against the aggregate's owner.
CREATE FUNCTION add(int, int) RETURNS int LANGUAGE internal STRICT IMMUTABLE AS 'int4pl';
CREATE AGGREGATE total(int) (SFUNC = add, STYPE = int);
ALTER AGGREGATE total(int) OWNER TO regress_author;
SET ROLE regress_reader;
PREPARE report AS SELECT tenant, total(id) FROM accounts GROUP BY tenant;
CALL expect(uses_node('EXECUTE report'), 'the cached plan has the node');
RESET ROLE;
REVOKE EXECUTE ON FUNCTION add FROM PUBLIC;
GRANT EXECUTE ON FUNCTION add TO regress_reader;
SET ROLE regress_reader;
CALL expect((outcome($$SELECT rows_of('EXECUTE report')$$)).state = '42501', 'the owner has lost the privilege');
RESET ROLE;

-- A cursor runs with the privileges of whoever opened it.
CREATE FUNCTION private(int) RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN $1; END';
REVOKE EXECUTE ON FUNCTION private FROM PUBLIC;
CREATE FUNCTION opened(query text) RETURNS refcursor LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
	result refcursor;
BEGIN
	OPEN result FOR EXECUTE query;
	RETURN result;
END $$;
SET ROLE regress_reader;
SELECT format('CALL same(%L, nested => true)', format($$SELECT rows_of(format('FETCH ALL FROM %%I', opened(%L))), current_user$$, query))
FROM unnest(ARRAY[
	'SELECT few, sum(private(1)), max(ARRAY[private(id)]) FROM sample GROUP BY few',
	'SELECT few, count(*) FROM sample WHERE id > private(9) GROUP BY few',
	'SELECT few, count(*) FROM (TABLE sample UNION ALL TABLE sample) s WHERE id > private(9) GROUP BY few'
]) query \gexec
CALL generated(:ROW_COUNT);
RESET ROLE;

CALL drop_scratch();
DROP ROLE regress_reader, regress_author;

CALL finish();
