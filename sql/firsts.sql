\set ECHO none
-- DISTINCT ON, and bounded row_number() and rank(): each group's best rows, beneath the server's Sort.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE PROCEDURE thinned(query text, counts jsonpath DEFAULT '$."Rows Outranked" > 0',
						 error text DEFAULT NULL)
LANGUAGE plpgsql AS $$
BEGIN
	CALL same(query, error => error, counts => counts,
			  fields => '{"Custom Plan Provider": "GroupValuesFirsts"}');
END $$;

CREATE PROCEDURE whole(query text, error text DEFAULT NULL) LANGUAGE plpgsql AS $$
BEGIN
	CALL compare(query, error => error);
	IF EXISTS (SELECT FROM plan_nodes(collecting(query)) n
			   WHERE n ->> 'Custom Plan Provider' = 'GroupValuesFirsts') THEN
		RAISE WARNING 'the node is used: %', query;
	END IF;
END $$;

CREATE FUNCTION ranked(call text, condition text, columns text DEFAULT 'id',
					   source text DEFAULT 'sample') RETURNS text LANGUAGE sql AS $$
	SELECT format('SELECT * FROM (SELECT %s, %s AS n FROM %s) s WHERE %s', columns, call, source, condition)
$$;

-- The whole row comes from one input row, with NULLs and NaN where the order puts them.
CREATE TABLE odd AS
SELECT nullif(i % 6, 5) AS g, i AS seq, (ARRAY['p', NULL, 'q', 'P', ''])[1 + i % 5] AS tag,
	   (ARRAY['NaN', '-Infinity', 'Infinity', NULL, '0', '-0', '2.5', '-2.5', '-NaN', '1e-40', '7'])[1 + i % 11]::float8 AS x,
	   (ARRAY[-9223372036854775808, 9223372036854775807, NULL, 0, -1, 1, 5])[1 + i % 7]::int8 AS n8
FROM generate_series(1, 200) i;
CALL thinned('SELECT DISTINCT ON (g) g, seq, x, tag FROM odd ORDER BY g, tag IS NOT NULL, x DESC, seq',
			 '$."Rows Outranked" == 194');
CALL thinned('SELECT DISTINCT ON (g) g, seq, tag FROM odd ORDER BY g DESC NULLS LAST, x NULLS FIRST, seq DESC');
SELECT format('CALL thinned(%L)', query)
FROM unnest('{x, x::float4, n8, tag, x::numeric, (seq % 9 - 4)::int2}'::text[]) key,
	 unnest('{ASC, DESC, NULLS FIRST, DESC NULLS LAST}'::text[]) direction,
	 unnest(ARRAY[format('SELECT DISTINCT ON (g) * FROM odd ORDER BY g, %s %s, seq DESC', key, direction),
				  ranked(format('rank() OVER (PARTITION BY g ORDER BY %s %s)', key, direction), 'n <= 8', '*', 'odd')]) query \gexec
CALL generated(:ROW_COUNT);

-- Exactly the rows wanted are left, however the bound is written.
SELECT format('CALL thinned(%L, %L)', ranked('row_number() OVER (PARTITION BY few ORDER BY f8)', condition, 'id, url'),
			  '$."Rows Outranked" == 5979')
FROM unnest('{n <= 3, n < 4, 3 >= n, 4 > n, n = 3, n <= 3::int8, n < 4::int2, n BETWEEN 2 AND 3}'::text[]) condition \gexec
CALL generated(:ROW_COUNT);
CALL thinned(ranked('row_number() OVER (PARTITION BY few ORDER BY f8)', 'n < 1'));
CALL thinned(ranked('row_number() OVER (PARTITION BY few ORDER BY f8)', 'n <= 9223372036854775807'), '$."Rows Outranked" == 0');
CALL thinned(ranked('row_number() OVER (ORDER BY url DESC, id)', 'n <= 40'), '$."Rows Outranked" == 5960');
CALL thinned(ranked('row_number() OVER (PARTITION BY word, maybe)', 'n <= 2', 'word, maybe'));
CALL thinned(ranked('row_number() OVER (PARTITION BY few, maybe ORDER BY at DESC)', 'n <= 2', '*', 'sample WHERE few = 2'));
CALL thinned(ranked('rank() OVER (PARTITION BY few ORDER BY i2 / 10 DESC)', 'n <= 60',
					'id, dense_rank() OVER (PARTITION BY few ORDER BY i2 / 10 DESC)'));

-- Of rows that tie, the first is kept.
CALL expect(our_rows_of('SELECT DISTINCT ON (few) id FROM sample ORDER BY few, id > 0') =
			stock_rows_of('SELECT min(id) FROM sample GROUP BY few'), 'ties go to the first row');

