\set ECHO none
-- Percentiles, mode, and aggregates with ORDER BY or DISTINCT.
CALL default_settings();
CREATE SCHEMA scratch;
RESET enable_sort;

CREATE TABLE small (g int, seq int, x float8, tag text);
INSERT INTO small VALUES
	(1, 1, 10, 'p'), (1, 2, 20, NULL), (1, 3, 30, 'q'), (1, 4, 40, 'p'), (1, 5, 50, 'r'), (1, 6, 60, 'q'),
	(2, 7, 4, 'm'), (2, 8, 9, 'n'), (2, 9, 1, 'n'), (2, 10, 9, 'm'), (2, 11, 1, 'z'), (2, 12, NULL, NULL),
	(3, 13, NULL, NULL), (3, 14, NULL, 'a'), (4, 15, 5, NULL), (5, 16, 'NaN', 'a'), (5, 17, '-Infinity', 'b'),
	(5, 18, 'Infinity', 'c'), (5, 19, 2, NULL), (NULL, 20, 3, 'k'), (NULL, 21, 8, NULL),
	(6, 22, '-0', 'z'), (6, 23, '-1e-300', 'y'), (6, 24, '1e-300', 'x'), (6, 25, -'NaN'::float8, 'w');
ANALYZE small;

CREATE FUNCTION fold(text, anyelement) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT md5(concat($1, $2))';
CREATE AGGREGATE digest(anyelement) (SFUNC = fold, STYPE = text);
CREATE FUNCTION scaled(int8, int) RETURNS int8 LANGUAGE sql IMMUTABLE STRICT AS 'SELECT $1 * $2';
CREATE AGGREGATE times(int ORDER BY int8) (SFUNC = int8pl, STYPE = int8, INITCOND = 0, FINALFUNC = scaled);

-- NULLs, NaN, directions and ties, with and without groups or rows.
SELECT format('CALL same(%L)', format(query, aggregates))
FROM unnest(ARRAY[
		'percentile_disc(0.5) WITHIN GROUP (ORDER BY x DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY x),
		 percentile_disc(ARRAY[0.34, 0.33, NULL, 1]) WITHIN GROUP (ORDER BY x)',
		'percentile_cont(0) WITHIN GROUP (ORDER BY x DESC), percentile_cont(1) WITHIN GROUP (ORDER BY x DESC),
		 percentile_cont(0.3) WITHIN GROUP (ORDER BY x DESC), percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY x)',
		$$percentile_cont('[2:3][0:1]={{0.9, 0.1}, {NULL, 0.1}}'::float8[]) WITHIN GROUP (ORDER BY x),
		  percentile_disc('{}'::float8[]) WITHIN GROUP (ORDER BY tag),
		  percentile_cont(ARRAY[0.37, 1]) WITHIN GROUP (ORDER BY seq * interval '1 month 1 day')$$,
		'mode() WITHIN GROUP (ORDER BY x), mode() WITHIN GROUP (ORDER BY x DESC), mode() WITHIN GROUP (ORDER BY tag DESC),
		 percentile_cont(0.6) WITHIN GROUP (ORDER BY x)',
		'array_agg(tag ORDER BY seq), array_agg(tag ORDER BY seq DESC), count(tag ORDER BY x)',
		$$string_agg(seq::text, '/' ORDER BY tag, seq), string_agg(DISTINCT tag, '/' ORDER BY tag), count(DISTINCT x)$$,
		'array_agg(seq ORDER BY x DESC NULLS LAST, seq), array_agg(seq ORDER BY x NULLS FIRST, seq)',
		'sum(DISTINCT x), avg(DISTINCT x), array_agg(DISTINCT tag), jsonb_object_agg(DISTINCT seq % 2, tag)::text',
		$$rank(9) WITHIN GROUP (ORDER BY x), dense_rank('n', 3) WITHIN GROUP (ORDER BY tag DESC, seq),
		  cume_dist(9) WITHIN GROUP (ORDER BY x), times(3) WITHIN GROUP (ORDER BY seq), sum(seq)$$]) aggregates,
	 unnest(ARRAY['SELECT g, %s FROM small GROUP BY g', 'SELECT %s FROM small',
				  'SELECT %s FROM small WHERE seq < 0', 'SELECT g, %s FROM small GROUP BY ROLLUP (g)']) query \gexec
