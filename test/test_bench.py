"""The benchmark runner."""
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from runner import ROOT, BenchError, answers, duckdb, queryfile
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
                   "$a$ $$; $a$", "1 AS a$b$", "1 -- one; \n+ 1", r"date'\'",
                   "1_000 + 0xFF", r"U&'d\0061t;'", r"E'\101;'", "$é$;$é$"]:
        queries = queryfile.parse(f"SELECT {quoted}; END")
        assert [query.sql for query in queries] == [f"SELECT {quoted}", "END"]


def test_every_query_gets_its_own_name() -> None:
    queries = queryfile.parse("SELECT 1; -- aside\nSELECT 2;\n-- a\nSELECT 3;\n-- a\nSELECT 4")
    assert [query.name for query in queries] == ["query_1", "query_2", "a", "a_4"]


def test_bad_files_name_the_cause(path: Path) -> None:
    for content, message in [(b"SELECT 1;\nSELECT 'a;", "line 2: unterminated quoted string$"),
                             ("SELECT 'ééé',\n\"a".encode(), "line 2: unterminated quoted ident"),
                             (b"SELECT $x$;", "line 1: unterminated dollar-quoted"),
                             (b"\n\n/* /* */", r"line 3: unterminated /\* comment"),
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


def test_accents_under_an_ascii_locale(database: Database, tmp_path: Path, path: Path) -> None:
    path.write_text("-- café\nSELECT 'é', count(*) FROM t;\n-- thé\nTABLE thé", encoding="utf-8")
    run = subprocess.run([ROOT / "scripts/bench", "--server", database.conninfo, "--file", path,
                          "--rounds=1", "--queries=café,thé", "--output", tmp_path / "out"],
                         env={**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0"},
                         capture_output=True, encoding="utf-8")
    assert (run.returncode, run.stderr) == (1, "")
    assert "café" in run.stdout and '"thé" does not exist' in run.stdout


def test_duckdbs_dialect() -> None:
    assert duckdb.translate("SELECT FROM t WHERE t.at AT TIME ZONE 'at' > at") == \
        """SELECT 1 FROM t WHERE t."at" AT TIME ZONE 'at' > "at\""""


@pytest.mark.skipif(not shutil.which("duckdb"), reason="DuckDB is not installed")
def test_duckdb_is_timed_only_where_it_agrees(
        database: Database, tmp_path: Path, path: Path) -> None:
    database.sql("""CREATE SCHEMA s; CREATE TABLE s."It's" AS
                    SELECT 'a'::char(5) AS c, 0.00001 AS n, '' AS e, NULL::inet AS i""")
    path.write_text(r"""
        -- divides
        SELECT k / 2, count(*) FROM T GROUP BY 1;
        -- types
        SELECT sum(n), count(e), count(i) FROM s."It's" WHERE c = 'a';
        -- unknown
        SELECT pg_backend_pid() > 0, E'\'';
        -- differs
        SELECT length(version());
    """)
    options = "--server", database.conninfo, "--file", str(path), "--rounds=1"
    rows = bench(tmp_path, *options, "--duckdb")
    assert [name for name in rows if "duckdb_ms" in rows[name]] == ["divides", "types"]
    assert rows["differs"]["duckdb_error"] == "its answer differs"
    assert "duckdb_ms" not in bench(tmp_path, *options, "--queries=divides")["divides"]


def test_summary(tmp_path: Path) -> None:
    def summarise(*runs: tuple[str, str, list[dict[str, Any]]]) -> str:
        paths = [tmp_path / f"{number}.json" for number in range(len(runs))]
        for path, (workload, preset, results) in zip(paths, runs):
            path.write_text(json.dumps({
                "measurement": "speed", "workload": workload, "preset": preset, "server": "18.1",
                "shared_buffers": f"{len(results)}GB", "settings": {}, "results": results}))
        return subprocess.run([ROOT / "scripts/bench", "summary", *paths, "--output",
                               tmp_path / "out"], capture_output=True, text=True).stderr

    rows: list[dict[str, Any]] = [{"name": "a", "speedup": 8, "duckdb_speedup": 20},
                                  {"name": "b", "speedup": 2}]
    assert not summarise(("shop", "cached", rows), ("<mine>", "cached", rows[:1]),
                         ("shop", "serial", rows[1:]))
    assert (tmp_path / "out.md").read_text(encoding="utf-8").splitlines()[2:] == [
        r"| shop | **4.0×** | 2.0× `b` | 20.0×\* | **2.0×** | 2.0× `b` |  |",
        "| <mine> | **8.0×** | 8.0× `a` | 20.0× |  |  |  |",
        "",
        "- `cached`: PostgreSQL 18.1, shared_buffers 2GB or 1GB.",
        "- `serial`: PostgreSQL 18.1, shared_buffers 1GB.",
        r"- \* shop, `cached`: DuckDB's mean is over 1 of 2 queries, without `b`;"
        " groupvalues has 8.0× over those."]
    labels = set(ElementTree.parse(tmp_path / "out.svg").getroot().itertext())
    assert {"<mine>", "serial", "4.0×", "20.0× (1 of 2)"} <= labels
    assert "a failed" in summarise(("shop", "cached", [{"name": "a", "error": "?"}]))
    assert "second run" in summarise(("shop", "cached", rows), ("shop", "cached", rows))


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
