#!/usr/bin/env python3
"""A hot standby, which may write temporary files but no pages, and trusts no all-visible flag."""
import unittest

from servers import EVENTS, PARALLEL, ServerTest, wait_until
from wire import Connection

REPORT = "SELECT visitor, count(*), sum(amount) FROM events GROUP BY visitor"


class Standby(ServerTest):
    primary: Connection
    host: str

    @classmethod
    def setUpClass(cls) -> None:
        primary_host = cls.start_server("primary")
        cls.primary = cls.connect(primary_host, "CREATE EXTENSION groupvalues", EVENTS)
        cls.host = cls.start_server("standby", "hot_standby_feedback=on", standby_of=primary_host)

    def replay(self, standby: Connection) -> None:
        position = self.primary.value("SELECT pg_current_wal_flush_lsn()")
        wait_until(lambda: standby.value(f"SELECT pg_last_wal_replay_lsn() >= '{position}'") == "t")

    def test_is_accelerated_without_loading_anything(self) -> None:
        (node,) = self.assert_same(self.connect(self.host), REPORT)
        self.assertEqual(node["Source"], "heap pages")

    def test_spills(self) -> None:
        standby = self.connect(self.host, "SET work_mem = '64kB'", "SET enable_sort = off")
        (node,) = self.assert_same(standby, REPORT)
        self.assertGreater(node["Disk Usage"], 0)

    def test_runs_in_parallel(self) -> None:
        standby = self.connect(self.host, PARALLEL, "SET groupvalues.debug_force = on")
        nodes = self.assert_same(standby,
                                 "SELECT kind, count(DISTINCT visitor) FROM events GROUP BY kind")
        self.assertTrue(any(node["Parallel Aware"] for node in nodes))

    def test_keeps_its_snapshot_while_changes_are_replayed(self) -> None:
        standby = self.connect(self.host, "BEGIN ISOLATION LEVEL REPEATABLE READ")
        before = sorted(standby.rows(REPORT))
        self.primary.rows("INSERT INTO events SELECT * FROM events WHERE kind = 3")
        # The new pages become all-visible, though not to the older snapshot.
        self.primary.rows("VACUUM (TRUNCATE false) events")
        self.primary.rows("CREATE TABLE flushed ()")
        self.replay(standby)
        self.assertTrue(sorted(standby.rows(REPORT)) == before)
        standby.rows("COMMIT")
        self.assertTrue(sorted(standby.rows(REPORT)) == sorted(self.primary.rows(REPORT)) != before)
        self.assert_same(standby, REPORT)


if __name__ == "__main__":
    unittest.main()
