-- A table that is read through its indexes.  "at" follows the order of the rows, and "account" does not.
\ir ../../random.sql

CREATE TABLE payments (
    id bigint PRIMARY KEY, at timestamptz NOT NULL, account int NOT NULL, kind int NOT NULL,
    cents int NOT NULL, fee numeric(8,2) NOT NULL, state text NOT NULL, reference text);
INSERT INTO payments
SELECT i, timestamptz '2025-01-01 00:00+00' + i * (interval '100 days' / :rows), pg_temp.pick(i, 1, 100000),
       pg_temp.pick(i, 2, 12), pg_temp.pick(i, 3, 50000), pg_temp.pick(i, 4, 900) / 100.0,
       (ARRAY['settled', 'settled', 'pending', 'refused'])[1 + pg_temp.pick(i, 5, 4)], md5(i::text)
FROM generate_series(1::bigint, :rows) AS i;
CREATE INDEX ON payments (at);
CREATE INDEX ON payments (account);
CREATE INDEX ON payments (kind, at) INCLUDE (cents);
VACUUM (FREEZE, ANALYZE) payments;
