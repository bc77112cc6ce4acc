\set ECHO none
-- An index that would name much of its table gives way to the table's pages.
CALL default_settings();
CREATE SCHEMA scratch;
RESET groupvalues.debug_force;
SET random_page_cost = 1.1;

CREATE TABLE log WITH (autovacuum_enabled = off) AS
SELECT i AS id, nullif(i * 7919 % 20, 19) AS tenant, 'code ' || i % 12 AS code, i % 5 AS kind, sin(i) AS level, round(i / 7.0, 2) AS amount
FROM generate_series(1, 60000) i;
CREATE INDEX ON log (id);
CREATE INDEX ON log (tenant);
CREATE INDEX ON log (code text_pattern_ops);
ANALYZE log;
DELETE FROM log WHERE id % 97 = 0;
UPDATE log SET kind = 7 WHERE id % 101 = 0;

\set whole 'source => ''heap pages'', counts => ''$."Pages Read in Place of Bitmap" > 400'''
\set bitmap 'source => ''heap pages'', counts => ''$."Pages Read in Place of Bitmap" == 0'''

-- An index scan, if nothing could tell that the rows come in another order.
CALL same('SELECT kind, count(*), sum(amount) FROM log WHERE id > 36000 GROUP BY 1', :whole);
CALL same('SELECT sum(kind / (id - 20)) FROM log WHERE id > 36000 AND 1 / (id - 30) <> 5', :whole);
CALL same('SELECT sum(kind) FROM log WHERE id > 36000 AND 1 / (id - 40000) <> 5', error => '22012');
CALL same('SELECT kind, count(*) FROM log WHERE id > 57000 GROUP BY 1', source => 'index');
CALL same('SELECT kind, sum(level) FROM log WHERE id > 36000 GROUP BY 1', source => 'index');
CALL same('SELECT round(kind, id % 3), count(*) FROM log WHERE id > 36000 GROUP BY 1', source => 'index');
CALL same('SELECT max(round(kind, id % 3)) FROM log WHERE id > 36000', source => 'index');
CALL same('SELECT array_agg(kind) FROM log WHERE id > 36000', source => 'index');

-- Floats are added in the bitmap's order, in which an updated row keeps its place.
SET enable_indexscan = off;
CALL same('SELECT kind, sum(level) FROM log WHERE tenant IN (3, 4, 5) GROUP BY 1', :whole);
CALL same('SELECT array_agg(id) FROM log WHERE tenant IN (3, 4, 5)', :bitmap);
CALL same('SELECT kind, sum(level) FROM log WHERE tenant < 3 + extract(year FROM now())::int / 10000 GROUP BY 1', :whole);
CALL same('SELECT n, (SELECT sum(level) FROM log WHERE tenant < n) FROM (VALUES (4), (5), (0), (6)) v (n)', :whole);

-- Only the index keeps other rows from this filter.
CALL same($$SELECT sum(level) FROM log WHERE 1 / (id % 12 - 5) < 9 AND code LIKE 'code 2%'$$, :bitmap);

-- The sample finds out a wrong estimate.
DELETE FROM log WHERE tenant IN (3, 4, 5) AND id % 100 > 10;
CALL same('SELECT kind, sum(level) FROM log WHERE tenant IN (3, 4, 5) GROUP BY 1', :bitmap);
RESET enable_indexscan;
DELETE FROM log WHERE id > 37000;
CALL same('SELECT kind, count(*) FROM log WHERE id > 36000 GROUP BY 1', :bitmap);

-- A serializable transaction locks no more than the server would.
BEGIN ISOLATION LEVEL SERIALIZABLE;
SET LOCAL enable_indexscan = off;
CALL same('SELECT kind, sum(level) FROM log WHERE tenant IN (6, 7, 8) GROUP BY 1', :bitmap);
COMMIT;

CALL finish();
