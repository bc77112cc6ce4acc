"""Runs random queries with the extension off and on, and compares the outcomes.

It works in a scratch database on the server that PGHOST, PGPORT and PGUSER
name.  Each seed makes its own tables and queries, so any one can be run alone.
"""
import argparse
import os
import random
import sys
from collections import Counter
from dataclasses import dataclass, field

import psycopg

from client import Connection, Row, connect
from generator.datatypes import DEFINITIONS
from generator.queries import Query, random_query
from generator.tables import random_table
from runner.plans import Node, Plan, is_ours

QUERIES_PER_SEED = 100
BASE_SETTINGS = (
    "jit = off", "synchronize_seqscans = off", "max_parallel_workers_per_gather = 0",
    "parallel_setup_cost = 0", "parallel_tuple_cost = 0", "min_parallel_table_scan_size = 0",
    "min_parallel_index_scan_size = 0", "plan_cache_mode = force_generic_plan",
    "statement_timeout = '5min'",
)


@dataclass
class Outcome:
    rows: list[Row] = field(default_factory=list)
    error: psycopg.Error | None = None
    plan: Plan | None = None

    def __str__(self) -> str:
        return str(self.error) if self.error else f"{len(self.rows)} rows"


def shape(plan: Node) -> object:
    """What decides which rows reach each aggregation, and in which order."""
    label: tuple[object, ...]
    if is_ours(plan) or plan["Node Type"] == "Aggregate":
        streams = plan.get("Strategy") == "Sorted" or plan.get("Key Store") == "clustered"
        sorts_again = any("Sort Key" in keys for keys in plan.get("Grouping Sets", ())
                          if isinstance(keys, dict))
        label = ("Aggregate", streams, sorts_again, plan.get("Partial Mode", "Simple"))
    else:
        label = tuple(plan.get(field) for field in
                      ("Node Type", "Join Type", "Alias", "Index Name", "Scan Direction"))
    return label, [shape(child) for child in plan.get("Plans", ())]


def preamble(query: Query) -> list[str]:
    return ["RESET ALL", *(f"SET {setting}" for setting in (*BASE_SETTINGS, *query.settings))]


def statements(query: Query) -> tuple[list[str], str]:
    """What prepares the query, and what runs it."""
    if query.prepared:
        return ["DEALLOCATE ALL", f"PREPARE q (int4) AS {query.sql()}"], "EXECUTE q (3)"
    return [], query.sql()


class Comparison:
    """One query, run both ways."""

    def __init__(self, connection: Connection, query: Query, analyze: bool = False) -> None:
        self.connection, self.query = connection, query
        connection.rows(";".join(preamble(query)))
        self.stock = self._run("off")
        self.ours = self._run("on")
        self.ours.plan = self._plan("on", analyze and not self.ours.error)
        self.verdict = self._judge()

    def _run(self, enabled: str) -> Outcome:
        prepare, execute = statements(self.query)
        script = ";".join([f"SET groupvalues.enabled = {enabled}", *prepare, execute])
        try:
            rows = self.connection.rows(script)
        except psycopg.Error as error:
            return Outcome(error=error)
        return Outcome(rows=rows if self.query.ordered else sorted(rows, key=repr))

    def _plan(self, enabled: str, analyze: bool = False) -> Plan | None:
        self.connection.rows(f"SET groupvalues.enabled = {enabled}")
        try:
            return self.connection.plan(statements(self.query)[1], analyze)
        except psycopg.Error as error:
            if str(error.sqlstate).startswith("XX"):
                self.ours = Outcome(error=error)
            return None

    def _judge(self) -> str:
        stock, ours = self.stock, self.ours
        if stock.error and str(stock.error.sqlstate)[:2] in ("42", "XX"):
            return "invalid"
        if stock.error and ours.error:
            states = {stock.error.sqlstate, ours.error.sqlstate}
            return "same error" if len(states) == 1 or states <= self.query.raises else "mismatch"
        error = stock.error or ours.error
        if not error and stock.rows == ours.rows:
            return "same rows"
        # Another plan may evaluate other rows, or feed the same rows in another order.
        plan_matters = error.sqlstate in self.query.raises if error else not self.query.order_free
        stock.plan = self._plan("off")
        if plan_matters and stock.plan and ours.plan:
            if shape(stock.plan.nodes[0]) != shape(ours.plan.nodes[0]):
                return "plans not comparable"
        return "mismatch"


