# Write skew is detected when the reads are of all-visible pages, through an index.

setup
{
	CREATE TABLE duty WITH (autovacuum_enabled = off) AS
		SELECT i AS id, 1 AS hours FROM generate_series(1, 2000) i;
	CREATE INDEX ON duty (id);
	CREATE VIEW hours AS SELECT sum(hours) FROM duty WHERE id <= 10;
	CREATE VIEW staff AS SELECT count(*) FROM duty WHERE id <= 10;
	CREATE FUNCTION source_of(query text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE
		plan jsonb;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
		RETURN jsonb_path_query_first(plan, 'strict $.**.Source') ->> 0;
	END $$;
}
setup { VACUUM ANALYZE duty; }
teardown { DROP TABLE duty CASCADE; DROP FUNCTION source_of; }

session rows
setup
{
	BEGIN ISOLATION LEVEL SERIALIZABLE;
	SET groupvalues.debug_force = on;
	SET enable_bitmapscan = off;
	SET enable_seqscan = off;
}
step rows_read { SELECT *, source_of('TABLE hours') FROM hours; }
step rows_write { DELETE FROM duty WHERE ctid = '(0,5)'; }
step rows_commit { COMMIT; }

session entries
setup
{
	BEGIN ISOLATION LEVEL SERIALIZABLE;
	SET groupvalues.debug_force = on;
	SET enable_bitmapscan = off;
	SET enable_seqscan = off;
}
step entries_read { SELECT *, source_of('TABLE staff') FROM staff; }
step entries_write { DELETE FROM duty WHERE ctid = '(0,6)'; }
step entries_commit { COMMIT; }

# A delete leaves the index alone, so only the locks on the table can meet it.
permutation rows_read entries_read rows_write entries_write rows_commit entries_commit

# The reads meet the writes.
permutation rows_write entries_write rows_read entries_read rows_commit entries_commit

# One after the other, there is no conflict.
permutation rows_read rows_write rows_commit entries_read entries_write entries_commit
