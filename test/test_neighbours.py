#!/usr/bin/env python3
"""Living with other extensions.  A test is skipped where its extension is not installed."""
import unittest

import plans
from servers import EVENTS, PARALLEL, ServerTest
from wire import Connection

REPORT = "SELECT kind, count(DISTINCT visitor), sum(amount * 2) FROM events WHERE id > 9 GROUP BY 1"


class LoadedFirst(ServerTest):
    libraries = "groupvalues,pg_stat_statements,auto_explain"
    host: str

    @classmethod
    def setUpClass(cls) -> None:
        cls.host = cls.start_server(cls.__name__, f"shared_preload_libraries={cls.libraries}",
                                    "pg_stat_statements.track_planning=on",
                                    "groupvalues.debug_force=on")
        cls.connect(cls.host, "CREATE EXTENSION groupvalues", EVENTS)

    def connect_with(self, extension: str) -> Connection:
        connection = self.connect(self.host)
        if not connection.rows(f"SELECT FROM pg_available_extensions WHERE name = '{extension}'"):
            self.skipTest(f"{extension} is not installed")
        connection.rows(f"CREATE EXTENSION {extension}")
        return connection

    def test_pg_stat_statements_counts_both_ways_as_one_query(self) -> None:
        connection = self.connect_with("pg_stat_statements")
        connection.rows("SELECT pg_stat_statements_reset()")
        self.assert_same(connection, REPORT)
        self.assertEqual(connection.rows("SELECT plans, calls, rows FROM pg_stat_statements "
                                         "WHERE query LIKE 'SELECT kind, count(DISTINCT%'"),
                         [("2", "2", "14")])

    def test_auto_explain_logs_the_node(self) -> None:
        connection = self.connect(
            self.host, "SET auto_explain.log_min_duration = 0",
            "SET auto_explain.log_level = notice",
            "SET auto_explain.log_analyze = on; SET auto_explain.log_verbose = on")
        for settings in ("", PARALLEL):
            connection.rows(f"{settings}; {REPORT}")
            self.assertRegex(connection.notices.pop()["M"],
                             r"(?s)GroupValuesAgg.*Peak Memory Usage")

    def test_jit(self) -> None:
        connection = self.connect(self.host, "SET jit = on; SET jit_above_cost = 0")
        if connection.value("SELECT pg_jit_available()") == "f":
            self.skipTest("the server has no JIT")
        self.assert_same(connection, """
            SELECT md5(visitor) < 'a', sum(id) + 1, cardinality(array_agg(id))
            FROM events WHERE gcd(id, 6) > 1 GROUP BY 1 HAVING count(*) % 9 >= 0""")
        connection.rows(PARALLEL)
        self.assert_same(connection, REPORT)

    def test_citext_keeps_its_own_equality(self) -> None:
        connection = self.connect_with("citext")
        connection.rows("""
            CREATE TABLE names AS
            SELECT kind, (CASE WHEN id % 2 = 0 THEN upper(visitor) ELSE visitor END)::citext AS name
            FROM events;
            SET enable_sort = off""")
        self.assert_same(connection, "SELECT name, max(name) FROM names GROUP BY name")
        self.assert_same(connection, "SELECT kind, count(DISTINCT name) FROM names "
                                     "WHERE name <> 'USER 7' GROUP BY kind")

    def test_hll(self) -> None:
        connection = self.connect_with("hll")
        query = "SELECT id % 300, #hll_add_agg(hll_hash_text(visitor)) FROM events GROUP BY 1"
        # Its functions are declared VOLATILE, which leaves it to the server until that is altered.
        if connection.value("SELECT provolatile FROM pg_proc "
                            "WHERE proname = 'hll_add_trans0'") == "v":
            self.assertFalse(plans.our_nodes(connection.plan(query)))
        for function in ("hll_add_trans0", "hll_union_internal", "hll_deserialize"):
            connection.rows(f"ALTER FUNCTION {function} IMMUTABLE")
        for settings in ("SET enable_sort = off", "SET work_mem = '1MB'", PARALLEL):
            connection.rows(settings)
            self.assert_same(connection, query)

    def test_tdigest(self) -> None:
        connection = self.connect_with("tdigest")
        query = "SELECT id % 300, tdigest_percentile(amount, 100, 0.9) FROM events GROUP BY 1"
        for settings in ("SET enable_sort = off", "SET work_mem = '256kB'"):
            connection.rows(settings)
            self.assert_same(connection, query)


class LoadedLast(LoadedFirst):
    libraries = "auto_explain,pg_stat_statements,groupvalues"


if __name__ == "__main__":
    unittest.main()
