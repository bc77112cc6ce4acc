\set ECHO none
-- Subqueries in the conditions and arguments that run in batches.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE TABLE lhs (k int, v int);
INSERT INTO lhs VALUES (11, 1), (12, 2), (12, 7), (NULL, 3), (14, 9), (15, NULL);
CREATE TABLE rhs (k int, v int);
INSERT INTO rhs VALUES (11, 0), (12, 1), (12, 5), (NULL, 8), (99, 4);
ANALYZE lhs, rhs;

-- A plan's row counts and loops, which must be the server's wherever no result is reused.
CREATE FUNCTION counts_of(query text, enabled bool) RETURNS text[] LANGUAGE plpgsql AS $$
BEGIN
	PERFORM set_config('groupvalues.enabled', enabled::text, true);
	RETURN ARRAY(SELECT concat_ws(' ', n ->> 'Subplan Name', n ->> 'Actual Rows', n ->> 'Actual Loops',
								  n ->> 'Rows Removed by Filter')
				 FROM plan_nodes(query, run => true) n);
END $$;
CREATE PROCEDURE same_counts(query text) LANGUAGE sql AS $$
	CALL expect(counts_of(query, false) = counts_of(query, true) AND uses_node(query), 'counts of ' || query)
$$;

-- The truth table: each kind of subquery, as a filter and as a value, with NULLs on either side.
SELECT format('CALL same(%L, source => ''batch join'')', format(query, format(test, subquery)))
FROM unnest(ARRAY['k > 50', 'true', 'k < 13']) subquery,
	 unnest(ARRAY['l.k IN (SELECT k FROM rhs WHERE %s)', 'l.k NOT IN (SELECT k FROM rhs WHERE %s)']) test,
	 unnest(ARRAY['SELECT k, count(*) FROM lhs l WHERE v = 0 OR %s GROUP BY k',
				  'SELECT v, bool_and(%s) FROM lhs l GROUP BY v']) query \gexec
CALL generated(:ROW_COUNT);
SELECT format('CALL same(%L, native => true)', format(query, format(test, subquery)))
FROM unnest(ARRAY['k > 50', 'k > 500', 'true', 'k IS NULL']) subquery,
	 unnest(ARRAY['many IN (SELECT k FROM rhs WHERE %s)', 'maybe + 10 NOT IN (SELECT k FROM rhs WHERE %s)']) test,
	 unnest(ARRAY['SELECT maybe, count(*) FROM sample WHERE (%s) IS NOT FALSE GROUP BY 1',
				  'SELECT %s, maybe, count(*) FROM sample GROUP BY 1, 2']) query \gexec
CALL generated(:ROW_COUNT);
SELECT format('CALL same(%L, native => true)',
			  format('SELECT maybe, count(*) FROM sample WHERE maybe + 10 NOT IN (SELECT k FROM rhs WHERE %s) GROUP BY 1', s))
FROM unnest(ARRAY['k > 11', 'k > 500', 'true', 'k IS NULL']) s \gexec
CALL generated(:ROW_COUNT);
SELECT format('CALL same(%L, source => ''batch join'')', format(query, test))
FROM unnest(ARRAY['EXISTS', 'NOT EXISTS']) test,
	 unnest(ARRAY['SELECT maybe, count(*) FROM sample WHERE id = 1 OR %s (SELECT FROM rhs WHERE k = maybe + 10) GROUP BY 1',
				  'SELECT %s (SELECT FROM rhs WHERE k = maybe + 10), maybe, count(*) FROM sample GROUP BY 1, 2']) query \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT (SELECT count(*) FROM lhs WHERE k NOT IN (SELECT k FROM rhs WHERE k > 50)),
				  (SELECT count(*) FROM lhs WHERE k NOT IN (SELECT k FROM rhs WHERE k > 500)),
				  (SELECT count(*) FROM lhs WHERE k NOT IN (SELECT k FROM rhs))', source => 'batch join');