def shrink(comparison: Comparison) -> Comparison:
    for simpler in comparison.query.simplifications():
        attempt = Comparison(comparison.connection, simpler)
        if attempt.verdict == "mismatch":
            return shrink(attempt)
    return comparison


def print_reproducer(seed: int, query: Query, headline: object) -> None:
    prepare, execute = statements(query)
    tables = {table.name: table.statements for table in query.tables}
    script = ["LOAD 'groupvalues'", *DEFINITIONS, *sum(tables.values(), []),
              "; ".join(preamble(query)), *prepare,
              "SET groupvalues.enabled = off", execute, "SET groupvalues.enabled = on", execute]
    print(f"-- seed {seed}: {headline}", *(statement + ";" for statement in script), sep="\n",
          flush=True)


def report_mismatch(seed: int, comparison: Comparison) -> None:
    stock, ours = comparison.stock, comparison.ours
    print_reproducer(seed, comparison.query, f"{ours} instead of {stock}")
    if not stock.error and not ours.error:
        for label, one, other in (("missing", stock, ours), ("extra", ours, stock)):
            for row in list(Counter(one.rows) - Counter(other.rows))[:3]:
                print(f"-- {label}: {str(row)[:300]}", flush=True)


def features(plan: Plan | None) -> set[str]:
    """What the node did in this plan."""
    found = set()
    for node in plan.ours if plan else ():
        found |= {"node used", f"source: {node.get('Source')}"}
        found |= {f"store: {store.strip()}" for store in node.get("Key Store", "").split(",")}
        found |= {label for label, present in (
            ("partial", node.get("Partial Mode") == "Partial"),
            ("exchange", node["Parallel Aware"]),
            ("top-N", "Top-N" in node), ("grouping sets", "Grouping Sets" in node),
            ("spilled (of a sample)", node.get("Disk Usage"))) if present}
    return found


def run_seed(connection: Connection, seed: int, count: int, tally: Counter[str]) -> None:
    rng = random.Random(seed)
    tables = [random_table(rng, name) for name in ("t", "u")]
    connection.rows("RESET ALL; DROP TABLE IF EXISTS t, u CASCADE")
    for table in tables:
        for statement in table.statements:
            connection.rows(statement)
    for number in range(count):
        query = random_query(rng, tables)
        try:
            comparison = Comparison(connection, query, analyze=number % 10 == 0)
            if comparison.verdict == "mismatch":
                report_mismatch(seed, shrink(comparison))
        except psycopg.OperationalError as error:
            print_reproducer(seed, query, error)
            raise
        tally.update(["queries", comparison.verdict, *features(comparison.ours.plan)])
        # A leak of a file, a pin or a snapshot shows as a warning.
        warnings = [notice.message for notice in connection.notices if notice.severity == "WARNING"]
        connection.notices.clear()
        if warnings:
            tally["mismatch"] += 1
            print_reproducer(seed, query, warnings[0])


def fuzz(first_seed: int, queries: int, most_mismatches: int = 5) -> Counter[str]:
    """Returns how many queries had each verdict and each feature."""
    database = f"groupvalues_fuzz_{os.getpid()}"
    admin = connect()
    admin.rows(f"CREATE DATABASE {database} TEMPLATE template0 ENCODING 'UTF8'")
    connection = connect(dbname=database)
    for statement in ("LOAD 'groupvalues'", *DEFINITIONS):
        connection.rows(statement)
    tally: Counter[str] = Counter()
    seed = first_seed
    while tally["queries"] < queries and tally["mismatch"] < most_mismatches:
        run_seed(connection, seed, min(QUERIES_PER_SEED, queries - tally["queries"]), tally)
        seed += 1
    connection.close()
    admin.rows(f"DROP DATABASE {database} WITH (FORCE)")
    admin.close()
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the first seed (default: %(default)s)")
    parser.add_argument("--queries", type=int, default=20000,
                        help="how many to run (default: %(default)s)")
    arguments = parser.parse_args()
    tally = fuzz(arguments.seed, arguments.queries)
    for label, count in sorted(tally.items()):
        print(f"-- {count:8} {count / tally['queries']:6.1%}  {label}")
    return 1 if tally["mismatch"] else 0


if __name__ == "__main__":
    sys.exit(main())
