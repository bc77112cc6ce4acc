"""Runs random statements with the extension off and on, and compares the outcomes.

Each seed makes its own tables and statements, so any one can be run alone.
A mismatch is shrunk, and printed as a script for psql.
"""
import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterator

import psycopg

from client import Connection, connect
from comparison import MISMATCH, Comparison
from generator.cases import KINDS, TIGHT_MEMORY, Case, Generator
from generator.datatypes import DEFINITIONS
from generator.firsts import Firsts
from generator.surroundings import ARGUMENT, OUTER_PARAMETER
from runner.plans import is_ours, is_sieve, walk

QUERIES_PER_SEED = 100
# How their names begin.
COUNTERS = ("Groups ", "Rows ", "Pages ", "Passes ", "States ", "Partial Flushes")
INDEX_PLANS = ("Index Scan", "Index Only Scan", "Nested Loop", "Merge Join")
KERNELS = {"ILIKE": "~~*", "regular expression": " ~ ", "regexp_replace": "regexp_replace(",
           "letter case": "lower(", "split_part": "split_part(", "jsonb path": "->>",
           "containment": "@>"}  # as EXPLAIN shows them
PREAMBLE = ("LOAD 'groupvalues'", *DEFINITIONS)


def shrink(comparison: Comparison) -> Comparison:
    # Each attempt at a statement that never ends would take long.
    if comparison.ours.sqlstate != psycopg.errors.QueryCanceled.sqlstate:
        for simpler in comparison.case.simplifications():
            attempt = Comparison(comparison.connection, simpler)
            if attempt.verdict == MISMATCH:
                return shrink(attempt)
    return comparison


def print_reproducer(seed: int, case: Case, headline: object) -> None:
    script = case.script()
    # psql sends what "\;" joins as one message, as the fuzzer does.
    run = script.run.replace("; ", "\\; ")
    if script.is_bound:
        run += f" \\bind {ARGUMENT} \\g\n" if "$1" in run else " \\bind \\g\n"
    tables = {table.name: table.statements for table in case.query.tables}
    statements = [*PREAMBLE, *sum(tables.values(), []), *script.setup,
                  "SET groupvalues.enabled = off", run, "SET groupvalues.enabled = on", run]
    print(f"-- seed {seed}: {headline}", *(statement + ";" for statement in statements), sep="\n",
          flush=True)


def report_mismatch(seed: int, comparison: Comparison) -> None:
    stock, ours = comparison.stock, comparison.ours
    print_reproducer(seed, comparison.case, f"{ours} instead of {stock}")
    if not stock.sqlstate and not ours.sqlstate:
        for label, one, other in (("missing", stock, ours), ("extra", ours, stock)):
            for row in list(Counter(one.rows) - Counter(other.rows))[:3]:
                print(f"-- {label}: {str(row)[:300]}", flush=True)


def input_features(comparison: Comparison) -> Iterator[str]:
    case = comparison.case
    yield from case.query.features
    if case.kind == "join":
        if case.surrounding.parameter == OUTER_PARAMETER:
            yield "rescanned join"
        if TIGHT_MEMORY in case.settings:
            yield "join in tight memory"
        if any("Worker Number" in node for node in comparison.nodes):
            yield "join in a worker"
            if any(node["Node Type"] == "Hash" and node["Parallel Aware"]
                   for plan in comparison.plans[1:] for node in plan.nodes):
                yield "Parallel Hash"


def index_features(comparison: Comparison) -> Iterator[str]:
    """The plans beneath a node that has read an index."""
    for plan in comparison.plans[1:]:
        for node in filter(is_ours, plan.nodes):
            below = node["Plans"][-1]
            if below["Node Type"] in INDEX_PLANS and node["Source"] != "child plan":
                yield f"through an index: {below['Node Type']}"


def nested_features(comparison: Comparison) -> Iterator[str]:
    """What the plan has between its aggregations and its tables."""
    for plan in comparison.plans[1:]:
        if any(map(is_sieve, plan.nodes)):
            yield "sieved scan"
        for node in plan.ours:
            below = node["Plans"][0]
            if node["Source"] == "child plan":
                continue
            if below["Node Type"] == "Sort" and node["Source"] == "batch join":
                yield "sorted join"
            for inner in walk(node):
                if inner["Node Type"] == "Subquery Scan":
                    yield "subquery scan"
                if "SubPlan" in inner.get("Filter", ""):
                    yield "hashed subquery" if "hashed" in inner["Filter"] else "other subquery"


