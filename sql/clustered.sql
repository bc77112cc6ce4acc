\set ECHO none
-- Input that arrives in the order of the keys needs no hash table, and keeps its order.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE TABLE sorted AS
SELECT id, few, nullif(many, 5) AS many, maybe, url, round(many / 9, id % 3) AS amount, f8,
	   (CASE WHEN id % 2 = 0 THEN '-0' ELSE '0' END)::float8 * few AS zero
FROM sample;
CREATE INDEX ON sorted (few, maybe);
CREATE INDEX ON sorted (many);
CREATE INDEX ON sorted (url);
CREATE INDEX ON sorted (amount);
CREATE INDEX ON sorted (zero);
ANALYZE sorted;
SET enable_hashagg = off;

-- Groups much shorter and much longer than a batch, in both directions.
SELECT format('CALL same(%L, ordered => true, store => %L)',
			  format('SELECT %1$s, count(*), sum(f8), min(url), array_agg(id) FROM sorted GROUP BY %1$s ORDER BY %2$s',
					 keys, replace(keys || ',', ',', direction || ',') || ' count(*)'), 'clustered')
FROM unnest(ARRAY['few', 'few, maybe', 'many', 'url', 'amount', 'zero']) keys,
	 unnest(ARRAY['', ' DESC']) direction \gexec
CALL generated(:ROW_COUNT);

CALL same('SELECT many, sum(f8) FROM sorted GROUP BY many HAVING count(*) > 1', ordered => true, store => 'clustered');
CALL same('SELECT many, count(*) FROM sorted WHERE many < 0 GROUP BY many', store => 'clustered');
CALL same('SELECT * FROM (VALUES (3000), (0), (20)) p (n),
		   LATERAL (SELECT many, sum(f8) FROM sorted WHERE many < n GROUP BY many ORDER BY 2 OFFSET 0) s',
		  store => 'clustered');
CALL declined('SELECT few, count(DISTINCT url) FROM sorted GROUP BY few', ordered => true);

-- It never spills.
SET work_mem = '64kB';
CALL same('SELECT url, sum(f8) FROM sorted GROUP BY url', ordered => true, store => 'clustered', spills => false);

-- Reading ahead would change the order of volatile calls, wherever they are.
CREATE FUNCTION ticks(int) RETURNS int LANGUAGE plpgsql VOLATILE AS 'BEGIN RETURN $1; END';
CREATE VIEW ticking AS SELECT * FROM sorted WHERE (SELECT ticks(id)) > 0;
CALL declined('SELECT few, count(*), (SELECT ticks(few)) FROM sorted GROUP BY few');
CALL declined('SELECT few, count(*) FROM ticking GROUP BY few');
CALL expect(NOT uses_node('SELECT few, count(*), (SELECT ticks(few)) FROM sorted GROUP BY few'), 'a sublink');

-- Reading ahead would reach a row that fails, where the server stops before it.
\set failing 'SELECT many, sum(1 / (many - 50)) AS total FROM sorted GROUP BY many'
CALL same(:'failing', error => '22012');
CALL declined(:'failing' || ' ORDER BY many LIMIT 3', ordered => true);
CALL declined('SELECT EXISTS (' || :'failing' || ' HAVING sum(1 / (many - 50)) = 0)');
CALL declined('SELECT 0 = ANY (SELECT total * n FROM (' || :'failing' || ') s) FROM generate_series(1, 2) n');
CALL declined('WITH s AS MATERIALIZED (' || :'failing' || ') SELECT * FROM s LIMIT 3');
SET enable_hashjoin = off;
SET enable_nestloop = off;
CALL declined('SELECT * FROM (' || :'failing' || ') s JOIN generate_series(1, 3) i ON i = many');
BEGIN;
DECLARE c CURSOR FOR :failing;
CALL expect(cardinality(rows_of('FETCH 3 FROM c')) = 3, 'a cursor stops before the failing row');
COMMIT;

CALL finish();
