-- A normalised shop with its keys and indexes.
\ir ../../random.sql

-- Low numbers are commoner: half of the picks fall in the first quarter.
CREATE FUNCTION pg_temp.popular(i bigint, salt bigint, n bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE AS 'SELECT floor(n * (pg_temp.pick(i, salt, 1000003) / 1000003::float8) ^ 2)::bigint';

CREATE TABLE countries AS
SELECT i::int AS id, 'Country ' || i AS name, (ARRAY['Africa', 'Americas', 'Asia', 'Europe', 'Oceania'])[1 + i % 5] AS region
FROM generate_series(1::bigint, 50) AS i;

CREATE TABLE stores AS
SELECT i::int AS id, 1 + pg_temp.pick(i, 101, 50)::int AS country_id, 'City ' || pg_temp.pick(i, 102, 180) AS city
FROM generate_series(1::bigint, 500) AS i;

CREATE TABLE categories AS
SELECT i::int AS id, 'Category ' || i AS name, 'Department ' || i % 12 AS department
FROM generate_series(1::bigint, 120) AS i;

CREATE TABLE days AS
SELECT d::date AS day, extract(year FROM d)::int AS year, extract(quarter FROM d)::int AS quarter, extract(isodow FROM d) > 5 AS weekend
FROM generate_series(timestamp '2020-01-01', '2025-12-31', '1 day') AS d;

CREATE TABLE coupons AS
SELECT 'SAVE-' || upper(left(md5(i::text), 12)) AS code, 'Campaign ' || i % 40 AS campaign
FROM generate_series(0::bigint, 19999) AS i;

CREATE TABLE products AS
SELECT i::int AS id, 1 + pg_temp.pick(i, 103, 120)::int AS category_id, 'Brand ' || pg_temp.pick(i, 104, 200) AS brand,
       (ARRAY['red', 'green', 'blue', 'black', 'white', 'grey', 'tan'])[1 + pg_temp.pick(i, 105, 7)] || ' article ' || md5(i::text) AS name,
       ((100 + pg_temp.pick(i, 106, 20000)) / 100.0)::numeric(10,2) AS cost
FROM generate_series(1::bigint, :rows / 40) AS i;

-- Customers have random uuid keys; the last tenth have bought nothing.
CREATE TABLE customers AS
SELECT md5('c' || i)::uuid AS id, 1 + pg_temp.popular(i, 107, 50)::int AS country_id, 'customer' || i || '@mail.example' AS email,
       (ARRAY['private', 'private', 'trade', 'public', 'charity'])[1 + pg_temp.pick(i, 108, 5)] AS segment,
       date '2015-01-01' + pg_temp.pick(i, 109, 1800)::int AS joined
FROM generate_series(0::bigint, :rows / 20 - 1) AS i;

-- Purchase numbers have gaps, as a sequence leaves them.
CREATE TABLE purchases AS
SELECT 1000 + i * 3 + pg_temp.pick(i, 110, 3) AS id, md5('c' || pg_temp.popular(i, 111, :rows / 20 * 9 / 10))::uuid AS customer_id,
       1 + pg_temp.pick(i, 112, 500)::int AS store_id, date '2020-01-01' + (i * 2190 / (:rows / 4))::int AS placed,
       (ARRAY['paid', 'paid', 'paid', 'paid', 'sent', 'sent', 'open', 'cancelled'])[1 + pg_temp.pick(i, 113, 8)]::varchar(12) AS status,
       (ARRAY['web', 'app', 'counter', 'phone'])[1 + pg_temp.popular(i, 114, 4)] AS channel,
       CASE WHEN pg_temp.pick(i, 115, 5) < 2 THEN 'SAVE-' || upper(left(md5(pg_temp.popular(i, 116, 20000)::text), 12)) END AS coupon,
       ((500 + pg_temp.pick(i, 117, 200000)) / 100.0)::numeric(12,2) AS total
FROM generate_series(0::bigint, :rows / 4 - 1) AS i;

CREATE TABLE items AS
SELECT p.id AS purchase_id, line::smallint, 1 + pg_temp.popular(n, 119, :rows / 40)::int AS product_id, 1 + pg_temp.pick(n, 120, 20)::int AS quantity,
       ((200 + pg_temp.pick(n, 121, 50000)) / 100.0)::numeric(10,2) AS price, (pg_temp.pick(n, 122, 16) / 100.0)::numeric(4,2) AS discount,
       CASE WHEN pg_temp.pick(n, 123, 25) > 0 THEN p.placed + pg_temp.pick(n, 124, 30)::int END AS shipped, left(md5(n::text), 10 + (n % 20)::int) AS note
FROM purchases AS p, generate_series(1, 1 + pg_temp.pick(p.id, 118, 7)) AS line, LATERAL (SELECT p.id * 8 + line AS n) AS s;

CREATE TABLE refunds AS
SELECT purchase_id, line, (ARRAY['damaged', 'late', 'wrong size', 'unwanted'])[1 + pg_temp.pick(purchase_id, 125, 4)] AS reason, price AS amount
FROM items WHERE pg_temp.pick(purchase_id * 8 + line, 126, 16) = 0;

ALTER TABLE countries ADD PRIMARY KEY (id);
ALTER TABLE stores ADD PRIMARY KEY (id), ADD FOREIGN KEY (country_id) REFERENCES countries;
ALTER TABLE categories ADD PRIMARY KEY (id);
ALTER TABLE days ADD PRIMARY KEY (day);
ALTER TABLE coupons ADD PRIMARY KEY (code);
ALTER TABLE products ADD PRIMARY KEY (id), ADD FOREIGN KEY (category_id) REFERENCES categories;
ALTER TABLE customers ADD PRIMARY KEY (id), ADD FOREIGN KEY (country_id) REFERENCES countries;
ALTER TABLE purchases ADD PRIMARY KEY (id), ADD FOREIGN KEY (customer_id) REFERENCES customers, ADD FOREIGN KEY (store_id) REFERENCES stores;
ALTER TABLE items ADD PRIMARY KEY (purchase_id, line), ADD FOREIGN KEY (purchase_id) REFERENCES purchases, ADD FOREIGN KEY (product_id) REFERENCES products;
ALTER TABLE refunds ADD PRIMARY KEY (purchase_id, line), ADD FOREIGN KEY (purchase_id, line) REFERENCES items;
CREATE INDEX ON purchases (customer_id);
CREATE INDEX ON purchases (placed);
CREATE INDEX ON items (product_id);

VACUUM (FREEZE, ANALYZE) countries, stores, categories, days, coupons, products, customers, purchases, items, refunds;
