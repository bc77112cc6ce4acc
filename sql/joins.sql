\set ECHO none
-- Hash joins that run in batches: every kind and key, in memory, spilling and shared.
CALL default_settings();
CREATE SCHEMA scratch;
CREATE PROCEDURE hash_joins_only() LANGUAGE sql AS 'SET enable_nestloop = off; SET enable_mergejoin = off';
CALL hash_joins_only();

CREATE PROCEDURE joined(query text, counts jsonpath DEFAULT NULL, error text DEFAULT NULL) LANGUAGE plpgsql AS $$
BEGIN
	CALL same(query, source => 'batch join', counts => counts, error => error);
END $$;

CREATE TABLE lhs (k int, v int);
INSERT INTO lhs VALUES (11, 1), (12, 2), (12, 7), (NULL, 3), (14, 9), (15, NULL);
CREATE TABLE rhs (k int, v int);
INSERT INTO rhs VALUES (11, 0), (12, 1), (12, 5), (NULL, 8), (99, 4);

-- A third of "build" has one key, and both sides have rows with a NULL key or no match.
CREATE TABLE probe AS
SELECT i AS id, CASE WHEN i % 101 > 0 THEN i % 4500 END AS k, i % 13 AS v, 'p' || i % 70 AS tag
FROM generate_series(1, 9000) i;
CREATE TABLE build AS
SELECT i AS id, CASE WHEN i % 3 = 0 THEN 2500 WHEN i % 103 > 0 THEN 1500 + i % 4000 END AS k, i % 11 AS v,
	   nullif(repeat('b', i % 7), '') AS short, CASE WHEN i % 50 = 0 THEN repeat('long', 60) END AS long
FROM generate_series(1, 7000) i;
CREATE TABLE nothing (LIKE build);
ALTER TABLE build ADD PRIMARY KEY (id);
VACUUM ANALYZE lhs, rhs, probe, build, nothing;

