"""A sequential scan pins its own pages, and must use the buffers as the server would."""
import re

import pytest

from client import Connection
from servers import EVENTS, PARALLEL, SERIAL, Server, Servers, assert_same

MOST_USED = 5
SHARED_BUFFERS = 2048


def report(table: str) -> str:
    return f"SELECT kind, count(*), sum(id), max(visitor) FROM {table} GROUP BY kind"


@pytest.fixture(scope="module")
def server(module_servers: Servers) -> Server:
    server = module_servers.create(f"shared_buffers={SHARED_BUFFERS}", "max_connections=10",
                                   "autovacuum=off", "synchronous_commit=on")
    server.connect("CREATE EXTENSION groupvalues", "CREATE EXTENSION pg_buffercache",
                   "CREATE EXTENSION pg_prewarm", EVENTS,
                   "CREATE TABLE large AS SELECT e.* FROM events e, generate_series(1, 5)",
                   "VACUUM ANALYZE")
    return server


def cold(server: Server, *statements: str) -> Connection:
    server.restart()
    return server.connect(SERIAL, "SET enable_sort = off", *statements)


def usage(connection: Connection, table: str) -> dict[int, int]:
    """How many of a table's buffers have each usage count."""
    return {int(str(count)): int(str(buffers)) for count, buffers in connection.rows(
        "SELECT usagecount, count(*) FROM pg_buffercache WHERE relforknumber = 0 AND "
        f"relfilenode = pg_relation_filenode('{table}') GROUP BY 1")}


def found_without_lookup(connection: Connection, table: str) -> int:
    plan = connection.value(f"EXPLAIN (ANALYZE, VERBOSE, FORMAT YAML) {report(table)}")
    counts = re.findall(r"Pages Found Without Lookup: (\d+)", plan)
    assert counts, plan
    return sum(map(int, counts))


def pages(connection: Connection, table: str) -> int:
    return int(connection.value(f"SELECT relpages FROM pg_class WHERE relname = '{table}'"))


def test_each_scan_marks_its_pages_as_used(server: Server) -> None:
    connection = cold(server)
    count = pages(connection, "events")
    for scans in range(1, MOST_USED + 1):
        assert found_without_lookup(connection, "events") == 0
        assert usage(connection, "events") == {scans: count}

    assert_same(connection, report("events"))
    assert found_without_lookup(connection, "events") > count * 0.8
    assert connection.value(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT YAML) {report('events')}").count(
        f"Shared Hit Blocks: {count}\n") == 2


def test_a_large_table_is_read_through_a_ring(server: Server) -> None:
    connection = cold(server)
    assert pages(connection, "large") > SHARED_BUFFERS / 4
    assert connection.plan(report("large"), analyze=True).uses_node
    assert sum(usage(connection, "large").values()) < SHARED_BUFFERS / 4


@pytest.mark.parametrize("plan", [SERIAL, "RESET max_parallel_workers_per_gather;" + PARALLEL],
                         ids=["serial", "parallel"])
def test_a_table_that_is_partly_in_buffers(server: Server, plan: str) -> None:
    connection = cold(server, plan, "SELECT pg_prewarm('large', 'buffer', 'main', b, b + b % 90) "
                                    "FROM generate_series(0, 900, 101) b")
    assert_same(connection, report("large"))
    assert 0 < found_without_lookup(connection, "large") < pages(connection, "large") / 2


def test_a_synchronized_scan_starts_and_reports_like_the_servers(server: Server) -> None:
    connection = cold(server, "SET groupvalues.debug_force = on")
    connection.rows("SELECT id FROM large OFFSET 70000 LIMIT 1")
    first = connection.value("SELECT id FROM large LIMIT 1")
    assert first != "1"

    (node,) = assert_same(connection, "SELECT (array_agg(id))[1], count(*), sum(id) FROM large")
    assert node["Source"] == "heap pages"


def test_hint_bits_do_not_show_what_the_snapshot_cannot_see(server: Server) -> None:
    writer = cold(server, "CREATE TABLE changing AS TABLE events", "VACUUM ANALYZE changing")
    straggler = server.connect("BEGIN", "INSERT INTO changing SELECT * FROM events LIMIT 500")
    writer.rows("UPDATE changing SET kind = 8 WHERE id % 11 = 0")
    reader = server.connect(SERIAL, "SET enable_sort = off",
                            "BEGIN ISOLATION LEVEL REPEATABLE READ")
    before = reader.bag(report("changing"))

    straggler.rows("COMMIT")
    for statement in ("INSERT INTO changing TABLE events", "DELETE FROM changing WHERE id % 5 = 0",
                      "BEGIN", "DELETE FROM changing WHERE id % 3 = 0",
                      "INSERT INTO changing TABLE events", "ROLLBACK",
                      "SELECT FROM changing WHERE id % 4 = 0 FOR SHARE", "VACUUM FREEZE changing"):
        writer.rows(statement)
    assert_same(writer, report("changing"))
    assert_same(reader, report("changing"))
    assert reader.bag(report("changing")) == before
