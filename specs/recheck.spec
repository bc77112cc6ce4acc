# After waiting for a row, a statement rechecks it through a plan that contains the node.
# Each statement runs twice, and must change the same rows with the extension off and on.

setup
{
	CREATE TABLE stock (id int PRIMARY KEY, amount int);
	INSERT INTO stock SELECT i, 10 FROM generate_series(1, 3) i;
	CREATE TABLE orders AS SELECT i % 4 AS id, i % 4 * 10 AS amount FROM generate_series(1, 2000) i;
	ANALYZE stock, orders;
	CREATE FUNCTION uses_node(query text) RETURNS bool LANGUAGE plpgsql AS $$
	DECLARE
		plan text;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
		RETURN plan LIKE '%GroupValuesAgg%';
	END $$;
}
teardown { DROP TABLE stock, orders; DROP FUNCTION uses_node; }

session first
setup { BEGIN; }
step restock { UPDATE stock SET amount = 20 WHERE id <= 2; }
step commit { COMMIT; }

session second
setup
{
	SET groupvalues.debug_force = on;
	SET enable_sort = off;
	SET enable_hashjoin = off;
	SET enable_mergejoin = off;
	PREPARE joined AS UPDATE stock SET amount = stock.amount + o.n
		FROM (SELECT id, count(*) AS n FROM orders GROUP BY id) o WHERE o.id = stock.id;
	PREPARE correlated AS UPDATE stock
		SET amount = (SELECT count(*) FROM orders o WHERE o.amount >= stock.amount);
	PREPARE semijoin AS UPDATE stock SET amount = -1
		WHERE (id, amount) IN (SELECT id, amount FROM orders UNION ALL SELECT 3, 10);
}
step off { SET groupvalues.enabled = off; }
step plans { SELECT uses_node('EXECUTE joined') AS j, uses_node('EXECUTE correlated') AS c, uses_node('EXECUTE semijoin') AS s; }
step joined { EXECUTE joined; }
step correlated { EXECUTE correlated; }
step semijoin { EXECUTE semijoin; }
step show { SELECT * FROM stock ORDER BY id; }
teardown { DISCARD ALL; }

permutation plans restock joined commit show
permutation off restock joined commit show
permutation restock correlated commit show
permutation off restock correlated commit show
permutation restock semijoin commit show
permutation off restock semijoin commit show
