"""Looks among generated queries for those that the extension slows down."""

import re
import statistics
import sys
from operator import itemgetter

from . import BenchError, plans, timing
from .compare import NODE
from .postgres import OFF, ON, Database
from .queryfile import Query
from .report import Column, Report, Row
from .timing import Side

LISTED = 10
SUSPECT, TOO_SLOW = 1.1, 1.2
CONFIRMING_FACTOR = 3

# Processor time is taken over runs that last about this long together.
SAMPLE_MS = 20
CLOCK = "SELECT 'clock ' || pg_catalog.pg_read_file('/proc/self/schedstat')"


def cpu_ratio(off: Side, on: Side, rounds: int, ms: float) -> float:
    """The backend's processor time, on against off. Other load on the machine hardly moves it."""
    runs = max(1, int(SAMPLE_MS / ms))
    script = "".join(f"{side.database.setup()};{CLOCK};" + f"{side.sql};" * runs + f"{CLOCK};\n"
                     for side in (off, on)) * (1 + rounds)
    clock = [int(ns) for ns in re.findall(r"^clock (\d+)", off.database.script(script), re.M)]
    spent = [end - start for start, end in zip(clock[::2], clock[1::2])]
    return statistics.median(ours / stock for stock, ours in zip(spent[2::2], spent[3::2]))


def measure(database: Database, query: Query, rounds: int) -> Row:
    off, on = (Side(database.using(setting), query.sql) for setting in (OFF, ON))
    times = timing.measure(off, on, rounds)
    row: Row = {}
    if 1 / times.ratio > SUSPECT:
        times = timing.measure(off, on, rounds * CONFIRMING_FACTOR)
        row["cpu_ratio"] = cpu_ratio(off, on, rounds * CONFIRMING_FACTOR, times.medians[0])

    plan = plans.explain(on, analyze=False)
    # Workers' time is not counted, so there the clock has the last word.
    in_workers = any("Workers Planned" in node for node in plan.nodes)
    return {**row, "baseline_ms": times.medians[0], "ms": times.medians[1],
            "ratio": 1 / times.ratio, "node_ran": plan.uses_node,
            "too_slow": 1 / times.ratio > TOO_SLOW and (in_workers or row["cpu_ratio"] > TOO_SLOW)}


def hunt(report: Report, database: Database, queries: list[Query], rounds: int) -> None:
    rows: list[Row] = []
    for number, query in enumerate(queries, 1):
        if sys.stderr.isatty():
            print(f"{number} of {len(queries)}...", end="\r", file=sys.stderr)
        try:
            row = measure(database, query, rounds)
        except BenchError as error:
            row = {"error": str(error).partition("\n")[0], "ratio": sys.float_info.max}
        rows.append({"name": query.name, "sql": query.sql, **row})

    worst = sorted(rows, key=itemgetter("ratio"), reverse=True)[:LISTED]
    report.start_table([row["name"] for row in worst],
                       [Column("baseline_ms", "stock ms", "{:.2f}"),
                        Column("ms", "ours ms", "{:.2f}"), Column("ratio", "time", "{:.2f}x"),
                        Column("cpu_ratio", "CPU time", "{:.2f}x"), NODE,
                        Column("too_slow", "too slow")])
    for row in worst:
        report.add(row)

    too_slow = [row for row in rows if row.get("too_slow")]
    for row in too_slow:
        print(f"\n-- {row['name']}\n{row['sql']};")
    print(f"\n{len(too_slow)} of {len(rows)} queries take over {TOO_SLOW} times as long as stock")
    report.facts.update(queries_run=len(rows), too_slow=len(too_slow))
    report.failed |= bool(too_slow)
