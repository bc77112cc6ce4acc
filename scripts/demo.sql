-- The session that "make demo" shows.
\set ON_ERROR_STOP on
\set query 'SELECT country, count(*), sum(quantity), round(avg(quantity), 2) AS avg FROM orders GROUP BY country ORDER BY country'

\echo
\echo 'Loading 3 million orders...'
CREATE TABLE orders AS
SELECT i AS id,
       (ARRAY['Brazil', 'Canada', 'Germany', 'India', 'Japan'])[1 + abs(hashint4(i) % 5)] AS country,
       1 + i % 20 AS quantity
FROM generate_series(1, 3000000) AS i;
VACUUM ANALYZE orders;

-- One process on each side, and a first run to map the table into this one.
SET max_parallel_workers_per_gather = 0;
CREATE TEMP TABLE before AS :query;

\echo
\echo :query';'
SELECT clock_timestamp() AS start \gset
:query;
SELECT round(1000 * extract(epoch FROM clock_timestamp() - :'start'), 1) AS stock_ms \gset
\echo 'Time:' :stock_ms 'ms'

\echo
\echo 'CREATE EXTENSION groupvalues;'
CREATE EXTENSION groupvalues;
CREATE TEMP TABLE after AS :query;

\echo
\echo :query';'
SELECT clock_timestamp() AS start \gset
:query;
SELECT round(1000 * extract(epoch FROM clock_timestamp() - :'start'), 1) AS our_ms \gset
\echo 'Time:' :our_ms 'ms'

\echo
EXPLAIN (COSTS OFF) :query;

DO $$ BEGIN
    ASSERT NOT EXISTS ((TABLE before EXCEPT TABLE after) UNION (TABLE after EXCEPT TABLE before)),
        'the rows differ';
END $$;
SELECT round(:stock_ms / :our_ms, 1) AS speedup \gset
\echo 'The same rows,' :speedup 'times as fast.'
