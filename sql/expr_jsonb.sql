\set ECHO none
-- Paths into jsonb, their casts, and containment, in every stored form.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/expr.sql

CREATE TABLE documents AS SELECT n::int AS id, j::jsonb FROM unnest(ARRAY[
	NULL, 'null', '1', '"a"', 'true', '[]', '["a", {"a": 1}]', '{}', '{"a": null}', '{"a": true}', '{"a": false}',
	'{"a": 1.50}', '{"a": -7}', '{"a": 70000}', '{"a": 1e40}', '{"a": 0.1234567890123456789}', '{"a": "12"}', '{"a": " 1.5"}',
	'{"a": "true"}', '{"a": ""}', '{"a": "é\n"}', '{"": 1, "b": 2}', '{"a": [1, {"b": 2}]}',
	'{"a": {"b": {"c": 1e3}}, "z": 1}', '{"0": "x", "a": {"1": null, "b": "y"}}',
	format('{"a": {"b": "%s"}}', repeat('x', 200)), format('{"a": {"b": "%s"}}', repeat('x', 20000)),
	to_jsonb(repeat('x', 20000))::text, to_jsonb(ARRAY(SELECT generate_series(1, 100)))::text,
	(SELECT jsonb_object_agg('k' || i, CASE i % 3 WHEN 0 THEN to_jsonb(i) ELSE to_jsonb(repeat('v', i % 7)) END)
	 FROM generate_series(1, 100) i)::text
]) WITH ORDINALITY u(j, n);
CALL agree('documents', $$
	j -> 'a'; j ->> 'a'; j ->> ''; j -> 'a' ->> 'b'; j -> 'a' -> 'b' -> 'c'; j #> '{a, b}'; j #>> '{a, b}';
	j #>> '{a, 1, b}'; j #>> '{0}'; j #>> '{-1}'; j #>> '{" 1"}'; j #>> '{1x}'; j #>> '{}'; j #> '{}'; j #>> '{a, NULL}';
	j #>> '{a, b, c}'; j ->> 'a' = 'true'; jsonb_extract_path_text(j, 'a', 'b');
	j ->> 0; j -> -1; j ->> 70; j ->> -2147483648; j -> 'a' -> 0 ->> -1; j -> 'a' #> '{}' -> 1 #>> '{b}'; j -> 'a' #>> '{0}';
	j -> 'k33'; j ->> 'k64'; j ->> 'k100'; j -> (SELECT 'a') ->> (SELECT NULL::text) $$);
SELECT format('CALL agree(%L, %L)', 'documents', format($$(j ->> 'a')::%1$s; (j -> 'a')::%1$s; j::%1$s$$, type))
FROM unnest('{int2, int4, int8, numeric, float8, bool}'::text[]) type \gexec
CALL generated(:ROW_COUNT);
CALL agree('documents', $$ j ->> (id % 2)::text; (j ->> 'a')::uuid; j -> (id % 2)::text ->> 0 $$, native => false);

CALL agree('documents', $$ j ? 'a'; j ? ''; j ? 'k77'; j -> 'a' ? 'b'; j ?| '{z, b, NULL}'; j ?& '{a, z, NULL}';
	j ?| '{}'; j ?& '{}'; j @> '{"a": {"b": "y"}}'; j @> '[100, 3.0]'; j @> '{"k99": 99}' $$);
SELECT ARRAY['null', '1', '1.0', '2', '1e40', '"a"', '"ab"', 'true', 'false', '[]', '[1]', '[1, 1]', '[2, 1.00, "a", null]', '[[]]', '[[1]]',
	'[[1, 2], {"a": 1}]', '[{}]', '[{"a": 1, "b": 2}, true]', '{}', '{"a": 1}', '{"a": [1]}', '{"a": {}}', '{"a": []}',
	'{"a": 1, "b": 2}', '{"a": [1, 2], "b": {"a": null}}', '{"b": {"a": null}}', format('["%s", 1]', repeat('x', 9000))] AS parts \gset
CALL pairs('parts', 'jsonb', :'parts', 'jsonb', :'parts');
CALL agree('parts', 'a @> b');

