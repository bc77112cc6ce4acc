\set ECHO none
-- Each reason for leaving an aggregation to the server, as a user is told it.
CALL default_settings();
CREATE SCHEMA scratch;
\set SHOW_CONTEXT never

CREATE PROCEDURE refused(query text, ordered bool DEFAULT false) LANGUAGE plpgsql AS $$
BEGIN
	CALL declined(query, ordered);
	RAISE NOTICE '%', query;
	SET groupvalues.report_refusals = on;
	EXECUTE 'EXPLAIN ' || query;
	RESET groupvalues.report_refusals;
END $$;

CREATE FUNCTION unpredictable(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
CREATE FUNCTION latest(int, int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN $2; END';
CREATE AGGREGATE last(int) (SFUNC = latest, STYPE = int);
CREATE TABLE sorted AS SELECT few, many, id FROM sample;
CREATE INDEX ON sorted (few);
ANALYZE sorted;

CALL refused('SELECT sum(unpredictable(id)) FROM sample GROUP BY few');
CALL refused('SELECT count(*) FILTER (WHERE random() < 2) FROM sample GROUP BY few');
SELECT format('CREATE VIEW deep AS SELECT %sid%s AS id FROM sample', repeat('abs(', 200), repeat(')', 200)) AS deep \gset
:deep;
CALL refused('SELECT sum(id) FROM deep');
CALL refused('SELECT last(id) FROM sample GROUP BY few');
CALL refused('SELECT count(DISTINCT few::bit(3)) FROM sample');
CALL refused('SELECT count(*) FROM sample WHERE id = 1 GROUP BY CUBE (few, many, maybe, i2, i8, f4, f8, word, url)');
CALL refused('SELECT count(DISTINCT many), array_agg(few) FROM sorted GROUP BY few');

SET enable_hashagg = off;
CALL refused('SELECT count(DISTINCT many) FROM sample');
CALL refused('SELECT count(*) FROM sorted GROUP BY few ORDER BY few LIMIT 2');
CALL refused('SELECT unpredictable(few), count(*) FROM sorted GROUP BY few');
CALL refused('SELECT count(*) FROM sorted GROUP BY ROLLUP (few)');
CALL refused('SELECT rank(1) WITHIN GROUP (ORDER BY many) FROM sorted GROUP BY few');
RESET enable_hashagg;

RESET groupvalues.debug_force;
CALL refused('SELECT count(*) FROM generate_series(1, 10) i GROUP BY i');
CALL refused('SELECT array_agg(i) FROM generate_series(1, 5000) i');

-- Nothing is said of an aggregation that is accepted, or while the extension is off.
SET groupvalues.report_refusals = on;
SELECT count(*) FROM sample \gset
SET groupvalues.enabled = off;
SELECT last(id) FROM sample \gset

CALL finish();
