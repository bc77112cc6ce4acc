\set ECHO none
-- A type's weak hash function does not make the work quadratic.
CALL default_settings();
CREATE SCHEMA scratch;

-- The server hashes a bigint by the XOR of its halves, so every x here has one hash.
CREATE TYPE wrapped AS (gone int, x int8, label text);
ALTER TYPE wrapped DROP ATTRIBUTE gone;
CREATE DOMAIN bigints AS int8[];
CREATE TABLE twins AS
SELECT i, n, x, int8multirange(int8range(x, NULL)) AS weak
FROM generate_series(1, 1200) i, LATERAL (SELECT i * 7919::int8 % 300) a (n), LATERAL (SELECT n << 32 | n) b (x);
ANALYZE twins;

-- Built-in containers are hashed by their parts, and hardly collide.
SELECT format('CALL same(%L, counts => %L)', format('SELECT %s, count(*), sum(i) FROM twins GROUP BY 1', key),
			  '$."Groups in Column Table" == 300 && $."Groups in Collision Tree" < 3')
FROM unnest(ARRAY[
	'ARRAY[x]', 'ARRAY[[NULL, x], [1, 2]]', 'ARRAY[x]::bigints', $$(x, 'a')::wrapped$$, 'ARRAY[(x, NULL)::wrapped, NULL]',
	'int8range(x, NULL)', 'ARRAY[int8range(NULL, x)]', $$x * interval '1 us'$$, $$ARRAY[timestamp '2000-01-01' + x * interval '1 us']$$,
	'x::text::xid8', $$'0/0'::pg_lsn + x$$]) key \gexec
CALL generated(:ROW_COUNT);

-- That hash sees through what equality does, and equality still sees the rest.
SELECT format('CALL same(%L)', format('SELECT %s, count(*), sum(i) FROM twins GROUP BY 1', key))
FROM unnest(ARRAY[
	$$ARRAY[make_interval(months => i % 3, days => 30 * (i % 4), hours => -24 * (i % 31))]$$,
	'ARRAY[round(n / 9, i % 3)]', 'ARRAY[(i % 2 * 2 - 1) * 0::float8]',
	$$numrange(i % 3, round(2, i % 4), (ARRAY['[]', '[)', '()'])[1 + n % 3])$$,
	'array_fill(7, ARRAY[i % 3, 2], ARRAY[i % 4, 1])', $$(i % 5, repeat('long', 3000 * (i % 2)))::wrapped$$]) key \gexec
CALL generated(:ROW_COUNT);

-- Keys of any other type are ordered within their hash.
CALL same('SELECT weak, count(*), sum(i) FROM twins GROUP BY 1', counts => '$."Groups in Collision Tree" == 299');
CALL same('SELECT count(DISTINCT weak) FROM twins', counts => '$."Groups in Collision Tree" == 299');
CALL same('SELECT i % 3, CASE WHEN i % 7 > 0 THEN weak END, n::text::name, sum(i) FROM twins GROUP BY 1, 2, 3');
CALL same('SELECT n % 2, weak, CASE WHEN i % 7 > 0 THEN weak END, sum(i) FROM twins GROUP BY 1, 2, 3',
		  counts => '$."Groups in Collision Tree" > 300');
CALL same('SELECT k, (SELECT count(DISTINCT weak) FROM twins WHERE n < k) FROM generate_series(0, 150, 50) k',
		  counts => '$."Groups in Collision Tree" == 297');

-- The tree does not order the other keys, nor a type that has no order.
SET groupvalues.debug_hash_bits = 2;
CALL same('SELECT n % 20, int8multirange(int8range(i % 9, NULL)), sum(i) FROM twins GROUP BY 1, 2',
		  counts => '$."Groups in Collision Tree" > 0 && $."Groups in Collision Tree" <= 36');
CALL same('SELECT ARRAY[(n % 50)::text::xid], sum(i) FROM twins GROUP BY 1', counts => '$."Groups in Collision Tree" == 0');
RESET groupvalues.debug_hash_bits;

-- Spilling divides them by range.  By hash alone each row would be written some twenty times.
CREATE TABLE crowd AS
SELECT n, int8multirange(int8range(n << 32 | n, NULL)) AS weak FROM generate_series(1::int8, 10000) n;
CREATE TABLE crowd_falling AS SELECT * FROM crowd ORDER BY n DESC;
CREATE TABLE crowd_shuffled AS SELECT * FROM crowd ORDER BY md5(n::text);
CREATE TABLE crowd_repeated AS SELECT crowd.* FROM generate_series(1, 2) copy, crowd WHERE n <= 5000 ORDER BY copy, n % 3, n;
ANALYZE crowd, crowd_falling, crowd_shuffled, crowd_repeated;
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SELECT format('CALL same(%L, counts => %L)', 'SELECT count(DISTINCT weak) FROM ' || name, '$."Rows Spilled" > 9000 && $."Rows Spilled" < 50000')
FROM unnest(ARRAY['crowd', 'crowd_falling', 'crowd_shuffled', 'crowd_repeated']) name \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT weak, count(DISTINCT i % 3), sum(i) FROM twins GROUP BY 1', spills => true);
CALL same('SELECT i % 2, CASE WHEN i % 50 > 0 THEN weak END, array_agg(i) FROM twins GROUP BY 1, 2', spills => true);

CALL finish();
