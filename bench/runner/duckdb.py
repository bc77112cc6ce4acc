"""Times the same queries in DuckDB's command-line program, on its own in-memory tables."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from .postgres import Database, identifier, run
from .queryfile import Query

TABLES = """
SELECT json_object_agg(relname, (
    SELECT string_agg('"' || replace(attname, '"', '""') || '" '
                      || regexp_replace(format_type(atttypid, atttypmod), 'jsonb|inet', 'text'),
                      ', ' ORDER BY attnum)
    FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped))
FROM pg_class AS c WHERE relkind IN ('r', 'p') AND pg_table_is_visible(oid)
"""
MARK = "next query"


def copy_tables(database: Database, queries: list[Query], directory: Path) -> list[str]:
    """Exports the tables that the queries name, and returns the statements that import them."""
    words = {word for query in queries for word in re.findall(r"\w+", query.sql)}
    statements = []
    for name, columns in json.loads(database.value(TABLES)).items():
        if name in words:
            table = identifier(name)
            run(database.psql("-o", str(directory / f"{name}.csv"),
                              "-c", f"COPY (TABLE {table}) TO STDOUT (FORMAT csv)"))
            # The first line is the output of Database.setup().
            statements += [f"CREATE TABLE {table} ({columns});",
                           f"COPY {table} FROM '{name}.csv' (AUTO_DETECT false, SKIP 1,"
                           " HEADER false, ESCAPE '\"', ALLOW_QUOTED_NULLS false);"]
    return statements


def measure(database: Database, queries: list[Query], rounds: int) -> dict[str, float]:
    """Median milliseconds by name, for those queries that DuckDB can run."""
    print("Copying the tables to DuckDB...", file=sys.stderr)
    threads = 1 + int(database.value("SHOW max_parallel_workers_per_gather"))
    with tempfile.TemporaryDirectory() as directory:
        script = [f"SET threads = {threads};", "SET autoinstall_known_extensions = false;",
                  *copy_tables(database, queries, Path(directory)),
                  ".bail off", ".timer on"]
        for query in queries:
            # The built-in sets have columns named "at", which DuckDB reserves.
            sql = re.sub(r"\bat\b", '"at"', query.sql)
            script += [f".print {MARK}",
                       *[f"CREATE OR REPLACE TABLE answer AS {sql};"] * (1 + rounds)]
        output = subprocess.run(["duckdb", "-init", "/dev/null", "-bail"], cwd=directory,
                                input="\n".join(script), text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    loading, *sections = output.split(MARK)
    if not sections:
        print(f"DuckDB could not load them: {loading}", file=sys.stderr)
    medians = {}
    for query, section in zip(queries, sections):
        seconds = [float(time) for time in re.findall(r"real ([\d.]+)", section)]
        if "Error" not in section and len(seconds) > 1:
            # Its timer counts whole milliseconds.
            medians[query.name] = max(1.0, 1000 * statistics.median(seconds[1:]))
    return medians
