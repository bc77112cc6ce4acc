"""Databases that release 1.0.0 made, and pg_upgrade.

GV_OLDER_PG_CONFIG names the pg_config of an older major to upgrade from.
"""
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import psycopg
import pytest

import builds
from databases import ARRANGED, CREATE, DROP, LOADER, UPDATE, Database, offered_command
from servers import ROOT, Installation, Server, Servers, wait_until

VERSION = "SELECT extversion FROM pg_extension WHERE extname = 'groupvalues'"
LOGIN_FLAG = "SELECT dathasloginevt FROM pg_database WHERE datname = current_database()"
MEMBERS = """
    SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::text),
           pg_get_functiondef(p.oid), proacl, evtevent, evtenabled, evttags
    FROM pg_depend
    LEFT JOIN pg_proc p ON classid = 'pg_proc'::regclass AND p.oid = objid
    LEFT JOIN pg_event_trigger t ON classid = 'pg_event_trigger'::regclass AND t.oid = objid
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'groupvalues')
"""


@pytest.fixture(scope="module")
def server(module_servers: Servers) -> Server:
    return module_servers.create()


@pytest.fixture
def login_triggers(installation: Installation) -> None:
    if installation.major < 17:
        pytest.skip("login triggers begin in 17")


def released_database(server: Server, *statements: str) -> Database:
    with builds.released():
        database = Database.create(server, *statements, CREATE)
    assert database.value(VERSION) == "1.0.0"
    return database


def assert_safe(database: Database) -> None:
    assert database.value(VERSION) == database.value("SELECT groupvalues_version()")
    assert database.is_accelerated()
    assert database.settings() == ARRANGED
    assert database.value("SELECT count(*) FROM pg_event_trigger WHERE evtevent = 'login'") == "0"
    with builds.removed():
        assert database.greeting() == ""


def test_works_and_drops_without_the_update(server: Server) -> None:
    database = released_database(server)
    assert database.is_accelerated()
    database.assert_drops_cleanly()


def test_update(server: Server) -> None:
    database = released_database(server)
    database.run("BEGIN", UPDATE, "ROLLBACK")
    assert database.is_accelerated()
    (notice,) = database.run(UPDATE)
    assert notice.severity == "INFO"
    assert_safe(database)
    fresh = Database.create(server, CREATE)
    assert database.connect().bag(MEMBERS) == fresh.connect().bag(MEMBERS)
    database.assert_drops_cleanly()


@pytest.mark.parametrize("statement", [UPDATE, f"{DROP}; {CREATE}"])
def test_the_old_library_says_to_reconnect(server: Server, statement: str) -> None:
    with builds.released():
        connection = Database.create(server, CREATE).connect()
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="Reconnect"):
        connection.rows(statement)


def test_update_respects_loading_by_hand(server: Server) -> None:
    database = released_database(server, "SET groupvalues.autoload = off")
    database.preload("groupvalues")
    assert database.run(UPDATE) == []
    assert database.settings() == ["session_preload_libraries=groupvalues"]


def test_update_keeps_the_databases_own_list(server: Server) -> None:
    database = Database.create(server)
    database.preload("auto_explain")
    with builds.released():
        database.run(CREATE)
    database.run(UPDATE)
    assert database.settings() == [f'session_preload_libraries=auto_explain, "{LOADER}"']


def test_update_removes_a_copy_of_the_servers_list(servers: Servers) -> None:
    server = servers.create("session_preload_libraries=auto_explain")
    dropped, updated = released_database(server), released_database(server)
    dropped.assert_drops_cleanly()

    (notice,) = updated.run(UPDATE)
    assert notice.severity == "WARNING"
    assert updated.settings() == []
    updated.run(offered_command(notice))
    assert updated.is_accelerated() and updated.has_auto_explain()


def test_a_list_that_may_be_an_outdated_copy_is_reported(server: Server) -> None:
    """As a dump from 15 restores it, on any major."""
    database = Database.create(server)
    database.preload("auto_explain, groupvalues")
    warning, _ = database.run(CREATE)
    assert "outdated copy" in warning.detail
    assert database.settings() == [f'session_preload_libraries=auto_explain, "{LOADER}"']


