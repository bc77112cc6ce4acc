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

CALL finish();
