# Reading through an index sees the rows of the snapshot, whatever happens while it is half way.

setup
{
	CREATE TABLE items WITH (autovacuum_enabled = off, fillfactor = 70) AS
		SELECT i AS id, i * 7 % 3000 AS k, 1 AS v FROM generate_series(1, 3000) i;
	CREATE INDEX ON items (k);
	CREATE TABLE keys AS SELECT i * 2 AS k FROM generate_series(0, 1499) i;
	CREATE FUNCTION plan_of(query text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE
		plan jsonb;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
		RETURN concat_ws(' over ', jsonb_path_query_first(plan, 'strict $.**.Source') ->> 0,
			jsonb_path_query_first(plan, 'strict $.** ? (exists (@."Index Name"))."Node Type"') ->> 0);
	END $$;
	CREATE FUNCTION pause_at(k int, here int) RETURNS bool LANGUAGE plpgsql STABLE AS $$
	BEGIN
		IF k = here THEN
			PERFORM pg_advisory_xact_lock_shared(1);
		END IF;
		RETURN true;
	END $$;
	CREATE VIEW by_rows AS SELECT count(*), sum(v) FROM items WHERE k >= 0 AND pause_at(k, 1000);
	CREATE VIEW by_entries AS SELECT count(*), sum(k) FROM items WHERE k >= 0 AND pause_at(k, 1000);
	CREATE VIEW by_loop AS
		SELECT count(v), sum(v) FROM keys LEFT JOIN items ON items.k = keys.k AND pause_at(items.k, 1000);
}
setup { VACUUM ANALYZE items, keys; }
teardown { DROP TABLE items, keys CASCADE; DROP FUNCTION plan_of, pause_at; }

session reader
setup
{
	SET groupvalues.debug_force = on;
	SET enable_seqscan = off;
	SET enable_bitmapscan = off;
	SET enable_hashjoin = off;
	SET enable_mergejoin = off;
	SET enable_material = off;
	SET enable_memoize = off;
	SET jit = off;
}
step plans { SELECT plan_of('TABLE by_rows'), plan_of('TABLE by_entries'), plan_of('TABLE by_loop'); }
step rows { TABLE by_rows; }
step entries { TABLE by_entries; }
step loop { TABLE by_loop; }

session writer
step change
{
	UPDATE items SET v = 10 WHERE id % 3 = 0;
	UPDATE items SET k = k + 1001 WHERE id % 50 = 2;
	DELETE FROM items WHERE id % 10 = 1;
	INSERT INTO items SELECT 0, 2000 + i, 5 FROM generate_series(1, 200) i;
}
step delete { DELETE FROM items WHERE k > 1000 AND k % 4 = 0; }
step insert { INSERT INTO items SELECT 0, 1000 + i, 5 FROM generate_series(1, 500) i; }
step vacuum { VACUUM (TRUNCATE off) items; }
step vacuum_heap { VACUUM (INDEX_CLEANUP off, TRUNCATE off) items; }
step hold { SELECT FROM pg_advisory_lock(1); }
step release { SELECT FROM pg_advisory_unlock(1); }

# The tester cannot see a wait for a pin, so that must end by itself.
session impatient
setup { SET statement_timeout = '300ms'; }
step try_vacuum { VACUUM (TRUNCATE off) items; }

permutation plans hold rows change vacuum release rows
permutation hold entries change vacuum_heap release entries
permutation hold loop change vacuum_heap release loop

# Rows that were dead from the start are removed, and new ones take their places.
permutation delete hold rows vacuum insert release rows

# An index-only scan keeps that from happening to the entries that it has yet to check.
permutation delete hold entries try_vacuum release entries
