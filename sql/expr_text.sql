\set ECHO none
-- Strings and jsonb, in every stored form.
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
SELECT string_agg(format('a LIKE %L', pattern), ';') AS likes FROM unnest(ARRAY[
	'', '%', '%%', 'a', 'a%', '%b', '%b%', 'a%a', 'ab%ab', '%ab%ab%', '%a%%b', 'a_b', '_', 'a\%b', 'a\_%',
	'%\\%', '\a%', '%é%', '%é', '123456789%', '%123456780%', '%23456789', 'a\', 'ab%\']) pattern \gset
CALL agree('subjects', :'likes' || $$; a NOT LIKE 'a%'; a LIKE 'a#%b' ESCAPE '#' $$);
CALL agree('texts', $$ a LIKE b; a < b; a ILIKE 'A%' $$, native => false);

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

CREATE TABLE documents AS SELECT n::int AS id, j::jsonb FROM unnest(ARRAY[
	NULL, 'null', '1', '"a"', '[]', '["a", {"a": 1}]', '{}', '{"a": null}', '{"a": true}', '{"a": false}',
	'{"a": 1.50}', '{"a": ""}', '{"a": "é\n"}', '{"": 1, "b": 2}', '{"a": [1, {"b": 2}]}',
	'{"a": {"b": {"c": 1e3}}, "z": 1}', '{"0": "x", "a": {"1": null, "b": "y"}}',
	format('{"a": {"b": "%s"}}', repeat('x', 200)), format('{"a": {"b": "%s"}}', repeat('x', 20000))
]) WITH ORDINALITY u(j, n);
CALL agree('documents', $$
	j -> 'a'; j ->> 'a'; j ->> ''; j -> 'a' ->> 'b'; j -> 'a' -> 'b' -> 'c'; j #> '{a, b}'; j #>> '{a, b}';
	j #>> '{a, 1, b}'; j #>> '{0}'; j #>> '{}'; j #>> '{a, NULL}'; j #>> '{a, b, c}'; j ->> 'a' = 'true';
	jsonb_extract_path_text(j, 'a', 'b') $$);
CALL agree('documents', $$ j ->> 0; j ->> (id % 2)::text; (j ->> 'a')::numeric $$, native => false);

CALL finish();
