#!/usr/bin/env python3
"""A cancel or a terminated process, at a chosen row: the usual error, and no file left behind."""
import unittest

from servers import EVENTS, PARALLEL, ServerTest, wait_until
from wire import Connection, ServerError

QUERY_CANCELED = "57014"
ADMIN_SHUTDOWN = "57P01"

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
    "while emitting":
        "SELECT visitor FROM events GROUP BY 1 HAVING pause_if(count(DISTINCT kind) > 0)",
}


class Interrupts(ServerTest):
    host: str
    control: Connection

    @classmethod
    def setUpClass(cls) -> None:
        cls.host = cls.start_server("interrupts", "work_mem=64kB", "groupvalues.debug_force=on",
                                    "jit=off")
        cls.control = cls.connect(cls.host, "CREATE EXTENSION groupvalues", EVENTS, PAUSE,
                                  "SELECT pg_advisory_lock(1)")

    def has_temporary_files(self) -> bool:
        return bool(self.control.rows("SELECT pg_ls_dir('base/pgsql_tmp', true, false)"))

    def start_until_paused(self, connection: Connection, query: str) -> int:
        """Returns a process that is waiting, with spill files open."""
        waiting = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        wait_until(lambda: not self.control.rows(waiting))
        connection.send(query)
        wait_until(lambda: self.control.rows(waiting) and self.has_temporary_files())
        return int(self.control.value(waiting + " LIMIT 1"))

    def assert_fails_cleanly(self, connection: Connection, sqlstate: str) -> None:
        with self.assertRaises(ServerError) as caught:
            connection.receive()
        self.assertEqual(caught.exception.sqlstate, sqlstate)
        self.assertFalse(self.has_temporary_files())
        self.assertEqual(connection.notices, [])
        self.assert_same(connection, "SELECT kind, count(DISTINCT visitor) FROM events GROUP BY 1")

    def test_cancel(self) -> None:
        for mode, settings in (("serial", "SET max_parallel_workers_per_gather = 0"),
                               ("parallel", PARALLEL)):
            for phase, query in PAUSED_QUERIES.items():
                with self.subTest(f"{mode}, {phase}"):
                    connection = self.connect(self.host, settings)
                    self.start_until_paused(connection, query)
                    self.control.rows(f"SELECT pg_cancel_backend({connection.pid})")
                    self.assert_fails_cleanly(connection, QUERY_CANCELED)

    def test_statement_timeout(self) -> None:
        for settings in ("SET max_parallel_workers_per_gather = 0", PARALLEL):
            for phase, query in PAUSED_QUERIES.items():
                with self.subTest(f"{settings}, {phase}"):
                    connection = self.connect(self.host, settings)
                    connection.send(f"SET LOCAL statement_timeout = '100ms'; {query}")
                    self.assert_fails_cleanly(connection, QUERY_CANCELED)

    def test_terminated_worker(self) -> None:
        for phase, query in PAUSED_QUERIES.items():
            with self.subTest(phase):
                connection = self.connect(self.host, PARALLEL,
                                          "SET parallel_leader_participation = off")
                worker = self.start_until_paused(connection, query)
                self.assertNotEqual(worker, connection.pid)
                self.control.rows(f"SELECT pg_terminate_backend({worker})")
                self.assert_fails_cleanly(connection, ADMIN_SHUTDOWN)

    def test_terminated_leader(self) -> None:
        for phase, query in PAUSED_QUERIES.items():
            with self.subTest(phase):
                connection = self.connect(self.host, PARALLEL)
                self.start_until_paused(connection, query)
                self.control.rows(f"SELECT pg_terminate_backend({connection.pid})")
                self.assertRaises(ConnectionError, connection.receive)
                wait_until(lambda: not self.has_temporary_files())
                self.assertEqual(self.control.value("SELECT 1"), "1",
                                 "the server has not restarted")

    def test_spill_files_are_logged(self) -> None:
        connection = self.connect(self.host, "SET log_temp_files = 0",
                                  "SET client_min_messages = log",
                                  "SET max_parallel_workers_per_gather = 0")
        connection.rows("SELECT count(DISTINCT visitor) FROM events")
        self.assertTrue(any(notice["M"].startswith("temporary file")
                            for notice in connection.notices))


if __name__ == "__main__":
    unittest.main()
