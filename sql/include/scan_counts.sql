CREATE FUNCTION has_node(query text, fields jsonb) RETURNS bool LANGUAGE sql
	AS 'SELECT EXISTS (SELECT FROM plan_nodes(query) n WHERE n @> fields)';

-- Checks that the nodes which ours bypasses report what they would have without it.
CREATE FUNCTION scan_counts(query text, ignored text[] DEFAULT '{}') RETURNS jsonb[] LANGUAGE sql AS $$
	SELECT ARRAY(SELECT (SELECT jsonb_object_agg(key, value) - ignored FROM jsonb_each(n)
						 WHERE key ~ '^(Node Type|Actual (Rows|Loops)|Rows Removed.*|.*Heap Blocks|Heap Fetches|Index Searches|Cache.*)$')
				 FROM plan_nodes(query, run => true) n
				 WHERE n ? 'Relation Name' OR n ->> 'Node Type' IN ('Append', 'Nested Loop', 'Merge Join', 'Memoize'))
$$;
CREATE PROCEDURE same_scan_counts(query text, ignored text[] DEFAULT '{}') LANGUAGE plpgsql AS $$
DECLARE
	ours jsonb[] := scan_counts(query, ignored);
	stock jsonb[];
BEGIN
	CALL expect(uses_node(query), 'the node is used in ' || query);
	SET groupvalues.enabled = off;
	stock := scan_counts(query, ignored);
	CALL expect(ours = stock, format('%s is %s in %s', to_jsonb(ours), to_jsonb(stock), query));
	RESET groupvalues.enabled;
END $$;
