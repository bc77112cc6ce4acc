"""A base for tests that start servers of their own, under scripts/with-server."""
import os
import subprocess
import time
import unittest
from collections.abc import Callable

import plans
from plans import Node
from wire import Connection

_SERVER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "scripts", "server")

EVENTS = """
    CREATE TABLE events AS
    SELECT i AS id, i % 7 AS kind, 'user ' || i * 7919 % 20011 AS visitor,
           round(i / 7.0, 2) AS amount
    FROM generate_series(1, 30000) i;
    ANALYZE events
"""
PARALLEL = """
    SET max_parallel_workers_per_gather = 2; SET parallel_setup_cost = 0;
    SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0
"""


def wait_until(condition: Callable[[], object]) -> None:
    """Polls for what must happen in the end.  The limit only turns a hang into a failure."""
    for _ in range(12000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError("the server never reached the expected state")


class ServerTest(unittest.TestCase):
    @classmethod
    def start_server(cls, name: str, *settings: str, standby_of: str | None = None) -> str:
        """Returns its host.  It is stopped after the last test of the class."""
        environment = {**os.environ, "PGHOST": standby_of} if standby_of else None
        host = subprocess.check_output([_SERVER, "standby"
                                        if standby_of else "create", name, *settings],
                                       env=environment, text=True).strip()
        cls.addClassCleanup(subprocess.check_call, [_SERVER, "stop", name])
        return host

    @classmethod
    def connect(cls, host: str, *statements: str, user: str = "") -> Connection:
        connection = Connection(host, user)
        cls.addClassCleanup(connection.close)
        for statement in statements:
            connection.rows(statement)
        return connection

    def assert_same(self, connection: Connection, query: str) -> list[Node]:
        """Compares the rows with the server's own, and returns the nodes of ours that ran."""
        connection.rows("SET groupvalues.enabled = off")
        expected = sorted(connection.raw_rows(query))
        connection.rows("SET groupvalues.enabled = on")
        self.assertTrue(sorted(connection.raw_rows(query)) == expected, f"rows differ: {query}")
        nodes = plans.our_nodes(connection.plan(query, analyze=True))
        self.assertTrue(nodes, f"the node is not used: {query}")
        return nodes
