\set ECHO none
-- Equality and order follow the collation, where the server has ICU to provide odd ones.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE TABLE names AS
SELECT i % 3 AS g, (ARRAY['a', 'A', 'b', 'B', 'é', E'e\u0301', 'Z', NULL])[1 + i % 8] AS name
FROM generate_series(1, 2000) i;

CALL same('SELECT name COLLATE "C", min(name COLLATE "C"), count(*) FROM names GROUP BY 1',
		  store => 'single string');

-- The parser leaves a conflict between implicit collations for the executor to report.
CREATE TABLE mixed (c text COLLATE "C", posix text COLLATE "POSIX");
INSERT INTO mixed VALUES ('a', 'b'), ('a', 'c');
CALL same('SELECT max(c || posix) FROM mixed', error => '42P22');
CALL same('SELECT count(*) FROM mixed WHERE c = posix', error => '42P22');
CALL same('SELECT count(lower(c || posix)) FROM mixed', error => '42P22');
CALL same('SELECT count(c < posix) FROM mixed', error => '42P22');

SELECT EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i' AND collname = 'und-x-icu') AS has_icu \gset
\if :has_icu
SET client_min_messages = warning;
CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary', deterministic = false);

CALL same('SELECT name COLLATE caseless, count(*) FROM names GROUP BY 1', native => false);
CALL same('SELECT name::bpchar COLLATE caseless, g, count(*) FROM names GROUP BY 1, 2', native => false);
CALL same('SELECT g, count(DISTINCT name COLLATE caseless), count(DISTINCT name) FROM names GROUP BY g');
CALL same('SELECT g, min(name COLLATE caseless), max(name COLLATE "und-x-icu") FROM names GROUP BY g');
CALL same($$SELECT g, count(*) FROM names WHERE name COLLATE caseless = 'a' GROUP BY g$$);
CALL same($$SELECT g, count(*) FROM names WHERE name COLLATE caseless IN ('a', 'é') GROUP BY g$$);
CALL same($$SELECT g, count(*) FROM names WHERE name COLLATE "und-x-icu" < 'b' GROUP BY g$$);
CALL same('SELECT name COLLATE "und-x-icu", count(*) FROM names GROUP BY 1', store => 'single string');

-- What a nondeterministic collation allows differs between versions, and is never done by bytes.
SELECT format('CALL same(%L, error => (outcome(%1$L)).state)', format('SELECT g, count(*) FROM names WHERE %s GROUP BY g', replace(test, 'N', 'name COLLATE caseless')))
FROM unnest(ARRAY[$$N <= 'a'$$, $$N like 'a%'$$, $$N ilike 'a'$$, $$N ~ (SELECT 'a')$$, $$strpos(N, 'a') = 1$$, $$split_part(N, 'a', 1) = ''$$,
				  $$starts_with(N, 'a')$$, $$upper(N) = 'a'$$]) test \gexec
CALL generated(:ROW_COUNT);

-- The hash of a name ignores its collation, so where the server sorts names we must not hash them.
CREATE TYPE tagged AS (g int, tag name COLLATE caseless);
CREATE TYPE name_range AS RANGE (subtype = name, collation = caseless);
CREATE TABLE tags AS
SELECT g, tag, ARRAY[tag] AS tags, (0, tag)::tagged AS tagged, name_range(tag, NULL) AS span
FROM names, LATERAL (SELECT name::name COLLATE caseless AS tag) s;
RESET enable_sort;
SELECT format(form, key)
FROM unnest(ARRAY['tag', 'tags', 'tagged', 'span', 'multirange(span)']) key,
	 unnest(ARRAY[$$CALL declined('SELECT count(DISTINCT %s) FROM tags')$$,
				  $$CALL declined('SELECT count(DISTINCT g) FROM tags GROUP BY %s')$$]) form \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT count(DISTINCT tag COLLATE "C"), count(DISTINCT tags::text[] COLLATE caseless) FROM tags');

-- Nor may its nested loop over them become a hash join.
CREATE TABLE wanted AS SELECT 'a'::name COLLATE caseless AS tag;
CREATE TABLE offered AS SELECT unnest('{a, A}'::name[]) COLLATE caseless AS tag;
ANALYZE wanted, offered;
CALL same('SELECT count(*) FROM offered JOIN wanted USING (tag)', source => 'child plan');
CALL expect(our_rows_of('SELECT count(*) FROM offered JOIN wanted USING (tag)') = '{(2)}', 'both cases match');
SET enable_sort = off;

-- Spill partitions and the exchange must not part equal keys.
CREATE TABLE urls AS
SELECT (CASE WHEN id % 2 = 0 THEN upper(url) ELSE url END) COLLATE caseless AS url FROM sample;
SET work_mem = '64kB';
CALL same('SELECT url, count(*) FROM urls GROUP BY url', spills => true);
CALL parallel_settings();
CALL same('SELECT lower(url), count(*) FROM urls GROUP BY url', fields => '{"Partial Mode": "Partial"}');
CALL same('SELECT lower(url), count(*), count(DISTINCT length(url)) FROM urls GROUP BY url', exchange => true);
\else
CALL skip(32);
\endif

CALL finish();
