"""Runs the SQL in the README and the manual, each page in one session of a new database.

Where a block of text follows a block of SQL, its lines must be among the output's, in order.
"""
import re
from pathlib import Path

import pytest

from servers import ROOT, Server, Servers

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "bench/README.md"]
EXAMPLE = re.compile(r"```sql\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)
WITH_EXAMPLES = [page for page in PAGES if EXAMPLE.search(page.read_text(encoding="utf-8"))]
SEPARATOR = "end of example"
SHARDS = ("shard0", "shard1")

ORDERS = """
    CREATE TABLE orders AS
    SELECT i AS id, 'country ' || i % 30 AS country, 'paid' AS status, i / 100.0 AS total
    FROM generate_series(1, 5000) i;
    ANALYZE orders;
"""


@pytest.fixture(scope="module")
def hosts(module_servers: Servers) -> dict[str, Server]:
    main = module_servers.create("shared_preload_libraries=pg_stat_statements")
    main.connect("CREATE ROLE analyst")
    return {"main": main, **{name: module_servers.create() for name in SHARDS}}


def psql(server: Server, script: str, database: str = "shop") -> str:
    return server.run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", database, stdin=script)


def bare_lines(text: str) -> list[str]:
    return [line.strip().removeprefix("->").strip() for line in text.splitlines()]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: str(page.name))
def test_examples(page: Path, hosts: dict[str, Server]) -> None:
    psql(hosts["main"], "DROP DATABASE IF EXISTS shop; CREATE DATABASE shop;"
         "ALTER SYSTEM RESET ALL; SELECT pg_reload_conf()", "postgres")
    text = page.read_text(encoding="utf-8")
    for shard in SHARDS:
        text = text.replace(f"{shard}.example", hosts[shard].host)

    script = ORDERS if "CREATE EXTENSION groupvalues;" in text else \
        ORDERS + "CREATE EXTENSION groupvalues;"
    expectations = []
    for sql, expected in EXAMPLE.findall(text):
        if sql.startswith("-- On each shard"):
            for shard in SHARDS:
                psql(hosts[shard], f"CREATE DATABASE shop;\n\\connect shop\n{sql}", "postgres")
        else:
            script += f"\n{sql}\\echo {SEPARATOR}\n"
            expectations.append(expected)

    for expected, output in zip(expectations, psql(hosts["main"], script).split(SEPARATOR)):
        lines = iter(bare_lines(output))
        assert all(line in lines for line in bare_lines(expected)), output


def test_links() -> None:
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
