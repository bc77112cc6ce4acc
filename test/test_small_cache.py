"""Tables far larger than shared_buffers, where pages are evicted while a scan goes on."""
import pytest

from servers import EVENTS, PARALLEL, SERIAL, Server, Servers, assert_same

REPORT = "SELECT visitor, count(*), sum(amount) FROM events WHERE kind > 0 GROUP BY visitor"
PARTITIONS = 100  # more than there are buffers


@pytest.fixture(scope="module")
def server(module_servers: Servers) -> Server:
    server = module_servers.create("shared_buffers=512kB", "autovacuum=off")
    server.connect(
        "CREATE EXTENSION groupvalues", EVENTS, "CREATE INDEX ON events (kind)",
        "CREATE TABLE parts (LIKE events) PARTITION BY HASH (id)",
        *(f"CREATE TABLE part_{i} PARTITION OF parts "
          f"FOR VALUES WITH (MODULUS {PARTITIONS}, REMAINDER {i})" for i in range(PARTITIONS)),
        "INSERT INTO parts TABLE events", "ANALYZE parts")
    return server


@pytest.mark.parametrize("plan", [SERIAL, PARALLEL, "SET enable_seqscan = off"],
                         ids=["serial", "parallel", "bitmap"])
def test_values_outlive_their_pages(server: Server, plan: str) -> None:
    connection = server.connect(plan, "SET enable_indexscan = off", "SET enable_sort = off")
    assert connection.value("SELECT pg_relation_size('events') > 3 * "
                            "pg_size_bytes(current_setting('shared_buffers'))") == "t"
    assert assert_same(connection, REPORT)[-1]["Source"] == "heap pages"


def test_a_finished_partition_keeps_no_pin(server: Server) -> None:
    connection = server.connect(SERIAL, "SET enable_sort = off")
    (node,) = assert_same(connection, REPORT.replace("events", "parts"))
    assert node["Source"] == "heap pages"


def test_a_finished_scan_keeps_no_pin(server: Server) -> None:
    connection = server.connect(SERIAL, "SET enable_sort = off", "SET groupvalues.debug_force = on")
    query = " UNION ALL ".join(REPORT.replace("events", f"part_{i}") for i in range(PARTITIONS))
    assert len(assert_same(connection, query)) == PARTITIONS


@pytest.mark.parametrize("query", [
    "SELECT visitor, count(*), sum(amount) FROM events WHERE kind > 0 GROUP BY visitor",
    " UNION ALL ".join(f"SELECT sum(amount) FROM events WHERE kind = {i % 7}"
                       for i in range(PARTITIONS)),
], ids=["evicted pages", "finished scans"])
def test_an_index_scan_needs_few_buffers(server: Server, query: str) -> None:
    connection = server.connect(SERIAL, "VACUUM events", "SET enable_seqscan = off",
                                "SET enable_bitmapscan = off", "SET enable_sort = off",
                                "SET groupvalues.debug_force = on")
    assert {node["Source"] for node in assert_same(connection, query)} == {"index"}
