\set ECHO none
-- Every instruction level gives the server's answers.  A level that the processor lacks
-- runs as the best that it has.
CALL default_settings();
CREATE SCHEMA scratch;
SET enable_sort = off;

SET groupvalues.debug_instructions = portable;
CALL expect(current_setting('groupvalues.debug_instructions') = 'portable', 'the level can be forced');

-- A numeric of each length, weight and sign at each scale, and now and then one that is unusual.
CREATE TABLE decimals AS
SELECT scale, i, CASE WHEN i % 500 = 499 THEN (ARRAY['NaN', '1e40', '0.5', '1e-37'])[1 + i / 500 % 4]::numeric
					  ELSE round((i % 3 - 1) * trunc((hashint8(i)::int8 * hashint4(i))::numeric / 10::numeric ^ (3 + i / 7 % 17), -(i % 5) * 2)
								 * ('1e-' || scale)::numeric, scale) END AS n
FROM generate_series(0, 18) scale, generate_series(1, 2000) i ORDER BY 1, 2;

-- Strings of every length around a word and a vector, with spaces inside and after.
CREATE TABLE strings AS
SELECT i, left(translate(md5((i % 997)::text) || md5((i % 997)::text), 'abc', '  é'), i % 41) AS t
FROM generate_series(1, 20000) i;
CREATE TABLE codes AS
SELECT i, t::char(1) AS c1, t::char(7) AS c7, t::char(15) AS c15, t::char(31) AS c31, t::char(33) AS c33,
	   (t || repeat(' ', i % 5))::bpchar AS loose, md5(t)::uuid AS u, timetz '00:00+01' + i % 9 * interval '1 hour' AS z
FROM strings;

-- Enough keys of each size class to leave the cache, with runs and with NULLs.
CREATE TABLE wide_keys AS
SELECT hashint8(i / CASE WHEN i > 70000 THEN 3 ELSE 1 END)::int8 * 4000000000 AS big, nullif((i % 65536 - 32768)::int2, 7) AS small,
	   hashint4(i % 1000) AS medium, left(repeat(md5((i % 50000)::text), 2), 4 + i % 50000 % 40) AS word
FROM generate_series(1, 120000) i;
ANALYZE decimals, strings, codes, wide_keys;

SELECT format('SET groupvalues.debug_instructions = %s', level), format('CALL same(%L, native => true)', query)
FROM unnest(ARRAY['portable', 'avx2', 'avx512']) level,
	 (SELECT 'SELECT scale, i, sum(n) FROM decimals WHERE i % 500 < 499 GROUP BY 1, 2'
	  UNION ALL SELECT format('SELECT i, sum(n) FROM decimals WHERE scale = %s AND i / 7 %% 17 > %s GROUP BY i', scale, shortened)
				FROM unnest(ARRAY[0, 1, 2, 3, 4, 5, 11, 12, 13, 18]) scale, unnest(ARRAY[-1, 2]) shortened
	  UNION ALL SELECT format('SELECT %1$s, count(*), sum(i) FROM codes GROUP BY %1$s', keys)
				FROM unnest(ARRAY['c1', 'c7', 'c15', 'c31', 'c33', 'loose', 'c1, c7, c15', 'u, c1']) keys
	  UNION ALL SELECT format('SELECT %1$s, count(*) FROM wide_keys GROUP BY %1$s', keys)
				FROM unnest(ARRAY['big', 'small', 'word', 'big, medium', 'medium, word']) keys
	  UNION ALL SELECT format('SELECT count(*) FILTER (WHERE big %1$s medium), count(*) FILTER (WHERE small %1$s -5),
									  sum(medium) FROM wide_keys WHERE medium %1$s hashint4(7)', operator)
				FROM unnest(ARRAY['<', '<=', '=', '<>', '>=', '>']) operator) q (query) \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT z, count(*) FROM codes GROUP BY z');

-- A table keeps its hash function if the level changes while it is being filled.
CREATE FUNCTION switching(i int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
	PERFORM set_config('groupvalues.debug_instructions', (ARRAY['portable', 'avx512'])[1 + i / 3000 % 2], false);
	RETURN i;
END $$;
CALL same('SELECT t, sum(switching(i)) FROM strings GROUP BY t');

CALL finish();
