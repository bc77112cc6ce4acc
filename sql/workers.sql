\set ECHO none
-- Light work on a small table does without the workers that the server would start.
CALL default_settings();
CREATE SCHEMA scratch;
CALL parallel_settings();
RESET groupvalues.debug_force;

CREATE TABLE small AS SELECT s.*, ARRAY[few] AS list FROM sample s, generate_series(1, 5);
CREATE TABLE toasted AS TABLE small;
ALTER TABLE toasted ALTER word SET STORAGE external;
INSERT INTO toasted (word) VALUES (repeat('long', 3000));
VACUUM ANALYZE small, toasted;

CREATE PROCEDURE has_workers(query text, workers int) LANGUAGE plpgsql AS $$
DECLARE
	planned int[] := ARRAY(SELECT n ->> 'Workers Planned' FROM plan_nodes(query) n WHERE n ? 'Workers Planned');
BEGIN
	CALL same(query, source => 'heap pages');
	CALL expect(planned = ARRAY[workers], format('%s workers, not %s, are planned for %s', workers, planned, query));
END $$;
SET parallel_setup_cost = 110;

CALL has_workers('SELECT word, count(*), sum(amount * 2), max(at) FROM small GROUP BY 1', 0);
CALL has_workers('SELECT count(*) FILTER (WHERE i8 > 5), sum(i2) FROM small WHERE word <> ''w1'' AND maybe IS NOT NULL', 0);

-- Work whose cost the plan does not show keeps them.
CALL has_workers('SELECT few, count(*) FROM small WHERE url ~ ''(/path)+1.*7$'' GROUP BY 1', 2);
CALL has_workers('SELECT few, max(length(md5(url))) FROM small GROUP BY 1', 2);
CALL has_workers('SELECT list, count(*) FROM small GROUP BY 1', 2);
CALL has_workers('SELECT few, max(list) FROM small GROUP BY 1', 2);
CALL has_workers('SELECT word, count(*) FROM toasted GROUP BY 1', 2);

-- So does a table that is large beside the cost of starting them.
SET parallel_setup_cost = 10;
CALL has_workers('SELECT word, count(*) FROM small GROUP BY 1', 2);

CALL finish();
