#!/usr/bin/env python3
"""The staged rollout: installed but off, on for one role, on for all, and off again at once."""
import unittest

import plans
from servers import EVENTS, ServerTest, wait_until
from wire import Connection

REPORT = "SELECT kind, sum(amount) FROM events GROUP BY kind"


def is_accelerated(connection: Connection, statement: str = REPORT) -> bool:
    return bool(plans.our_nodes(connection.plan(statement)))


class Rollout(ServerTest):
    admin: Connection

    def set_for_all(self, value: str, *witnesses: Connection) -> None:
        self.admin.rows(f"ALTER SYSTEM SET groupvalues.enabled = {value}")
        self.admin.rows("SELECT pg_reload_conf()")
        for connection in (self.admin, *witnesses):
            wait_until(lambda: connection.value("SHOW groupvalues.enabled") == value)

    def test_stages(self) -> None:
        host = self.start_server("rollout", "shared_preload_libraries=pg_stat_statements")
        self.admin = self.connect(host, EVENTS, "CREATE EXTENSION pg_stat_statements",
                                  "CREATE ROLE pilot LOGIN; CREATE ROLE app LOGIN",
                                  "GRANT SELECT ON events TO PUBLIC")

        # ALTER SYSTEM knows the setting only once the library is loaded.
        self.admin.rows("LOAD 'groupvalues'")
        self.set_for_all("off")
        self.admin.rows("CREATE EXTENSION groupvalues")
        app = self.connect(host, f"PREPARE report AS {REPORT}", user="app")
        self.assertFalse(is_accelerated(app, "EXECUTE report"))

        self.admin.rows("ALTER ROLE pilot SET groupvalues.enabled = on")
        pilot = self.connect(host, user="pilot")
        self.assertTrue(is_accelerated(pilot))
        self.assertFalse(is_accelerated(app))

        # The same query has one row for each role, to be compared.
        self.admin.rows("SELECT pg_stat_statements_reset()")
        self.assertEqual(sorted(pilot.rows(REPORT)), sorted(app.rows(REPORT)))
        self.assertEqual(self.admin.rows("SELECT count(DISTINCT queryid), count(DISTINCT userid) "
                                         f"FROM pg_stat_statements WHERE query = '{REPORT}'"),
                         [("1", "2")])

        self.admin.rows("ALTER ROLE pilot RESET groupvalues.enabled")
        self.set_for_all("on", app)
        self.assertTrue(is_accelerated(app, "EXECUTE report"))

        self.set_for_all("off", app)
        self.assertFalse(is_accelerated(app, "EXECUTE report"))
        self.assertFalse(is_accelerated(self.connect(host, user="pilot")))


if __name__ == "__main__":
    unittest.main()
