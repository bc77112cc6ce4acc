"""Runs the SQL in the README and the manual, each page in one session of a new database.

Where a block of text follows a block of SQL, its lines must be among the output's, in order.
"""
import re
from pathlib import Path

import pytest

from servers import ROOT, Server, Servers

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "bench/README.md"]
EXAMPLE = re.compile(r"```sql\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)
SHARDING = ROOT / "docs/sharding.md"  # test_citus.py runs this one
WITH_EXAMPLES = [page for page in PAGES
                 if page != SHARDING and EXAMPLE.search(page.read_text(encoding="utf-8"))]
SEPARATOR = "end of example"

ORDERS = """
    CREATE TABLE orders AS
    SELECT i AS id, 'country ' || i % 30 AS country, 'paid' AS status, i / 100.0 AS total
    FROM generate_series(1, 5000) i;
    ANALYZE orders;
"""


@pytest.fixture(scope="module")
def server(module_servers: Servers) -> Server:
    server = module_servers.create("shared_preload_libraries=pg_stat_statements")
    server.connect("CREATE ROLE analyst")
    return server


def psql(server: Server, script: str, database: str) -> str:
    return server.run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", database, stdin=script)


def bare_lines(text: str) -> list[str]:
    return [line.strip().removeprefix("->").strip() for line in text.splitlines()]


def assert_examples(page: Path, server: Server, database: str, setup: str) -> None:
    examples = EXAMPLE.findall(page.read_text(encoding="utf-8"))
    script = setup + "".join(f"\n{sql}\\echo {SEPARATOR}\n" for sql, _ in examples)
    for (_, expected), output in zip(examples, psql(server, script, database).split(SEPARATOR)):
        lines = iter(bare_lines(output))
        assert all(line in lines for line in bare_lines(expected)), output


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: str(page.name))
def test_examples(page: Path, server: Server) -> None:
    psql(server, "DROP DATABASE IF EXISTS shop; CREATE DATABASE shop;"
         "ALTER SYSTEM RESET ALL; SELECT pg_reload_conf()", "postgres")
    create = "CREATE EXTENSION groupvalues;"
    assert_examples(page, server, "shop",
                    ORDERS if create in page.read_text(encoding="utf-8") else ORDERS + create)


def test_links() -> None:
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
