-- Stock's plan is the right one.

-- limit_over_index
SELECT sensor, sum(value) FROM readings GROUP BY sensor ORDER BY sensor LIMIT 10;
-- distinct_limit_over_index
SELECT DISTINCT sensor FROM readings ORDER BY sensor DESC LIMIT 10;
-- count_distinct_limit_over_index
SELECT sensor, count(DISTINCT kind) FROM readings GROUP BY sensor ORDER BY sensor LIMIT 10;
-- min_max_from_index
SELECT min(at), max(at) FROM readings;
-- one_row
SELECT kind, count(*) FROM readings WHERE id = 42 GROUP BY kind;
-- handful_of_rows
SELECT kind, count(DISTINCT value), avg(value) FROM readings WHERE sensor = 7 GROUP BY kind;
-- tiny_table
SELECT family, count(*) FROM kinds GROUP BY family;
-- correlated_subquery
SELECT sum((SELECT count(DISTINCT kind) FROM readings WHERE sensor = s)) FROM generate_series(1, 1000) AS s;
-- ordered_input
SELECT sensor, count(*), max(value) FROM readings GROUP BY sensor ORDER BY sensor;
-- ordered_unique_key
SELECT id, sum(value) FROM readings GROUP BY id HAVING sum(value) = 999 ORDER BY id;
-- growing_states
SELECT sensor, cardinality(array_agg(value)) FROM readings GROUP BY sensor;

-- The estimates are far off.

-- more_groups_than_estimated
SELECT looks_few, count(*) FROM readings GROUP BY looks_few HAVING count(*) > 1;
-- fewer_groups_than_estimated
SELECT looks_unique, sum(value) FROM readings GROUP BY looks_unique ORDER BY looks_unique;
-- more_rows_than_estimated
SELECT kind, count(DISTINCT value) FROM readings WHERE value + 0 = value AND value + 1 > value AND value + 2 > value GROUP BY kind;
-- fewer_rows_than_estimated
SELECT value, count(*) FROM readings WHERE id % 100000 < 10 GROUP BY value ORDER BY value;
