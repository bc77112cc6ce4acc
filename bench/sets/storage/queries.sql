-- partitioned
SELECT store, channel, sum(quantity), sum(amount) FROM sales GROUP BY store, channel;
-- partitioned_pruned
SELECT channel, count(*), avg(amount) FROM sales WHERE at >= '2025-04-01 00:00+00' AND at < '2025-07-01 00:00+00' GROUP BY channel;
-- partitioned_monthly
SELECT date_trunc('month', at) AS month, sum(amount) FROM sales GROUP BY month ORDER BY month;

-- wide_updated
SELECT plan, status, currency, count(*), sum(balance), avg(logins) FROM customers GROUP BY plan, status, currency;
-- wide_filtered
SELECT country, count(*), max(updated_at) FROM customers WHERE closed_at IS NULL AND newsletter AND score > 50 GROUP BY country;
-- fifty_keys
SELECT count(*) FROM (SELECT DISTINCT * FROM answers) AS different;

-- ungrouped_count
SELECT count(*) FROM requests;
-- ungrouped_mixed
SELECT count(*), sum(quantity), sum(amount), min(at), max(at) FROM sales;
-- ungrouped_filtered
SELECT avg(duration), stddev(duration), count(*) FILTER (WHERE status >= 500) FROM requests WHERE route LIKE '/api/v1/resource1%';

-- indexed_1_percent
SELECT date_trunc('day', at) AS day, count(*), avg(duration) FROM requests WHERE tenant = 1 AND at >= '2025-01-01 00:00+00' GROUP BY day ORDER BY day;
-- indexed_5_percent
SELECT date_trunc('day', at) AS day, count(*), avg(duration) FROM requests WHERE tenant = 2 AND at >= '2025-01-01 00:00+00' GROUP BY day ORDER BY day;
-- indexed_30_percent
SELECT date_trunc('day', at) AS day, count(*), avg(duration) FROM requests WHERE tenant = 3 AND at >= '2025-01-01 00:00+00' GROUP BY day ORDER BY day;
