-- Tables on which stock's plan is the right one, or on which the estimates are far off.
\ir ../../random.sql

CREATE TABLE readings (
    id bigint PRIMARY KEY, sensor int NOT NULL, kind int NOT NULL, at timestamptz NOT NULL,
    value int NOT NULL, looks_few bigint NOT NULL, looks_unique int NOT NULL);
INSERT INTO readings
SELECT i, i / 50, pg_temp.pick(i, 1, 8), timestamptz '2025-01-01 00:00+00' + i * interval '1 second',
       pg_temp.pick(i, 2, 1000), hashint8extended(i, 3), pg_temp.pick(i, 4, 100)
FROM generate_series(1::bigint, :rows) AS i;
CREATE INDEX ON readings (sensor);
CREATE INDEX ON readings (at);
ALTER TABLE readings ALTER looks_few SET (n_distinct = 100), ALTER looks_unique SET (n_distinct = -1);

CREATE TABLE kinds AS SELECT i AS kind, 'family ' || i % 3 AS family FROM generate_series(0, 7) AS i;

VACUUM (FREEZE, ANALYZE) readings, kinds;
