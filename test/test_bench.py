"""The benchmark runner."""
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from runner import ROOT, BenchError, answers, queryfile
from runner.postgres import Database
from runner.queryfile import Query
from runner.workloads import WORKLOADS

CLEAN = "-- first\nSELECT 'é',\n1;\n-- second\nSELECT 2;\n"


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "my queries.sql"


def test_untidy_files_read_as_the_clean_one(path: Path) -> None:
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
        path.write_bytes(text.encode())
        assert queryfile.read(path) == [Query("first", "SELECT 'é',\n1"),
                                        Query("second", "SELECT 2")], form


def test_quoted_text_ends_no_statement() -> None:
    for quoted in ["';'", "'it''s; -- fine'", r"'\'", r"E'\'; /*'", '1 AS "a;""b"', "$$;'$$",
                   "$a$ $$; $a$", "1 AS a$b$", "1 -- one; \n+ 1", r"date'\'"]:
        queries = queryfile.parse(f"SELECT {quoted}; END")
        assert [query.sql for query in queries] == [f"SELECT {quoted}", "END"]


def test_every_query_gets_its_own_name() -> None:
    queries = queryfile.parse("SELECT 1; -- aside\nSELECT 2;\n-- a\nSELECT 3;\n-- a\nSELECT 4")
    assert [query.name for query in queries] == ["query_1", "query_2", "a", "a_4"]


def test_bad_files_name_the_cause(path: Path) -> None:
    for content, message in [(b"SELECT 1;\nSELECT 'a;", "line 2: this ' is never closed"),
                             (b"SELECT $x$;", r"line 1: this \$x\$ is never closed"),
                             (b"\n\n/* /* */", "line 3: this comment is never closed"),
                             (b"\\timing\nSELECT 1;", "line 1: psql's backslash"),
                             (b"-- nothing\n", "no queries"),
                             (CLEAN.encode("latin-1"), "not UTF-8"),
                             (CLEAN.encode("utf-16"), "not UTF-8")]:
        path.write_bytes(content)
        with pytest.raises(BenchError, match=message):
            queryfile.read(path)


def test_only_rounding_and_scale_may_differ() -> None:
    types = ["text", "double precision", "numeric"]
    rows = ["1\t0.3\t1.0", "1\t\\N\tNaN"]
    for other, agrees in [("1\t0.30000000000000004\t1.00", True), ("1\t0.3001\t1.0", False),
                          ("1\t0.3\t1.0000000000000000000000000000000001", False),
                          ("1.0\t0.3\t1.0", False), ("1\tNaN\t1.0", False)]:
        assert answers.agree_but_for_rounding(rows, [rows[1], other], types) == agrees, other
    assert not answers.agree_but_for_rounding(rows, rows[1:], types)


@pytest.fixture
def database() -> Iterator[Database]:
    Database("").sql("CREATE DATABASE bench")
    database = Database("dbname=bench")
    database.sql("CREATE EXTENSION groupvalues",
                 "CREATE TABLE t AS SELECT i % 7 AS k FROM generate_series(1, 20000) AS i")
    yield database
    Database("").sql("DROP DATABASE bench")


def bench(directory: Path, *options: str, status: int = 0) -> dict[str, dict[str, Any]]:
    run = subprocess.run([ROOT / "scripts/bench", *options, "--output", directory / "out"],
                         capture_output=True, text=True)
    assert run.returncode == status, run.stdout + run.stderr
    results = json.loads((directory / "out.json").read_text())["results"]
    return {row["name"]: row for row in results}


def test_a_users_file(database: Database, tmp_path: Path, path: Path) -> None:
    path.write_bytes(rb"""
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
    rows = bench(tmp_path, "--server", database.conninfo, "--file", str(path), "--rounds=1",
                 "--set", "application_name=it's \\ text", status=1)
    assert '"absent" does not exist' in rows["missing"]["error"]
    assert "read-only" in rows["writes"]["error"]
    assert "error" in rows["creates"]
    assert database.value("SELECT count(*), to_regclass('copy') FROM t") == "20000|"
    assert (rows["differs"]["answers"], rows["differs"]["node_ran"]) == ("DIFFERENT", False)
    assert (rows["grouped"]["answers"], rows["grouped"]["node_ran"]) == ("same", True)
    assert rows["grouped"]["kb"] > 0
    assert "grouped" in ElementTree.parse(tmp_path / "out.svg").getroot().itertext()


@pytest.mark.parametrize("name", WORKLOADS)
def test_every_set_loads_and_gives_stocks_answers(
        database: Database, tmp_path: Path, name: str) -> None:
    rows = bench(tmp_path, "--server", database.conninfo, "--workload", name, "--load",
                 "--rows=10000", "--rounds=1", "--no-duckdb")
    assert list(rows) == [query.name for query in WORKLOADS[name].queries()]
    assert any(row["node_ran"] for row in rows.values())


def test_untuned_server_keeps_its_shared_buffers(tmp_path: Path) -> None:
    bench(tmp_path, "--preset=untuned", "--workload=groups", "--rows=10000", "--rounds=1",
          "--no-duckdb", "--no-check")
    facts = json.loads((tmp_path / "out.json").read_text())
    assert (facts["shared_buffers"], facts["settings"]["work_mem"]) == ("128MB", "4MB")


def test_hunt_lists_the_worst_first(database: Database, tmp_path: Path) -> None:
    subprocess.run([ROOT / "scripts/bench", "hunt", "--server", database.conninfo, "--load",
                    "--rows=2000", "--seed=2", "--count=11", "--rounds=1",
                    "--output", tmp_path / "out"], capture_output=True)
    report = json.loads((tmp_path / "out.json").read_text())
    ratios = [row["ratio"] for row in report["results"] if "error" not in row]
    assert (report["queries_run"], len(ratios)) == (11, 10)
    assert ratios == sorted(ratios, reverse=True)
