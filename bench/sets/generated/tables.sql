-- Tables for generated queries. Those of facts have the same columns, but not the same statistics.
\ir ../../random.sql

CREATE FUNCTION pg_temp.facts(n bigint, open_share int, variety bigint)
RETURNS TABLE (id int, run int, few int, many int, skew int, owner int, state text, at timestamp, word text, amount numeric(8, 2))
LANGUAGE sql IMMUTABLE AS $$
SELECT i, i / 10, pg_temp.pick(i, 1, 100), pg_temp.pick(i, 2, variety),
       CASE WHEN i % 10 = 0 THEN i ELSE 2 * n + i % 50 END,
       CASE WHEN i <= 200 THEN i ELSE 0 END,
       CASE WHEN i <= 20 OR pg_temp.pick(i, 3, 100) < open_share THEN 'open' ELSE 'done' END,
       timestamp '2026-01-01' + i * interval '20 s', md5(pg_temp.pick(i, 4, variety)::text), pg_temp.pick(i, 5, 90000) / 100.0
FROM generate_series(1, n) AS i
$$;

CREATE TABLE fresh AS SELECT * FROM pg_temp.facts(:rows, 0, :rows / 5);
CREATE TABLE small AS SELECT * FROM pg_temp.facts(3000, 0, 600);
CREATE TABLE grown AS SELECT * FROM pg_temp.facts(2000, 0, 20);
CREATE TABLE changed AS SELECT * FROM pg_temp.facts(:rows / 4, 50, :rows);

CREATE TABLE parted (LIKE fresh) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE parted_%s PARTITION OF parted FOR VALUES FROM (%s) TO (%s)', p, p * (:rows / 24 + 1), (p + 1) * (:rows / 24 + 1))
FROM generate_series(0, 23) AS p \gexec
INSERT INTO parted TABLE fresh;

CREATE TABLE kinds AS SELECT i AS id, 'family ' || i % 7 AS label, i % 50 AS size FROM generate_series(0, 99) AS i;
CREATE TABLE things AS SELECT i AS id, 'brand ' || i % 300 AS label, i % 50 AS size FROM generate_series(0, :rows / 5) AS i;
ALTER TABLE kinds ADD PRIMARY KEY (id);
ALTER TABLE things ADD PRIMARY KEY (id);
ANALYZE fresh, small, grown, changed, parted, kinds, things;

-- These two keep the statistics of what they held before.
TRUNCATE grown, changed;
INSERT INTO grown TABLE fresh;
INSERT INTO changed SELECT * FROM pg_temp.facts(:rows, 0, 30);

SELECT format('ALTER TABLE %I SET (autovacuum_enabled = off)', name) FROM unnest('{grown, changed}'::text[]) AS name \gexec
SELECT format('CREATE %s INDEX ON %I (%I)', CASE key WHEN 'id' THEN 'UNIQUE' END, name, key)
FROM unnest('{fresh, small, grown, changed, parted}'::text[]) AS name, unnest('{id, run, many, skew, owner, state, at}'::text[]) AS key \gexec
VACUUM fresh, small, grown, changed, parted, kinds, things;

-- Runs one generic plan many times. The query has a parameter, and returns one value.
CREATE FUNCTION repeatedly(query text, times int) RETURNS numeric LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    one numeric;
    total numeric := 0;
BEGIN
    EXECUTE 'PREPARE repeated (int) AS ' || query;
    FOR i IN 1..times LOOP
        EXECUTE format('EXECUTE repeated (%s)', i) INTO one;
        total := total + coalesce(one, 0);
    END LOOP;
    DEALLOCATE repeated;
    RETURN total;
END $$;
