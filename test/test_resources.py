"""Memory and temporary disk, against what the server itself takes for the same query."""
import re
from collections.abc import Iterator

import pytest

from client import Connection, Row
from servers import PARALLEL, SERIAL, Server, Servers

BUDGET_KB = 4096
SMALL_BUDGET_KB = 1024
LAST_BLOCKS_KB = 128  # each partition ends in a block that is partly empty
SETTINGS = f"""
    LOAD 'groupvalues'; SET groupvalues.debug_force = on; SET jit = off;
    SET work_mem = '{BUDGET_KB // 2}kB'; SET hash_mem_multiplier = 2
"""
SMALL = f"SET work_mem = '{SMALL_BUDGET_KB // 2}kB'"
UNINDEXED = SERIAL + "; SET enable_indexscan = off"
HASHED = UNINDEXED + "; SET enable_sort = off"
SORTED = SERIAL + "; SET enable_hashagg = off"

OBJECTS = """
    CREATE TABLE numbers (id int PRIMARY KEY, k int);
    INSERT INTO numbers SELECT i, i % 3000 FROM generate_series(1, 30000) i;

    CREATE FUNCTION filler(n int) RETURNS text IMMUTABLE PARALLEL SAFE LANGUAGE sql
        RETURN repeat(repeat('x', 100), n / 100);
    CREATE FUNCTION swell(s text, n int) RETURNS text IMMUTABLE LANGUAGE sql
        RETURN CASE WHEN length(s) >= n THEN s ELSE filler(n) END;
    CREATE AGGREGATE swollen(int) (sfunc = swell, stype = text, initcond = '');
    CREATE AGGREGATE gathered(anycompatible) (sfunc = array_append, stype = anycompatiblearray);

    CREATE TABLE documents (id int PRIMARY KEY, body text);
    INSERT INTO documents SELECT i, i || filler(100000) FROM generate_series(1, 300) i;

    CREATE TABLE facts AS
    SELECT i AS id, md5(i::text) AS a, md5((i % 9000)::text) AS b, i % 365 AS c, i % 7 AS d,
           repeat(md5((i % 30000)::text), 5) AS long, (i % 100)::int2 AS small,
           CASE WHEN i % 50 = 0 THEN i::int8 END AS rare
    FROM generate_series(1, 40000) i;

    CREATE TABLE packed AS
    SELECT i AS id, i / 4 AS k, i % 7 AS d, repeat(md5(i::text), 70) AS body
    FROM generate_series(1, 12000) i;
"""


@pytest.fixture(scope="module")
def server(module_servers: Servers) -> Server:
    server = module_servers.create("autovacuum=off")
    server.connect(OBJECTS, "VACUUM ANALYZE")
    return server


def total(query: str) -> str:
    """Reads every value, and holds none."""
    return f"SELECT count(*), sum(hashtext(g::text)) FROM ({query}) g"


def peak_private_kb(connection: Connection) -> int:
    """Mapped files and shared memory only ever grow, so they are taken off as they are now."""
    with open(f"/proc/{connection.pid}/status", encoding="ascii") as status:
        kb = {name: int(size) for name, size in re.findall(r"(\w+):\s+(\d+) kB", status.read())}
    return kb["VmHWM"] - kb["RssFile"] - kb["RssShmem"]