@pytest.mark.parametrize("updated", [False, True])
@pytest.mark.parametrize("option", ["--no-owner", "--create"])
def test_dump_and_restore(server: Server, option: str, updated: bool) -> None:
    database = released_database(server)
    if updated:
        database.run(UPDATE)
    database.dump_and_restore(option)
    assert_safe(database)
    database.assert_drops_cleanly()


@pytest.mark.usefixtures("login_triggers")
@pytest.mark.parametrize("statement", [UPDATE, DROP])
def test_no_login_is_left_to_clear_the_flag(
        servers: Servers, server: Server, statement: str) -> None:
    """A standby of an older minor would try to, and refuse the connection."""
    database = released_database(server)
    standby = database.on(servers.standby(server))
    watcher = standby.connect()
    assert watcher.value(LOGIN_FLAG) == "t"
    assert database.connect(statement).value(LOGIN_FLAG) == "f"
    wait_until(lambda: watcher.value(LOGIN_FLAG) == "f")
    assert standby.is_accelerated() == (statement == UPDATE)


@pytest.mark.usefixtures("login_triggers")
def test_another_login_trigger_keeps_firing(server: Server) -> None:
    database = released_database(server)
    updater = database.connect("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1")
    database.run("CREATE FUNCTION greet() RETURNS event_trigger LANGUAGE plpgsql "
                 "AS $$BEGIN RAISE NOTICE 'hello'; END$$",
                 "CREATE EVENT TRIGGER theirs ON login EXECUTE FUNCTION greet()")
    updater.rows(f"{UPDATE}; COMMIT")
    assert "hello" in database.greeting()


@contextmanager
def under(pg_config: str | None) -> Iterator[dict[str, str]]:
    """The environment of a private installation of that server, or of the present one."""
    if pg_config is None:
        yield dict(os.environ)
        return
    environment = {**os.environ, "PG_CONFIG": pg_config, "COPT": builds.QUICKLY,
                   "BUILD_DIR": f"{os.environ['BUILD_DIR']}/older"}
    report = "import json, os; print(json.dumps(dict(os.environ)), flush=True); os.read(0, 1)"
    with subprocess.Popen([ROOT / "scripts/with-server", sys.executable, "-c", report],
                          env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        assert keeper.stdout
        yield json.loads(keeper.stdout.readline())


@pytest.mark.parametrize("source", ["the same major", "an older major"])
def test_pg_upgrade(servers: Servers, installation: Installation, source: str) -> None:
    pg_config = None
    if source == "an older major" and not (pg_config := os.environ.get("GV_OLDER_PG_CONFIG")):
        pytest.skip("GV_OLDER_PG_CONFIG names no older server")

    with under(pg_config) as environment:
        with patch.dict(os.environ, environment), Servers() as old_servers:
            old = old_servers.create()
            old_bindir = Installation().bindir
            released, current = released_database(old), Database.create(old, CREATE)
            checksums = current.value("SHOW data_checksums")

        new = servers.create()
        differs = new.connect().value("SHOW data_checksums") != checksums
        new.stop()
        if differs:
            new.run_as_owner("pg_checksums", "--disable", "--no-sync", new.data)
        upgrade: list[str | Path] = ["pg_upgrade", "--no-sync", "-b", old_bindir, "-d", old.data,
                                     "-B", installation.bindir, "-D", new.data]

        # The old server may share the installation, and must let pg_upgrade in all the same.
        with builds.removed():
            refusal = new.run_as_owner(*upgrade, "--check", check=False,
                                       PGOPTIONS="-c session_preload_libraries=")
        assert "loadable libraries that are missing" in refusal
        new.run_as_owner(*upgrade)

    new.start()
    assert released.on(new).is_accelerated()
    released.on(new).run(UPDATE)
    for database in released.on(new), current.on(new):
        assert_safe(database)
        database.assert_drops_cleanly()
