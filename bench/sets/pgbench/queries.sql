-- Reports over the tables of "pgbench -i".

-- branch_totals
SELECT bid, count(*), sum(abalance), avg(abalance) FROM pgbench_accounts GROUP BY bid;
-- bank_total
SELECT count(*), sum(abalance), min(abalance), max(abalance) FROM pgbench_accounts;
-- balance_histogram
SELECT abalance / 1000 AS band, count(*) FROM pgbench_accounts GROUP BY band ORDER BY band;
-- account_buckets
SELECT aid % 10000 AS bucket, count(*), sum(abalance) FROM pgbench_accounts GROUP BY bucket;
-- overdrawn
SELECT bid, count(*) FILTER (WHERE abalance < 0), count(*) FROM pgbench_accounts GROUP BY bid;
-- distinct_balances
SELECT bid, count(DISTINCT abalance) FROM pgbench_accounts GROUP BY bid;
-- branch_audit
SELECT b.bid, b.bbalance, sum(a.abalance) FROM pgbench_accounts AS a JOIN pgbench_branches AS b USING (bid) GROUP BY b.bid;
