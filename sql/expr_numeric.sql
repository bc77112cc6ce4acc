\set ECHO none
-- Numerics as scaled integers have the server's digits and display scale.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/expr.sql

\set edges '{0, 0.000, -1, 0.5, -2.50, 9999.9999, 10000, 0.00000001, 9223372036854775807, -922337203685477580.8, 1e-36, 1e-37, 1e40, NaN, -Infinity}'
CALL pairs('edges', 'numeric', :'edges', 'numeric', :'edges');
CALL agree_at_once('edges', comparisons('a', 'b'));
CALL agree('edges', $$
	a + b; a - b; a * b; a / b; a % b; floor(a / b); a * b * a - b; a < b; a IS DISTINCT FROM b;
	a / nullif(b, 0); coalesce(a, b, 0.00) + 1; CASE WHEN a > b THEN a * 2 ELSE b END $$);

CREATE TABLE singles AS SELECT id, a FROM edges WHERE b IS NULL;
INSERT INTO singles SELECT 1000 + n, a FROM unnest(
	'{99.995, -99.994, 32767.5, -2147483648.5, 9007199254740993, 0.1, 1e-18, 1e-19, 1e18}'::numeric[]
	|| ('0.' || repeat('123456789', 1000))::numeric) WITH ORDINALITY u(a, n);
CALL agree('singles', $$
	-a; abs(a); floor(a); ceil(a); ceiling(a); round(a); round(a, 2); round(a, -1); round(a, 30);
	trunc(a); trunc(a, id % 5); a::numeric(4, 2); a::numeric(30, 10); a::numeric(2, 4);
	a::numeric(5, -2); a::int2; a::int4; a::int8; a::float8; mod(a, 0.7); id::int2 + a; id::int8 * a $$);

-- Every length, weight and scale, in columns of one scale and of many.
CREATE TABLE digits AS
SELECT i AS id, i % 21 AS places,
	   round((hashint8extended(i, 1) / (10 ^ (i % 19))::int8) * 1e-24 * 10::numeric ^ (i % 29), i % 21) AS a,
	   round((hashint8extended(i, 2) / (10 ^ (i % 17))::int8 | 1) * 0.001, 3) AS b
FROM generate_series(1, 1500) i;
CALL agree('digits', 'a + 0; a + b; a * b; a / b; b * 1.5 - b; floor(a / b); a % b; a::float8; a >= b');
CALL agree('(SELECT * FROM digits WHERE places = 2) d', 'a + b; a * b; a / b; round(a, 1)');

-- A computed numeric has a four-byte header, and the very bytes that the server writes.
CALL agree('(SELECT id, a + 0 AS a, b FROM digits OFFSET 0) d', 'a - b');
CALL agree('digits', 'pg_column_size(a * b); pg_column_size(nullif(a, 0)); numeric_send(a / b)',
		   native => false);

-- The server rounds a quotient before taking its floor, which can carry.
CALL pairs('carries', 'numeric', '{899999999999999999, 8999999999999999999, -8999999999999999999, 29999999999999999.99}',
		   'numeric', '{3, 9000000000000000000, 300000000000000000, 0.03, -3}');
CALL agree('carries', 'floor(a / b); floor(a / b) + a / b');

-- Equal sub-expressions are shared only among rows that would evaluate them.
CALL same($$
	SELECT few, sum(amount * 2) FILTER (WHERE id % 2 = 0), sum(amount * 2), sum(amount * 2 + amount),
		   sum(amount * 2) FILTER (WHERE id % 3 = 0), sum(1.0 / i2) FILTER (WHERE i2 <> 0),
		   sum(CASE WHEN i2 > 0 THEN 1.0 / i2 END), min(amount),
		   sum(amount * 3 + amount * 3) FILTER (WHERE id % 2 = 1), sum(amount * 3) FILTER (WHERE id % 2 = 0),
		   sum(CASE amount WHEN 1 THEN 1.0 END), sum(CASE amount + 1 WHEN 2 THEN 1.0 END)
	FROM sample GROUP BY few $$);

CREATE DOMAIN price AS numeric(10, 2);
CREATE TABLE prices AS SELECT id, amount::price AS a FROM sample WHERE id <= 100;
CALL agree('prices', 'a * 2; a > 3; coalesce(a, a) + 1; nullif(a, 1) + 1');

CALL finish();
