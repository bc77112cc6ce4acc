\echo Use "CREATE EXTENSION groupvalues" to load this file. \quit

-- Creating a C function loads the library into this connection.
CREATE FUNCTION groupvalues_version() RETURNS text
    LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'gv_version';
COMMENT ON FUNCTION groupvalues_version() IS 'version of the groupvalues library';

-- Not in C: a login trigger whose own library is missing would refuse every connection.
CREATE FUNCTION groupvalues_load() RETURNS event_trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    LOAD 'MODULE_PATHNAME';
EXCEPTION WHEN OTHERS THEN
    RAISE WARNING 'groupvalues is not loaded: %', SQLERRM;
END $$;
COMMENT ON FUNCTION groupvalues_load() IS 'loads the groupvalues library';
REVOKE ALL ON FUNCTION groupvalues_load() FROM PUBLIC;

CREATE FUNCTION groupvalues_add_to_preload() RETURNS boolean
    LANGUAGE c AS 'MODULE_PATHNAME', 'gv_add_to_preload';

SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
    reach text := 'this connection and every new one to this database';
    message text;
    copied_list boolean := false;
BEGIN
    IF current_setting('shared_preload_libraries') ~ '\mgroupvalues\M' THEN
        reach := 'every connection to this server';
    ELSIF NOT current_setting('groupvalues.autoload')::boolean THEN
        reach := 'this connection only';
    ELSIF current_setting('server_version_num')::integer >= 170000 THEN
        CREATE EVENT TRIGGER groupvalues_login ON login
            EXECUTE FUNCTION @extschema@.groupvalues_load();
        ALTER EVENT TRIGGER groupvalues_login ENABLE ALWAYS;
    ELSE
        copied_list := @extschema@.groupvalues_add_to_preload();
        -- The library undoes that, so a connection must have it before it drops the extension.
        CREATE EVENT TRIGGER groupvalues_drop ON ddl_command_start
            WHEN TAG IN ('DROP EXTENSION', 'DROP SCHEMA', 'DROP OWNED')
            EXECUTE FUNCTION @extschema@.groupvalues_load();
        ALTER EVENT TRIGGER groupvalues_drop ENABLE ALWAYS;
    END IF;

    IF current_setting('groupvalues.enabled')::boolean THEN
        message := format('groupvalues now accelerates %s', reach);
    ELSE
        message := format('groupvalues is loaded in %s, but groupvalues.enabled is off', reach);
    END IF;

    -- An extension's script hides notices.
    IF copied_list THEN
        RAISE INFO '%', message USING DETAIL = 'This database now has its own copy of '
            'session_preload_libraries, and will not follow changes to the server''s.';
    ELSE
        RAISE INFO '%', message;
    END IF;
END $$;

DROP FUNCTION @extschema@.groupvalues_add_to_preload();