-- Numbers that differ in one of sign, weight, digits, scale and format; and a long array of all kinds.
SELECT ARRAY['0', '-0.00', '1', '-1', '1.000', '10000', '0.0001', '10001', '1.0001', '123456789012345678901234',
	'123456789012345678901235', '1e300', '10e299', '1.' || repeat('0', 70), '0.' || repeat('0', 70), '"97"', '"98"', '98', '[99]',
	(SELECT jsonb_agg(CASE i % 3 WHEN 0 THEN jsonb_build_array(i) WHEN 1 THEN to_jsonb(i::text) ELSE to_jsonb(i) END)
	 FROM generate_series(1, 100) i)::text] AS numbers \gset
CALL pairs('numbers', 'jsonb', :'numbers', 'jsonb', :'numbers');
CALL agree('numbers', $$ a @> b; a @> '[98.0, "97", [99]]'; a ? '97'; a ?| '{98, 101}' $$);

-- Large documents, whose members lie at every distance from the start.
CREATE TABLE large (id int, compressed jsonb, external jsonb);
ALTER TABLE large ALTER external SET STORAGE external;
INSERT INTO large SELECT i, j, j FROM generate_series(1, 60) i, LATERAL (
	SELECT jsonb_build_object('a', i, 'b', repeat('x', i * i), 'c', jsonb_build_object('d', i / 7.0, 'list', jsonb_build_array(repeat('y', i * 40), i)),
							  'keys', (SELECT jsonb_object_agg('k' || k, k) FROM generate_series(1, i * 5) k),
							  'last', repeat(md5(i::text), 2000))) s (j);
SELECT format('CALL agree(%L, %L)', 'large', replace($$ (J -> 'a')::int; J ->> 'b'; (J -> 'c' ->> 'd')::numeric; J #>> '{c, list, -1}';
	J -> 'keys' ->> 'k99'; J ->> 'absent'; length(J ->> 'last'); J ? 'last' AND J @> '{"a": 7}' OR (J ->> 'a')::int > 50 $$, 'J', j))
FROM unnest('{compressed, external}'::text[]) j \gexec
CALL generated(:ROW_COUNT);

-- Values that have no bytes, far beyond the part that is fetched.
CREATE TABLE distant AS SELECT 1 AS id,
	jsonb_build_object('a', repeat('x', 30000000), 'b', '', 'c', true, 'd', false, 'e', NULL) AS j;
CALL agree('distant', $$ j ->> 'b'; j -> 'b'; j -> 'c'; j #> '{d}'; j -> 'e'; (j -> 'c')::bool $$);

-- Only the start of each is fetched, and only once however many expressions read it.
CREATE FUNCTION toast_work(query text, OUT scans int8, OUT chunks int8) LANGUAGE plpgsql AS $$
DECLARE
	toast oid := (SELECT reltoastrelid FROM pg_class WHERE oid = 'large'::regclass);
	index oid := (SELECT indexrelid FROM pg_index WHERE indrelid = toast);
BEGIN
	scans := pg_stat_get_xact_numscans(index);
	chunks := pg_stat_get_xact_tuples_returned(index);
	PERFORM our_rows_of(query);
	scans := pg_stat_get_xact_numscans(index) - scans;
	chunks := pg_stat_get_xact_tuples_returned(index) - chunks;
END $$;
SELECT chunks AS all_chunks FROM toast_work($$SELECT max(length(external ->> 'last')) FROM large$$) \gset
SELECT chunks FROM toast_work($$SELECT sum((external -> 'a')::int) FROM large$$) \gset
CALL expect(:chunks = 60 AND :all_chunks > 30 * 60, 'one chunk of each document is fetched');
\set report 'SELECT sum((external -> ''a'')::int), count(external ->> ''last''), max(external #>> ''{c, d}''), bool_or(external ? ''b'') FROM large'
SELECT scans FROM toast_work(:'report') \gset
CALL expect(:scans BETWEEN 60 AND 90, 'each document is fetched about once');
CALL same(:'report', native => true);

-- A string that is longer than any in a list is not fetched at all.
ALTER TABLE large ADD note text, ALTER note SET STORAGE external;
UPDATE large SET note = repeat('n', 3000 + id);
SELECT scans FROM toast_work($$SELECT count(*) FROM large WHERE note NOT IN ('', 'none')$$) \gset
CALL expect(:scans = 0, 'no string is fetched');
CALL same($$SELECT note IN ('', repeat('n', 3007), repeat('n', 3009)), sum(id) FROM large GROUP BY 1$$, native => true);

SET work_mem = '64kB';
CALL same(:'report', native => true);

CALL finish();
