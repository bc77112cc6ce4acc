"""A hot standby, which may write temporary files but no pages, and trusts no all-visible flag."""
import pytest

from client import Connection
from servers import EVENTS, PARALLEL, SERIAL, Server, Servers, assert_same, wait_until

REPORT = "SELECT visitor, count(*), sum(amount) FROM events GROUP BY visitor"


@pytest.fixture(scope="module")
def primary_server(module_servers: Servers) -> Server:
    server = module_servers.create()
    server.connect("CREATE EXTENSION groupvalues", EVENTS, "CREATE INDEX ON events (kind)")
    return server


@pytest.fixture(scope="module")
def server(module_servers: Servers, primary_server: Server) -> Server:
    return module_servers.standby(primary_server, "hot_standby_feedback=on")


def replay(primary: Connection, standby: Connection) -> None:
    position = primary.value("SELECT pg_current_wal_flush_lsn()")
    wait_until(lambda: standby.value(f"SELECT pg_last_wal_replay_lsn() >= '{position}'") == "t")


def test_is_accelerated_without_loading_anything(server: Server) -> None:
    (node,) = assert_same(server.connect(), REPORT)
    assert node["Source"] == "heap pages"


def test_spills(server: Server) -> None:
    standby = server.connect("SET work_mem = '64kB'", "SET enable_sort = off")
    (node,) = assert_same(standby, REPORT)
    assert node["Disk Usage"] > 0


def test_runs_in_parallel(server: Server) -> None:
    standby = server.connect(PARALLEL, "SET groupvalues.debug_force = on")
    nodes = assert_same(standby, "SELECT kind, count(DISTINCT visitor) FROM events GROUP BY kind")
    assert any(node["Parallel Aware"] for node in nodes)


@pytest.mark.parametrize("report, source", [
    (REPORT, "heap pages"),
    ("SELECT count(*), sum(amount) FROM events WHERE kind = 3", "index"),
    ("SELECT kind, count(*) FROM events WHERE kind > 2 GROUP BY kind", "index"),
], ids=["pages", "index", "index only"])
def test_keeps_its_snapshot_while_changes_are_replayed(
        primary_server: Server, server: Server, report: str, source: str) -> None:
    primary = primary_server.connect()
    standby = server.connect(f"SET enable_seqscan = {source != 'index'}",
                             f"SET enable_indexscan = {source == 'index'}",
                             "SET enable_bitmapscan = off", SERIAL,
                             "BEGIN ISOLATION LEVEL REPEATABLE READ")
    before = standby.bag(report)
    primary.rows("INSERT INTO events SELECT * FROM events WHERE kind = 3")
    # The new pages become all-visible, though not to the older snapshot.
    primary.rows("VACUUM (TRUNCATE false) events")
    primary.rows("CREATE TABLE flushed (); DROP TABLE flushed")
    replay(primary, standby)
    assert standby.bag(report) == before
    standby.rows("COMMIT")
    assert standby.bag(report) == primary.bag(report) != before
    assert assert_same(standby, report)[-1]["Source"] == source
