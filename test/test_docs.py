#!/usr/bin/env python3
"""Runs the SQL in the README and the manual, each page in one session of a new database.

Where a block of text follows a block of SQL, its lines must be among the output's, in order.
"""
import re
import subprocess
import unittest
from pathlib import Path

from servers import ServerTest

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = re.compile(r"```sql\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)
SEPARATOR = "end of example"
SHARDS = ("shard0", "shard1")

ORDERS = """
    CREATE TABLE orders AS
    SELECT i AS id, 'country ' || i % 30 AS country, 'paid' AS status, i / 100.0 AS total
    FROM generate_series(1, 5000) i;
    ANALYZE orders;
"""


def psql(host: str, script: str, database: str = "shop") -> str:
    result = subprocess.run(["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", host, database],
                            input=script, text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    if result.returncode != 0:
        raise AssertionError(result.stdout)
    return result.stdout


def bare_lines(text: str) -> list[str]:
    return [line.strip().removeprefix("->").strip() for line in text.splitlines()]


class Docs(ServerTest):
    def check_page(self, page: Path, hosts: dict[str, str]) -> None:
        psql(hosts["main"], "DROP DATABASE IF EXISTS shop; CREATE DATABASE shop;"
             "ALTER SYSTEM RESET ALL; SELECT pg_reload_conf()", "postgres")
        text = page.read_text(encoding="utf-8")
        for shard in SHARDS:
            text = text.replace(f"{shard}.example", hosts[shard])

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
            self.assertTrue(all(line in lines for line in bare_lines(expected)), output)

    def test_examples(self) -> None:
        hosts = {name: self.start_server(f"docs-{name}") for name in SHARDS}
        hosts["main"] = self.start_server("docs", "shared_preload_libraries=pg_stat_statements")
        self.connect(hosts["main"], "CREATE ROLE analyst")
        for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))):
            with self.subTest(page.name):
                self.check_page(page, hosts)

    def test_links(self) -> None:
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
            for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")


if __name__ == "__main__":
    unittest.main()
