-- Index-only scans.

-- index_only_count
SELECT count(*) FROM payments WHERE account < 30000;
-- index_only_sum
SELECT sum(cents), max(cents), count(*) FROM payments WHERE kind IN (2, 3);
-- index_only_ordered_groups
SELECT kind, count(*), avg(cents) FROM payments WHERE kind < 3 GROUP BY kind;
-- index_only_daily
SELECT date_trunc('day', at), sum(cents) FROM payments WHERE kind = 5 GROUP BY 1;

-- One row in a hundred, close together.

-- close_totals
SELECT count(*), sum(cents), sum(fee) FROM payments WHERE at >= '2025-02-01 00:00+00' AND at < '2025-02-02 00:00+00';
-- close_groups
SELECT state, kind, sum(cents) FROM payments WHERE at >= '2025-02-01 00:00+00' AND at < '2025-02-02 00:00+00' GROUP BY 1, 2;

-- One row in a hundred, scattered.  With --set enable_bitmapscan=off these are index scans too.

-- scattered_totals
SELECT count(*), sum(cents), sum(fee) FROM payments WHERE account BETWEEN 5000 AND 5999;
-- scattered_groups
SELECT state, kind, sum(cents) FROM payments WHERE account BETWEEN 5000 AND 5999 GROUP BY 1, 2;
