#!/usr/bin/env python3
"""The benchmark runner. Run it with: make test ARGS=test/test_bench.py"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "bench"))

from runner import BenchError, answers, queryfile  # noqa: E402
from runner.postgres import Database  # noqa: E402
from runner.queryfile import Query  # noqa: E402
from runner.workloads import WORKLOADS  # noqa: E402

CLEAN = "-- first\nSELECT 'é',\n1;\n-- second\nSELECT 2;\n"


class InDirectory(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def file(self, content: bytes) -> Path:
        path = self.directory / "my queries.sql"
        path.write_bytes(content)
        return path


class QueryFile(InDirectory):
    def test_untidy_files_read_as_the_clean_one(self) -> None:
        forms = {
            "clean": CLEAN,
            "CRLF": CLEAN.replace("\n", "\r\n"),
            "byte-order mark": "\ufeff" + CLEAN,
            "blank lines": "\n\n" + CLEAN.replace(";\n", ";\n \t\n\n"),
            "no last semicolon": CLEAN.removesuffix(";\n"),
            "empty statements": CLEAN.replace(";", ";;"),
            "comments": "-- Bob's reports; all of them\n/* a /* nested; */ ' */\n"
                        + CLEAN.replace(";", " /* ; */; -- slow") + "-- the end",
        }
        for form, text in forms.items():
            with self.subTest(form):
                self.assertEqual(queryfile.read(self.file(text.encode())),
                                 [Query("first", "SELECT 'é',\n1"), Query("second", "SELECT 2")])

    def test_quoted_text_ends_no_statement(self) -> None:
        for quoted in ["';'", "'it''s; -- fine'", r"'\'", r"E'\'; /*'", '1 AS "a;""b"', "$$;'$$",
                       "$a$ $$; $a$", "1 AS a$b$", "1 -- one; \n+ 1", r"date'\'"]:
            with self.subTest(quoted):
                self.assertEqual([query.sql for query in queryfile.parse(f"SELECT {quoted}; END")],
                                 [f"SELECT {quoted}", "END"])

    def test_every_query_gets_its_own_name(self) -> None:
        queries = queryfile.parse("SELECT 1; -- aside\nSELECT 2;\n-- a\nSELECT 3;\n-- a\nSELECT 4")
        self.assertEqual([query.name for query in queries], ["query_1", "query_2", "a", "a_4"])

    def test_bad_files_name_the_cause(self) -> None:
        for content, message in [(b"SELECT 1;\nSELECT 'a;", "line 2: this ' is never closed"),
                                 (b"SELECT $x$;", r"line 1: this \$x\$ is never closed"),
                                 (b"\n\n/* /* */", "line 3: this comment is never closed"),
                                 (b"\\timing\nSELECT 1;", "line 1: psql's backslash"),
                                 (b"-- nothing\n", "no queries"),
                                 (CLEAN.encode("latin-1"), "not UTF-8"),
                                 (CLEAN.encode("utf-16"), "not UTF-8")]:
            with self.subTest(message), self.assertRaisesRegex(BenchError, message):
                queryfile.read(self.file(content))


class Answers(unittest.TestCase):
    def test_only_rounding_and_scale_may_differ(self) -> None:
        types = ["text", "double precision", "numeric"]
        rows = ["1\t0.3\t1.0", "1\t\\N\tNaN"]
        for other, agrees in [("1\t0.30000000000000004\t1.00", True), ("1\t0.3001\t1.0", False),
                              ("1\t0.3\t1.0000000000000000000000000000000001", False),
                              ("1.0\t0.3\t1.0", False), ("1\tNaN\t1.0", False)]:
            with self.subTest(other):
                self.assertEqual(answers.agree_but_for_rounding(rows, [rows[1], other], types),
                                 agrees)
        self.assertFalse(answers.agree_but_for_rounding(rows, rows[1:], types))


class Runs(InDirectory):
    database = Database("dbname=bench")

    @classmethod
    def setUpClass(cls) -> None:
        Database("").sql("CREATE DATABASE bench")
        cls.database.sql("CREATE EXTENSION groupvalues",
                         "CREATE TABLE t AS SELECT i % 7 AS k FROM generate_series(1, 20000) AS i")

    @classmethod
    def tearDownClass(cls) -> None:
        Database("").sql("DROP DATABASE bench")

    def bench(self, *options: str, status: int = 0) -> dict[str, dict[str, Any]]:
        run = subprocess.run([ROOT / "scripts/bench", *options, "--output", self.directory / "out"],
                             capture_output=True, text=True)
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        results = json.loads((self.directory / "out.json").read_text())["results"]
        return {row["name"]: row for row in results}

    def test_a_users_file(self) -> None:
        path = self.file(rb"""
            -- missing
            SELECT * FROM absent;
            -- writes
            WITH gone AS (DELETE FROM t RETURNING k) SELECT count(*) FROM gone;
            -- creates
            CREATE TABLE copy AS TABLE t;
            -- differs
            SELECT current_setting('groupvalues.enabled');
            -- grouped
            SELECT k, count(*) / (length(':step \set') = 10)::int FROM t GROUP BY k;
        """)
        rows = self.bench("--server", self.database.conninfo, "--file", str(path), "--rounds=1",
                          "--set", "application_name=it's \\ text", status=1)
        self.assertIn('"absent" does not exist', rows["missing"]["error"])
        self.assertIn("read-only", rows["writes"]["error"])
        self.assertIn("error", rows["creates"])
        self.assertEqual(self.database.value("SELECT count(*), to_regclass('copy') FROM t"),
                         "20000|")
        self.assertEqual((rows["differs"]["answers"], rows["differs"]["node_ran"]),
                         ("DIFFERENT", False))
        self.assertEqual((rows["grouped"]["answers"], rows["grouped"]["node_ran"]), ("same", True))
        self.assertGreater(rows["grouped"]["kb"], 0)
        self.assertIn("grouped", ElementTree.parse(self.directory / "out.svg").getroot().itertext())

    def test_every_set_loads_and_gives_stocks_answers(self) -> None:
        for name, workload in WORKLOADS.items():
            with self.subTest(name):
                rows = self.bench("--server", self.database.conninfo, "--workload", name, "--load",
                                  "--rows=10000", "--rounds=1", "--no-duckdb")
                self.assertEqual(list(rows), [query.name for query in workload.queries()])
                self.assertTrue(any(row["node_ran"] for row in rows.values()))


if __name__ == "__main__":
    unittest.main()
