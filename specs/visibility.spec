# Reading whole pages sees the rows of the snapshot, whatever others do to those pages.

setup
{
	CREATE TABLE items WITH (autovacuum_enabled = off) AS
		SELECT i AS id, i % 2 AS g, 1 AS v FROM generate_series(1, 3000) i;
	CREATE FUNCTION source_of(query text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE
		plan jsonb;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
		RETURN jsonb_path_query_first(plan, 'strict $.**.Source') ->> 0;
	END $$;
	CREATE FUNCTION pause_at(id int, here int) RETURNS bool LANGUAGE plpgsql STABLE AS $$
	BEGIN
		IF id = here THEN
			PERFORM pg_advisory_xact_lock_shared(1);
		END IF;
		RETURN true;
	END $$;
	CREATE VIEW totals AS
		SELECT g, count(*), sum(v) FROM items WHERE pause_at(id, 1500) GROUP BY g ORDER BY g;
}
setup { VACUUM ANALYZE items; }
teardown { DROP TABLE items CASCADE; DROP FUNCTION source_of, pause_at; }

session reader
setup { SET groupvalues.debug_force = on; }
step source { SELECT source_of('TABLE totals'); }
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step read { TABLE totals; }
step finish { COMMIT; }

session writer
step begin { BEGIN; }
step change
{
	UPDATE items SET v = 10 WHERE id % 3 = 0;
	DELETE FROM items WHERE id % 10 = 1;
	INSERT INTO items VALUES (0, 2, 5);
}
step commit { COMMIT; }
step rollback { ROLLBACK; }
step vacuum { VACUUM items; }
step hold { SELECT FROM pg_advisory_lock(1); }
step release { SELECT FROM pg_advisory_unlock(1); }

# Uncommitted and aborted changes.
permutation source begin change read rollback read vacuum read

# An old snapshot keeps its rows through a vacuum.
permutation snapshot read change vacuum read finish read

# The changes and the vacuum happen while the scan is half way.
permutation hold read change vacuum release read

permutation begin change snapshot read commit read finish
