"""Every way of loading the library and of removing it. None may refuse or delay a connection."""
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import psycopg
import pytest

import builds
from databases import ARRANGED, CREATE, DROP, LOADER, Database, is_accelerated, offered_command
from servers import EVENTS, PARALLEL, ROOT, Installation, Server, Servers, assert_same, wait_until

WITHOUT_LIBRARY = "-c session_preload_libraries="
DEFERRABLE = ("default_transaction_isolation=serializable", "default_transaction_read_only=on",
              "default_transaction_deferrable=on")


@pytest.fixture(scope="module")
def shared_server(module_servers: Servers) -> Server:
    return module_servers.create()


@pytest.fixture
def server(shared_server: Server) -> Iterator[Server]:
    """Has no settings but its databases', and the ordinary role "visitor"."""
    admin = shared_server.connect("CREATE ROLE visitor LOGIN")
    yield shared_server
    for name, in admin.rows("SELECT quote_ident(datname) FROM pg_database WHERE oid >= 16384"):
        admin.rows(f"DROP DATABASE {name} (FORCE)")
    admin.rows("DROP ROLE visitor; ALTER ROLE ALL RESET ALL")
    set_server_list(shared_server, "DEFAULT")
    admin.close()


@pytest.fixture
def database(server: Server) -> Database:
    return Database.create(server, name="it's \"odd\"")


def set_server_list(server: Server, libraries: str) -> None:
    with server.connect(f"ALTER SYSTEM SET session_preload_libraries = {libraries}") as admin:
        before = admin.value("SELECT pg_conf_load_time()")
        admin.rows("SELECT pg_reload_conf()")
        wait_until(lambda: admin.value("SELECT pg_conf_load_time()") != before)


def test_create_is_enough(database: Database) -> None:
    assert not database.is_accelerated()
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        database.run(CREATE, user="visitor")
    database.run("BEGIN", CREATE, "ROLLBACK")
    assert not database.is_accelerated()

    creator = database.connect(CREATE)
    (notice,) = creator.notices
    assert notice.message == \
        "groupvalues now accelerates this connection and every new one to this database"
    assert LOADER in notice.detail
    assert is_accelerated(creator)
    assert database.is_accelerated()
    assert database.is_accelerated(user="visitor")
    assert database.is_accelerated(options="-c session_replication_role=replica")
    assert database.greeting() == ""
    assert database.settings() == ARRANGED
    assert not Database(database.server, "postgres").is_accelerated()
    assert database.value("SELECT extversion = groupvalues_version() FROM pg_extension "
                          "WHERE extname = 'groupvalues'") == "t"


def test_drop(database: Database) -> None:
    database.run(CREATE, "CREATE EXTENSION citext", "DROP EXTENSION citext")
    assert database.is_accelerated("BEGIN", DROP, "ROLLBACK")
    assert database.is_accelerated(DROP, CREATE)
    assert database.is_accelerated()
    assert not database.is_accelerated(DROP)
    assert not database.is_accelerated()
    assert database.settings() == []


def test_drop_from_a_connection_without_the_library(database: Database) -> None:
    earlier = database.connect()
    database.run(CREATE)
    earlier.rows(DROP)
    assert database.settings() == []


def test_drop_sees_a_setting_newer_than_its_snapshot(database: Database) -> None:
    database.run(CREATE)
    dropper = database.connect("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1")
    database.preload(f"auto_explain, '{LOADER}'")
    dropper.rows(f"{DROP}; COMMIT")
    assert database.settings() == ["session_preload_libraries=auto_explain"]


def test_drop_by_cascade(database: Database) -> None:
    database.run('CREATE SCHEMA "Theirs" AUTHORIZATION visitor', f'{CREATE} SCHEMA "Theirs"')
    assert database.is_accelerated()
    database.run('DROP SCHEMA "Theirs" CASCADE', user="visitor")
    assert database.settings() == []

    database.run(CREATE, "CREATE VIEW dependent AS SELECT groupvalues_version()", f"{DROP} CASCADE")
    assert database.settings() == []


