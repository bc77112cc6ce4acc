\set ECHO none
-- Every kind of key, alone and with others, with and without hash collisions.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE TYPE colour AS ENUM ('red', 'green', 'blue');
CREATE DOMAIN positive AS int8 CHECK (VALUE > 0);
CREATE TYPE pair AS (n numeric, t text);

CREATE TABLE kinds (name text, store text, formula text);
INSERT INTO kinds VALUES
	('c_bool', 'single fixed', 'n % 2 = 0'),
	('c_char', 'single fixed', '(n % 256 - 128)::"char"'),
	('c_int2', 'single fixed', '(n * 200 - 32768)::int2'),
	('c_int4', 'single fixed', '(n - 150) << 23'),
	('c_int8', 'single fixed', '(n - 150)::int8 << 55'),
	('c_oid', 'single fixed', '(n::int8 << 23)::oid'),
	('c_float4', 'single fixed', '(n - 150)::float4 / 3::float4'),
	('c_float8', 'single fixed', '(n - 150)::float8 / 3'),
	('c_date', 'single fixed', $$date '1999-10-01' + n$$),
	('c_time', 'single fixed', $$time '00:00' + n * interval '1 min'$$),
	('c_timestamp', 'single fixed', $$timestamp '1999-12-30' + n * interval '1 hour'$$),
	('c_timestamptz', 'single fixed', $$timestamptz '1999-12-30' + n * interval '1 hour'$$),
	('c_uuid', 'single fixed', $$overlay(repeat('0', 32) PLACING to_hex(n / 32) FROM 1 + n % 32)::uuid$$),
	('c_enum', 'single fixed', '(enum_range(NULL::colour))[1 + n % 3]'),
	('c_domain', 'single fixed', '(n + 1)::positive'),
	('c_text', 'single string', $$repeat('x', n / 2) || repeat('y', n % 2)$$),
	('c_varchar', 'single string', $$(n || repeat('é', n % 15))::varchar(40)$$),
	('c_bpchar', 'single string', $$(repeat('c', n / 8) || repeat(' ', n % 8))::bpchar$$),
	('c_bytea', 'single string', $$decode(repeat('00', n / 8) || repeat('ff', n % 8), 'hex')$$),
	('c_numeric', NULL, 'round(n / 4, n % 4)'),
	('c_interval', NULL, $$n / 20 * interval '1 day' + n % 20 * interval '12 hours'$$),
	('c_timetz', NULL, $$format('%s:00+%s', n % 24, n / 24)::timetz$$),
	('c_name', NULL, $$('n' || n)::name$$),
	('c_inet', NULL, $$inet '10.0.0.0' + n$$),
	('c_macaddr', NULL, $$lpad(to_hex(n), 12, '0')::macaddr$$),
	('c_tid', NULL, $$format('(%s,%s)', n / 9, n % 9)::tid$$),
	('c_jsonb', NULL, $$jsonb_build_object('a', round(n / 4, n % 4))$$),
	('c_array', NULL, 'ARRAY[n % 10, nullif(n / 10, 4)]'),
	('c_range', NULL, 'int4range(n % 10, n)'),
	('c_record', NULL, '(round(n / 4, n % 4), n / 100)::pair');

-- The first NULL comes after a whole batch without one.
SELECT format('CREATE TABLE keyed AS SELECT i, %s FROM generate_series(1, 2500) i,
			   LATERAL (SELECT CASE WHEN i < 1500 OR i %% 9 > 0 THEN i * 37 %% 300 END) v (n)',
			  string_agg(format('CASE WHEN n IS NOT NULL THEN %s END AS %I', formula, name), ', '))
FROM kinds \gexec
CALL generated(:ROW_COUNT);
ANALYZE keyed;

CREATE PROCEDURE check_each_kind() LANGUAGE plpgsql AS $$
DECLARE
	kind record;
BEGIN
	FOR kind IN SELECT *, lag(name, 1, 'c_text') OVER () AS other FROM kinds LOOP
		CALL same(format('SELECT %I, count(*), sum(i) FROM keyed GROUP BY 1', kind.name), store => kind.store);
		CALL same(format('SELECT %I, %I, nullif(i %% 3, 0), sum(i) FROM keyed GROUP BY 1, 2, 3',
						 kind.name, kind.other));
	END LOOP;
END $$;

CALL check_each_kind();
SET groupvalues.debug_hash_bits = 4;
CALL check_each_kind();

-- Every hash is the same.
SET groupvalues.debug_hash_bits = 0;
SELECT format('CALL same(%L)', format('SELECT %1$s, sum(i) FROM keyed GROUP BY %1$s', keys))
FROM unnest(ARRAY['c_int8', 'c_uuid', 'c_text', 'c_numeric', 'c_int2, c_date', 'c_text, c_bool']) keys \gexec
CALL generated(:ROW_COUNT);
RESET groupvalues.debug_hash_bits;

-- All kinds at once, of which only some are generic.
SELECT format('CALL same(%L, store => %L)',
			  format('SELECT %1$s, count(*) FROM keyed GROUP BY %1$s', string_agg(name, ', ')), 'columns')
