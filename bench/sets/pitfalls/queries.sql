-- Queries on which the extension could easily be slower than stock. None should be, by over a tenth.

-- Stock's plan stops early, or streams.

-- limit_misjudged_filter
SELECT at, sum(total) FROM payments WHERE extract(year FROM at) = 2026 GROUP BY 1 ORDER BY 1 LIMIT 1500;
-- limit_skewed_key
SELECT u, count(DISTINCT v) FROM skewed GROUP BY u ORDER BY u LIMIT 1000;
-- indexed_distinct
SELECT count(*), sum(c) FROM (SELECT k, count(DISTINCT s) AS c FROM clustered GROUP BY 1 ORDER BY 1 OFFSET 0) AS x;

-- There is too little work to repay a fixed cost.

-- workers_for_few_rows
SELECT count(DISTINCT u) FROM numbered WHERE id > (SELECT max(id) - 100 FROM numbered);
-- set_up_each_call
SELECT total_each_owner(10000);
-- partition_rescans
SELECT sum((SELECT sum(v) FROM long_list WHERE k <> i)) FROM generate_series(1, 300) AS i;
-- planning_many_branches
SELECT plan_only('TABLE branches');

-- Batches could do more work than rows.

-- jit_for_the_filter
SELECT count(*) FROM long_filter;
-- unread_values
SELECT count(w) FROM wide;
-- cube_long_argument
SELECT count(*), length(max(m)) FROM (SELECT max(a || repeat('x', 3000)) AS m FROM dimensions WHERE v < 3000 GROUP BY CUBE (v, a, b, c, h)) AS x;
-- partial_floods_sort
SELECT count(*), sum(c), sum(a) FROM (SELECT s, sum(v) AS c, avg(n) AS a FROM grown GROUP BY s) AS x;
-- weak_type_hash
SELECT count(DISTINCT x) FROM halves;