CALL generated(:ROW_COUNT);

-- Direct arguments see the group's keys.  A bad fraction fails only where the server checks it.
CALL same('SELECT g, percentile_cont(g / 10.0) WITHIN GROUP (ORDER BY x) FROM small GROUP BY g');
CALL same('SELECT percentile_disc(g / 10.0) WITHIN GROUP (ORDER BY x), rank(g) WITHIN GROUP (ORDER BY seq)
		   FROM small GROUP BY CUBE (g, tag)');
CALL same('SELECT percentile_disc((SELECT g / 7.0)) WITHIN GROUP (ORDER BY x) FROM small GROUP BY g');
CALL same('SELECT percentile_cont(g / 5.0) WITHIN GROUP (ORDER BY x) FROM small GROUP BY g', error => '22003');
CALL same('SELECT percentile_cont(2) WITHIN GROUP (ORDER BY x) FROM small WHERE seq < 0', error => '22003');
CALL same('SELECT percentile_cont(2) WITHIN GROUP (ORDER BY x) FROM small WHERE seq < 0 GROUP BY g');
CALL same('SELECT percentile_cont(ARRAY[2]) WITHIN GROUP (ORDER BY x) FROM small WHERE g = 3');
CALL same($$SELECT percentile_disc('{0, NaN}'::float8[]) WITHIN GROUP (ORDER BY x) FROM small$$, error => '22003');
CALL same('SELECT percentile_cont(2) WITHIN GROUP (ORDER BY x) FROM small GROUP BY g HAVING count(*) > 99',
		  error => '22003');

-- Each way to a prefix, in memory and on tape, in one group and in many.
CREATE TABLE typed AS
SELECT id, few, many, maybe, i2, i8 * (id % 3 - 1) AS i8, f4, f8, word, url, token, at, at::date AS day,
	   id % 2 = 0 AS flag, ARRAY[maybe, few] AS list, (id % 90) * interval '1 hour' AS span,
	   CASE id % 500 WHEN 0 THEN 'NaN' WHEN 1 THEN 'Infinity' WHEN 2 THEN '-Infinity'
			ELSE trim_scale((id % 41 - 20) * ('1e' || id % 13 * 50 - 300)::numeric + id % 2 * 1e-20) END AS wide,
	   amount::numeric(9, 2), CASE WHEN id % 300 = 0 THEN repeat(url, 3000) ELSE repeat(word, id % 80) END AS long
FROM sample;
ANALYZE typed;

SELECT format('SET work_mem = %L', work_mem),
	   format($$CALL same('SELECT %2$s, percentile_disc(ARRAY[0, 0.01, 0.5, 0.77, 1]) WITHIN GROUP (ORDER BY %1$s)::text,
								  mode() WITHIN GROUP (ORDER BY %1$s DESC), array_agg(id ORDER BY %1$s DESC, id),
								  jsonb_agg(DISTINCT %1$s) FILTER (WHERE id > 9), count(*)
						   FROM typed GROUP BY %2$s', spills => %3$L)$$,
			  CASE name WHEN 'list' THEN 'ROW(list, word)' ELSE name END, key, work_mem = '64kB')
FROM unnest('{maybe, i2, i8, f4, f8, word, url, token, at, day, flag, list, span, wide, amount, long}'::text[]) name,
	 (VALUES ('32MB', 'few'), ('64kB', 'id > 5'), ('64kB', 'many')) cases (work_mem, key) \gexec
CALL generated(:ROW_COUNT);

-- The server's order among ties is chance, so it is asked to break them.
CREATE PROCEDURE keeps_ties(spills bool) LANGUAGE plpgsql AS $$
DECLARE
	query text := 'SELECT array_agg(id ORDER BY word %1$s), array_agg(id ORDER BY maybe DESC %1$s)
				   FROM typed GROUP BY flag';
	expected text[] := stock_rows_of(format(query, ', id'));
	actual text[];
BEGIN
	CALL start_trace();
	actual := (outcome(format(query, ''))).rows;
	actual := CASE WHEN node_ran(jsonb_build_object('Spills', spills)) THEN actual END;
	CALL expect(actual = expected, 'ties keep their order');
END $$;

-- Runs are merged in several generations, and ties keep the order of the input throughout.
SET work_mem = '64kB';
CALL same('SELECT percentile_cont(ARRAY[0.1, 0.5]) WITHIN GROUP (ORDER BY sin(i)), sum(DISTINCT (i % 9973)::float8)
		   FROM generate_series(1, 100000) i', spills => true);
CALL keeps_ties(spills => true);
CALL same('SELECT few, maybe, digest(url ORDER BY f8), percent_rank(0) WITHIN GROUP (ORDER BY f8), count(DISTINCT many)
		   FROM typed GROUP BY CUBE (few, maybe) HAVING mode() WITHIN GROUP (ORDER BY i2) < 50', spills => true);
CALL expect(NOT has_temporary_files(), 'the runs are deleted');

-- A rescan reads the rows again from memory, or else from the input.
SELECT format('SET work_mem = %L', work_mem), $$
	CALL same('SELECT n, (SELECT sum(m) FROM (SELECT percentile_disc(n / 4.0) WITHIN GROUP (ORDER BY id) +
													 cardinality(array_agg(DISTINCT url)) AS m
											  FROM typed GROUP BY few) s)
			   FROM generate_series(1, 3) n')$$
FROM unnest('{64kB, 16MB}'::text[]) work_mem \gexec
CALL generated(:ROW_COUNT);

CALL keeps_ties(spills => false);
CALL same('SELECT s.few, percentile_cont(0.5) WITHIN GROUP (ORDER BY t.f8), json_agg(t.id ORDER BY t.url, t.id)::text
		   FROM sample s JOIN typed t ON t.many = s.id GROUP BY 1', source => 'batch join');
CALL same('SELECT few, percentile_cont(0.5) WITHIN GROUP (ORDER BY f8) FROM typed GROUP BY 1 ORDER BY 2 LIMIT 2',
		  ordered => true, native => true);

-- Workers exchange rows, unless the order of ties could show.
CALL parallel_settings();
SELECT format('SET work_mem = %L', work_mem),
	   format($$CALL same('SELECT %1$s, percentile_cont(0.3) WITHIN GROUP (ORDER BY f8) FILTER (WHERE flag), count(*),
								  string_agg(DISTINCT url || word, word), rank(%1$s) WITHIN GROUP (ORDER BY i2), stddev(amount)
						   FROM typed GROUP BY 1', exchange => true)$$, key)
FROM unnest('{64kB, 16MB}'::text[]) work_mem, unnest('{maybe, many}'::text[]) key \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT array_agg(url ORDER BY id) FROM typed GROUP BY many', exchange => false);
SET max_parallel_workers_per_gather = 0;

-- The planner's own choice: it hashes, unless an index gives the order and the query may stop early.
RESET groupvalues.debug_force;
CALL same('SELECT word, percentile_cont(0.5) WITHIN GROUP (ORDER BY f8) FROM sample GROUP BY 1', store => 'single string');
CREATE INDEX ON typed (many);
CALL declined('SELECT many, percentile_cont(0.5) WITHIN GROUP (ORDER BY f8) FROM typed GROUP BY 1 ORDER BY 1 LIMIT 3',
			  ordered => true);

CALL finish();
