-- Tables as they are in service: partitioned, wide and much updated, and indexed.
\ir ../../random.sql

-- Twelve monthly partitions.
CREATE TABLE sales (
    at timestamptz NOT NULL, store int NOT NULL, channel text NOT NULL,
    quantity int NOT NULL, amount numeric(12,2) NOT NULL) PARTITION BY RANGE (at);
SELECT format('CREATE TABLE %I PARTITION OF sales FOR VALUES FROM (%L) TO (%L)',
              to_char(month, '"sales_"MM'), month || '+00', month + interval '1 month' || '+00')
FROM generate_series(timestamp '2025-01-01', timestamp '2025-12-01', interval '1 month') AS month
\gexec
INSERT INTO sales
SELECT timestamptz '2025-01-01 00:00+00' + ((i - 1) * 31536000 / :rows) * interval '1 second',
       1 + pg_temp.pick(i, 1, 500),
       (ARRAY['web', 'web', 'shop', 'app', 'telephone'])[1 + pg_temp.pick(i, 2, 5)],
       pg_temp.skewed(i, 3, 20), pg_temp.pick(i, 4, 50000) / 100.0
FROM generate_series(1::bigint, :rows) AS i;

-- Thirty columns with NULLs, of which one is dropped and one added later.
CREATE TABLE customers WITH (autovacuum_enabled = off) AS
SELECT i AS id, md5(i::text)::uuid AS token, 'customer' || i || '@example.org' AS email,
       'First' || pg_temp.skewed(i, 5, 3000) AS first_name,
       'Last' || pg_temp.skewed(i, 6, 30000) AS last_name,
       CASE WHEN i % 3 = 0 THEN 'Company ' || i / 40 END AS company,
       i % 900 || ' Long Street' AS street, CASE WHEN i % 5 = 0 THEN 'Flat ' || i % 30 END AS flat,
       'City ' || pg_temp.skewed(i, 7, 2000) AS city, lpad((i % 99991)::text, 5, '0') AS postcode,
       'C' || pg_temp.skewed(i, 8, 60) AS country, CASE WHEN i % 4 > 0 THEN '0' || i * 7919 END AS phone,
       i % 1000 AS legacy_code, date '1950-01-01' + (i % 20011)::int AS born,
       timestamptz '2020-01-01 00:00+00' + (i * 157680000 / :rows) * interval '1 second' AS created_at,
       NULL::timestamptz AS updated_at, NULL::timestamptz AS closed_at,
       i % 2 = 0 AS newsletter, i % 11 > 0 AS verified, (i % 7)::smallint AS channel,
       (ARRAY['en', 'en', 'de', 'es', 'ja'])[1 + i % 5] AS language,
       CASE WHEN i % 9 = 0 THEN i / 2 END AS referrer, CASE WHEN i % 50 = 0 THEN repeat(md5(i::text), 6) END AS note,
       (i % 997)::float8 / 997 AS risk, (i % 101)::int AS score, 0 AS logins,
       (pg_temp.pick(i, 9, 1000000) / 100.0)::numeric(12,2) AS balance,
       (ARRAY['free', 'free', 'basic', 'team', 'enterprise'])[1 + pg_temp.pick(i, 10, 5)] AS plan,
       'active'::text AS status
FROM generate_series(1::bigint, :rows / 2) AS i;
ALTER TABLE customers DROP legacy_code, ADD currency text DEFAULT 'EUR';

-- No vacuum follows, so no page is all-visible.
UPDATE customers SET logins = logins + 1, updated_at = created_at + interval '1 day' WHERE id % 2 = 0;
UPDATE customers SET balance = balance + 10, currency = 'USD' WHERE id % 3 = 0;
UPDATE customers SET status = 'closed', closed_at = created_at + interval '90 days' WHERE id % 7 = 0;
DELETE FROM customers WHERE id % 31 = 0;
ANALYZE customers;

-- Ninety days, in which tenants 1, 2 and 3 have 1%, 5% and 30% of the rows.
CREATE TABLE requests (
    tenant int NOT NULL, at timestamptz NOT NULL, route text NOT NULL,
    status smallint NOT NULL, duration float8 NOT NULL);
INSERT INTO requests
SELECT CASE WHEN share < 1 THEN 1 WHEN share < 6 THEN 2 WHEN share < 36 THEN 3 ELSE share END,
       timestamptz '2025-01-01 00:00+00' + (i * 7776000 / :rows) * interval '1 second',
       '/api/v1/resource' || pg_temp.skewed(i, 12, 200),
       CASE WHEN pg_temp.pick(i, 13, 50) = 0 THEN 500 ELSE 200 END, pg_temp.pick(i, 14, 100000) / 100.0
FROM generate_series(1::bigint, :rows) AS i, pg_temp.pick(i, 11, 100) AS share;
CREATE INDEX ON requests (tenant, at);

-- Fifty columns, every other one text, whose rows come four times each.
SELECT format('CREATE TABLE answers AS SELECT %s FROM generate_series(1::bigint, %s) AS i',
              string_agg(format('pg_temp.pick(i %% %s, %s, 100)::%s AS q%2$s',
                                greatest(:rows / 20, 1), q, (ARRAY['int', 'text'])[1 + q % 2]), ', '),
              :rows / 5)
FROM generate_series(1, 50) AS q
\gexec

VACUUM (FREEZE, ANALYZE) sales, requests, answers;
