"""groupvalues_explain() over pg_stat_statements, beside EXPLAIN, and however it is loaded."""
import re
from collections import Counter

import psycopg
import pytest

from client import Connection
from databases import CREATE, Database
from generator.cases import KINDS, Generator
from generator.datatypes import DEFINITIONS
from runner.plans import Node, Plan, walk
from servers import EVENTS, ROOT, Server, Servers

MANUAL = (ROOT / "docs/reasons.md").read_text(encoding="utf-8")
(COSTLIEST,) = re.findall(r"```sql\n(SELECT[^`]*FROM pg_stat_statements[^`]*)```", MANUAL)
REPORT = "SELECT kind, sum(amount) FROM events GROUP BY kind"

# What the manual's statement must say of each: that it gains, that it does not, or nothing.
WORKLOAD = {
    "SELECT id / 1000, sum(CASE WHEN kind = 1 THEN 1 ELSE 0 END) FROM events "
    "WHERE date '2024-01-01' + id > now() - interval '9 years' GROUP BY id / 1000": "t",
    "SELECT extract(year FROM to_timestamp(id)), count(1) FROM events GROUP BY 1": "t",
    "SELECT count(*) FROM events WHERE kind IN (1, 2, 3) AND 'x' IS NOT NULL": "t",
    "INSERT INTO totals SELECT kind, count(*) FROM events GROUP BY kind": "t",
    "PREPARE p (int) AS SELECT max(visitor) FROM events WHERE kind > $1; EXECUTE p (1)": "t",
    "SELECT sum(random()) FROM events": "f",
    "UPDATE totals SET n = n + 1 WHERE kind = 3": "f",
    "SELECT count(*) FROM dropped": None,
    "SET application_name = 'shop'": None,
    "VACUUM totals": None,
}


@pytest.fixture(scope="module")
def server(module_servers: Servers) -> Server:
    return module_servers.create("shared_preload_libraries=pg_stat_statements")


def verdicts(connection: Connection, query: str) -> Counter[tuple[str | None, ...]]:
    return Counter(connection.answer("SELECT part, batched FROM groupvalues_explain($1)", query)[1])


def test_the_costliest_statements(server: Server) -> None:
    database = Database.create(server, EVENTS, CREATE, "CREATE EXTENSION pg_stat_statements",
                               "CREATE ROLE shop LOGIN", "CREATE TABLE totals (kind int, n int)",
                               "CREATE TABLE dropped ()", "GRANT ALL ON events, dropped TO shop",
                               "ALTER TABLE totals OWNER TO shop")
    admin = database.connect("SELECT pg_stat_statements_reset()")
    server.connect("SELECT count(*) AS elsewhere FROM pg_class")
    database.run(*WORKLOAD, user="shop")
    admin.rows("DROP TABLE dropped; SET pg_stat_statements.track = 'all'")

    calls = "SELECT queryid, calls FROM pg_stat_statements WHERE userid = 'shop'::regrole"
    before = admin.bag(calls)
    admin.rows(COSTLIEST)
    found = {query or "": gains for _, gains, *_, query in admin.rows(COSTLIEST)}
    assert admin.bag(calls) == before

    assert not [query for query in found if "elsewhere" in query]
    for statement, expected in WORKLOAD.items():
        start = re.split(r"\b\d+|'|year|;", statement)[0]
        assert [gains for query, gains in found.items() if query.startswith(start)] == [expected]


@pytest.mark.parametrize("loading", ["by itself", "by the call", "by the server"])
def test_however_the_library_is_loaded(servers: Servers, loading: str) -> None:
    preloaded = "groupvalues" if loading == "by the server" else ""
    server = servers.create(f"shared_preload_libraries={preloaded}")
    server.connect(EVENTS, f"SET groupvalues.autoload = {loading == 'by itself'}", CREATE,
                   "CREATE ROLE reader LOGIN; GRANT SELECT ON events TO reader")
    reader = server.connect(user="reader")
    is_loaded = reader.rows("SELECT FROM pg_settings WHERE name = 'groupvalues.enabled'") != []
    assert is_loaded == (loading != "by the call")
    assert verdicts(reader, REPORT) == {("aggregation", "t"): 1, ("scan", "t"): 1}


def pipelines(plan: Plan) -> list[Node]:
    return [node for node in plan.nodes if "Source" in node]


def check_against_explain(connection: Connection, query: str, plan: Plan) -> None:
    found = verdicts(connection, query)
    joins = [node for node in plan.nodes if node["Node Type"].endswith(("Join", "Loop"))]
    assert found["join", "t"] + found["join", "f"] == len(joins)

    thinned = [node for node in plan.nodes if node["Node Type"] in ("Unique", "WindowAgg")
               and any(below not in plan.ours for below in walk(node) if "Source" in below)]
    batched = found["aggregation", "t"] + found["window", "t"]
    assert len(plan.ours) <= batched <= len(plan.ours) + len(thinned)

    sources = {node["Source"] for node in pipelines(plan)}
    if sources & {"heap pages", "index"}:
        assert found["scan", "t"]
    if "batch join" not in sources:
        assert not found["join", "t"]
    elif not any(node.get("Parent Relationship") == "SubPlan" for node in plan.nodes):
        assert found["join", "t"]


def test_random_queries(server: Server) -> None:
    """The rows agree with EXPLAIN, and what pg_stat_statements makes of the queries is read."""
    connection = Database.create(server, CREATE, "CREATE EXTENSION pg_stat_statements",
                                 *DEFINITIONS).connect("SELECT pg_stat_statements_reset()")
    generator = Generator(1)
    created = set()
    for case in (generator.case(list(KINDS)) for _ in range(400)):
        if case.surrounding.explained.startswith("EXECUTE"):
            continue
        for table in case.query.tables:
            if table.name not in created:
                created.add(table.name)
                for statement in ("RESET ALL", *table.statements):
                    connection.rows(statement)
        script = case.script()
        try:
            connection.rows("; ".join([*script.setup, "SET pg_stat_statements.track = 'all'"]))
            plan = connection.plan(script.explained)
        except (psycopg.DataError, psycopg.ProgrammingError):
            continue
        check_against_explain(connection, script.explained, plan)

    # The view v has been replaced since.
    connection.rows("RESET ALL; SET groupvalues.debug_force = on")
    errors = connection.rows("""
        SELECT (SELECT reason FROM groupvalues_explain_as(query, userid) WHERE part = 'error'),
               query
        FROM pg_stat_statements WHERE query ~ '^EXPLAIN.*\\$1' AND query !~ 'FROM v\\M'""")
    unread = [row for row in errors if row[0] is not None]
    assert len(errors) > 100
    assert len(unread) < 0.02 * len(errors), unread