-- Each kind of key, dense and sparse, and pairs of types.
SELECT format('CALL same(%L, source => ''batch join'')', format(
	'SELECT few, count(*), count(*) FILTER (WHERE %1$s IN (SELECT %2$s FROM sample WHERE id %% 3 = 0))
	 FROM sample WHERE %1$s NOT IN (SELECT %2$s FROM sample WHERE id %% 97 = 0) GROUP BY 1', l, coalesce(r, l)))
FROM (VALUES ('many', NULL), ('i2', NULL), ('i8', NULL), ('f4', NULL), ('f8', NULL), ('amount', NULL),
			 ('url', NULL), ('url::varchar', 'url::varchar'), ('token', NULL), ('at', NULL), ('at::date - 0', NULL),
			 ('url::char(60)', 'url::bpchar'), ('many * interval ''1 day''', 'many * interval ''24 hours'''),
			 ('ARRAY[many]', NULL), ('many', 'i2'), ('i2', 'id::int8 - 100'), ('i2::int8 + 4294967296 * (id % 2)', 'i2::int4'),
			 ('i2 * 1000000', 'i2 * 1000000::int8'), ('f4', 'id / 7.0::float8'), ('id / 7.0::float8', 'f4'),
			 ('amount', 'id / 7'), ('i2 * 0.0::float8 + id % 2', '0.0::float8'),
			 ('CASE id % 4 WHEN 0 THEN 9223372036854775807 WHEN 1 THEN (-9223372036854775808)::int8 ELSE id END', NULL)) keys (l, r) \gexec
CALL generated(:ROW_COUNT);

-- The server runs all other subqueries, on just the rows that reach them.
SELECT format('CALL same(%L, source => ''heap pages'', native => false)',
			  format('SELECT few, count(*) FROM sample s WHERE id %% 5 = 0 AND %s GROUP BY 1', test))
FROM unnest(ARRAY['(many, few) NOT IN (SELECT k, v FROM rhs)',
				  'word::name NOT IN (SELECT ''w'' || k FROM rhs WHERE k > 0)',
				  'maybe + 10 NOT IN (SELECT k FROM rhs WHERE v < s.few)',
				  'few > ALL (SELECT v FROM rhs WHERE k < 50)',
				  'few > (SELECT max(v) FROM rhs WHERE k - 10 <= s.maybe OR s.maybe IS NULL)',
				  'url < (SELECT max(s.word || k) FROM rhs)',
				  'cardinality(ARRAY(SELECT k FROM rhs WHERE v > s.maybe)) > 1',
				  '(few, maybe) < (SELECT v, k FROM rhs WHERE v = s.few)',
				  'CASE (SELECT k FROM rhs WHERE v = s.few) WHEN 11 THEN true WHEN (SELECT s.few + 7) THEN true END']) test \gexec
CALL generated(:ROW_COUNT);
CALL same('SELECT l.k, count(*) FROM lhs l WHERE l.k NOT IN (SELECT r.k FROM rhs r WHERE r.v < l.v) GROUP BY l.k',
		  source => 'heap pages');
CALL same('SELECT (SELECT repeat(''x'', 9000 * few) || k FROM rhs WHERE v = few), sum((SELECT amount * v FROM rhs WHERE k = 99))
		   FROM sample WHERE id < 500 GROUP BY 1', source => 'heap pages');
CALL same_counts('SELECT count(*) FROM sample WHERE id % 5 = 0 AND few > (SELECT v FROM rhs WHERE k = id AND v = few)');
CALL same_counts('SELECT count(*) FROM sample WHERE many NOT IN (SELECT k FROM rhs WHERE k > 11)');
CALL same_counts('SELECT count(*) FROM sample WHERE id < 0 AND many NOT IN (SELECT k FROM rhs)');
SELECT n ->> 'Actual Loops' AS loops
FROM plan_nodes('SELECT count(*) FROM sample WHERE id > (SELECT k FROM rhs WHERE v = few)', true) n WHERE n ? 'Subplan Name' \gset
CALL expect(:loops = 7, 'a correlated subquery runs once for each value');

-- Errors come from the rows that reach a subquery, and an empty one spares the left side.
CALL same('SELECT count(*) FROM sample WHERE few > (SELECT v FROM rhs WHERE k = id)', error => '21000');
CALL same('SELECT count(*) FROM sample WHERE id <> 12 AND few > (SELECT v FROM rhs WHERE k = id)');
CALL same('SELECT count(*) FROM sample WHERE many NOT IN (SELECT 1 / v FROM rhs)', error => '22012');
CALL same('SELECT count(*) FROM sample WHERE id < 0 AND many NOT IN (SELECT 1 / v FROM rhs)');
CALL same('SELECT count(*) FROM sample WHERE 1 / few NOT IN (SELECT k FROM rhs WHERE k > 500)');
CALL same('SELECT count(*) FROM sample WHERE 1 / few NOT IN (SELECT k FROM rhs WHERE k IS NULL)', error => '22012');

-- A table is made again when a parameter of its subquery changes, and only then.
CALL same('SELECT v, (SELECT count(*) FROM sample WHERE many NOT IN (SELECT k FROM rhs WHERE v <> l.v AND (k > 0 OR l.v = 2))) FROM lhs l',
		  source => 'batch join');
CALL same('SELECT v, (SELECT count(*) FILTER (WHERE many IN (SELECT k * l.v FROM rhs)) FROM sample GROUP BY id > 0) FROM lhs l',
		  source => 'batch join');
CALL same('SELECT v, (SELECT sum((SELECT k + l.v FROM rhs WHERE v = few)) FROM sample) FROM lhs l', source => 'heap pages');
CALL same_counts('SELECT (SELECT count(*) FROM sample WHERE few < l.v AND many NOT IN (SELECT k FROM rhs)) FROM lhs l');

-- Subqueries in subqueries, over joins and aggregates, and in the conditions of a join.
CALL same('SELECT count(*) FROM sample WHERE many NOT IN (SELECT id FROM sample WHERE few NOT IN (SELECT v FROM rhs))',
		  source => 'batch join');
CALL same('SELECT v, (SELECT count(*) FROM sample WHERE many NOT IN (SELECT id FROM sample JOIN rhs ON few = rhs.v WHERE maybe < l.v))
		   FROM lhs l', source => 'batch join');
CALL same('SELECT count(*) FROM sample WHERE id NOT IN (SELECT sum(few) FROM sample GROUP BY many)', source => 'batch join');
CALL same('SELECT count(*) FROM sample a JOIN sample b ON a.id = b.many AND a.few + b.few NOT IN (SELECT v FROM rhs)
		   AND a.i2 < (SELECT k FROM rhs WHERE v = b.few)', source => 'batch join', counts => '$."Rows From Child Plan" == 0');

-- Partitions share one table, even with one among them that the server reads.
CREATE TABLE parts (id int, many int) PARTITION BY HASH (id);
CREATE TABLE parts_0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parts_1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts SELECT id, many FROM sample;
ANALYZE parts;
CALL same('SELECT v, (SELECT count(*) FROM parts WHERE many NOT IN (SELECT k + l.v FROM rhs WHERE k > 0)) FROM lhs l',
		  source => 'batch join');
CALL same('SELECT v, (SELECT count(*) FROM (SELECT many FROM parts UNION ALL SELECT many FROM sample TABLESAMPLE system (100)
											UNION ALL SELECT many FROM sample) u
					  WHERE many NOT IN (SELECT k + l.v FROM rhs WHERE k > 0)) FROM lhs l', source => 'batch join');

-- A volatile function inside a subquery, where no walk of the expression finds it, keeps its order.
CREATE TEMP SEQUENCE ticks CYCLE MAXVALUE 12000;
CREATE FUNCTION tick(state int8, value int) RETURNS int8 LANGUAGE sql VOLATILE AS $$SELECT nextval('ticks')$$;
CREATE AGGREGATE ticking(int) (sfunc = tick, stype = int8);
CALL same($$SELECT sum(a), sum(b) FROM (SELECT (SELECT nextval('ticks') + 0 * few) a, (SELECT nextval('ticks') + 0 * few) b
										FROM sample OFFSET 0) s$$, source => 'child plan');
CALL declined($$SELECT sum((SELECT nextval('ticks') + few)), sum((SELECT nextval('ticks') + id)) FROM sample$$);
CALL declined('SELECT sum((SELECT ticking(v) FROM rhs WHERE v = 0 * few)), sum((SELECT ticking(v) FROM rhs WHERE v = 0 * id))
			   FROM sample');

-- The server's own table, for several columns, is built again for each new parameter, wherever it is used.
SELECT format('CALL same(%L)', format('SELECT * FROM (VALUES (0), (3000), (100)) p (n), LATERAL (%s) s',
			  format(query, '((a.id, a.few) NOT IN (SELECT id, few FROM sample WHERE id > n))')))
FROM unnest(ARRAY['SELECT count(*) FROM sample a WHERE %s',
				  'SELECT count(*) FROM (TABLE sample UNION ALL TABLE sample) a WHERE %s',
				  'SELECT count(*) FILTER (WHERE %s) FROM sample a',
				  'SELECT %s, count(*) FROM sample a GROUP BY 1',
				  'SELECT count(b.id) FROM sample a LEFT JOIN sample b ON b.id = a.id AND (b.few < 0 OR %s)',
				  'SELECT count(b.id) FROM sample a LEFT JOIN sample b ON b.id = a.id * %s::int',
				  'SELECT count(a.id) FROM sample b LEFT JOIN sample a ON b.id = a.id * %s::int']) query \gexec
CALL generated(:ROW_COUNT);

CALL parallel_settings();
SET parallel_leader_participation = off;
CALL same('SELECT few, count(*) FROM sample WHERE many NOT IN (SELECT k FROM rhs WHERE k > 0) GROUP BY 1',
		  source => 'batch join', counts => '$.Workers > 0');
CALL same('SELECT few, count(*) FROM sample WHERE (many, few) NOT IN (SELECT k, v FROM rhs) GROUP BY 1',
		  source => 'heap pages', counts => '$.Workers > 0');

CALL finish();
