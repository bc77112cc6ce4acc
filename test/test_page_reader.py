"""A sequential scan pins its own pages, and must use the buffers as the server would."""
import os
import re
from pathlib import Path

import psycopg
import pytest

from client import Connection
from servers import EVENTS, PARALLEL, SERIAL, Installation, Server, Servers, assert_same

FOUND = "Pages Found Without Lookup"
FETCHED = "Pages Fetched Without Stream"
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


def counted(connection: Connection, table: str, counter: str) -> int:
    plan = connection.value(f"EXPLAIN (ANALYZE, VERBOSE, FORMAT YAML) {report(table)}")
    counts = re.findall(rf"{counter}: (\d+)", plan)
    assert counts, plan
    return sum(map(int, counts))


def pages(connection: Connection, table: str) -> int:
    return int(connection.value(f"SELECT relpages FROM pg_class WHERE relname = '{table}'"))


def test_each_scan_marks_its_pages_as_used(server: Server) -> None:
    connection = cold(server)
    count = pages(connection, "events")
    for scans in range(1, MOST_USED + 1):
        assert counted(connection, "events", FOUND) == 0
        assert usage(connection, "events") == {scans: count}

    assert_same(connection, report("events"))
    assert counted(connection, "events", FOUND) > count * 0.8
    assert connection.value(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT YAML) {report('events')}").count(
        f"Shared Hit Blocks: {count}\n") == 2


def test_pages_are_found_in_the_buffers_of_a_dropped_table(server: Server) -> None:
    connection = cold(server, "CREATE TABLE dropped AS SELECT * FROM generate_series(1, 90000)",
                      "DROP TABLE dropped")
    for _ in range(MOST_USED):
        connection.rows("SELECT FROM events OFFSET 30000")
    assert connection.value(
        "SELECT corr(bufferid, relblocknumber) < -0.9 FROM pg_buffercache "
        "WHERE relfilenode = pg_relation_filenode('events') AND relforknumber = 0") == "t"
    assert_same(connection, report("events"))
    assert counted(connection, "events", FOUND) > pages(connection, "events") * 0.8


def test_a_large_table_is_read_through_a_ring(server: Server) -> None:
    connection = cold(server)
    assert pages(connection, "large") > SHARED_BUFFERS / 4
    assert connection.plan(report("large"), analyze=True).uses_node
    assert sum(usage(connection, "large").values()) < SHARED_BUFFERS / 4


def test_only_the_kernels_cache_is_read_without_a_stream(server: Server) -> None:
    if Installation().major < 18:
        pytest.skip("this server has no I/O workers")
    connection = cold(server)
    assert_same(connection, report("large"))
    assert counted(connection, "large", FETCHED) > pages(connection, "large") / 2

    with open(server.data / connection.value("SELECT pg_relation_filepath('large')")) as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    fetched = counted(connection, "large", FETCHED)
    if "read_bytes: 0\n" in Path(f"/proc/{connection.pid}/io").read_text():
        pytest.skip("this file system has no storage beneath its cache")
    assert fetched < pages(connection, "large") / 2
    assert_same(connection, report("large"))


def test_a_scan_that_stops_early_keeps_no_pin(server: Server) -> None:
    connection = cold(server, "SET groupvalues.debug_force = on", "SET enable_indexscan = off")
    for stop in (1, 900, 3000, 29000):
        with pytest.raises(psycopg.errors.DivisionByZero):
            connection.rows(f"SELECT sum(1 / (id - {stop})) FROM large")
        assert_same(connection, "SELECT count(*) FROM generate_series(1, 3) n WHERE EXISTS "
                                f"(SELECT FROM large WHERE id + n > {stop} OFFSET 2)")
    assert connection.value("SELECT sum(pinning_backends) FROM pg_buffercache "
                            "WHERE relfilenode = pg_relation_filenode('large')") == "0"
    assert not connection.notices


@pytest.mark.parametrize("plan", [SERIAL, "RESET max_parallel_workers_per_gather;" + PARALLEL],
                         ids=["serial", "parallel"])
def test_a_table_that_is_partly_in_buffers(server: Server, plan: str) -> None:
    connection = cold(server, plan, "SELECT pg_prewarm('large', 'buffer', 'main', b, b + b % 90) "
                                    "FROM generate_series(0, 900, 101) b")
    assert_same(connection, report("large"))
    assert 0 < counted(connection, "large", FOUND) < pages(connection, "large") / 2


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


def test_a_temporary_table_is_not_sought_in_shared_buffers(servers: Servers) -> None:
    """It may have the file number of a permanent table, whose pages then bear its tags."""
    server = servers.create("shared_buffers=8192", "autovacuum=off")
    columns = "(id int, n int) WITH (fillfactor = 10)"
    number = int(server.connect(
        "CREATE EXTENSION groupvalues", "CREATE EXTENSION pg_buffercache",
        "CREATE EXTENSION pg_prewarm", f"CREATE TABLE twin {columns}", *["TRUNCATE twin"] * 20,
        "INSERT INTO twin SELECT i, 1 FROM generate_series(1, 30000) i"
    ).value("SELECT pg_relation_filenode('twin')"))
    server.stop()
    server.run_as_owner("pg_resetwal", "--next-oid", str(number - 20), server.data)
    server.start()

    connection = server.connect(f"CREATE TEMP TABLE local {columns}")
    while int(connection.value("SELECT pg_relation_filenode('local')")) < number:
        connection.rows("TRUNCATE local")
    connection.rows("INSERT INTO local SELECT i, 2 FROM generate_series(1, 30000) i; "
                    "CREATE INDEX ON local (id)")
    connection.rows("VACUUM ANALYZE local")
    assert connection.value("SELECT pg_relation_filenode('local')") == str(number)

    # With nothing else to go by, a page is guessed to be in the buffer of its own number.
    for _ in range(3):
        connection.rows(f"""
            SELECT pg_prewarm('twin', 'buffer', 'main', free, free + 100 + 0 * use)
            FROM (SELECT min(bufferid) FROM pg_buffercache WHERE relfilenode IS NULL) b (free),
                 generate_series(1, {MOST_USED}) use""")
    assert connection.value(f"""
        SELECT count(*) > 100 FROM pg_buffercache
        WHERE relfilenode = {number} AND relblocknumber = bufferid AND usagecount = {MOST_USED}
    """) == "t"

    for source, setting in (("heap pages", "enable_indexscan"), ("index", "enable_seqscan")):
        connection.rows(f"RESET ALL; SET enable_bitmapscan = off; SET {setting} = off")
        (node,) = assert_same(connection, "SELECT sum(n) FROM local WHERE id > 0")
        assert node["Source"] == source
