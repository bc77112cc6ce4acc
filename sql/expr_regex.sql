\set ECHO none
-- Regular expressions: which match is taken, and how it is divided among the captures.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/expr.sql

CREATE TABLE subjects AS SELECT n::int AS id, a FROM unnest(ARRAY[
	NULL, '', 'a', 'ab', 'AB', 'abab', 'aab ba', E'a\nb', 'é', 'aÉb', '日本 ab', '😀a', 'x12 y3.5', 'https://www.Host.example/p/1?q=2',
	'http://host/', repeat('a', 900) || 'c ab', repeat('ab ', 500), repeat('aé', 9000) || 'b']) WITH ORDINALITY u (a, n);

CREATE FUNCTION uses(pattern text) RETURNS text[] LANGUAGE sql AS $$
	SELECT array_agg(format(use, pattern)) FROM unnest(ARRAY[
		'a ~ %L', 'a !~* %L', 'substring(a FROM %L)', 'regexp_replace(a, %L, ''<\1|\2|\3>'')',
		'regexp_replace(a, %L, ''[\&\2]'', ''g'')', 'regexp_replace(a, %L, ''-'', ''gi'')']) use
$$;
SELECT format('CALL agree_at_once(%L, %L)', 'subjects', uses(pattern)) FROM unnest(ARRAY[
	'', 'a', '^a', 'b$', '^$', '.', '.*', '.{2,3}', 'a*', 'a+b', 'é', '[^a]', '\w+', '\d+(\.\d+)?', '\ma', 'a\M', '\y', '\Y', '(?n)^b', '(?n)a$',
	'日', '[本😀]', 'a^', '(a|ab)(b?)', 'a?(?:ab)?(b?)', '(a*?)(a*)b', '(a*)(a*?)', '(.*?)b', '(a)|(b)', '(a*)?', '(a)?(b)', '((a)(b))', '(a|b)*', '(ab)+',
	'(a){2}', '(a)\1', 'a(?=b)', '(?<!a)b', '^https?://(?:www\.)?([^/]+)/.*$', '(?i)HOST', '***=a.', '(a|b)*a(a|b){12}']) pattern \gexec
CALL generated(:ROW_COUNT);

-- Random patterns, on every short string of a few letters.
CREATE FUNCTION pick(VARIADIC choices text[]) RETURNS text LANGUAGE sql
	AS 'SELECT choices[1 + floor(random() * cardinality(choices))]';
CREATE FUNCTION random_pattern(depth int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	RETURN string_agg(CASE WHEN random() < 0.12 THEN pick('^', '$', '\m', '\y', '|', '|') ELSE
		CASE WHEN depth > 0 AND random() < 0.45 THEN pick('(', '(', '(?:') || random_pattern(depth - 1) || ')'
			 ELSE pick('a', 'a', 'é', '.', '[^a]', '\w', ' ') END || pick('', '', '', '?', '??', '*', '*?', '+', '+?', '{1,2}') END, '')
	FROM generate_series(0, floor(random() * 3)::int);
END $$;
CREATE TABLE short AS SELECT row_number() OVER ()::int AS id, a FROM (
	SELECT DISTINCT concat(p, q, r, s) FROM (SELECT '{"", a, é, " "}'::text[]) l (letters),
		unnest(letters) p, unnest(letters) q, unnest(letters) r, unnest(letters) s) strings (a);
SET seed = 0.5;
SELECT format('CALL agree_at_once(%L, %L)', 'short', uses(random_pattern(2))) FROM generate_series(1, 100) \gexec
CALL generated(:ROW_COUNT);

CALL agree('subjects', $$ a ~ (SELECT '('); substring(a FROM '[b-a]'); regexp_replace(a, 'a', 'b', 'z'); regexp_like(a, 'A', 'g');
	regexp_like(a, 'A'); regexp_like(a, 'A', 'i'); regexp_like(a, '^b', 'n'); a SIMILAR TO '%(a|b)_'; (a || ' ')::bpchar ~ ' $';
	regexp_replace(a, '(a)', '\\1\0\x\9\'); regexp_replace(a, 'a', NULL); a ~ (SELECT 'b$') $$);
CALL agree('subjects', $$ 'ab' ~ left(a, 1); regexp_match(a, '(a)(b)') $$, native => false);

-- A pattern that no row reaches is not compiled, and one that changes is compiled again.
CALL same($$SELECT count(*) FROM subjects WHERE CASE WHEN id < 0 THEN a ~ '(' END$$);
CALL same($$SELECT p, (SELECT sum(length(regexp_replace(url, p, p || '\&'))) FROM sample WHERE word ~ p)
			FROM unnest('{1, 2$, [34]}'::text[]) p$$, native => true);

-- Unforced, the first rows go to the server.
RESET groupvalues.debug_force;
CALL same($$SELECT substring(url FROM '/(p.*?)\d'), count(*) FROM sample WHERE url ~ '\d\d$' GROUP BY 1$$, native => true);
-- Larger tables wait for more rows: first those for the search, and then those for the parts.
CALL same($$SELECT sum(hashtext(regexp_replace(md5(i::text), '([0-7])(.{5})([a-f].{3}[89])', '\3\1', 'g'))),
				   count(*) FILTER (WHERE md5(i::text) ~ '[0-7].{8}a')
			FROM generate_series(1, 20000) i$$);

CALL finish();
