\set ECHO none
-- GROUPING SETS, ROLLUP and CUBE.
CALL default_settings();

SELECT format('CALL same(%L)',
			  format('SELECT few, maybe, word, GROUPING(few, maybe, word), GROUPING(maybe), count(*), sum(f8), min(url)
					  FROM sample WHERE %s GROUP BY %s', condition, sets))
FROM unnest(ARRAY['id < 2500', 'id < 0']) condition,
	 unnest(ARRAY['ROLLUP (few, maybe, word)', 'CUBE (few, maybe, word)', 'few, ROLLUP ((maybe, word))',
				  'GROUPING SETS (few, maybe, word)', 'GROUPING SETS ((), (few, maybe, word), (), word, word)',
				  'DISTINCT ROLLUP (few, maybe), ROLLUP (few, word)']) sets \gexec
CALL generated(:ROW_COUNT);

-- A key is NULL outside its sets, but not as an aggregate's argument.
CALL same('SELECT few, few + 1, coalesce(few, -1), sum(few) FROM sample GROUP BY ROLLUP (few)');
CALL same('SELECT few + 1, upper(word), count(*) FROM sample GROUP BY CUBE (few + 1, upper(word))');
CALL same('SELECT few, word, count(*) FROM sample GROUP BY CUBE (few, word) HAVING few IS NULL OR GROUPING(word) = 1');
CALL same('SELECT few, (SELECT few + GROUPING(s.few)) FROM sample s GROUP BY ROLLUP (few)');
CALL same('SELECT few, array_agg(id) FILTER (WHERE id < 30), avg(amount) FROM sample GROUP BY ROLLUP (few)');
CALL same('SELECT count(*) FROM sample GROUP BY GROUPING SETS (few, word)');
CALL same('SELECT few, word FROM sample GROUP BY CUBE (few, word)');
CALL same('SELECT a, b, count(*) FROM (SELECT few AS a, few AS b FROM sample) s GROUP BY GROUPING SETS (a, b)');
CALL same('SELECT count(*) FROM sample GROUP BY GROUPING SETS ((), ())');

-- A coarser set is found through a finer one, until that has too many groups or spills.
CALL same('SELECT word, few, count(*) FROM sample GROUP BY word, ROLLUP (few)', counts => '$."Rows Rolled Up" > 4000');
SELECT format('SET work_mem = %L', size),
	   $$CALL same('SELECT word, few, id, count(*), sum(id) FROM sample GROUP BY ROLLUP (word, few, id)')$$
FROM unnest(ARRAY['64kB', '512kB', '16MB']) size \gexec
CALL generated(:ROW_COUNT);

-- Plans that the server would sort, whose order something relies on.
RESET enable_sort;
CALL same('SELECT few, maybe, sum(id) FROM sample GROUP BY ROLLUP (few, maybe) ORDER BY few, maybe, 3', ordered => true);
CALL same('SELECT url, many, sum(id) FROM sample GROUP BY ROLLUP (url, many)');

-- Two keys simplify to one column, which is NULL in different sets.
-- Before 18, the server's own DISTINCT takes them for one, and so has no fixed answer.
SELECT format(CASE WHEN quantifier = 'ALL' OR current_setting('server_version_num')::int >= 180000
				   THEN 'CALL same(%L)' ELSE 'CALL skip(1)' END, format(
	'SELECT %s few, nullif(few, NULL), GROUPING(few, nullif(few, NULL)) FROM %s GROUP BY %s', quantifier, input, sets))
FROM unnest(ARRAY['ALL', 'DISTINCT']) quantifier,
	 unnest(ARRAY['sample', '(SELECT few + 1 AS few FROM sample) s']) input,
	 unnest(ARRAY['1, ROLLUP (1, 2)', 'GROUPING SETS ((1, 2), (2), (2))']) sets \gexec
CALL generated(:ROW_COUNT);

-- One of the keys can only be sorted.
CALL declined('SELECT few, maybe::bit(4), count(*) FROM sample GROUP BY GROUPING SETS (few, maybe::bit(4))');

-- A range's operator hashes only if its elements do.
CREATE TYPE money_range AS RANGE (SUBTYPE = money);
RESET enable_sort;
SELECT format('CALL declined(%L)', format('SELECT %s, xmin, count(*) FROM sample GROUP BY GROUPING SETS ((1), (2))', key))
FROM unnest(ARRAY['money_range(few::money, NULL)', 'money_multirange(money_range(few::money, NULL))',
				  'ARRAY[money_range(few::money, NULL)]']) key \gexec
CALL generated(:ROW_COUNT);
DROP TYPE money_range;

CALL finish();