def test_loading_by_hand(database: Database) -> None:
    assert database.is_accelerated("LOAD 'groupvalues'")
    assert database.is_accelerated(options="-c session_preload_libraries=groupvalues")

    (notice,) = database.run("SET groupvalues.autoload = off", CREATE)
    assert notice.message.endswith("this connection only")
    assert database.settings() == []
    assert not database.is_accelerated()
    assert database.is_accelerated("SELECT groupvalues_version()", user="visitor")


def test_shared_preload(servers: Servers) -> None:
    database = Database(servers.create("shared_preload_libraries=groupvalues"), "postgres")
    assert database.is_accelerated()
    (notice,) = database.run(CREATE)
    assert notice.message.endswith("every connection to this server")
    assert database.settings() == []
    assert database.value("SELECT count(*) FROM pg_event_trigger") == "0"
    assert database.is_accelerated(DROP)


@pytest.mark.parametrize("files", ["present", "gone"])
def test_the_databases_own_list_is_kept(database: Database, files: str) -> None:
    database.preload("auto_explain, '$libdir/citext'")
    before = database.settings()
    database.run(CREATE)
    assert database.is_accelerated() and database.has_auto_explain()
    if files == "gone":
        with builds.removed():
            database.run(DROP)
    else:
        database.run(DROP)
    assert database.settings() == before


def test_a_clients_list_is_not_copied(database: Database) -> None:
    database.run(CREATE, options="-c session_preload_libraries=auto_explain")
    assert database.settings() == ARRANGED


@pytest.mark.parametrize("place", ["file", "all roles"])
def test_the_servers_list_is_not_copied(database: Database, place: str) -> None:
    if place == "file":
        set_server_list(database.server, "auto_explain")
    else:
        database.run("ALTER ROLE ALL SET session_preload_libraries = auto_explain")

    (notice,) = database.run(CREATE, options=WITHOUT_LIBRARY)
    assert notice.severity == "WARNING" and notice.message.endswith("this connection only")
    assert database.settings() == []
    assert database.has_auto_explain() and not database.is_accelerated()

    database.run(offered_command(notice))
    assert database.has_auto_explain() and database.is_accelerated()
    database.assert_drops_cleanly()
    assert database.has_auto_explain()


def test_a_list_on_the_command_line_is_not_copied(servers: Servers) -> None:
    server = servers.create()
    server.stop()
    server.run_as_owner("pg_ctl", "start", "-D", server.data, "-l", "log",
                        "-o", "-c session_preload_libraries=auto_explain")
    database = Database(server, "postgres")
    (notice,) = database.run(CREATE)
    assert "auto_explain" in offered_command(notice)
    assert database.settings() == []


@pytest.mark.parametrize("name", ["groupvalues", LOADER])
def test_the_servers_list_may_load_us(database: Database, name: str) -> None:
    set_server_list(database.server, f"'{name}'")
    (notice,) = database.run(CREATE)
    assert notice.severity == "INFO"
    assert database.settings() == []
    assert database.is_accelerated()


def test_a_list_that_the_server_gets_later_is_followed(database: Database) -> None:
    database.run(CREATE)
    set_server_list(database.server, "auto_explain")
    assert database.has_auto_explain() and database.is_accelerated()
    set_server_list(database.server, "DEFAULT")
    assert not database.has_auto_explain()

    # This one is not in force until a reload, so it must not refuse anybody.
    database.run("ALTER SYSTEM SET session_preload_libraries = absent")
    assert "WARNING:  absent is not loaded" in database.greeting()
    assert database.is_accelerated()


