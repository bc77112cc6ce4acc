\set ECHO none
-- Expressions keep within the budget however many and large they are, and give the same answers.
CALL default_settings();
CREATE SCHEMA scratch;
SET work_mem = '1MB';
SET hash_mem_multiplier = 1;

-- The working memory of all programs, in kB.  The argument makes it a function of the row.
CREATE FUNCTION working_kb(int) RETURNS int8 LANGUAGE plpgsql STABLE SET groupvalues.enabled = off AS $$
BEGIN
	RETURN (SELECT sum(total_bytes) / 1024 FROM pg_backend_memory_contexts
			WHERE name IN ('GroupValues expressions', 'GroupValues scan values'));
END $$;

-- Checks the answer, and the working memory when the sample's last row is reached.
CREATE PROCEDURE bounded(aggregates text, condition text, least_kb int, most_kb int) LANGUAGE plpgsql AS $$
DECLARE
	query text := format('%s FROM sample WHERE (%s) OR id = 6000', aggregates, condition);
	kb int8;
BEGIN
	CALL same('SELECT ' || query, source => 'heap pages');
	EXECUTE 'SELECT max(CASE WHEN id = 6000 THEN working_kb(id) END), ' || query INTO kb;
	CALL expect(kb BETWEEN least_kb AND most_kb, format('%s kB for %s', kb, left(query, 200)));
END $$;

-- Repeats a pattern for each number, which is its %1$s.
CREATE FUNCTION many(pattern text, separator text, count int) RETURNS text LANGUAGE sql
	AS 'SELECT string_agg(format(pattern, i), separator ORDER BY i) FROM generate_series(1, count) i';

-- An array gets a sparse table, a dense one, or none, and is never copied.
CALL bounded('count(*)', 'id < 40 AND -id = ANY (ARRAY(SELECT generate_series(-18000, -20)))', 280, 400);
CALL bounded('count(*)', 'id < 40 AND -id = ANY (ARRAY(SELECT generate_series(-58000, -20)))', 330, 450);
CALL bounded('count(*)', 'id < 12 AND id = ANY (ARRAY(SELECT generate_series(8, 100000)))', 1, 100);
CALL bounded('count(*)', 'id < 12 AND word <> ALL (ARRAY(SELECT ''w'' || i FROM generate_series(8, 100000) i))', 1, 100);
CALL bounded('count(*)', 'array_position(ARRAY(SELECT generate_series(1, 100000)), few + 1) = 2', 1, 100);

-- Nor does it get one for a few rows, or for rows that are found at once.
CALL bounded('count(*)', 'id < 3 AND -id = ANY (ARRAY(SELECT generate_series(1, 20000)))', 1, 100);
CALL bounded('count(*)', 'few = ANY (ARRAY(SELECT generate_series(0, 20000)))', 1, 100);

-- Each kind of element, searched and hashed, with NULLs and repeats among them.
CREATE FUNCTION literal(element text, type text, present text, OUT list text) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('SELECT ARRAY(SELECT CASE WHEN %s THEN %s END FROM sample WHERE id %% 3 = 2 AND id < 40)', present, element)
		INTO list;
	list := format('%L::%s[]', list, type);
END $$;
SELECT format('CALL same(%L, native => true)', format(
	'SELECT %1$s = ANY (%2$s), %1$s <> ALL (%2$s), count(*), sum(id) FROM sample WHERE id <= %3$s GROUP BY 1, 2',
	element, literal(element, type, present), nrows))
FROM (VALUES ('i2', 'int2'), ('maybe', 'int8'), ('at', 'timestamptz'), ('token', 'uuid'), ('url', 'text'),
			 ('word::bpchar', 'char(5)')) v (element, type),
	 unnest(ARRAY['true', 'id % 4 > 0']) present, unnest(ARRAY[3, 6000]) nrows \gexec
CALL generated(:ROW_COUNT);

-- Thousands of nodes take turns with a few columns.
CALL bounded(many('sum(CASE ' || replace(many('WHEN id %% 170 = %1$s THEN %1$s + few', ' ', 150), '%', '%%') || ' ELSE %1$s END)', ', ', 4),
			 'true', 1, 400);
CALL bounded('count(*)', many('(many = %1$s * few AND maybe IS DISTINCT FROM %1$s)', ' OR ', 150), 1, 400);
CALL bounded(many($$sum(CASE few WHEN %1$s %% 7 THEN amount * 1.5 + coalesce(nullif(maybe, %1$s), 1e40, amount)
					WHEN 1 THEN CASE WHEN word LIKE 'w1%%' THEN NULL ELSE floor(amount / %1$s) END
					ELSE extract(hour FROM at) + length(url || 'x') END)$$, ', ', 30), 'true', 1, 400);

-- Where they cannot, a batch is taken in pieces.
CALL bounded('count(*), sum(id)', format('concat(%s) LIKE ''%%77%%''', many('maybe + id + %1$s', ', ', 90)), 1, 300);
CALL bounded(format('sum(length(concat(%s)))', many('coalesce(maybe, id) * %1$s', ', ', 90)), 'true', 1, 300);

-- Memos share one allowance.
CALL bounded(many('max(to_hex(id / 4 + %1$s))', ', ', 40), 'true', 1, 500);

-- One partition's program at a time has working memory.  Each starts afresh in each scan.
CREATE TABLE parted (LIKE sample) PARTITION BY HASH (id);
SELECT format('CREATE TABLE part%s PARTITION OF parted FOR VALUES WITH (MODULUS 20, REMAINDER %1$s)', i)
FROM generate_series(0, 19) i \gexec
CALL generated(:ROW_COUNT);
INSERT INTO parted SELECT * FROM sample;
ANALYZE parted;
SELECT format($$id %% 1000 IN (%s) AND few <> ALL (ARRAY[k, 9]) AND url LIKE '/%%' || k AND amount * 2 < amount * amount + 1e30
				AND to_hex(few) <> k::text AND date_trunc('day', at) > '2024-03-02' AND greatest(few, k) > 0$$,
			  many('3 * %1$s', ', ', 300)) AS condition \gset
CALL same(format('SELECT k, (SELECT sum(id) FROM parted WHERE %s) FROM generate_series(1, 4) k', :'condition'), source => 'heap pages');
SELECT max(kb) AS kb FROM generate_series(1, 3) k, LATERAL (SELECT max(working_kb(id)) AS kb FROM parted WHERE :condition) s \gset
CALL expect(:kb BETWEEN 1 AND 150, 'partitions release their memory');

CALL finish();
