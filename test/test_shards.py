#!/usr/bin/env python3
"""A partitioned table over postgres_fdw: a coordinator and two shards."""
import unittest

import plans
from servers import EVENTS, ServerTest
from wire import Connection

# A shard's log is the only witness of how it ran a remote query.
LOG_PLANS = ("shared_preload_libraries=auto_explain", "auto_explain.log_min_duration=0")


class Shards(ServerTest):
    shards: list[str]
    coordinator: Connection

    @classmethod
    def setUpClass(cls) -> None:
        cls.shards = [cls.start_server(f"shard{i}", *LOG_PLANS) for i in range(2)]
        cls.coordinator = cls.connect(
            cls.start_server("coordinator"), "CREATE EXTENSION groupvalues",
            "CREATE EXTENSION postgres_fdw", EVENTS,
            "CREATE TABLE sharded (LIKE events) PARTITION BY HASH (visitor)")
        for i, host in enumerate(cls.shards):
            cls.connect(host, "CREATE EXTENSION groupvalues",
                        "CREATE TABLE events (id int, kind int, visitor text, amount numeric)")
            cls.coordinator.rows(f"""
                CREATE SERVER shard{i} FOREIGN DATA WRAPPER postgres_fdw OPTIONS
                    (host '{host}', dbname 'postgres', async_capable 'on',
                     batch_size '5000', fetch_size '5000');
                CREATE USER MAPPING FOR CURRENT_USER SERVER shard{i};
                CREATE FOREIGN TABLE sharded{i} PARTITION OF sharded
                    FOR VALUES WITH (MODULUS 2, REMAINDER {i})
                    SERVER shard{i} OPTIONS (table_name 'events')""")
        cls.coordinator.rows("INSERT INTO sharded SELECT * FROM events")
        for host in cls.shards:
            cls.connect(host, "ANALYZE events")
        cls.coordinator.rows("ANALYZE sharded; SET enable_partitionwise_aggregate = on")

    def runs_on_shards(self) -> list[int]:
        counts = []
        for host in self.shards:
            with open(f"{host}/log", encoding="utf-8") as log:
                counts.append(log.read().count("GroupValuesAgg"))
        return counts

    def assert_matches_one_table(self, query: str) -> None:
        self.coordinator.rows("SET groupvalues.enabled = off")
        expected = sorted(self.coordinator.rows(query.format("events")))
        self.coordinator.rows("SET groupvalues.enabled = on")
        self.assertTrue(sorted(self.coordinator.rows(query.format("sharded"))) == expected)

    def test_grouping_by_the_shard_key_runs_on_each_shard(self) -> None:
        for aggregates in ("count(*), avg(amount)", "count(DISTINCT kind)"):
            with self.subTest(aggregates):
                query = f"SELECT visitor, {aggregates} FROM {{}} GROUP BY visitor"
                before = self.runs_on_shards()
                self.assert_matches_one_table(query)
                self.assertEqual(self.runs_on_shards(), [count + 1 for count in before])
                self.assertFalse(plans.our_nodes(self.coordinator.plan(query.format("sharded"))))

    def test_other_groupings_run_on_the_coordinator(self) -> None:
        # For DISTINCT the planner may otherwise prefer to have the shards sort.
        self.coordinator.rows("SET groupvalues.debug_force = on")
        self.addCleanup(self.coordinator.rows, "RESET groupvalues.debug_force")
        for query in ("SELECT kind, count(*), avg(amount) FROM {} GROUP BY kind",
                      "SELECT kind, count(DISTINCT visitor) FROM {} GROUP BY kind"):
            with self.subTest(query):
                self.assert_matches_one_table(query)
                self.assertTrue(plans.our_nodes(self.coordinator.plan(query.format("sharded"))))


if __name__ == "__main__":
    unittest.main()
