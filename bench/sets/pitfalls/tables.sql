-- Tables on which a change of plan, or the node's own overheads, could cost more than they save.

-- A filter on extract(year ...) is expected to pass one row in 200, and passes all.
CREATE TABLE payments AS
SELECT timestamptz '2026-01-01' + i * interval '20 s' AS at, (i % 9000 / 100.0)::numeric(8, 2) AS total, repeat('x', 140) AS pad
FROM generate_series(1, :rows / 2) AS i;
CREATE INDEX ON payments (at);

-- The first keys have a row each, and the last fifty have nine tenths of the rows.
CREATE TABLE skewed AS
SELECT CASE WHEN i % 10 <> 0 THEN 2 * :rows + i % 50 ELSE i END AS u, hashint4(i) % 50000 AS v
FROM generate_series(1, :rows) AS i ORDER BY hashint4(i);
CREATE INDEX ON skewed (u);

CREATE TABLE numbered AS
SELECT i AS id, abs(hashint4(i)) % 100000 AS u, i % 100 AS k, i % 13 AS a, i % 17 AS b FROM generate_series(1, :rows) AS i;
ALTER TABLE numbered ADD PRIMARY KEY (id);

CREATE TABLE excluded AS SELECT i AS v FROM generate_series(1, 100) AS i;

SELECT format('CREATE VIEW long_filter AS SELECT * FROM numbered WHERE id NOT IN (SELECT v FROM excluded) AND %s > 5',
              string_agg(format('(a * %s + b - k)', i), ' + '))
FROM generate_series(0, 24) AS i \gexec

SELECT 'CREATE VIEW branches AS ' ||
       string_agg(format('(SELECT id, sum(a) FROM numbered WHERE id BETWEEN %s AND %s GROUP BY id ORDER BY id)', i, i + 3000), ' UNION ALL ')
FROM generate_series(1, :rows / 2000) AS i \gexec

CREATE FUNCTION plan_only(query text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'EXPLAIN ' || query;
END $$;

-- One owner has nearly all the rows, so thousands are expected for each of the others.
CREATE TABLE owned AS
SELECT 0 AS owner, i AS v FROM generate_series(1, :rows / 100 * 15) AS i UNION ALL SELECT i, i FROM generate_series(1, 50) AS i;
CREATE INDEX ON owned (owner);

CREATE FUNCTION total_each_owner(calls int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    total bigint;
BEGIN
    FOR i IN 1..calls LOOP
        SELECT sum(v) INTO total FROM owned WHERE owner = (SELECT i % 50 + 1);
    END LOOP;
    RETURN total;
END $$;

CREATE TABLE parted (id int, k int, v int) PARTITION BY HASH (id);
SELECT format('CREATE TABLE parted_%s PARTITION OF parted FOR VALUES WITH (MODULUS 100, REMAINDER %1$s)', i)
FROM generate_series(0, 99) AS i \gexec
INSERT INTO parted SELECT i, i % 100, i % 977 FROM generate_series(1, 5000) AS i;

SELECT format('CREATE VIEW long_list AS SELECT * FROM parted WHERE v IN (%s)', string_agg((i * 3)::text, ','))
FROM generate_series(1, 1000) AS i \gexec

CREATE TABLE wide AS SELECT i AS id, repeat('x', 1900) AS w FROM generate_series(1, :rows / 100 * 6) AS i;

CREATE TABLE clustered AS SELECT i / 10 AS k, md5(i::text) AS s FROM generate_series(1, :rows) AS i;
CREATE INDEX ON clustered (k);

CREATE TABLE dimensions AS
SELECT md5(i::text) AS a, md5((i % 1000)::text) AS b, i % 365 AS c, i % 97 AS h, i AS v FROM generate_series(1, :rows / 25) AS i;
CREATE INDEX ON dimensions (v);

-- bigint's own hash function XORs the halves.
CREATE TABLE halves AS
SELECT ARRAY[((i / 250)::bigint << 32) | i % 250] AS x FROM generate_series(0, :rows / 16 - 1) AS i;

VACUUM ANALYZE payments, skewed, numbered, excluded, owned, parted, wide, clustered, dimensions, halves;

-- The statistics know of 100 names.
CREATE TABLE grown (s text, v int, n numeric) WITH (autovacuum_enabled = off);
INSERT INTO grown SELECT 'user' || i % 100, 1, 1 FROM generate_series(1, 10000) AS i;
ANALYZE grown;
INSERT INTO grown SELECT 'user-' || abs(hashint4(i) % 200000), i, 1.5 FROM generate_series(1, 3 * :rows) AS i;
VACUUM grown;