def test_connecting_reads_no_configuration_in_vain(servers: Servers) -> None:
    server = servers.create("include_if_exists=absent.conf")
    database = Database.create(server, CREATE)
    log = server.log()
    assert database.is_accelerated()
    assert "absent.conf" not in server.log().removeprefix(log)

    server.restart("session_preload_libraries=auto_explain")
    assert database.has_auto_explain()


@pytest.mark.parametrize("here_only", [False, True])
def test_a_roles_own_list_is_reported(database: Database, here_only: bool) -> None:
    scope = f"IN DATABASE {database.quoted}" if here_only else ""
    database.run("ALTER ROLE visitor SET session_preload_libraries = citext",
                 f"ALTER ROLE visitor {scope} SET session_preload_libraries = auto_explain")
    _, warning = database.run(CREATE)
    assert warning.message == 'groupvalues will not be loaded for role "visitor"'
    assert not database.is_accelerated(user="visitor")
    database.run(offered_command(warning))
    assert database.is_accelerated("SHOW auto_explain.log_level", user="visitor")


def test_any_library_path_will_do(database: Database) -> None:
    database.run(CREATE, "ALTER ROLE visitor SET dynamic_library_path = '/nowhere'")
    assert database.is_accelerated(user="visitor")
    with builds.removed():
        assert not database.is_accelerated(user="visitor")


@pytest.mark.parametrize("order", ["role first", "extension first"])
def test_a_deferrable_role_does_not_wait(database: Database, order: str) -> None:
    defaults = [f"ALTER ROLE visitor SET {setting}" for setting in DEFERRABLE]
    database.run(*([*defaults, CREATE] if order == "role first" else [CREATE, *defaults]))
    database.connect("BEGIN ISOLATION LEVEL SERIALIZABLE", "CREATE TABLE written AS SELECT 1")
    assert database.is_accelerated("SET default_transaction_deferrable = off",
                                   user="visitor", connect_timeout="60")


def test_standby(servers: Servers, database: Database) -> None:
    database.run(CREATE)
    standby = database.on(servers.standby(database.server, *DEFERRABLE))
    usable = "SET default_transaction_isolation = 'repeatable read'"
    assert standby.is_accelerated(usable)
    with builds.removed():
        assert not standby.is_accelerated(usable)

    primary = database.connect(DROP)
    position = primary.value("SELECT pg_current_wal_flush_lsn()")
    watcher = standby.server.connect(usable)
    wait_until(lambda: watcher.value(f"SELECT pg_last_wal_replay_lsn() >= '{position}'") == "t")
    assert not standby.is_accelerated(usable)


def test_without_the_package(database: Database) -> None:
    database.run(CREATE, "CREATE EXTENSION citext")
    with builds.removed():
        assert database.greeting() == ""
        assert not database.is_accelerated()
        database.run("DROP EXTENSION citext")
    assert database.is_accelerated()
    with builds.removed():
        database.assert_drops_cleanly()


@pytest.mark.parametrize("damage", ["missing", "truncated"])
def test_a_damaged_library_is_a_warning(
        database: Database, installation: Installation, damage: str) -> None:
    database.run(CREATE, EVENTS)
    with installation.without(installation.library):
        if damage == "truncated":
            installation.library.write_bytes(b"\x7fELF")
        assert database.greeting().startswith("WARNING:  groupvalues is not loaded: could not")
        connection = database.connect(PARALLEL)
        plan = connection.plan("SELECT count(*) FROM events", analyze=True)
        assert not plan.ours and any(node.get("Workers Launched") for node in plan.nodes)
        assert connection.notices == []


def test_workers_load_the_library(database: Database) -> None:
    database.run(CREATE, EVENTS)
    connection = database.connect(PARALLEL, "SET parallel_leader_participation = off",
                                  "SET groupvalues.debug_force = on")
    assert_same(connection, "SELECT kind, count(*) FROM events GROUP BY kind")