def kernel_features(comparison: Comparison) -> Iterator[str]:
    """What the nodes that read batches have among their keys and filters."""
    for plan in comparison.plans[1:]:
        for node in plan.ours:
            if node["Source"] != "child plan":
                yield from (name for name, sign in KERNELS.items() if sign in str(node))


def features(comparison: Comparison) -> Iterator[str]:
    """What ran in the very statement that was compared."""
    case = comparison.case
    if comparison.nodes and case.kind in ("join", "nesting"):
        yield from (f"in batches: {feature}" for feature in nested_features(comparison))
    if comparison.nodes:
        yield from (f"kernel: {name}" for name in kernel_features(comparison))
    for node in comparison.nodes:
        yield from ("node ran", f"kind: {case.kind}", f"around: {case.surrounding.name}")
        yield f"source: {node['Source']}"
        if node["Source"] in ("child plan", "batch join"):
            yield from (f"{node['Source']}: {feature}" for feature in input_features(comparison))
        yield from (f"store: {store.strip()}" for store in node.get("Key Store", "").split(","))
        yield from (f"counter: {name}" for name, count in node.items()
                    if name.startswith(COUNTERS) and count)
        if node.get("Partial Mode", "Simple") != "Simple":
            yield f"mode: {node['Partial Mode']}"
        if node["Rows Exchanged"] and node["Rows Spilled"] and not node["Rows Collected"]:
            yield "spill after the exchange"
        if node["Rows From Index"]:
            yield from index_features(comparison)
        if case.kind == "table" and "Generic Aggregates" in node and "mixed(" in case.script().run:
            yield "volatile aggregate"
        if "Worker Number" in node:
            yield "in a worker"
        if isinstance(case.query, Firsts) and node["Rows Outranked"]:
            yield f"firsts: {case.query.form}"
            if "Worker Number" in node:
                yield "firsts: in a worker"


def run_seed(connection: Connection, seed: int, kinds: list[str], count: int,
             tally: Counter[str]) -> None:
    generator = Generator(seed)
    names = ", ".join(table.name for table in generator.tables)
    connection.rows("RESET ALL; SET client_min_messages = warning;"
                    f"DROP TABLE IF EXISTS {names} CASCADE")
    created = set()
    for _ in range(count):
        case = generator.case(kinds)
        for table in case.query.tables:
            if table.name not in created:
                created.add(table.name)
                for statement in ("RESET ALL", *table.statements):
                    connection.rows(statement)
                connection.notices.clear()
        try:
            comparison = Comparison(connection, case)
            if comparison.verdict == MISMATCH:
                report_mismatch(seed, shrink(comparison))
        except psycopg.Error as error:
            print_reproducer(seed, case, str(error).splitlines()[0])
            raise
        tally.update({"queries", comparison.verdict, *features(comparison)})


def fuzz(first_seed: int, queries: int, kinds: list[str], most_mismatches: int = 5) -> Counter[str]:
    """Returns how many queries had each verdict and each feature."""
    database = f"groupvalues_fuzz_{os.getpid()}"
    tally: Counter[str] = Counter()
    with connect() as admin:
        admin.rows(f"CREATE DATABASE {database} TEMPLATE template0 ENCODING 'UTF8'")
        with connect(dbname=database) as connection:
            for statement in PREAMBLE:
                connection.rows(statement)
            seed = first_seed
            while tally["queries"] < queries and tally[MISMATCH] < most_mismatches:
                count = min(QUERIES_PER_SEED, queries - tally["queries"])
                run_seed(connection, seed, kinds, count, tally)
                seed += 1
        admin.rows(f"DROP DATABASE {database} WITH (FORCE)")
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the first seed (default: %(default)s)")
    parser.add_argument("--queries", type=int, default=20000,
                        help="how many to run (default: %(default)s)")
    parser.add_argument("--kind", choices=KINDS, action="append",
                        help="what the queries read (default: all of these)")
    arguments = parser.parse_args()
    tally = fuzz(arguments.seed, arguments.queries, arguments.kind or list(KINDS))
    for label, count in sorted(tally.items()):
        print(f"-- {count:8} {count / tally['queries']:6.1%}  {label}")
    return 1 if tally[MISMATCH] else 0


if __name__ == "__main__":
    sys.exit(main())
