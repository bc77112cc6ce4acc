# Write skew is detected when the reads are aggregations over pages or a bitmap.

setup
{
	CREATE TABLE duty WITH (autovacuum_enabled = off) AS
		SELECT i AS id, i % 2 AS team, true AS on_call FROM generate_series(1, 2000) i;
	CREATE INDEX ON duty (id);
	CREATE VIEW cover AS
		SELECT team, count(*) FILTER (WHERE on_call) FROM duty WHERE id <= 10 GROUP BY team ORDER BY team;
	CREATE FUNCTION source_of(query text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE
		plan jsonb;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
		RETURN jsonb_path_query_first(plan, 'strict $.**.Source') ->> 0;
	END $$;
}
teardown { DROP TABLE duty CASCADE; DROP FUNCTION source_of; }

session pages
setup
{
	BEGIN ISOLATION LEVEL SERIALIZABLE;
	SET groupvalues.debug_force = on;
	SET enable_indexscan = off;
	SET enable_bitmapscan = off;
}
step pages_read { SELECT *, source_of('TABLE cover') FROM cover; }
step pages_write { UPDATE duty SET on_call = false WHERE ctid = '(0,5)'; }
step pages_commit { COMMIT; }

session bitmap
setup
{
	BEGIN ISOLATION LEVEL SERIALIZABLE;
	SET groupvalues.debug_force = on;
	SET enable_indexscan = off;
	SET enable_seqscan = off;
}
step bitmap_read { SELECT *, source_of('TABLE cover') FROM cover; }
step bitmap_write { UPDATE duty SET on_call = false WHERE ctid = '(0,6)'; }
step bitmap_commit { COMMIT; }

# The reads leave locks that the writes meet.
permutation pages_read bitmap_read pages_write bitmap_write pages_commit bitmap_commit

# The reads meet the writes.
permutation pages_write bitmap_write pages_read bitmap_read pages_commit bitmap_commit

# One after the other, there is no conflict.
permutation pages_read pages_write pages_commit bitmap_read bitmap_write bitmap_commit
