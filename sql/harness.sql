\set ECHO none
-- The checks themselves: each must be able to fail, so here a WARNING is the right output.
CALL default_settings();
CREATE SCHEMA scratch;
\set VERBOSITY terse

-- These tell the two runs of a comparison apart.
CREATE FUNCTION ours() RETURNS int LANGUAGE plpgsql STABLE
	AS $$BEGIN RETURN current_setting('groupvalues.enabled')::bool::int; END$$;
CREATE FUNCTION counted() RETURNS int8 LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM sample); END';
\set plain 'SELECT few FROM sample GROUP BY few'

\echo -- outcomes
CALL same('SELECT few + ours() FROM sample GROUP BY few');
CALL same('SELECT few FROM sample GROUP BY few HAVING few >= ours()');
CALL same('SELECT few / 2 FROM sample GROUP BY few HAVING few >= ours()');
CALL same('SELECT round(few, ours()) FROM sample GROUP BY few');
CALL same('SELECT few FROM sample GROUP BY few ORDER BY few * (1 - 2 * ours())', ordered => true);
CALL same('SELECT count(*) / (1 - ours()) FROM sample');
CALL same('SELECT count(*) / ours() FROM sample', error => '22012');
CALL same('SELECT (count(*) * 9)::int2 FROM sample HAVING count(*) / ours() > 0', error => '22012');
CALL same('SELECT count(*) / 0 FROM sample');
CALL same(:'plain', error => '22012');
CALL compare('SELECT missing FROM sample', error => 'any');

\echo -- whether the node ran
CALL same('SELECT 1');
CALL same(:'plain' || ' LIMIT 0');
CALL same('SELECT counted()');
CALL same(:'plain', nested => true);
CALL declined(:'plain');
CALL unreached(:'plain');
CALL unreached('SELECT 1');
SELECT our_rows_of('SELECT 1') \gset

\echo -- what it did
CALL same(:'plain', store => 'columns');
CALL same(:'plain', source => 'child plan');
CALL same(:'plain', spills => true);
CALL same(:'plain', exchange => true);
CALL same(:'plain', native => false);
CALL same(:'plain', fields => '{"Groups Indexed Directly": 8}');
CALL same(:'plain', counts => '$."Groups Indexed Directly" > 7');
CALL same(:'plain', counts => '$."No Such Field" == 0');

\echo -- two nodes do not make one
CALL same(format('SELECT count(*) FROM (%s) s', :'plain'), store => 'none', source => 'heap pages');

\echo -- other checks
CALL expect(false, 'false');
CALL expect(NULL, 'NULL');
SELECT 'SELECT 1' WHERE false \gexec
CALL generated(:ROW_COUNT);

\echo -- nothing below may warn
CALL same('SELECT counted()', nested => true);
CALL same('SELECT 1 / (few - 6) FROM sample GROUP BY few', error => '22012', fields => '{"Groups Indexed Directly": 7}');
CALL expect(node_ran() AND NOT node_ran('{"Key Store": "none"}'), 'the trace has the last comparison alone');
:plain LIMIT 1 \gset
CALL expect(jsonb_array_length(stop_trace()) = 1, 'nothing is recorded while the trace is off');

-- A source must have supplied the rows, whatever the plan says.
\set both '{"Rows From Heap Pages": 1, "Rows From Child Plan": 2}'
\set child '{"Rows From Heap Pages": 0, "Rows From Child Plan": 2}'
CALL expect(read_from(:'both', 'mixed') AND NOT read_from(:'both', 'heap pages'), 'two sources');
CALL expect(read_from(:'child', 'child plan') AND NOT read_from(:'child', 'heap pages') AND
			NOT read_from(:'child', 'mixed'), 'one source');

-- A full trace keeps its first nodes.
CALL same('SELECT counted() FROM generate_series(1, 600)', nested => true);
CALL expect(jsonb_array_length(stop_trace()) = 512, 'the trace is bounded');

-- Workers report even from a node that has no shared memory of its own.
CALL parallel_settings();
SET parallel_leader_participation = off;
CALL same('SELECT few, count(*) FROM sample GROUP BY few', fields => '{"Partial Mode": "Partial", "Workers": 2}',
		  counts => '$."Groups Indexed Directly" >= 7');

-- A check counts even if its transaction is rolled back.
BEGIN;
CALL expect(true, 'true');
ROLLBACK;
CALL skip(2);

CALL finish();