def memory_cases() -> Iterator[tuple[str, str]]:
    for plan in (HASHED, SORTED):
        for size in (20_000, 400_000):
            rows = f"numbers WHERE id <= {30_000_000 // size}"
            yield plan, f"SELECT length(swollen({size})) FROM {rows} GROUP BY id"
            yield plan, f"SELECT length(max(id || filler({size}))) FROM {rows} GROUP BY id"
        # Nothing that came before tells of the large states.
        yield plan, """SELECT length(swollen(CASE WHEN id > 2900 THEN 300000 END)), count(*)
                       FROM numbers WHERE id <= 3000 GROUP BY id"""
        for count in (3, 12):
            states = ", ".join(f"length(swollen({50_000 + n}))" for n in range(count))
            yield plan, f"SELECT {states} FROM numbers WHERE id <= {600 // count} GROUP BY id"
        yield plan, "SELECT length(string_agg(body, ',')), count(*) FROM documents GROUP BY id"
        yield plan, """SELECT cardinality(gathered(id || filler(30000))), count(*)
                       FROM numbers WHERE id <= 1000 GROUP BY id"""
        yield plan, """SELECT sum(v) > 0 FROM numbers, (VALUES (1e100000), (1e-9000)) x (v)
                       WHERE id <= 150 GROUP BY id"""

    # Every group is admitted while it is small, and grows afterwards.
    yield HASHED, "SELECT length(string_agg(filler(1000), '')) FROM numbers GROUP BY k"
    yield HASHED, """SELECT length(swollen(300000)) FROM numbers WHERE id <= 4
                     GROUP BY GROUPING SETS (id, k, (id, k), id + 1, id + 2, id + 3, id + 4)"""

    # The same where the server sorts, and so holds one group at a time.
    late = "CASE WHEN id > 27000 THEN {} END"
    for state in (f"length(max(coalesce({late.format('id || filler(20000)')}, '')))",
                  f"length(min({late.format('filler(20000)::bpchar')}))",
                  f"max(coalesce({late.format('id + 1e-16000')}, 1)) > 0",
                  f"sum(coalesce({late.format('1e-9000')}, 1)) > 0"):
        yield UNINDEXED, f"SELECT {state}, count(DISTINCT id % 2) FROM numbers GROUP BY k"
    yield UNINDEXED, f"""SELECT length(max({late.format('filler(20000)')})), count(DISTINCT id % 2)
                         FROM numbers GROUP BY ROLLUP (k, id % 2)"""
    yield UNINDEXED, """
        SELECT stddev(n::numeric(9)) FILTER (WHERE n > 20000),
               var_pop(n::numeric(8)) FILTER (WHERE n > 20000),
               count(DISTINCT n) FILTER (WHERE n = 1)
        FROM (SELECT generate_series(1, 40000) AS n) s GROUP BY n % 20000"""

    # The output's copies of states and sort keys.
    for size, limit in ((30_000, 10), (30_000, 900), (3000, 9000)):
        yield UNINDEXED, f"""SELECT length(m) FROM (
            SELECT max(id || filler({size})) AS m FROM numbers WHERE id <= {30_000_000 // size}
            GROUP BY id ORDER BY 1 LIMIT {limit}) s"""
    yield HASHED, """SELECT k FROM numbers WHERE k < 300 AND id < 6000 GROUP BY k
                     HAVING max(CASE WHEN id > 3000 THEN 'y' || filler(80000) ELSE 'x' END) <> ''"""


@pytest.mark.parametrize("plan, query", list(memory_cases()), ids=lambda text: " ".join(
    {HASHED: "hashed", SORTED: "sorted", UNINDEXED: "any"}.get(text, text).split())[:70])
def test_memory_is_at_most_the_servers_and_one_budget(server: Server, plan: str,
                                                      query: str) -> None:
    answers, peaks = [], []
    for enabled in ("off", "on"):
        with server.connect(SETTINGS, plan, f"SET groupvalues.enabled = {enabled}") as connection:
            answers.append(connection.rows(total(query)))
            peaks.append(peak_private_kb(connection))
            assert connection.plan(query).uses_node == (enabled == "on")
    assert answers[1] == answers[0]
    assert peaks[1] <= peaks[0] + BUDGET_KB