FROM kinds \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT c_text, c_int4, c_uuid, count(*) FROM keyed GROUP BY 1, 2, 3', native => true);
CALL same('SELECT c_text, c_jsonb, count(*) FROM keyed GROUP BY 1, 2', native => false);

-- Where each key is really kept.
CREATE PROCEDURE check_places(keys text, direct int DEFAULT 0, words int DEFAULT 0, columns int DEFAULT 0,
							  unpacked int DEFAULT 0) LANGUAGE plpgsql AS $$
BEGIN
	CALL same(format('SELECT %1$s, sum(id) FROM sample GROUP BY %1$s', keys), fields => jsonb_build_object(
		'Groups Indexed Directly', direct, 'Groups in Word Tables', words, 'Groups in Column Table', columns,
		'Passes Without Packing', unpacked));
END $$;
CALL check_places('many', direct => 4001);
CALL check_places('id', direct => 6000);
CALL check_places('i2', direct => 201);
CALL check_places('maybe', direct => 10, columns => 1);
CALL check_places('i8', words => 6000);
CALL check_places('token', words => 3500);
CALL check_places('few, word', words => 350);
CALL check_places('maybe, few', words => 70, columns => 7);
CALL check_places($$repeat('x', few * 10)$$, words => 4, columns => 3);
CALL check_places('few, repeat(word, few * 20)', columns => 301, unpacked => 1);
CALL check_places('ARRAY[few]', columns => 7);
SET groupvalues.debug_hash_bits = 4;
CALL check_places('few', words => 7);
RESET groupvalues.debug_hash_bits;

-- The boundary between two keys is part of the key.
CALL same($$SELECT a, b, count(*) FROM (VALUES ('ab', 'c'), ('a', 'bc'), ('abc', ''), ('', 'abc')) v (a, b)
			GROUP BY a, b$$);

-- A negative key must not spread its sign over its neighbours.
CALL same('SELECT a::int2, b, c::int2, count(*)
		   FROM generate_series(-2, 1) a, generate_series(-2, 1) b, generate_series(-2, 1) c GROUP BY 1, 2, 3');

-- A range of integers that starts small and then jumps.
CALL same('SELECT CASE WHEN id < 3000 THEN few ELSE (id - 4500)::int8 << id % 50 END, count(*) FROM sample GROUP BY 1',
		  counts => '$."Groups Indexed Directly" >= 7 && $."Groups in Word Tables" > 2000');
CALL same('SELECT k, count(*) FROM unnest(ARRAY[0, 9223372036854775807, -1, -9223372036854775808, 0]) k GROUP BY k');

-- Equality comes from the operator, which ORDER BY can choose.
CREATE FUNCTION same_parity(int, int) RETURNS bool LANGUAGE sql IMMUTABLE STRICT RETURN $1 % 2 = $2 % 2;
CREATE FUNCTION parity_before(int, int) RETURNS bool LANGUAGE sql IMMUTABLE STRICT RETURN $1 % 2 < $2 % 2;
CREATE FUNCTION parity_order(int, int) RETURNS int LANGUAGE sql IMMUTABLE STRICT RETURN $1 % 2 - $2 % 2;
CREATE FUNCTION parity_hash(int) RETURNS int LANGUAGE sql IMMUTABLE STRICT RETURN $1 % 2;
CREATE OPERATOR ~= (LEFTARG = int, RIGHTARG = int, FUNCTION = same_parity, HASHES);
CREATE OPERATOR ~< (LEFTARG = int, RIGHTARG = int, FUNCTION = parity_before);
CREATE OPERATOR CLASS parity FOR TYPE int USING btree AS
	OPERATOR 1 ~<, OPERATOR 3 ~=, FUNCTION 1 parity_order(int, int);
CREATE OPERATOR CLASS parity FOR TYPE int USING hash AS OPERATOR 1 ~=, FUNCTION 1 parity_hash(int);
CALL same('SELECT few % 2, count(*) FROM (SELECT few FROM sample LIMIT 50) s GROUP BY few ORDER BY few USING ~<',
		  ordered => true, native => false);

-- Anonymous records, whole rows, and an expanded array from PL/pgSQL.
CREATE FUNCTION expanded(n int) RETURNS int[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
	a int[] := '{0}';
BEGIN
	a[2] := n;
	RETURN a;
END $$;
CALL same('SELECT expanded(maybe), count(*), max(expanded(id)) FROM sample GROUP BY 1');
CALL same('SELECT k, count(*) FROM (SELECT expanded(maybe) AS k FROM sample OFFSET 0) s GROUP BY 1');
CALL same('SELECT kinds, count(*) FROM kinds GROUP BY kinds');
CALL same('SELECT r, count(*) FROM (SELECT (few, word) AS r FROM sample OFFSET 0) s GROUP BY r');

-- The first batch is small, but the estimate lets it claim the whole range.
CREATE TABLE spread AS SELECT i * 7919 % 20011 AS k FROM generate_series(1, 25000) i;
ANALYZE spread;
SET work_mem = '16MB';
CALL same('SELECT k, count(*) FROM spread GROUP BY k', counts => '$."Groups Indexed Directly" == 20011');

CALL finish();
