\set ECHO none
-- Correlated aggregates, whose scans the node and the server's Agg take in turns.
CALL default_settings();
CREATE SCHEMA scratch;
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/scan_counts.sql
SET enable_seqscan = off;

-- Most keys have no row or one.  Those from 400 to 499 have sixty, far apart.
CREATE TABLE events WITH (autovacuum_enabled = off) AS
SELECT CASE WHEN id % 20 = 0 THEN id / 10 ELSE 400 + id % 100 END AS k, few, amount, word, f8 FROM sample;
CREATE INDEX ON events (k);
VACUUM ANALYZE events;

CREATE FUNCTION correlated(aggregates text, condition text DEFAULT 'k = n') RETURNS text LANGUAGE sql
	RETURN format('SELECT n, (SELECT %s FROM events WHERE %s) FROM generate_series(1, 700) n', aggregates, condition);
CREATE PROCEDURE in_turns(query text) LANGUAGE sql AS $$
	CALL same(query, counts => '$."Passes Left to Server" > 100 && $."Rows From Index" + $."Rows From Heap Pages" > 3000')
$$;
CREATE PROCEDURE never_left(query text) LANGUAGE sql AS $$
	CALL same(query, counts => '$."Passes Left to Server" == 0')
$$;

SET enable_bitmapscan = off;
CALL in_turns(correlated('sum(f8)'));
CALL in_turns(correlated('count(*)'));
CALL in_turns(correlated('avg(amount * n) FILTER (WHERE few > 1)'));
CALL in_turns(correlated($$row(string_agg(word, ','), array_agg(few), max(word), stddev(amount))::text$$));
CALL same_scan_counts(correlated('sum(f8)', 'k = n AND few > 0'));
CALL same(correlated('sum(1 / (k - 300))'), error => '22012');

-- Not while the scans are long, nor if the server's Agg could not do the same.
CALL never_left(correlated('sum(f8)', 'k = 400 + n % 100'));
CALL never_left(correlated('count(DISTINCT few)'));
CALL never_left(correlated('sum(f8)', 'k = n AND few NOT IN (SELECT generate_series(3, 5))'));
RESET enable_bitmapscan;

SET enable_indexscan = off;
CALL in_turns(correlated('sum(f8)'));
RESET enable_indexscan;

-- The planner expects few rows, so only the number of scans makes the node worth setting up.
SET groupvalues.debug_force = off;
CALL same('SELECT (SELECT sum(f8) FROM events WHERE k = n) FROM generate_series(1, 5000) n',
		  counts => '$."Passes Left to Server" > 4000 && $."Rows From Index" + $."Rows From Heap Pages" > 1000');
CALL expect(NOT uses_node('SELECT (SELECT sum(f8) FROM events WHERE k = n) FROM generate_series(1, 50) n'), 'few scans');

CALL finish();
