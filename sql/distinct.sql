\set ECHO none
-- DISTINCT aggregates, SELECT DISTINCT and UNION, which the server would sort.
CALL default_settings();
RESET enable_sort;

SELECT format('CALL same(%L)', format(query, calls))
FROM unnest(ARRAY['SELECT %s FROM sample', 'SELECT %s FROM sample WHERE id < 0',
				  'SELECT maybe, %s FROM sample GROUP BY maybe', 'SELECT url, few, %s FROM sample GROUP BY 1, 2']) query,
	 unnest(ARRAY[
		'count(DISTINCT many)',
		'count(DISTINCT maybe), count(DISTINCT url), count(DISTINCT token), count(DISTINCT amount)',
		'sum(DISTINCT i2), avg(DISTINCT i2), sum(DISTINCT i8), avg(DISTINCT many), count(DISTINCT i2)',
		'count(DISTINCT word), count(word), sum(amount), max(url)',
		'count(DISTINCT word) FILTER (WHERE f8 > 0), count(DISTINCT word), count(DISTINCT 6 / few) FILTER (WHERE few > 0)',
		$$count(DISTINCT date_trunc('day', at)), count(DISTINCT nullif(id, id)), count(DISTINCT 1)$$
	 ]) calls \gexec
CALL generated(:ROW_COUNT);

CALL same('SELECT word FROM sample GROUP BY word HAVING count(DISTINCT many) > 119');
CALL same('SELECT word, count(DISTINCT many) FROM sample GROUP BY word ORDER BY word DESC', ordered => true);
CALL same('SELECT count(DISTINCT 6 / few) FROM sample', error => '22012');
CALL same('SELECT few, maybe, count(DISTINCT word) FROM sample GROUP BY ROLLUP (few, maybe)');

-- A subquery's order still reaches the aggregates beside a DISTINCT one.
CALL same('SELECT count(DISTINCT few), max(id) FROM (SELECT * FROM sample ORDER BY f8 LIMIT 100) s');
CALL same('SELECT array_agg(id) FROM (SELECT * FROM sample ORDER BY f8) s');

CALL same('SELECT DISTINCT maybe FROM sample');
CALL same('SELECT DISTINCT word, maybe, few + 1 FROM sample');
CALL same('SELECT DISTINCT url FROM sample ORDER BY url DESC', ordered => true);
CALL same('SELECT DISTINCT count(*) FROM sample GROUP BY many');
CALL same('SELECT word, maybe FROM sample GROUP BY 1, 2');
CALL same('SELECT maybe, word FROM sample UNION SELECT few, url FROM sample');
CALL same('SELECT maybe FROM sample UNION SELECT i8 FROM sample UNION SELECT NULL ORDER BY 1', ordered => true);

-- Only some versions make this one unique by aggregating.
CALL compare('SELECT FROM sample UNION SELECT FROM sample');

-- DISTINCT ON keeps the first row in an order, which hashing cannot do.
CALL declined('SELECT DISTINCT ON (few) few, id FROM sample ORDER BY few, f8');

CALL finish();
