\set ECHO none
-- Each reason for leaving a part of a plan to the server, as a user is told it.
CALL default_settings();
CREATE SCHEMA scratch;
\set SHOW_CONTEXT never

CREATE PROCEDURE told(query text) LANGUAGE plpgsql AS $$
BEGIN
	RAISE NOTICE '%', query;
	SET groupvalues.report_refusals = on;
	EXECUTE 'EXPLAIN ' || query;
	RESET groupvalues.report_refusals;
END $$;

CREATE PROCEDURE refused(query text, ordered bool DEFAULT false) LANGUAGE plpgsql AS $$
BEGIN
	CALL declined(query, ordered);
	CALL told(query);
END $$;

CREATE FUNCTION unpredictable(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
CREATE FUNCTION latest(int, int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN $2; END';
CREATE AGGREGATE last(int) (SFUNC = latest, STYPE = int);
CREATE TABLE sorted AS SELECT few, many, id, few::bit(3) AS bits FROM sample;
CREATE INDEX ON sorted (few);
ANALYZE sorted;

CALL refused('SELECT sum(unpredictable(id)) FROM sample GROUP BY few');
CALL refused('SELECT count(*) FILTER (WHERE random() < 2) FROM sample GROUP BY few');
SELECT format('CREATE VIEW deep AS SELECT %sid%s AS id FROM sample', repeat('abs(', 200), repeat(')', 200)) AS deep \gset
:deep;
CALL refused('SELECT sum(id) FROM deep');
CALL refused('SELECT last(id) FROM sample GROUP BY ROLLUP (few)');
CALL refused('SELECT count(DISTINCT bits) FROM sorted');
CALL refused('SELECT count(*) FROM sample WHERE id = 1 GROUP BY CUBE (few, many, maybe, i2, i8, f4, f8, word, url)');
CALL refused('SELECT count(DISTINCT many), array_agg(few) FROM sorted GROUP BY few');

SET enable_hashagg = off;
CALL refused('SELECT count(DISTINCT many) FROM sample');
CALL refused('SELECT count(*) FROM sorted GROUP BY few ORDER BY few LIMIT 2');
CALL refused('SELECT unpredictable(few), count(*) FROM sorted GROUP BY few');
CALL refused('SELECT count(*) FROM sorted GROUP BY ROLLUP (few)');
CALL refused('SELECT rank(1) WITHIN GROUP (ORDER BY many) FROM sorted GROUP BY few');
RESET enable_hashagg;

-- Sorted groups that have no Agg node.
CALL refused('SELECT few FROM sorted WHERE 1 / many >= 0 GROUP BY few ORDER BY few LIMIT 2');
CALL refused('SELECT few::bit(3) FROM sample GROUP BY 1');

-- Windows, first rows and set operations.
CALL refused('SELECT sum(id) OVER (PARTITION BY few) FROM sample');
CALL refused('SELECT r FROM (SELECT dense_rank() OVER (PARTITION BY few ORDER BY id) r FROM sample) s WHERE r < 3');
CALL refused('SELECT * FROM (SELECT lead(id) OVER w, rank() OVER w r FROM sample WINDOW w AS (ORDER BY id)) s WHERE r < 3');
CALL refused('SELECT r FROM (SELECT rank() OVER (PARTITION BY few) r FROM sample) s WHERE r < 3');
CALL refused('SELECT DISTINCT ON (few::bit(3)) id FROM sample ORDER BY few::bit(3), id');
CALL refused('SELECT DISTINCT ON (few) few, id FROM sorted ORDER BY few');
CALL refused('SELECT many FROM sample EXCEPT SELECT id FROM sample');
CALL refused('SELECT many FROM sample INTERSECT SELECT id FROM sample');

-- Scans and joins beneath a node of ours.
CALL told('SELECT count(*) FROM sample WHERE unpredictable(id) > 0');
CALL told('SELECT count(ctid) FROM sample');
CALL told('SELECT count(ctid) FROM sample WHERE few = 1');
CALL told('SELECT count(*) FROM (SELECT FROM sample LIMIT 5000) s');
CALL told('SELECT count(*) FROM sample TABLESAMPLE SYSTEM (50)');
CALL told('WITH c AS MATERIALIZED (SELECT id FROM sample) SELECT count(*) FROM c');
CALL told('SELECT count(*) FROM sample WHERE id NOT IN (SELECT unpredictable(id) FROM sorted)');
CALL told('SELECT count(*) FROM sample s WHERE id > (SELECT id FROM sorted WHERE many = s.many LIMIT 1)');
CALL told('SELECT count(*) FROM sample a, sorted b WHERE a.id < b.id');
CALL told('SELECT array_agg(a.id) FROM sample a LEFT JOIN sorted b USING (many)');
SET enable_hashjoin = off;
RESET enable_sort;
CALL told('SELECT count(*) FROM sample a WHERE NOT EXISTS (SELECT FROM sorted b WHERE a.id = b.id AND a.few < b.many)');
CALL told('SELECT count(*) FROM sample a FULL JOIN sorted b USING (id)');
RESET enable_hashjoin;

RESET groupvalues.debug_force;
CALL refused('SELECT few FROM sorted GROUP BY few ORDER BY few LIMIT 2');
CALL refused('SELECT count(*) FROM generate_series(1, 10) i GROUP BY i');
CALL refused('SELECT array_agg(i) FROM generate_series(1, 5000) i');
CALL refused('SELECT DISTINCT ON (i % 2) i FROM generate_series(1, 20) i ORDER BY i % 2, i');
CALL told('SELECT n, count(*) FROM (SELECT count(*) n FROM sample GROUP BY few) s GROUP BY n');
CALL refused('SELECT id FROM sample WHERE few = 1');

-- Asking changes no plan, not even where a step has more rows than the cost suggests.
\set query 'SELECT count(*) FROM generate_series(1, 1100) i JOIN generate_series(1, 2) j ON i = j'
SELECT uses_node(:'query') AS unasked \gset
SET client_min_messages = warning;
SET groupvalues.report_refusals = on;
CALL expect(uses_node(:'query') = :'unasked', 'the same plan');
RESET groupvalues.report_refusals;
RESET client_min_messages;

-- Nothing is said of what is accepted, and one notice says that the extension is off.
CALL told('SELECT count(*) FROM sample a JOIN sample b USING (id) WHERE a.many NOT IN (SELECT id FROM sorted)');
SET groupvalues.enabled = off;
CALL told('SELECT count(*) FROM sample a JOIN sample b USING (id)');

CALL finish();
