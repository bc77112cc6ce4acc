"""Sizes past which 32-bit offsets and ordinary allocations fail.  It needs about 6 GB of memory.

The server alone would need as much again, so the answers come from arithmetic instead.
"""
import pytest

from client import Connection
from runner.plans import Node
from servers import PARALLEL, Server, Servers

GB = 1 << 20  # in EXPLAIN's kilobytes


def numbers(count: int) -> str:
    """Unlike a function in FROM, this is not written to a file first."""
    return f"(SELECT generate_series(1, {count}) AS i) numbers"


@pytest.fixture(scope="module")
def server(module_servers: Servers) -> Server:
    return module_servers.create(
        "shared_preload_libraries=groupvalues", "groupvalues.debug_force=on", "enable_sort=off",
        "hash_mem_multiplier=1", "max_parallel_workers_per_gather=0", "jit=off")


def run_grouping(server: Server, work_mem: str, query: str) -> tuple[tuple[int, ...], Node]:
    """Returns the query's one row, and the innermost node of ours."""
    connection = server.connect(f"SET work_mem = '{work_mem}'")
    plan = connection.plan(f"CREATE TEMP TABLE result (a, b, c) AS {query}", analyze=True)
    (row,) = connection.rows("TABLE result")
    return tuple(int(column or 0) for column in row), plan.ours[-1]


def check_wide_keys(server: Server, groups: int, other_keys: str, at_least: int) -> None:
    """Each key of 4,000 bytes comes twice, the second time after all have been stored."""
    row, node = run_grouping(server, "8GB", f"""
        SELECT count(*), sum(n), sum(rtrim(left(k, 9))::int) FROM (
            SELECT (i % {groups}) || repeat(' ', 4000) AS k, count(*) AS n
            FROM {numbers(2 * groups)} GROUP BY 1{other_keys}) s""")
    assert row == (groups, 2 * groups, groups * (groups - 1) // 2)
    assert node["Disk Usage"] == 0
    assert node["Peak Memory Usage"] > at_least


def test_string_keys_past_4_gb(server: Server) -> None:
    check_wide_keys(server, 1_100_000, "", 4 * GB)


def test_key_columns_past_4_gb(server: Server) -> None:
    check_wide_keys(server, 1_100_000, ", i % 2", 4 * GB)


def test_table_past_1_gb(server: Server) -> None:
    groups = 70_000_000
    row, node = run_grouping(server, "8GB", f"""
        SELECT count(*), sum(k >> 8), sum(n) FROM (
            SELECT i::int8 << 8 AS k, count(*) AS n FROM {numbers(groups)} GROUP BY 1) s""")
    assert row == (groups, groups * (groups + 1) // 2, groups)
    assert node["Peak Memory Usage"] > GB


def test_keys_of_100_mb(server: Server) -> None:
    for work_mem in ("64kB", "1GB"):
        row, _ = run_grouping(server, work_mem, f"""
            SELECT count(*), sum(n), sum(octet_length(k)) FROM (
                SELECT repeat(repeat((i % 3)::text, 1000), 100000) AS k, count(*) AS n
                FROM {numbers(12)} GROUP BY 1) s""")
        assert row == (3, 12, 300_000_000)


def test_one_table_fed_by_another(server: Server) -> None:
    """Keys in another table's order, were it the hash's, would take quadratic time."""
    groups = 5_000_000
    server.connect(f"""
        CREATE UNLOGGED TABLE scattered AS SELECT i * 1000003::int8 AS k FROM {numbers(groups)};
        ANALYZE scattered""")
    query = """SELECT count(*), sum(n) FROM (SELECT k, sum(n) AS n FROM (
                   SELECT k, count(*) AS n FROM scattered GROUP BY k) a GROUP BY k) b"""
    for settings in ("SET work_mem = '1GB'", "SET work_mem = '4MB'"):
        for workers in ("", PARALLEL):
            connection = server.connect(settings, workers)
            assert connection.rows(query) == [(str(groups), str(groups))]
            assert len(connection.plan(query).ours) >= 3


def test_private_memory_stays_within_the_budget(server: Server) -> None:
    """Five million groups in 32 MB, as the kernel sees it: at most a tenth and 4 MB more."""
    for keys in ("i", "'key ' || i", "i, 'a longer key than fits in a cell ' || i"):
        connection = server.connect("SET work_mem = '32MB'")
        query = "SELECT count(*) FROM (SELECT sum(i) FROM {} GROUP BY " + keys + ") s"
        connection.rows(query.format(numbers(10)))
        before = peak_resident_kb(connection)
        assert connection.value(query.format(numbers(5_000_000))) == "5000000"
        assert peak_resident_kb(connection) - before < (32 * 1.1 + 4) * 1024


def peak_resident_kb(connection: Connection) -> int:
    with open(f"/proc/{connection.pid}/status", encoding="ascii") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM:"))
