"""Times the same queries in DuckDB's command-line program, on its own in-memory tables."""

import csv
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from . import BenchError, answers, queryfile
from .postgres import ON, Database, identifier, run
from .queryfile import Query
from .timing import Side

# A type that DuckDB lacks becomes text. So does char(n), since DuckDB would compare its padding.
TABLES = """
SELECT json_agg(json_build_array(nspname, relname, (
    SELECT json_object_agg(attname, CASE
        WHEN typname IN ('bool', 'int2', 'int4', 'int8', 'float4', 'float8', 'uuid', 'date', 'time',
                         'timestamp', 'timestamptz', 'interval') THEN typname::text
        WHEN typname IN ('json', 'jsonb') THEN 'json'
        WHEN typname <> 'numeric' THEN 'text'
        WHEN atttypmod >> 16 BETWEEN 1 AND 38 THEN format_type(atttypid, atttypmod)
        ELSE 'float8' END ORDER BY attnum)
    FROM pg_attribute JOIN pg_type AS t ON t.oid = atttypid
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)))
FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'm') AND relnatts > 0 AND nspname <> 'information_schema'
    AND nspname !~ '^pg_' AND has_schema_privilege(n.oid, 'USAGE')
    AND has_table_privilege(c.oid, 'SELECT')
"""
SCHEMAS = "SELECT to_json(current_schemas(false))"
DONE = "end of statement"
# DuckDB's decimals have fewer digits.
TOLERANCE = 1e-3


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def translate(sql: str) -> str:
    """Quotes a column named "at", which DuckDB reserves, and fills an empty select list."""
    tokens = queryfile.tokens(sql)
    for token, following in reversed(list(zip(tokens, [t.kind for t in tokens[1:]] + [""]))):
        before, after = sql[:token.start], sql[token.start + len(token.text):]
        if token.kind == "AT" and following != "TIME":
            sql = f'{before}"at"{after}'
        elif (token.kind, following) == ("SELECT", "FROM"):
            sql = f"{before}SELECT 1{after}"
    return sql


def total(column: tuple[str, ...]) -> float | None:
    """The sum of a column's magnitudes, if it holds numbers."""
    try:
        return sum(abs(float(field)) for field in column if field not in answers.NOT_FINITE)
    except ValueError:
        return None


def alike(first: list[list[str]], second: list[list[str]]) -> bool:
    """Whether two answers have as many rows, and the same total in each column of numbers."""
    totals = zip(map(total, zip(*first)), map(total, zip(*second)))
    return len(first) == len(second) and all(
        a is None or b is None or not math.isfinite(a + b) or math.isclose(a, b, rel_tol=TOLERANCE)
        for a, b in totals)


@dataclass(frozen=True)
class DuckDB:
    database: Database
    process: "subprocess.Popen[str]"
    directory: Path

    def execute(self, sql: str) -> float:
        """Runs statements that print nothing, and returns the milliseconds that they took."""
        assert self.process.stdin and self.process.stdout
        # From a file, a statement that DuckDB finds incomplete fails instead of waiting for more.
        (self.directory / "next.sql").write_text(f"{sql};\n")
        start = time.perf_counter()
        print(f".read next.sql\n.print {DONE}", file=self.process.stdin, flush=True)
        output = []
        while (line := self.process.stdout.readline()) not in (f"{DONE}\n", ""):
            output.append(line.strip())
        if output or not line:
            raise BenchError(output[0] if output else "DuckDB has ended")
        return 1000 * (time.perf_counter() - start)

    def copy_table(self, schema: str, name: str, types: dict[str, str]) -> None:
        table = f"{identifier(schema)}.{identifier(name)}"
        fields = ", ".join(identifier(column) + "::text" * (kind == "text")
                           for column, kind in types.items())
        run(self.database.using({"DateStyle": "ISO"}).psql(
            "-o", str(self.directory / "table.csv"),
            "-c", f"COPY (SELECT {fields} FROM {table}) TO STDOUT (FORMAT csv)"))
        columns = ", ".join(f"{literal(column)}: '{kind}'" for column, kind in types.items())
        # The first line is the output of Database.setup().
        self.execute(f"CREATE SCHEMA IF NOT EXISTS {identifier(schema)};"
                     f"CREATE TABLE {table} AS FROM read_csv('table.csv', columns = {{{columns}}},"
                     " auto_detect = false, skip = 1, header = false, escape = '\"',"
                     " allow_quoted_nulls = false)")

    def copy_tables(self, queries: list[Query]) -> None:
        """Those that the queries name."""
        words = {token.text.strip('"').replace('""', '"').lower()
                 for query in queries for token in queryfile.tokens(query.sql)}
        for schema, name, types in json.loads(self.database.value(TABLES) or "[]"):
            if name.lower() in words:
                try:
                    self.copy_table(schema, name, types)
                except BenchError as error:
                    print(f"DuckDB could not load {name}: {error}", file=sys.stderr)

    def copy_settings(self) -> None:
        threads = 1 + int(self.database.value("SHOW max_parallel_workers_per_gather"))
        schemas = [identifier(schema) for schema in json.loads(self.database.value(SCHEMAS))]
        self.execute("".join(f"CREATE SCHEMA IF NOT EXISTS {schema};" for schema in schemas)
                     + f"SET search_path = {literal(','.join(schemas))}; SET threads = {threads};"
                     "SET autoinstall_known_extensions = false; SET integer_division = true;"
                     "SET default_null_order = 'nulls_last_on_asc_first_on_desc';"
                     f"SET TimeZone = {literal(self.database.value('SHOW TimeZone'))}")

    def measure(self, query: Query, rounds: int) -> float:
        """Median milliseconds. Fails unless DuckDB runs the query, with an answer like ours."""
        statement = f'CREATE OR REPLACE TEMP TABLE "the answer" AS {translate(query.sql)}'
        self.execute(f'{statement}; COPY "the answer" TO \'answer.csv\''
                     r" (HEADER false, NULLSTR '\N')")
        with open(self.directory / "answer.csv", newline="") as file:
            answer = list(csv.reader(file))
        ours = answers.fetch(Side(self.database.using(ON), query.sql))
        if not alike([row.split("\t") for row in ours], answer):
            raise BenchError("its answer differs")
        return statistics.median(self.execute(statement) for _ in range(max(rounds, 3)))


@contextmanager
def beside(database: Database, queries: list[Query]) -> Iterator[DuckDB]:
    print("Copying the tables to DuckDB...", file=sys.stderr)
    csv.field_size_limit(sys.maxsize)
    with tempfile.TemporaryDirectory() as directory, \
            subprocess.Popen(["duckdb", "-init", "/dev/null", "-batch", "-cmd", ".bail off"],
                             cwd=directory, text=True, stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        duckdb = DuckDB(database, process, Path(directory))
        duckdb.copy_settings()
        duckdb.copy_tables(queries)
        yield duckdb
