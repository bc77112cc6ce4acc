"""Living with other extensions.  A test is skipped where its extension is not installed."""
import re

import pytest

from client import Connection
from servers import EVENTS, PARALLEL, SERIAL, Server, Servers, assert_same

REPORT = "SELECT kind, count(DISTINCT visitor), sum(amount * 2) FROM events WHERE id > 9 GROUP BY 1"


@pytest.fixture(scope="module", ids=["loaded first", "loaded last"], params=[
    "groupvalues,pg_stat_statements,auto_explain", "auto_explain,pg_stat_statements,groupvalues"])
def server(module_servers: Servers, request: pytest.FixtureRequest) -> Server:
    server = module_servers.create(f"shared_preload_libraries={request.param}",
                                   "pg_stat_statements.track_planning=on",
                                   "groupvalues.debug_force=on")
    server.connect("CREATE EXTENSION groupvalues", EVENTS)
    return server


def connect_with(server: Server, extension: str) -> Connection:
    connection = server.connect()
    if not connection.rows(f"SELECT FROM pg_available_extensions WHERE name = '{extension}'"):
        pytest.skip(f"{extension} is not installed")
    connection.rows(f"CREATE EXTENSION {extension}")
    return connection


def test_pg_stat_statements_counts_both_ways_as_one_query(server: Server) -> None:
    connection = connect_with(server, "pg_stat_statements")
    connection.rows("SELECT pg_stat_statements_reset()")
    assert_same(connection, REPORT)
    assert connection.rows("SELECT plans, calls, rows FROM pg_stat_statements "
                           "WHERE query LIKE 'SELECT kind, count(DISTINCT%'") \
        == [("2", "2", "14")]


def test_auto_explain_logs_the_node(server: Server) -> None:
    connection = server.connect(
        "SET auto_explain.log_min_duration = 0",
        "SET auto_explain.log_level = notice",
        "SET auto_explain.log_analyze = on; SET auto_explain.log_verbose = on")
    for settings in ("", PARALLEL):
        connection.rows(f"{settings}; {REPORT}")
        assert re.search(r"(?s)GroupValuesAgg.*Peak Memory Usage", connection.notices.pop().message)


def test_jit(server: Server) -> None:
    connection = server.connect("SET jit = on; SET jit_above_cost = 0")
    if connection.value("SELECT pg_jit_available()") == "f":
        pytest.skip("the server has no JIT")
    assert_same(connection, """
        SELECT md5(visitor) < 'a', sum(id) + 1, cardinality(array_agg(id))
        FROM events WHERE gcd(id, 6) > 1 GROUP BY 1 HAVING count(*) % 9 >= 0""")
    connection.rows(PARALLEL)
    assert_same(connection, REPORT)


def test_citext_keeps_its_own_equality(server: Server) -> None:
    connection = connect_with(server, "citext")
    connection.rows("""
        CREATE TABLE names AS
        SELECT kind, (CASE WHEN id % 2 = 0 THEN upper(visitor) ELSE visitor END)::citext AS name
        FROM events;
        SET enable_sort = off""")
    assert_same(connection, "SELECT name, max(name) FROM names GROUP BY name")
    assert_same(connection, "SELECT kind, count(DISTINCT name) FROM names "
                            "WHERE name <> 'USER 7' GROUP BY kind")


def test_hll(server: Server) -> None:
    connection = connect_with(server, "hll")
    query = "SELECT id % 300, #hll_add_agg(hll_hash_text(visitor)) FROM events GROUP BY 1"
    daily = """
        SELECT date_trunc('day', to_timestamp(id * 10)), #hll_add_agg(hll_hash_text(visitor)),
               #hll_add_agg(hll_hash_integer(id)) FILTER (WHERE kind > 2)
        FROM events WHERE to_timestamp(id) < now() GROUP BY 1"""
    # Its functions are declared VOLATILE, which rules out a plan that is expected to spill.
    for settings in ("SET enable_sort = off; SET work_mem = '16GB'", PARALLEL):
        connection.rows(settings)
        assert_same(connection, query)
        assert_same(connection, daily)
    connection.rows(f"RESET work_mem; {SERIAL}")
    for function in ("hll_add_trans0", "hll_union_internal", "hll_deserialize"):
        connection.rows(f"ALTER FUNCTION {function} IMMUTABLE")
    for settings in ("SET enable_sort = off", "SET work_mem = '1MB'", PARALLEL):
        connection.rows(settings)
        assert_same(connection, query)


def test_tdigest(server: Server) -> None:
    connection = connect_with(server, "tdigest")
    query = "SELECT id % 300, tdigest_percentile(amount, 100, 0.9) FROM events GROUP BY 1"
    for settings in ("SET enable_sort = off", "SET work_mem = '256kB'"):
        connection.rows(settings)
        assert_same(connection, query)