SUMS = ", ".join(f"sum(small + {n})" for n in range(40))
RARE = ", ".join(f"rare + {n} AS r{n}" for n in range(30))
DISK_CASES = {
    "long argument": "SELECT max(body || '') FROM packed GROUP BY id",
    "short at first": "SELECT max(left(body, CASE WHEN id < 9000 THEN 9 ELSE 9999 END)) "
                      "FROM packed GROUP BY id",
    "long distinct": "SELECT count(DISTINCT body || '') FROM packed GROUP BY k",
    "many arguments": f"SELECT {SUMS} FROM facts GROUP BY id",
    "mostly null": f"SELECT DISTINCT id, {RARE} FROM facts",
    "cube": "SELECT sum(id) FROM facts GROUP BY CUBE (a, b, d)",
    "rollup of long keys": "SELECT count(*) FROM facts GROUP BY ROLLUP (long, c, d)",
    "rollup of long arguments": "SELECT max(body || '') FROM packed GROUP BY ROLLUP (k, d)",
    "distinct under long keys": "SELECT count(DISTINCT c) FROM facts GROUP BY long",
    "several distincts": "SELECT count(DISTINCT a), count(DISTINCT id), count(DISTINCT c) "
                         "FROM facts GROUP BY left(long, 1) || filler(100)",
}
THREE = "count(DISTINCT c), count(DISTINCT id), sum(DISTINCT small) FILTER (WHERE d > 1)"
EXCHANGE_CASES = {
    "long keys that nearly fit": "SELECT count(DISTINCT id), sum(c) FROM facts "
                                 "GROUP BY id % 2500 || filler(200)",
    "three distincts, many groups": f"SELECT {THREE} FROM facts GROUP BY long",
    "three distincts, groups that nearly fit": f"SELECT {THREE} FROM facts "
                                               "GROUP BY id % 2500 || filler(200)",
    "three distincts, few groups in runs": f"SELECT {THREE} FROM facts "
                                           "GROUP BY id / 30 / 9 || filler(200)",
    "one distinct, a large group": "SELECT count(DISTINCT a) FROM facts "
                                   "GROUP BY CASE WHEN d > 0 THEN filler(200) ELSE long END",
    "three distincts, a large group": f"SELECT {THREE} FROM facts "
                                      "GROUP BY CASE WHEN d > 0 THEN filler(200) ELSE long END",
    "distinct in a rollup": "SELECT count(DISTINCT c) FROM facts GROUP BY ROLLUP (long, d)",
    "ordered, a large group": "SELECT md5(mode() WITHIN GROUP (ORDER BY long)) FROM facts "
                              "GROUP BY CASE WHEN d > 0 THEN 0 ELSE id % 500 END",
    "more groups than fit": "SELECT count(*) FROM facts GROUP BY long || a",
}
PARALLEL_DISK_CASES = {**DISK_CASES, **EXCHANGE_CASES}


def files_kb(messages: str) -> list[int]:
    return [int(size) // 1024 for size in re.findall(r"temporary file: .* size (\d+)", messages)]


def stock_answer_and_limit_kb(server: Server, query: str) -> tuple[list[Row], int]:
    """Its largest file is no more than the peak of all its files together."""
    with server.connect(SETTINGS, SMALL, SERIAL, "SET groupvalues.enabled = off",
                        "SET log_temp_files = 0; SET client_min_messages = log") as stock:
        answer = stock.rows(query)
        largest = max(files_kb("\n".join(notice.message for notice in stock.notices)))
    return answer, largest * 6 // 5 + LAST_BLOCKS_KB


@pytest.mark.parametrize("name", DISK_CASES)
def test_disk_is_little_more_than_the_servers(server: Server, name: str) -> None:
    query = total(DISK_CASES[name])
    expected, limit = stock_answer_and_limit_kb(server, query)
    with server.connect(SETTINGS, SMALL, SERIAL, f"SET temp_file_limit = {limit}") as ours:
        assert ours.rows(query) == expected
        assert ours.plan(query, analyze=True).ours[-1]["Disk Usage"] > 0


@pytest.mark.parametrize("workers", (0, 2))
@pytest.mark.parametrize("name", PARALLEL_DISK_CASES)
def test_all_processes_together_keep_to_that(server: Server, name: str, workers: int) -> None:
    """temp_file_limit sees only a process's open files, so the log's sizes are added up."""
    query = total(PARALLEL_DISK_CASES[name])
    expected, limit = stock_answer_and_limit_kb(server, query)
    with server.connect(SETTINGS, SMALL, PARALLEL, f"SET max_parallel_workers = {workers}",
                        f"SET temp_file_limit = {limit}; SET log_temp_files = 0") as ours:
        logged = len(server.log())
        assert ours.rows(query) == expected
        written = sum(files_kb(server.log()[logged:]))
        # Each worker also sends the groups that it has held in memory.
        assert written <= limit + workers * SMALL_BUDGET_KB
        if name in EXCHANGE_CASES:
            assert written > 0 and ours.plan(query).ours[-1]["Parallel Aware"]
