\set ECHO none
-- Strings, in every stored form.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/expr.sql

\set strings '{"", " ", a, "a ", ab, aba, abab, "a%b", "a_b", "a\\\\b", é, aéb, 12345678, 123456789, 123456780, 1234567é}'
CALL pairs('texts', 'text', :'strings', 'text', :'strings');

-- A four-byte header, a compressed value, and one out of line.
INSERT INTO texts VALUES
	(1001, repeat('ab', 100), repeat('ab', 100)), (1002, repeat('ab', 100), repeat('ab', 99) || 'ac'),
	(1003, repeat('aé', 5000), repeat('aé', 5000)), (1004, 'a' || repeat(' ', 5000), 'a'),
	(1006, 'é' || repeat(' ', 200), 'é');
ALTER TABLE texts ALTER a SET STORAGE external;
INSERT INTO texts VALUES (1005, repeat('aé', 5000), repeat('aé', 5000));
CREATE TABLE padded AS SELECT id, a::bpchar, b::bpchar FROM texts;
CREATE TABLE bytes AS SELECT id, convert_to(a, 'UTF8') || '\x00' AS a, convert_to(b, 'UTF8') || '\x0000' AS b FROM texts;
INSERT INTO bytes VALUES (2000, '\x00', '\x00');

\set common 'a = b; a <> b; a IS DISTINCT FROM b; length(a); octet_length(a); a IN (''a'', '''', ''123456789'');'
CALL agree('texts', :'common' || $$ char_length(a); rtrim(a); nullif(a, b); coalesce(a, b); a::varchar = 'a';
	a NOT IN ('a', repeat('aé', 5000)); CASE a WHEN b THEN 1 WHEN 'a' THEN 2 END $$);
CALL agree('padded', :'common' || $$ character_length(a); a LIKE 'a'; a NOT LIKE '% '; a::text; a::text = 'a' $$);
CALL agree('bytes', :'common' || $$ a NOT IN ('\x00', '\x6100') $$);

CREATE TABLE subjects AS SELECT id, a FROM texts WHERE b IS NULL OR id > 1000;
INSERT INTO subjects SELECT 2000 + n, a FROM unnest(ARRAY[
	'AB', 'aB@[`{', 'ÉaB', 'a,b,,c', ',a,', 'aaa', '  a b  ', '日本語,é', E'\u212A', 'k', 'Ii', repeat('Ab,', 700) || 'Z',
	repeat(md5('a') || ',', 2000)]) WITH ORDINALITY u (a, n);
SELECT string_agg(format('a %s %L', op, pattern), ';') AS likes FROM unnest('{LIKE, ILIKE}'::text[]) op, unnest(ARRAY[
	'', '%', '%%', 'a', 'a%', '%b', '%b%', 'a%a', 'ab%ab', '%ab%ab%', '%a%%b', 'a_b', '_', 'a\%b', 'a\_%',
	'%\\%', '\a%', '%é%', '%é', '123456789%', '%123456780%', '%23456789', 'a\', 'ab%\',
	'%_', '_%_', '%_b', '%a_', '%a_b%', '%__,_', '_é_é%', '%,_%_', '%z', '%B@[`{', E'\u212A']) pattern \gset
CALL agree('subjects', :'likes' || $$; a NOT LIKE 'a%'; a NOT ILIKE 'A_'; a LIKE 'a#%b' ESCAPE '#' $$);
CALL agree('texts', $$ a LIKE b; a ILIKE b || '%' $$, native => false);

CALL agree('texts', $$ a || b; strpos(a, b); position(a IN b); a ^@ b; split_part(a, b, id % 5 - 2) $$);
CALL agree('subjects', $$ lower(a); upper(a); btrim(a); ltrim(a); length(upper(a) || lower(a)); strpos(a, ',');
	split_part(a, ',', 1); split_part(a, ',', 3); split_part(a, ',', -2); split_part(a, 'aa', -1) $$);

-- A long string is sought in another way, if there is much to search: at either end, twice, nearly, or not at all.
CREATE TABLE needles AS SELECT row_number() OVER ()::int AS id, format(shape, b, repeat('é,', gap), left(b, -1)) AS a, b
FROM unnest(ARRAY[repeat('ab', 15) || 'c', repeat('ab', 16), repeat(md5('a'), 9)]) b, unnest('{9, 900}'::int[]) gap,
	 unnest(ARRAY['%1$s%2$s', '%2$s%1$s', '%2$s%3$s', '%3$s%2$s%1$s%1$s%2$s', '%2$s']) shape;
CALL agree('needles', $$ strpos(a, b); split_part(a, b, 2); split_part(a, b, -1);
	a LIKE '%abababababababababababababababab%'; a LIKE '%abababababababababababababababab_b%,' $$);

CREATE TABLE cuts AS SELECT row_number() OVER ()::int AS id, a, m, n
FROM unnest(ARRAY['', 'abc', 'aé日b', '123456789é', repeat('aé', 3000)]) a,
	 unnest('{-2147483648, -2, 0, 1, 2, 4, 10, 2147483647}'::int[]) m, unnest('{-1, 0, 1, 3, 2147483647}'::int[]) n;
CALL agree('cuts', $$ left(a, m); right(a, m); substr(a, m); substr(a, m, n); substring(a FROM m FOR n) $$);
CALL agree_at_once('texts', comparisons('a COLLATE "C"', 'b') || comparisons('a', 'b'));
CALL agree_at_once('padded', comparisons('a COLLATE "C"', 'b') || comparisons('a', 'b'));

-- Casts by way of text.
CREATE TABLE spellings AS SELECT n::int AS id, a FROM unnest(ARRAY[
	NULL, '', '-', '0', '-0', '-0.0', '007', '+1', ' 1', '1.', '.5', '1.50', '-12.345', '1.2.3', '1e3', '0x1F', '1_0', 'NaN',
	'32767', '32768', '-32768', '2147483648', '-2147483648', '999999999999999999', '9223372036854775808',
	'9007199254740993', '0.1', '0.0000000000000001', '123456789.12345678', 'true', 'false', 'TRUE', 'truer',
	repeat('0', 5000)]) WITH ORDINALITY u (a, n);
CALL agree('spellings', 'a::int2; a::int4; a::int8; a::numeric; a::float8; a::bool; a::varchar::int4');
CREATE TABLE numbers AS SELECT id::int, n FROM unnest(
	'{NULL, 0, 0.00, -0.05, 1, -10, 12.3400, 1e-36, -1e-37, 9223372036854775807, -9223372036854775808, 1e30, NaN}'::numeric[])
	WITH ORDINALITY u (n, id);
CALL agree('numbers', 'n::text; n::int8::text; (-id)::varchar; (-id)::int2::text');

-- With no collation to compare under, the error is the server's.
CREATE TABLE mixed AS SELECT a COLLATE "C" AS a, b COLLATE "POSIX" AS b FROM texts;
CALL same('SELECT a = b FROM mixed GROUP BY 1', error => '42P22');

-- Large intermediate values are made a few rows at a time.
CALL same($$
	SELECT few, sum(length(repeat(word, CASE WHEN id % 500 < 10 THEN 20000 ELSE 1 END))),
		   max(left(upper(url || word), 7)), sum(length(url || 'x') * amount), sum(amount)
	FROM sample WHERE lower(word || 'X') <> 'w7x' GROUP BY few $$);

-- Large results that follow small ones cut their batch short.
CREATE TABLE skewed AS
SELECT id, few, maybe, amount, jsonb_build_object(
	'b', repeat(word, CASE WHEN id BETWEEN 3001 AND 3300 THEN 100000 ELSE 1 END)) AS j
FROM sample;
CALL same($$
	SELECT few, sum(amount) FILTER (WHERE maybe > 4), count(j ->> 'b'), count(j -> 'b') FILTER (WHERE id % 3 = 0),
		   count(coalesce(j ->> 'b', '')), count(j::text), count(ARRAY[j ->> 'b', maybe::text]), sum(maybe * id)
	FROM skewed GROUP BY few $$);
CALL same($$
	SELECT md5(b), total FROM generate_series(1, 2) n, LATERAL (
		SELECT j ->> 'b' AS b, sum(maybe + n) AS total FROM skewed WHERE id % 5 = n GROUP BY 1, few) s $$);

-- Fails if the query holds much more than a few values when it meets one.
CREATE FUNCTION frugal(j jsonb, id int) RETURNS text STABLE LANGUAGE plpgsql AS $$
BEGIN
	IF id BETWEEN 3001 AND 3300 AND id % 50 = 0 THEN
		ASSERT (SELECT sum(total_bytes) FROM pg_backend_memory_contexts) < 40e6;
	END IF;
	RETURN j ->> 'b';
END $$;
CALL same('SELECT few, count(frugal(j, id)) FROM skewed GROUP BY few');

CALL finish();
