"""A cancel or a terminated process, at a chosen row: the usual error, and no file left behind."""
from concurrent.futures import Future, ThreadPoolExecutor

import psycopg
import pytest
from psycopg.errors import AdminShutdown, QueryCanceled

from client import Connection, Row
from servers import EVENTS, PARALLEL, SERIAL, Server, Servers, assert_same, wait_until

# Whichever process meets the row waits there, for as long as the test holds the lock.
PAUSE = """
    CREATE FUNCTION pause_if(here bool) RETURNS bool
    LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1 AS $$
    BEGIN
        IF here THEN
            PERFORM pg_advisory_xact_lock_shared(1);
        END IF;
        RETURN true;
    END $$
"""
PAUSED_QUERIES = {
    "while reading":
        "SELECT visitor, count(DISTINCT kind) FROM events WHERE pause_if(id = 29000) GROUP BY 1",
    "while joining":
        "SELECT a.kind, count(DISTINCT b.visitor) FROM events a JOIN events b USING (id)"
        " WHERE pause_if(a.id + b.id = 58000) GROUP BY 1",
    "while emitting":
        "SELECT visitor FROM events GROUP BY 1 HAVING pause_if(count(DISTINCT kind) > 0)",
}

in_each_phase = pytest.mark.parametrize("query", PAUSED_QUERIES.values(), ids=PAUSED_QUERIES)
in_each_mode = pytest.mark.parametrize("mode", [SERIAL, PARALLEL], ids=["serial", "parallel"])


@pytest.fixture(scope="module")
def server(module_servers: Servers) -> Server:
    server = module_servers.create("work_mem=64kB", "groupvalues.debug_force=on", "jit=off")
    server.connect("CREATE EXTENSION groupvalues", EVENTS, PAUSE, "SELECT pg_advisory_lock(1)")
    return server


@pytest.fixture
def control(server: Server) -> Connection:
    return server.connect()


def has_temporary_files(control: Connection) -> bool:
    return bool(control.rows("SELECT pg_ls_dir('base/pgsql_tmp', true, false)"))


def start_until_paused(control: Connection, connection: Connection,
                       query: str) -> tuple[Future[list[Row]], int]:
    """Returns the query's outcome to come, and a process that is waiting with spill files open."""
    waiting = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    wait_until(lambda: not control.rows(waiting))
    outcome = ThreadPoolExecutor().submit(connection.rows, query)
    wait_until(lambda: control.rows(waiting) and has_temporary_files(control))
    return outcome, int(control.value(waiting + " LIMIT 1"))


def assert_left_clean(connection: Connection) -> None:
    assert not has_temporary_files(connection)
    assert connection.notices == []
    assert_same(connection, "SELECT kind, count(DISTINCT visitor) FROM events GROUP BY 1")


@in_each_mode
@in_each_phase
def test_cancel(server: Server, control: Connection, mode: str, query: str) -> None:
    connection = server.connect(mode)
    outcome, _ = start_until_paused(control, connection, query)
    control.rows(f"SELECT pg_cancel_backend({connection.pid})")
    assert isinstance(outcome.exception(), QueryCanceled)
    assert_left_clean(connection)


@in_each_mode
@in_each_phase
def test_statement_timeout(server: Server, mode: str, query: str) -> None:
    connection = server.connect(mode)
    with pytest.raises(QueryCanceled):
        connection.rows(f"SET LOCAL statement_timeout = '100ms'; {query}")
    assert_left_clean(connection)


@in_each_phase
def test_terminated_worker(server: Server, control: Connection, query: str) -> None:
    connection = server.connect(PARALLEL, "SET parallel_leader_participation = off")
    outcome, worker = start_until_paused(control, connection, query)
    assert worker != connection.pid
    control.rows(f"SELECT pg_terminate_backend({worker})")
    assert isinstance(outcome.exception(), AdminShutdown)
    assert_left_clean(connection)


@in_each_phase
def test_terminated_leader(server: Server, control: Connection, query: str) -> None:
    connection = server.connect(PARALLEL)
    outcome, _ = start_until_paused(control, connection, query)
    control.rows(f"SELECT pg_terminate_backend({connection.pid})")
    assert isinstance(outcome.exception(), psycopg.OperationalError)
    assert connection.broken
    wait_until(lambda: not has_temporary_files(control))
    assert control.value("SELECT 1") == "1", "the server has not restarted"


def test_spill_files_are_logged(server: Server) -> None:
    connection = server.connect("SET log_temp_files = 0", "SET client_min_messages = log", SERIAL)
    connection.rows("SELECT count(DISTINCT visitor) FROM events")
    assert any(notice.message.startswith("temporary file") for notice in connection.notices)
