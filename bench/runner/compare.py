"""The measurements that time queries: off against on, workers, and cliffs."""

import statistics
from typing import Callable

from . import BenchError, answers, plans, timing
from .duckdb import DuckDB
from .postgres import OFF, ON, Database
from .queryfile import Query
from .report import Column, Report, Row
from .timing import Side

NODE, ANSWERS = Column("node_ran", "node ran"), Column("answers", "answers")


def compare(first: Side, second: Side, rounds: int, check: bool) -> Row:
    """Times two sides that should return the same rows."""
    row: Row = {}
    # The rows come first: EXPLAIN ANALYZE would run a statement that is not a query.
    rows = [answers.fetch(side) for side in (first, second) if check]
    first_plan, second_plan = (plans.explain(side, analyze=check) for side in (first, second))
    if check:
        reordered = first_plan.reorders_input or second_plan.reorders_input
        first_kb, second_kb = (plan.total("Peak Memory Usage")
                               for plan in (first_plan, second_plan))
        row.update(answers=answers.verdict(first, rows[0], rows[1], reordered),
                   baseline_kb=first_kb, kb=second_kb,
                   memory_share=second_kb / first_kb if first_kb and second_kb else None)
    return {**time_both(first, second, rounds), "node_ran": second_plan.uses_node, **row}


def time_both(first: Side, second: Side, rounds: int) -> Row:
    times = timing.measure(first, second, rounds)
    return {"baseline_ms": times.medians[0], "ms": times.medians[1], "speedup": times.ratio,
            "rounds": len(times.first_ms)}


def tabulate(report: Report, queries: list[Query], columns: list[Column],
             measure: Callable[[Query], Row]) -> None:
    """Adds a row for each query. One that fails does not stop the others."""
    report.start_table([query.name for query in queries], columns)
    for number, query in enumerate(queries, 1):
        report.announce(query.name, number, len(queries))
        try:
            row = measure(query)
        except BenchError as error:
            row = {"error": str(error).partition("\n")[0]}
        report.add({"name": query.name, **row})
        report.failed |= row.get("answers") == "DIFFERENT"


def off_against_on(report: Report, database: Database, queries: list[Query], rounds: int,
                   check: bool, duckdb: DuckDB | None) -> None:
    def measure(query: Query) -> Row:
        row = compare(Side(database.using(OFF), query.sql), Side(database.using(ON), query.sql),
                      rounds, check)
        if duckdb:
            try:
                row["duckdb_ms"] = duckdb.measure(query, rounds)
                row["duckdb_speedup"] = row["baseline_ms"] / row["duckdb_ms"]
            except BenchError as error:
                row["duckdb_error"] = str(error)
        return row

    columns = [Column("baseline_ms", "stock ms", "{:.2f}"), Column("ms", "ours ms", "{:.2f}"),
               Column("speedup", "speed-up", "{:.2f}x"), NODE]
    if check:
        columns += [ANSWERS, Column("baseline_kb", "stock kB"), Column("kb", "ours kB"),
                    Column("memory_share", "memory", "{:.0%}")]
    if duckdb:
        columns.append(Column("duckdb_speedup", "DuckDB", "{:.2f}x"))
    tabulate(report, queries, columns, measure)
    report.add_means("speedup", "memory_share", "duckdb_speedup")
    explain_duckdbs_gaps(report)


def explain_duckdbs_gaps(report: Report) -> None:
    gaps, timed = report.values("duckdb_error"), report.values("duckdb_speedup")
    for name, error in gaps.items():
        print(f"DuckDB leaves out {name}: {error}")
    if gaps and timed:
        ours = statistics.geometric_mean(report.values("speedup")[name] for name in timed)
        print(f"Its mean is over the other {len(timed)}, where ours is {ours:.2f}x")


def one_worker_against_none(report: Report, database: Database, queries: list[Query], rounds: int,
                            check: bool) -> None:
    def measure(query: Query) -> Row:
        none, one = (Side(database.using({**ON, "max_parallel_workers_per_gather": workers}),
                          query.sql) for workers in "01")
        return compare(none, one, rounds, check)

    tabulate(report, queries,
             [Column("baseline_ms", "no worker ms", "{:.2f}"),
              Column("ms", "one worker ms", "{:.2f}"), Column("speedup", "speed-up", "{:.2f}x"),
              NODE, ANSWERS], measure)
    report.add_means("speedup")


def cliffs(report: Report, database: Database, queries: list[Query], family: list[Query],
           rounds: int) -> None:
    """Times each query named BASELINE.VARIANT against the one of its family named BASELINE."""
    baselines = {query.name: query.sql for query in family}
    database = database.using(ON)

    def measure(query: Query) -> Row:
        variant = Side(database, query.sql)
        row = time_both(Side(database, baselines[query.name.partition(".")[0]]), variant, rounds)
        return {**row, "cost": 1 / row.pop("speedup"),
                "node_ran": plans.explain(variant, analyze=False).uses_node}

    variants = [query for query in queries if "." in query.name]
    if not variants:
        raise BenchError("no query has a name of the form BASELINE.VARIANT")
    tabulate(report, variants,
             [Column("baseline_ms", "baseline ms", "{:.2f}"), Column("ms", "variant ms", "{:.2f}"),
              Column("cost", "cost", "{:.2f}x"), NODE], measure)
