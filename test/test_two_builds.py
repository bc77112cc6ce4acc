"""New files under an open connection: it keeps its library, and its workers load the new one."""
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import psycopg
import pytest

import builds
from client import Connection
from servers import EVENTS, PARALLEL, Server, Servers, assert_same

BUILDS: dict[str, Callable[[], AbstractContextManager[None]]] = {
    "this": nullcontext, "rehashed": builds.rehashed, "1.0.0": builds.released}

# Each query, and the field that shows how its workers take part.
QUERIES = {
    "exchange": ("SELECT repeat(visitor, 4), count(DISTINCT kind) FROM events GROUP BY 1",
                 "Parallel Aware", True),
    "partial": ("SELECT kind, count(*), sum(amount) FROM events GROUP BY kind",
                "Partial Mode", "Partial"),
}


@pytest.fixture(scope="module")
def server(module_servers: Servers) -> Server:
    server = module_servers.create()
    server.connect(EVENTS)
    return server


def connect(server: Server) -> Connection:
    """With the leader's help, a query could end before any worker has started."""
    return server.connect("LOAD 'groupvalues'", "SET groupvalues.debug_force = on", PARALLEL,
                          "SET parallel_leader_participation = off")


def assert_runs_in_workers(connection: Connection, shape: str) -> None:
    query, field, value = QUERIES[shape]
    assert any(node.get(field) == value for node in assert_same(connection, query))


@pytest.mark.parametrize("leader, workers", [
    ("this", "rehashed"), ("1.0.0", "this"), ("this", "1.0.0")])
def test_says_to_reconnect(server: Server, leader: str, workers: str) -> None:
    with BUILDS[leader]():
        connection = connect(server)
        for shape in QUERIES:
            assert_runs_in_workers(connection, shape)

    with BUILDS[workers]():
        for shape, (query, _, _) in QUERIES.items():
            with pytest.raises(psycopg.Error, match="(?i)reconnect"):
                connection.rows(query)
            assert_runs_in_workers(connect(server), shape)

        connection.rows("SET max_parallel_workers_per_gather = 0")
        for query, _, _ in QUERIES.values():
            assert_same(connection, query)


def test_the_same_build_may_be_installed_again(server: Server) -> None:
    with builds.rehashed():
        connection = connect(server)
    with builds.rehashed():
        for shape in QUERIES:
            assert_runs_in_workers(connection, shape)
