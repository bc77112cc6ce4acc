-- Keys that could trouble a hash table or its sizing. Each is unique unless its name says otherwise.
\ir ../../random.sql

CREATE TABLE integer_keys AS
SELECT hashint8extended(i, 1) AS random, i AS sequence, i << 16 AS times_2_16, i << 32 AS times_2_32
FROM generate_series(1::bigint, :rows) AS i;

-- Each patterned string is as long as the random one before it.
CREATE TABLE text_keys AS
SELECT left(md5(i::text), 16) AS short_random, 'user' || lpad(i::text, 12, '0') AS short_sequence,
       md5(i::text) || md5((-i)::text) AS long_random, lpad(i::text, 64, 'prefix/') AS long_prefix,
       rpad(i || '/', 64, 'suffix/') AS long_suffix
FROM generate_series(1::bigint, :rows) AS i;

-- The same keys as they were made, and as each kind of hash table emits them.
CREATE TABLE keys_as_made AS SELECT random AS key FROM integer_keys;
SET max_parallel_workers_per_gather = 0;
SET enable_sort = off;
SET work_mem = '1GB';
SET groupvalues.enabled = off;
CREATE TABLE keys_in_stock_order AS SELECT key FROM keys_as_made GROUP BY key;
SET groupvalues.enabled = on;
ANALYZE keys_as_made;
CREATE TABLE keys_in_our_order AS SELECT key FROM keys_as_made GROUP BY key;

CREATE TABLE scale_large AS
SELECT i AS id, pg_temp.pick(i, 2, 1000) AS thousand, hashint8extended(i, 3) AS random,
       hashint8extended(pg_temp.pick(i, 4, :rows / 20), 5) AS twentieth,
       hashint8extended(pg_temp.pick(i, 4, :rows / 2), 5) AS half
FROM generate_series(1::bigint, :rows) AS i;
CREATE TABLE scale_small AS SELECT * FROM scale_large WHERE id <= :rows / 10;

-- Pairs of equal columns, of which the second has statistics that are wrong by 1,000 times.
CREATE TABLE estimates AS
SELECT random AS many, random AS many_seen_as_few, few, few AS few_seen_as_many, thousand
FROM scale_large, pg_temp.pick(id, 6, :rows / 1000) AS few;
ALTER TABLE estimates
    ALTER many_seen_as_few SET (n_distinct = -0.001), ALTER few_seen_as_many SET (n_distinct = -1);

VACUUM (FREEZE, ANALYZE) integer_keys, text_keys, keys_as_made, keys_in_stock_order,
    keys_in_our_order, scale_large, scale_small, estimates;
