-- What the expr_ tests share.  Each of their tables has a unique column "id".
CALL default_settings();
CREATE SCHEMA scratch;

-- The rows on which an expression fails under the present settings, each with its error.
CREATE FUNCTION failures(tab text, expr text, ids int[]) RETURNS TABLE (id int, error text)
LANGUAGE plpgsql AS $$
BEGIN
	FOREACH id IN ARRAY ids LOOP
		BEGIN
			EXECUTE format('SELECT id, %s FROM %s WHERE id = $1 GROUP BY 1, 2', expr, tab) USING id;
		EXCEPTION WHEN data_exception OR feature_not_supported THEN
			error := SQLSTATE || ' ' || SQLERRM;
			RETURN NEXT;
		END;
	END LOOP;
END $$;

/*
 * Checks an expression on every row of a table: it fails on the server's rows
 * with the server's messages, and has the server's value on the others.  It is
 * tried as a key, and where its type allows as a qual or in decimal form.
 */
CREATE PROCEDURE agree_on(tab text, expr text, native bool DEFAULT true) LANGUAGE plpgsql AS $$
DECLARE
	ids int[] := '{}';
	errors text[];
	our_errors text[];
	type regtype;
BEGIN
	SET groupvalues.enabled = off;
	EXECUTE format('SELECT pg_typeof((SELECT %s FROM %s LIMIT 0))', expr, tab) INTO type;
	BEGIN
		EXECUTE format('SELECT count(%s) FROM %s', expr, tab);
	EXCEPTION WHEN data_exception OR feature_not_supported THEN
		EXECUTE format('SELECT array_agg(id) FROM %s', tab) INTO ids;
		SELECT array_agg(id), array_agg(f::text) INTO ids, errors FROM failures(tab, expr, ids) f;
	END;
	SET groupvalues.enabled = on;

	-- Which rows fail differs between versions, but the number of checks must not.
	IF errors IS NULL THEN
		CALL skip(2);
	ELSE
		CALL start_trace();
		our_errors := ARRAY(SELECT f::text FROM failures(tab, expr, ids) f);
		CALL expect(our_errors = errors AND jsonb_array_length(stop_trace()) = least(cardinality(ids), 512),
					'the same errors, each in the node, from ' || expr);

		-- Among sound rows, a kernel has to find the one that fails.
		CALL same(format('SELECT id, %s FROM %s WHERE id <> ALL (%L) GROUP BY 1, 2', expr, tab, ids[2:]),
				  error => substring(errors[1] FROM ',"(.....) '));
	END IF;
	CALL same(format('SELECT id, %s %s FROM %s WHERE id <> ALL (%L) GROUP BY 1, 2', expr,
					 CASE type WHEN 'numeric'::regtype THEN format(', sum(%s)', expr) END, tab, ids),
			  native => CASE WHEN type::text NOT IN ('interval', 'jsonb') THEN native END);
	IF type = 'bool'::regtype THEN
		CALL same(format('SELECT id FROM %s WHERE %s GROUP BY id', tab, expr),
				  error => CASE WHEN errors IS NOT NULL THEN 'any' END);
	END IF;
END $$;

-- Takes a list of expressions, separated by semicolons.
CREATE PROCEDURE agree(tab text, exprs text, native bool DEFAULT true) LANGUAGE plpgsql AS $$
DECLARE
	expr text;
BEGIN
	FOREACH expr IN ARRAY regexp_split_to_array(exprs, '\s*;\s*') LOOP
		CALL agree_on(tab, expr, native);
	END LOOP;
END $$;

-- Checks in one query several expressions that cannot fail.
CREATE PROCEDURE agree_at_once(tab text, exprs text[]) LANGUAGE plpgsql AS $$
BEGIN
	CALL same(format('SELECT id, %2$s FROM %1$s GROUP BY id, %2$s', tab, array_to_string(exprs, ', ')),
			  native => true);
END $$;

-- All six comparisons of two operands.
CREATE FUNCTION comparisons(a text, b text) RETURNS text[] LANGUAGE sql AS $$
	SELECT array_agg(concat_ws(' ', a, op, b)) FROM unnest('{=, <>, <, <=, >, >=}'::text[]) op
$$;

-- Makes a table of every pair of values "a" and "b" from two lists, and NULL.
CREATE PROCEDURE pairs(tab text, a_type text, a_values text, b_type text, b_values text)
LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('CREATE TABLE %s AS SELECT row_number() OVER ()::int AS id, a, b '
				   'FROM unnest(array_append(%L::%s[], NULL)) a, unnest(array_append(%L::%s[], NULL)) b',
				   tab, a_values, a_type, b_values, b_type);
END $$;