-- Other inputs, and other places.
CALL thinned('SELECT DISTINCT ON (a.word) a.id, b.url FROM sample a JOIN sample b ON a.many = b.id ORDER BY a.word, b.f8, a.id');
CALL thinned('SELECT DISTINCT ON (few) few, word, count(*) FROM sample GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2');
CALL thinned('SELECT DISTINCT ON (few) id, repeat(url, 500), ARRAY[id], sample FROM sample WHERE id < 900 ORDER BY few, id DESC');
CALL thinned('SELECT * FROM generate_series(1, 4) p, LATERAL (SELECT DISTINCT ON (few) id FROM sample WHERE maybe > p ORDER BY few, f8) s');
CALL thinned('SELECT DISTINCT ON (few) id, 1 / (id - 5000) FROM sample ORDER BY few, id', 'true', '22012');
SET plan_cache_mode = force_generic_plan;
PREPARE top (int) AS
SELECT * FROM (SELECT id, rank() OVER (PARTITION BY few ORDER BY i2) AS n FROM sample) s WHERE n <= $1;
SELECT format('CALL expect(our_rows_of(%1$L) = stock_rows_of(%1$L), %1$L)', format('EXECUTE top (%s)', bound))
FROM unnest('{1, 30, -1, "NULL"}'::text[]) bound \gexec
CALL generated(:ROW_COUNT);
DEALLOCATE top;

-- Rows that could show are not dropped.
CALL whole(ranked('row_number() OVER (PARTITION BY few ORDER BY id)', 'n <= 2', 'id, count(*) OVER (PARTITION BY few)'));
CALL whole(ranked('row_number() OVER (PARTITION BY few ORDER BY id)', 'n <= 2', 'id, lead(id) OVER (PARTITION BY few ORDER BY id)'));
CALL whole(ranked('row_number() OVER (PARTITION BY few ORDER BY id)', 'n > 2'));
CALL whole(ranked('dense_rank() OVER (PARTITION BY few ORDER BY i2)', 'n <= 2'));
CALL whole(ranked('row_number() OVER (PARTITION BY few ORDER BY id)', 'n <= 2', '1 / (id - 15)'), '22012');
CALL whole('SELECT DISTINCT ON (few::money) id FROM sample ORDER BY few::money, id');

-- What does not fit goes on to the Sort.
SET work_mem = '64kB';
CALL thinned('SELECT DISTINCT ON (many) * FROM sample ORDER BY many, f8', '$."Rows Unranked" > 3000');
CALL thinned(ranked('rank() OVER (PARTITION BY few ORDER BY maybe / 5)', 'n = 1', '*'),
			 '$."Rows Unranked" > 0 && $."Rows Outranked" > 0');
CALL thinned('SELECT DISTINCT ON (few) id, repeat(url, id) FROM sample WHERE id < 900 ORDER BY few, id DESC', '$."Rows Unranked" > 0');
SET work_mem = '256kB';
CALL thinned('SELECT DISTINCT ON (i / 10) i FROM generate_series(1, 200000) i ORDER BY i / 10, i DESC',
			 '$."Rows Outranked" > 120000 && $."Rows Unranked" > 0');
SET work_mem = '16MB';
CALL thinned('SELECT DISTINCT ON (id) id, url FROM sample ORDER BY id, url', '$."Rows Unranked" > 3000');

-- Each partition that is sorted for a merge has a node of its own.
CREATE TABLE split (LIKE sample) PARTITION BY RANGE (id);
CREATE TABLE split_low PARTITION OF split FOR VALUES FROM (0) TO (4000);
CREATE TABLE split_high PARTITION OF split DEFAULT;
INSERT INTO split TABLE sample;
CREATE INDEX ON split_low (few, f8) INCLUDE (id);
VACUUM ANALYZE split;
SET enable_sort = on;
CALL thinned('SELECT DISTINCT ON (few) id FROM split ORDER BY few, f8', '$."Rows Outranked" == 1994');

CALL parallel_settings();
SET parallel_leader_participation = off;
CALL thinned('SELECT DISTINCT ON (word) id, url FROM sample ORDER BY word, at DESC', '$."Rows Outranked" > 5000 && $.Workers > 0');
CALL thinned(ranked('rank() OVER (PARTITION BY few ORDER BY i2)', 'n <= 9'), '$."Rows Outranked" > 5000 && $.Workers > 0');
SELECT count(*) AS explained FROM plan_nodes('SELECT DISTINCT ON (word) id FROM sample ORDER BY word, at', run => true) n
WHERE n ->> 'Custom Plan Provider' = 'GroupValuesFirsts' AND (n ->> 'Actual Rows')::numeric BETWEEN 1 AND 50 \gset
CALL expect(:explained = 1, 'EXPLAIN counts the rows of workers');

-- Left to itself, it takes large inputs, but none that an index puts in order.
CALL default_settings();
RESET groupvalues.debug_force;
CALL thinned('SELECT DISTINCT ON (few) id FROM sample ORDER BY few, f8');
CALL whole('SELECT DISTINCT ON (g) seq FROM odd ORDER BY g, seq');
CREATE TABLE indexed AS TABLE sample;
CREATE INDEX ON indexed (few, f8);
CALL whole('SELECT DISTINCT ON (few) id FROM indexed ORDER BY few, f8 LIMIT 1');
CALL finish();
