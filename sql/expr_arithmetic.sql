\set ECHO none
-- Integer and float kernels, at the edges of every pair of widths.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/expr.sql

CREATE TABLE edges (type, list) AS VALUES
	('int2', '{-32768, -1, 0, 7, 32767}'),
	('int4', '{-2147483648, -1, 0, 32768, 2147483647}'),
	('int8', '{-9223372036854775808, -1, 0, 2147483648, 9007199791611905, 9223372036854775807}'),
	('float4', '{-Infinity, -2.5, -0, 1e-45, 0.1, 32767.5, 3.4e38, NaN}'),
	('float8', '{-2147483648.5, 0, 5e-324, 0.1, 3.5, 9223372036854775808, 1.7e308, Infinity, NaN}');

DO $$
DECLARE
	x record;
	y record;
BEGIN
	FOR x IN SELECT * FROM edges LOOP
		FOR y IN SELECT * FROM edges WHERE left(type, 3) = left(x.type, 3) LOOP
			CALL pairs('t', x.type, x.list, y.type, y.list);
			CALL agree_at_once('t', comparisons('a', 'b'));
			CALL agree('t', 'a + b; a - b; a * b; a / b; a < b');
			IF x = y AND x.type LIKE 'int%' THEN
				CALL agree('t', 'a % b; mod(a, b); a & b');
			END IF;
			DROP TABLE t;
		END LOOP;

		CALL pairs('t', x.type, x.list, 'int', '{}');
		CALL agree('t', '-a; abs(a); a::int2; a::int4; a::int8; a::float4; a::float8');
		CALL agree('t', 'floor(a); ceil(a); ceiling(a); round(a)');
		DROP TABLE t;
	END LOOP;
END $$;

-- Rounding twice must not show on ordinary values either.
CALL agree_at_once('sample', '{f4 * f8::float4, f4 / (f8::float4), f4 + f8::float4, f4 - f8,
							   i8::float4, i8 % 1000, i2 / 7, i2 % 7, id / (few + 1)}');

-- The other fixed-width types.
CREATE TYPE mood AS ENUM ('sad', 'happy');
ALTER TYPE mood ADD VALUE 'calm' BEFORE 'happy';
CALL pairs('moods', 'mood', '{sad, calm, happy}', 'mood', '{sad, calm, happy}');
CALL agree('moods', $$ a = b; a <> b; a IN ('calm', 'sad') $$);
CALL agree('moods', 'a < b', native => false);

CALL pairs('bools', 'bool', '{f, t}', 'bool', '{f, t}');
CALL agree_at_once('bools', comparisons('a', 'b') || '{a::int}');

CALL pairs('oids', 'oid', '{0, 1, 4294967295}', 'oid', '{0, 1, 4294967295}');
CALL agree('oids', $$ a = b; a <> b; a IN (4294967295, 1) $$);
CALL agree('oids', 'a < b', native => false);

CALL pairs('chars', '"char"', '{a, "\\377"}', '"char"', '{a, "\\377"}');
CALL agree('chars', 'a = b; a <> b');

CALL pairs('times', 'time', '{00:00, 12:00, 24:00}', 'time', '{00:00, 12:00, 24:00}');
CALL agree_at_once('times', comparisons('a', 'b'));

\set uuids '{00000000000000000000000000000001, 000000000000000000000000000000ff, ff000000000000000000000000000000}'
CALL pairs('uuids', 'uuid', :'uuids', 'uuid', :'uuids');
CALL agree_at_once('uuids', comparisons('a', 'b'));

CALL finish();