-- Each kind, with a condition and without, on a dense key, a sparse one and a unique one.
CREATE VIEW kinds AS
SELECT format(form, sides, key || condition) AS query
FROM unnest(ARRAY['SELECT p.v, count(*), count(b.short), sum(p.id), sum(b.id), max(b.long), min(p.tag)
				   FROM probe p %s JOIN build b ON %s GROUP BY 1']) form,
	 unnest(ARRAY['INNER', 'LEFT', 'RIGHT', 'FULL']) sides,
	 unnest(ARRAY['b.k = p.k', 'b.k * 99991::int8 = p.k * 99991::int8', 'b.id = p.k']) key,
	 unnest(ARRAY['', ' AND b.v < p.v']) condition
UNION ALL
SELECT format(form, negation, key || condition)
FROM unnest(ARRAY['SELECT p.tag, count(*), sum(p.id) FROM probe p WHERE %s EXISTS (SELECT FROM build b WHERE %s) GROUP BY 1',
				  'SELECT b.short, count(*), sum(b.id) FROM build b WHERE %s EXISTS (SELECT FROM probe p WHERE %s) GROUP BY 1']) form,
	 unnest(ARRAY['', 'NOT']) negation,
	 unnest(ARRAY['b.k = p.k', 'b.k::text = p.k::text']) key,
	 unnest(ARRAY['', ' AND b.v < p.v']) condition;

SELECT format('CALL joined(%L, %L)', query, '$."Rows Spilled by Joins" == 0') FROM kinds \gexec
CALL generated(:ROW_COUNT);

SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SELECT format('CALL joined(%L, %L)', query, '$."Rows Spilled by Joins" > 0') FROM kinds \gexec
CALL generated(:ROW_COUNT);
CALL expect(NOT has_temporary_files(), 'no file is left');

-- With every hash alike, no partitioning helps, and each pass takes the next tableful.
SET groupvalues.debug_hash_bits = 0;
CALL joined('SELECT count(*), count(p.id), count(b.id), sum(b.id) FROM (SELECT * FROM probe WHERE id < 4000 AND v = 1) p
			 FULL JOIN build b ON b.k = p.k');
RESET groupvalues.debug_hash_bits;

-- One key that is many times the budget is written a few times, not once for each tableful.
CREATE TABLE hot AS SELECT CASE WHEN i > 200 THEN 7 ELSE i END AS k, i AS id FROM generate_series(1, 30000) i;
CREATE TABLE numbers AS SELECT generate_series(1, 60000) AS n;
ANALYZE hot, numbers;
CALL joined('SELECT count(*), sum(n) FROM numbers WHERE NOT EXISTS (SELECT FROM hot h WHERE h.k + 0 = n AND h.id <> n)',
			'$."Rows Spilled by Joins" > 25000 && $."Rows Spilled by Joins" < 250000');
CREATE FUNCTION hash_node(query text) RETURNS jsonb LANGUAGE sql
	RETURN (SELECT n FROM plan_nodes(query, run => true) n WHERE n ->> 'Node Type' = 'Hash');
CALL expect(hash_node('SELECT count(*) FROM probe JOIN build USING (k)') @@ '$."Peak Memory Usage" <= 64 && $."Hash Batches" > 1',
			'the Hash node shows its batches, and stays within the budget');

-- The same under Parallel Hash, whose table overflows to the exchange or fits.
CALL parallel_settings();
SELECT format('CALL same(%L, source => %L)', query, 'batch join') FROM kinds WHERE query LIKE '%b.v <%' \gexec
CALL generated(:ROW_COUNT);
\set shared 'SELECT p.v, count(*), max(b.long), sum(b.id) FROM probe p JOIN build b USING (k) GROUP BY 1'
CALL expect(hash_node(:'shared') @> '{"Parallel Aware": true}', 'the plan has a Parallel Hash');
CALL joined(:'shared', '$."Rows Spilled by Joins" > 15000');
SET parallel_leader_participation = off;
CALL joined(:'shared', '$."Rows Spilled by Joins" > 15000 && $.Workers > 0');
SET work_mem = '16MB';
CALL joined(:'shared', '$."Rows Spilled by Joins" == 0 && $.Workers > 0');
RESET parallel_leader_participation;
SELECT format('CALL same(%L, source => %L)', query, 'batch join') FROM kinds WHERE query LIKE '%b.v <%' \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT b.v, count(DISTINCT p.id) FROM probe p JOIN build b USING (k) GROUP BY 1',
		  source => 'batch join', exchange => true);

-- A Gather that is rescanned starts its shared table afresh.
SET enable_material = off;
RESET enable_nestloop;
\set again 'SELECT * FROM (' :shared ') s RIGHT JOIN (VALUES (1), (2), (3)) v (n) ON true'
CALL joined(:'again');
SET work_mem = '64kB';
CALL joined(:'again', '$."Rows Spilled by Joins" > 15000');
CALL expect(NOT has_temporary_files(), 'no shared file is left');

-- A cursor runs a parallel plan with no shared memory.
PREPARE parallel AS :shared;
CALL expect(our_rows_of('EXECUTE parallel') = stock_rows_of(:'shared'), 'one process joins everything');
CALL default_settings();
CALL hash_joins_only();

-- Keys of other types, and of two types.
CREATE TABLE narrow (s smallint, i int, f float4, n name);
INSERT INTO narrow VALUES (-1, -1, 0.5, 'a'), (7, 7, 0.1, 'b'), (-32768, -2147483648, 'NaN', ''), (0, 0, '-0', NULL);
CREATE TABLE wide (b bigint, f float8, t text);
INSERT INTO wide VALUES (-1, 0.5, 'a'), (4294967295, 0.1, 'B'), (4294967303, -'NaN'::float8, ''), (-2147483648, 0, NULL),
	(65543, NULL, NULL), (-9223372036854775808, NULL, NULL), (9223372036854775807, NULL, NULL), (7, NULL, NULL);
ANALYZE narrow, wide;
SELECT format('CALL joined(%L)', format('SELECT n.i, w.b, count(*) FROM narrow n FULL JOIN %s w ON %s GROUP BY 1, 2', wide, key))
FROM unnest(ARRAY['w.b = n.i', 'w.b = n.s', 'w.f = n.f', 'w.t = n.n', 'w.b = n.i AND w.f = n.f']) key,
	 unnest(ARRAY['wide', '(SELECT * FROM wide WHERE b IN (-1, 7) OFFSET 0)']) wide \gexec
CALL generated(:ROW_COUNT);
SELECT format('CALL joined(%L)', format('SELECT a.few, count(*), sum(b.amount), max(b.url), count(DISTINCT b.token)
										 FROM sample a JOIN sample b ON %s WHERE b.id < 900 GROUP BY 1',
										format(replace(key, '#', '%1$s'), 'a') || ' = ' || format(replace(key, '#', '%1$s'), 'b')))
FROM unnest(ARRAY['#.url', '#.token', '#.amount', '#.f4', '#.at', '#.url::varchar', '#.url::char(50)', 'ARRAY[#.many, #.maybe]',
				  '(#.at - ''2024-01-01'')', 'to_jsonb(#.many)', '(#.word, #.i2, #.maybe)']) key \gexec
CALL generated(:ROW_COUNT);

-- Conditions see the right pairs, and unmatched rows only if they are outside the join.
CALL joined('SELECT l.k, count(*) FROM lhs l WHERE EXISTS (SELECT FROM rhs r WHERE r.k = l.k AND r.v + 1 <> l.v) GROUP BY 1');
CALL joined('SELECT l.k, l.v, count(*), count(r.k), sum(r.v)
			 FROM lhs l LEFT JOIN rhs r ON r.k = l.k AND (r.v - l.v = 3 OR l.v - r.v = 6) GROUP BY 1, 2');
CALL joined('SELECT count(*), count(r.k) FROM lhs l LEFT JOIN rhs r ON r.k = l.k AND 100 / (l.v - 9 + coalesce(r.v, 0) * 100) < 5');
CALL joined('SELECT l.k, count(*) FROM lhs l FULL JOIN rhs r ON r.k = l.k JOIN rhs q ON q.k = coalesce(l.k, 99) GROUP BY 1');
CALL joined('SELECT count(*) FROM lhs l LEFT JOIN rhs r USING (k) WHERE r.v IS NULL OR r.v > l.v');
CALL joined('SELECT count(*), min(b.id), max(p.id) FROM probe p JOIN build b ON b.v = p.v WHERE p.id <= 40');
CALL joined('SELECT s.tag, count(*) FROM (SELECT v AS tag, id + 1 AS other, k FROM probe) s
			 JOIN build b ON b.k = s.k AND b.id = s.other - 1501 GROUP BY 1');

-- Errors are the server's: none from a side, a key or a pair that it would not reach.
CALL joined('SELECT count(*) FROM probe p JOIN build b USING (k) WHERE p.v / b.v > 0', error => '22012');
CALL joined('SELECT count(*) FROM probe p JOIN build b USING (k) WHERE 1 / (p.id - 2) < 5 AND b.v + 0 = 99');
CALL joined('SELECT count(*) FROM probe p JOIN build b ON b.k = 1 / (p.id - 1) WHERE b.v + 0 = 99');
CALL joined('SELECT count(*) FROM probe p LEFT JOIN build b ON b.k = p.k AND 1 / b.v > 0 WHERE p.v / 100 <> 0');
CALL joined('SELECT count(*) FROM probe p JOIN lhs l ON l.k = p.k AND l.v = 1 + 0 / (p.id % 101)');
CALL joined('SELECT count(*) FROM lhs l LEFT JOIN nothing n USING (k)');
CALL joined('SELECT count(*) FROM nothing n FULL JOIN lhs l USING (k)');

-- The build side's keys prune the scan, unless that would skip something that could fail.
\set selective 'SELECT p.tag, count(*) FROM probe p JOIN build b ON b.id = p.id WHERE b.v = 3 GROUP BY 1'
CALL joined(:'selective', '$."Rows Dropped by Join Keys" > 8000');
CALL joined('SELECT count(*), max(p.tag) FROM probe p JOIN lhs l ON l.k = p.k AND l.k + l.v % 1 = p.id',
			'$."Rows Dropped by Join Keys" > 8000');
CALL joined('SELECT count(*), max(p.tag) FROM probe p LEFT JOIN lhs l USING (k)', '$."Rows Dropped by Join Keys" == 0');
CALL joined('SELECT count(*), max(tag) FROM probe JOIN build USING (id)', '$."Rows Dropped by Join Keys" < 2500');

-- Sparse integers prune it exactly, through a bitmap: of any width, and at either end of their range.
CREATE TABLE sparse AS SELECT nullif(i * 499, 998)::int2 AS small, i * 499 + 9223372036854770817 AS high
FROM generate_series(-10, 10) i;
CREATE TABLE dense AS SELECT i::int2 AS small, i AS medium, i::int8 AS large, least(i, 4990) + 9223372036854770817 AS high
FROM generate_series(-6000, 6000) i;
ANALYZE sparse, dense;
SELECT format('CALL joined(%L, %L)', format('SELECT count(*), sum(d.medium) FROM dense d JOIN sparse s ON d.%s = s.small', key),
			  '$."Rows Dropped by Join Keys" >= 11980')
FROM unnest('{small, medium, large}'::text[]) key \gexec
CALL generated(:ROW_COUNT);
CALL joined('SELECT count(*), sum(d.medium) FROM dense d JOIN sparse s USING (high)', '$."Rows Dropped by Join Keys" > 10000');

-- Keys that all come from one inner row are looked up once for that row, through further joins too.
\set by_code '$."Rows Grouped by Joined Row" > 5000'
CALL joined('SELECT b.short, b.v, count(*), sum(p.id) FROM probe p JOIN build b ON b.id = p.v WHERE b.id < 20 GROUP BY 1, 2', :'by_code');
CALL joined('SELECT b.short, count(*), sum(l.v) FROM probe p LEFT JOIN (SELECT * FROM build WHERE id < 12) b ON b.id = p.v
			 LEFT JOIN lhs l ON l.k = coalesce(b.v, 0) + p.v GROUP BY 1', :'by_code');
CALL joined('SELECT b.short, p.tag, count(*) FROM probe p JOIN build b ON b.id = p.v WHERE b.id < 20 GROUP BY 1, 2',
			'$."Rows Grouped by Joined Row" == 0');
CALL joined('SELECT n, s.* FROM generate_series(0, 3) n, LATERAL (
				 SELECT b.short, count(*) FROM probe p JOIN (SELECT * FROM build WHERE id BETWEEN 1 + n AND 12) b ON b.id = p.v
				 GROUP BY 1 OFFSET 0) s', :'by_code');

-- Every node beneath has the server's row counts.
CREATE FUNCTION row_counts(query text) RETURNS jsonb[] LANGUAGE sql AS $$
	SELECT array_agg(jsonb_build_array(n -> 'Node Type', n -> 'Actual Rows', n -> 'Actual Loops',
									   n -> 'Rows Removed by Filter', n -> 'Rows Removed by Join Filter') ORDER BY i)
	FROM plan_nodes(query, run => true) WITH ORDINALITY p (n, i) WHERE n ->> 'Node Type' ~ 'Hash|Seq Scan'
$$;
CREATE FUNCTION stock_row_counts(query text) RETURNS jsonb[] LANGUAGE sql SET groupvalues.enabled = off
	AS 'SELECT row_counts(query)';
SELECT format('CALL expect(row_counts(%1$L) = stock_row_counts(%1$L), %1$L)', query)
FROM unnest(ARRAY[:'selective',
				  'SELECT count(*) FROM probe p LEFT JOIN build b ON b.k = p.k AND b.v < p.v WHERE b.short IS NULL',
				  'SELECT count(*) FROM probe p JOIN build b USING (k) JOIN lhs l ON l.v = b.v',
				  'SELECT count(*) FROM probe p JOIN build b USING (k) WHERE b.v + 0 = 99']) query \gexec
CALL generated(:ROW_COUNT);

-- A rescan keeps the table unless the inner side has changed, or spilled.
CREATE PROCEDURE rescanned(query text, counts jsonpath DEFAULT NULL) LANGUAGE plpgsql AS $$
BEGIN
	CALL joined(format('SELECT n, (%s) FROM generate_series(0, 3) n', query), counts);
END $$;
CALL rescanned('SELECT sum(l.v) FROM probe p LEFT JOIN lhs l USING (k) WHERE p.v > -1 - n', '$."Rows From Heap Pages" == 36006');
CALL rescanned('SELECT sum(b.id) FROM probe p JOIN build b USING (k) WHERE b.v < n');
CALL rescanned('SELECT count(*) - count(p.id) FROM (SELECT * FROM probe WHERE v <> n) p RIGHT JOIN build b USING (k)');
CALL rescanned('SELECT count(*) FROM probe p JOIN build b ON b.k = p.k + n AND b.v > p.v - n');
CALL rescanned('SELECT count(*) FROM probe p JOIN build b ON b.k + n = p.k');
CALL rescanned('SELECT count(*) FROM probe p JOIN (build b JOIN lhs l ON l.v = b.v AND l.k > 10 + n) USING (id)');
SET work_mem = '64kB';
CALL rescanned('SELECT sum(b.id) FROM probe p JOIN build b USING (k) WHERE p.v <> n', '$."Rows Spilled by Joins" > 0');
SET work_mem = '16MB';

-- Partitions, UNION ALL and another aggregation as sides; and a join for each partition.
CREATE TABLE parted (LIKE probe) PARTITION BY HASH (k);
SELECT format('CREATE TABLE parted%1$s PARTITION OF parted FOR VALUES WITH (MODULUS 3, REMAINDER %1$s)', i)
FROM generate_series(0, 2) i \gexec
CALL generated(:ROW_COUNT);
INSERT INTO parted TABLE probe;
ANALYZE parted;
CALL joined('SELECT tag, count(*) FROM parted JOIN lhs USING (k) GROUP BY 1', '$."Rows Dropped by Join Keys" > 8000');
CALL joined('SELECT v, sum(n) FROM (SELECT v, id AS n FROM probe UNION ALL SELECT p.v, -b.id FROM probe p JOIN build b USING (k)) s GROUP BY 1');
CALL joined('SELECT p.v, count(*) FROM probe p JOIN (SELECT k, avg(v) AS usual FROM build GROUP BY 1) u USING (k)
			 WHERE p.v > u.usual GROUP BY 1');
SET enable_partitionwise_join = on;
CALL rescanned('SELECT sum(b.v) FROM parted a JOIN parted b USING (k) WHERE a.v <> n');
RESET enable_partitionwise_join;

-- Toasted values and rows that are larger than the budget.
CREATE TABLE documents AS
SELECT i AS k, (SELECT string_agg(md5(j::text || i), '') FROM generate_series(1, i * 40) j) AS body FROM generate_series(1, 60) i;
ANALYZE documents;
SET work_mem = '64kB';
CALL joined('SELECT p.v, sum(length(d.body)) FROM probe p JOIN documents d USING (k) GROUP BY 1');
CALL joined($$SELECT count(*), sum(length(a.body)) FROM documents a JOIN documents b ON repeat(a.body, 3) = repeat(b.body, 3)$$,
			'$."Rows Spilled by Joins" > 0');

-- One join repeats a long value, and the next spills it under one key: 20 MB in a single batch.
SET work_mem = '2MB';
SET join_collapse_limit = 1;
\set repeated 'SELECT count(*), sum(octet_length(d.body) + n) FROM probe p JOIN (SELECT k, body || k AS body FROM documents WHERE k = 30 OFFSET 0) d'
\set repeated :repeated ' ON d.k = p.v / 100 + 30 AND p.id <= 500 LEFT JOIN numbers ON n = p.v / 100 + 1'
CALL joined(:'repeated', '$."Rows Spilled by Joins" > 300');
CALL expect(field(:'repeated', 'Peak Memory Usage')::int < 4096, 'long values are spilled a few at a time');
RESET join_collapse_limit;
SET work_mem = '16MB';

-- Row security and privileges hold through a join.
CREATE ROLE regress_joiner;
GRANT USAGE ON SCHEMA scratch TO regress_joiner;
GRANT SELECT ON probe, build TO regress_joiner;
ALTER TABLE build ENABLE ROW LEVEL SECURITY;
CREATE POLICY odd ON build USING (v % 2 = 1);
SET ROLE regress_joiner;
CALL joined('SELECT b.v, count(*) FROM probe p JOIN build b USING (k) WHERE 10 / (b.v % 2) > 0 GROUP BY 1');
CALL expect(our_rows_of('SELECT DISTINCT b.v FROM probe p JOIN build b USING (k)') = '{(1),(3),(5),(7),(9)}', 'hidden rows stay hidden');
CALL expect((outcome('SELECT count(*) FROM probe JOIN lhs USING (k)')).state = '42501', 'a table of the join is checked');
RESET ROLE;
DROP OWNED BY regress_joiner;
DROP ROLE regress_joiner;

-- An aggregate that shows the order of its rows gets them from the server's join.
CALL same('SELECT p.v, array_agg(b.id) FROM probe p JOIN build b USING (k) GROUP BY 1', source => 'child plan');

-- An anti join that is expected to return one row is judged by the rows that it scans.
RESET groupvalues.debug_force;
CALL joined('SELECT p.v, count(*) FROM probe p LEFT JOIN build b USING (k) WHERE b.id IS NULL GROUP BY 1');

CALL finish();