def test_every_conversion_is_unchanged(database: Database) -> None:
    """The loader stands in front of one of them, in every database."""
    def conversions() -> list[object]:
        with database.connect() as connection:
            return [connection.rows(
                "SELECT conname, convert('text', pg_encoding_to_char(conforencoding), "
                "pg_encoding_to_char(contoencoding)) FROM pg_conversion ORDER BY 1"),
                connection.rows(r"SELECT convert('\xa4a2', 'EUC_JIS_2004', 'SHIFT_JIS_2004'), "
                                r"convert('\x82a0', 'SHIFT_JIS_2004', 'EUC_JIS_2004')")]

    with builds.removed():
        expected = conversions()
    assert conversions() == expected
    assert not database.is_accelerated("SELECT convert('a', 'EUC_JIS_2004', 'SHIFT_JIS_2004')")
    database.run(CREATE)
    assert conversions() == expected
    with pytest.raises(psycopg.errors.CharacterNotInRepertoire):
        database.run(r"SELECT convert('\xa4', 'EUC_JIS_2004', 'SHIFT_JIS_2004')")


def test_a_client_that_needs_the_conversion(server: Server) -> None:
    server.connect("CREATE DATABASE kana TEMPLATE template0 ENCODING 'EUC_JIS_2004'").close()
    script = r"""
        SELECT chr(65) || convert_from('\xa4a2', 'EUC_JIS_2004');
        SELECT count(*) FROM pg_settings WHERE name = 'groupvalues.enabled';"""

    def output() -> bytes:
        return subprocess.check_output(
            ["psql", "-XAt", "-h", server.host, "dbname=kana client_encoding=SHIFT_JIS_2004"],
            input=script.encode())

    assert output() == b"A\x82\xa0\n0\n"
    Database(server, "kana").run(CREATE)
    assert output() == b"A\x82\xa0\n1\n"


@pytest.mark.parametrize("option", ["--no-owner", "--create"])
def test_dump_and_restore(server: Server, option: str) -> None:
    database = Database.create(server, CREATE)
    database.dump_and_restore(option)
    assert database.is_accelerated()
    assert database.settings() == ARRANGED
    database.assert_drops_cleanly()


def test_restoring_everything_without_the_package(servers: Servers, database: Database) -> None:
    database.run(CREATE, "CREATE TABLE kept AS SELECT 7 AS n")
    dump = database.server.run("pg_dumpall")
    restored = database.on(servers.create())
    with builds.removed():
        restored.server.run("psql", "-X", stdin=dump)
        assert restored.value("TABLE kept") == "7"
    restored.run(CREATE)
    restored.assert_drops_cleanly()


def test_a_copy_of_a_template_has_no_settings(server: Server) -> None:
    copy = Database.create(server, template=Database.create(server, CREATE).name)
    assert not copy.is_accelerated()
    copy.run(DROP, CREATE)
    assert copy.is_accelerated()


def test_the_manuals_removal_fails_no_query(database: Database) -> None:
    manual = (ROOT / "docs/operations.md").read_text(encoding="utf-8")
    steps = re.findall(r"```sql\n(.*?)```", manual.partition("## Removing")[2], re.DOTALL)
    database.run(CREATE, EVENTS)
    bystander = database.connect(PARALLEL)
    database.run(*steps)
    wait_until(lambda: database.value(
        f"SELECT count(*) FROM pg_stat_activity WHERE pid = {bystander.pid}") == "0")
    with builds.removed():
        assert database.connect(PARALLEL).value("SELECT count(*) FROM events") == "30000"


def test_uninstall_removes_every_file(
        installation: Installation, tmp_path: Path) -> None:
    def files_after(target: str) -> set[str]:
        subprocess.check_call(["make", "-s", "-C", os.environ["BUILD_DIR"], "-f",
                               ROOT / "Makefile", target, f"DESTDIR={tmp_path}"])
        return {path.name for path in tmp_path.rglob("*") if path.is_file()}

    assert files_after("install") == {path.name for path in builds.our_files(installation)}
    assert files_after("uninstall") == set()
