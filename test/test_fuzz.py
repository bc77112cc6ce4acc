"""A short run of the fuzzer, and a check that it can tell a wrong answer."""
from collections import Counter
from dataclasses import replace

import pytest

from client import Connection
from comparison import INVALID, MISMATCH, Comparison
from fuzz import INDEX_PLANS, KERNELS, fuzz
from generator.aggregates import FIXED, ROUNDED, SEQUENCED
from generator.cases import KINDS, Case
from generator.firsts import FIRSTS_FORMS
from generator.joins import JOIN_FEATURES
from generator.queries import Query, Term
from generator.sources import Source
from generator.surroundings import NOTHING, SURROUNDING_NAMES
from servers import EVENTS, Servers

JOINS_ARE_READ_AS = "batch join"

# Each must have run in a statement that was compared.
PATHS = [
    *(f"kind: {kind}" for kind in KINDS),
    *(f"around: {name}" for name in SURROUNDING_NAMES),
    *(f"source: {source}" for source in ("heap pages", "index", "child plan", "mixed")),
    *(f"through an index: {plan}" for plan in INDEX_PLANS),
    *(f"store: {store}" for store in
      ("none", "single fixed", "single string", "packed", "columns", "clustered")),
    *(f"counter: {counter}" for counter in (
        "Groups Indexed Directly", "Groups in Word Tables", "Groups in Column Table",
        "Groups in Collision Tree", "Passes Without Packing", "Rows Rolled Up", "Rows Spilled",
        "Rows Exchanged", "Groups Dropped by Batch Filter", "Groups Dropped by Top-N",
        "Groups Passed in Batches", "Rows Unranked", "Rows Collected",
        "States Written", "Pages Found Without Lookup",
        "Pages Read in Place of Bitmap", "Pages Fetched From Bitmap", "Passes Left to Server")),
    *(f"kernel: {name}" for name in KERNELS), "volatile aggregate",
    *(f"firsts: {form}" for form in (*FIRSTS_FORMS, "in a worker")),
    *(f"in batches: {feature}" for feature in (
        "sieved scan", "sorted join", "subquery scan", "hashed subquery", "other subquery")),
    "mode: Partial", "mode: Finalize", "in a worker", "child plan: recursive CTE",
    "spill after the exchange",
    *(f"{JOINS_ARE_READ_AS}: {feature}" for feature in (
        *JOIN_FEATURES, "rescanned join", "join in tight memory", "join in a worker",
        "Parallel Hash")),
]


@pytest.fixture(scope="module")
def tally() -> Counter[str]:
    """Which seeds reach a rare path depends on the server's plans, so some majors need more."""
    total = fuzz(first_seed=1, queries=1500, kinds=list(KINDS))
    for step, kind in enumerate(("table", "firsts", "nesting", "join") * 2, start=1):
        if not all(total[path] for path in PATHS):
            total += fuzz(first_seed=step * 100, queries=500, kinds=[kind])
    return total


def test_random_queries_agree(tally: Counter[str]) -> None:
    assert tally[MISMATCH] == 0, "the reproducers are in the captured output"


def test_the_queries_prove_something(tally: Counter[str]) -> None:
    assert tally["node ran"] > 0.65 * tally["queries"]
    assert tally["same rows"] > 0.85 * tally["queries"]
    assert tally[INVALID] < 0.02 * tally["queries"]


def test_every_path_ran(tally: Counter[str]) -> None:
    assert [path for path in PATHS if not tally[path]] == []


@pytest.fixture(scope="module")
def connection(module_servers: Servers) -> Connection:
    return module_servers.create().connect("LOAD 'groupvalues'", EVENTS)


IS_ON = "current_setting('groupvalues.enabled')::bool::int"
SAME_PLAN = Query(Source("events a", [], {}, 0), {"22012"}, shows_order=True,
                  keys=[Term(0, "kind", "int4")])
# The server sorts for this aggregate, and the extension hashes.
OTHER_PLAN = replace(SAME_PLAN, aggregates=[Term(1, "count(DISTINCT visitor)", "int8")])


def beside(query: Query, sql: str, kind: str) -> Query:
    return replace(query, aggregates=[*query.aggregates, Term(2, sql, "int8", kind)])


@pytest.mark.parametrize("query, is_wrong", [
    (beside(SAME_PLAN, "max(id)", FIXED), False),
    (beside(SAME_PLAN, f"max({IS_ON})", ROUNDED), True),
    (beside(OTHER_PLAN, f"max({IS_ON})", ROUNDED), False),
    (beside(OTHER_PLAN, f"max({IS_ON})", SEQUENCED), True),
    (beside(OTHER_PLAN, f"max({IS_ON})", FIXED), True),
    (replace(beside(OTHER_PLAN, "max(id)", ROUNDED), where=[f"kind >= {IS_ON}"]), True),
    (beside(OTHER_PLAN, f"max(id / {IS_ON})", ROUNDED), True),
    (beside(OTHER_PLAN, f"max(id / (1 - {IS_ON}))", ROUNDED), True),
], ids=["no difference", "rounding under one plan", "rounding under another", "order of input",
        "a value", "a row", "an error is lost", "an error is gained"])
def test_excuses_only_what_is_open(connection: Connection, query: Query, is_wrong: bool) -> None:
    case = Case("table", query, NOTHING, ["groupvalues.debug_force = on"])
    comparison = Comparison(connection, case)
    assert comparison.nodes
    assert (comparison.verdict == MISMATCH) == is_wrong
