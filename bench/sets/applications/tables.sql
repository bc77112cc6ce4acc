-- A shop as Django would make it, a help desk as Rails would, and two tables of monitoring data.
-- Each has the indexes that its framework adds.
\ir ../../random.sql

CREATE TABLE shop_customer (
    id bigint PRIMARY KEY, email varchar(254) NOT NULL, name varchar(150) NOT NULL,
    country varchar(2) NOT NULL, date_joined timestamptz NOT NULL);
INSERT INTO shop_customer
SELECT i, 'customer' || i || '@example.org', 'Customer ' || i,
       (ARRAY['US', 'GB', 'DE', 'FR', 'IN', 'BR', 'JP', 'CA', 'AU'])[pg_temp.skewed(i, 1, 10)],
       timestamptz '2022-01-01 00:00+00' + pg_temp.pick(i, 2, 63072000) * interval '1 second'
FROM generate_series(1::bigint, :rows / 20) AS i;

CREATE TABLE shop_order (
    id bigint PRIMARY KEY, created_at timestamptz NOT NULL, updated_at timestamptz NOT NULL,
    status varchar(20) NOT NULL, total numeric(10,2) NOT NULL, discount numeric(10,2),
    currency varchar(3) NOT NULL, coupon varchar(32), is_gift boolean NOT NULL,
    metadata jsonb NOT NULL, customer_id bigint NOT NULL);
INSERT INTO shop_order
SELECT i, at, at + pg_temp.pick(i, 3, 400000) * interval '1 second',
       (ARRAY['delivered', 'shipped', 'paid', 'pending', 'cancelled', 'refunded'])[pg_temp.skewed(i, 4, 7)],
       5 + pg_temp.skewed(i, 5, 100000) / 100.0, CASE WHEN i % 6 = 0 THEN pg_temp.pick(i, 6, 500) / 100.0 END,
       (ARRAY['USD', 'EUR', 'GBP'])[pg_temp.skewed(i, 7, 4)],
       CASE WHEN i % 6 = 0 THEN 'SAVE' || pg_temp.skewed(i, 8, 300) END, i % 23 = 0,
       jsonb_build_object('source', (ARRAY['search', 'direct', 'email', 'social'])[pg_temp.skewed(i, 9, 5)],
                          'device', (ARRAY['mobile', 'desktop'])[1 + i % 2]),
       1 + pg_temp.pick(i, 10, :rows / 20)
FROM generate_series(1::bigint, :rows) AS i,
     LATERAL (SELECT timestamptz '2024-01-01 00:00+00' + (i * 63072000 / :rows) * interval '1 second') AS t (at);
CREATE INDEX ON shop_order (customer_id);

CREATE TABLE tickets (
    id bigint PRIMARY KEY, account_id bigint NOT NULL, assignee_id bigint, subject varchar NOT NULL,
    state int NOT NULL, priority varchar, satisfaction int, replies_count int NOT NULL,
    created_at timestamp(6) NOT NULL, closed_at timestamp(6), deleted_at timestamp(6));
INSERT INTO tickets
SELECT i, pg_temp.skewed(i, 11, 2000), CASE WHEN i % 8 > 0 THEN pg_temp.skewed(i, 12, 5000) END,
       'Question about ' || left(md5(i::text), 5 + (i % 27)::int), pg_temp.skewed(i, 13, 5) - 1,
       (ARRAY['normal', 'low', NULL, 'high', 'urgent'])[pg_temp.skewed(i, 14, 6)],
       CASE WHEN i % 3 = 0 THEN 6 - pg_temp.skewed(i, 15, 6) END, pg_temp.skewed(i, 16, 40),
       at, CASE WHEN i % 10 > 0 THEN at + pg_temp.skewed(i, 17, 1000000) * interval '1 second' END,
       CASE WHEN i % 97 = 0 THEN at + interval '2 days' END
FROM generate_series(1::bigint, :rows) AS i,
     LATERAL (SELECT timestamp '2025-01-01' + (i * 31536000 / :rows) * interval '1 second') AS t (at);
CREATE INDEX ON tickets (account_id);
CREATE INDEX ON tickets (assignee_id);

-- Thirty days each.
CREATE TABLE host_metrics (time timestamptz NOT NULL, host text NOT NULL, cpu float8, memory bigint);
INSERT INTO host_metrics
SELECT timestamptz '2025-06-01 00:00+00' + (i * 2592000 / :rows) * interval '1 second', 'web-' || i % 20,
       pg_temp.pick(i, 18, 10000) / 100.0, 1000000000 + pg_temp.pick(i, 19, 7000000000)
FROM generate_series(1::bigint, :rows) AS i;
CREATE INDEX ON host_metrics (time);

CREATE TABLE access_log (
    ts timestamptz NOT NULL, client inet NOT NULL, method text NOT NULL, path text NOT NULL,
    status int NOT NULL, latency_ms int NOT NULL);
INSERT INTO access_log
SELECT timestamptz '2025-06-01 00:00+00' + (i * 2592000 / :rows) * interval '1 second',
       inet '10.0.0.0' + pg_temp.skewed(i, 20, 200000), (ARRAY['GET', 'POST', 'PUT'])[pg_temp.skewed(i, 21, 4)],
       (ARRAY['/products/', '/api/v2/orders/', '/static/img/'])[1 + i % 3] || pg_temp.skewed(i, 22, 20000),
       (ARRAY[200, 200, 200, 304, 302, 404, 500])[pg_temp.skewed(i, 23, 8)], pg_temp.skewed(i, 24, 3000)
FROM generate_series(1::bigint, :rows) AS i;

VACUUM (FREEZE, ANALYZE) shop_customer, shop_order, tickets, host_metrics, access_log;
