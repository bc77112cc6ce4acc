\echo Use "ALTER EXTENSION groupvalues UPDATE" to load this file. \quit

DO $$ BEGIN
    IF @extschema@.groupvalues_version() OPERATOR(pg_catalog.=) '1.0.0' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'this connection still has the library of groupvalues 1.0.0',
            HINT = 'Reconnect, or restart the server if shared_preload_libraries names groupvalues.';
    END IF;
END $$;

CREATE FUNCTION groupvalues_explain(query text)
    RETURNS TABLE (part text, node text, batched boolean, reason text, generic text[])
    LANGUAGE c STRICT ROWS 10 AS 'MODULE_PATHNAME', 'gv_explain';
COMMENT ON FUNCTION groupvalues_explain(text) IS 'which parts of a query would run in batches';

CREATE FUNCTION groupvalues_explain_as(query text, role regrole)
    RETURNS TABLE (part text, node text, batched boolean, reason text, generic text[])
    LANGUAGE c STRICT ROWS 10 AS 'MODULE_PATHNAME', 'gv_explain_as';
COMMENT ON FUNCTION groupvalues_explain_as(text, regrole)
    IS 'groupvalues_explain with the rights of a role, and with a row for an error';

-- The library removes its setting when the extension is dropped, so it is loaded before a DROP.
-- Not in C, so that the extension can be dropped after its files are gone.
CREATE OR REPLACE FUNCTION groupvalues_load() RETURNS event_trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry constant text := '"$libdir/euc2004_sjis2004"';
    list text;
BEGIN
    LOAD 'MODULE_PATHNAME';
EXCEPTION WHEN OTHERS THEN
    IF tg_tag <> 'DROP EXTENSION' OR current_query() !~* '\mgroupvalues\M' THEN
        RAISE WARNING 'groupvalues is not loaded: %', SQLERRM;
        RETURN;
    END IF;

    SELECT array_to_string(array_remove(string_to_array(option_value, ', '), entry), ', ') INTO list
    FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase, pg_options_to_table(setconfig)
    WHERE datname = current_database() AND setrole = 0 AND option_name = 'session_preload_libraries';
    IF list = '' THEN
        EXECUTE format('ALTER DATABASE %I RESET session_preload_libraries', current_database());
    ELSIF list IS NOT NULL THEN
        PERFORM set_config('session_preload_libraries', list, true);
        EXECUTE format('ALTER DATABASE %I SET session_preload_libraries FROM CURRENT', current_database());
    END IF;
END $$;

CREATE FUNCTION groupvalues_arrange_loading(wanted boolean) RETURNS boolean
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'gv_arrange_loading';

-- Objects that belong in the extension's schema go above this line.
SET LOCAL search_path = pg_catalog, pg_temp;

-- Where 1.0.0 arranged loading, it made one of these triggers. Elsewhere we arrange none either.
DO $$
DECLARE
    arranged boolean := EXISTS (
        SELECT FROM pg_event_trigger
        WHERE evtname IN ('groupvalues_login', 'groupvalues_drop') AND evtenabled <> 'D');
BEGIN
    DROP EVENT TRIGGER IF EXISTS groupvalues_login;
    DROP EVENT TRIGGER IF EXISTS groupvalues_drop;
    IF NOT arranged THEN
        RETURN;
    END IF;

    IF @extschema@.groupvalues_arrange_loading(true) THEN
        CREATE EVENT TRIGGER groupvalues_drop ON ddl_command_start
            WHEN TAG IN ('DROP EXTENSION', 'DROP SCHEMA', 'DROP OWNED')
            EXECUTE FUNCTION @extschema@.groupvalues_load();
        ALTER EVENT TRIGGER groupvalues_drop ENABLE ALWAYS;
    END IF;
END $$;

DROP FUNCTION @extschema@.groupvalues_arrange_loading(boolean);
