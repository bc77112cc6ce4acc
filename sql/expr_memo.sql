\set ECHO none
-- A function runs once for each distinct input while that pays.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE SEQUENCE calls;
CREATE FUNCTION counted(a anyelement, b anycompatible) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
	PERFORM nextval('calls');
	RETURN nullif(format('%L %L', a, b), '''3'' NULL');
END $$;

-- Checks the answer of an aggregation over some arguments, and the number of calls.
CREATE PROCEDURE called(arguments text, least_calls int, most_calls int, tab text DEFAULT 'sample') LANGUAGE plpgsql AS $$
DECLARE
	query text := format('SELECT sum(hashtext(counted(%s))), count(*) FROM %s', arguments, tab);
BEGIN
	CALL same(query);
	PERFORM setval('calls', 1, false);
	EXECUTE query;
	CALL expect(currval('calls') BETWEEN least_calls AND most_calls, format('%s calls for %s', currval('calls'), arguments));
END $$;

CALL called('word, 1', 50, 50);
CALL called('few, maybe', 77, 77);
CALL called('token, word', 3500, 3500);

-- Values that are equal but print differently are different inputs, and so are NULLs in different places.
CALL called('round(1, few), (CASE WHEN id % 2 = 0 THEN ''-0'' ELSE ''0'' END)::float8', 14, 14);
CALL called('nullif(id % 2, 1), nullif(id % 3, 1)', 6, 6);

-- Long inputs are not remembered.
CALL called('repeat(word, 200), 1', 6000, 6000);

-- Inputs that move on, that are many, and that repeat only later.
CREATE TABLE long AS SELECT generate_series(1, 60000) AS i;
CALL called('i % 15000, 1', 15000, 25000, 'long');
SET work_mem = '256kB';
CALL called('i / 10, 1', 6000, 30000, 'long');
CALL called('least(i, 3000), 1', 3000, 50000, 'long');
CALL default_settings();

-- Nothing is remembered from one scan to the next.
CALL same('SELECT n, (SELECT max(counted(word, n)) FROM sample) FROM generate_series(1, 3) n');
CALL same($$SELECT n, (SELECT count(*) FROM sample WHERE word LIKE ANY (ARRAY['w1%', '%' || n]) AND greatest(maybe, n) > 2)
			FROM generate_series(1, 3) n$$);

CALL finish();
