"""Runs the measurement that the command line asks for."""

import os
import sys
from argparse import Namespace
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Iterator

from . import (ROOT, BenchError, chart, compare, duckdb, generator, hunt, overhead, queryfile,
               resources, summary)
from .options import parse
from .postgres import Database
from .queryfile import Query
from .report import Report
from .workloads import INSTALLED_BUFFERS_MB, WORKLOADS

# Nothing is written, and every scan starts at the first page, so that floats add up alike.
ALWAYS = {"default_transaction_read_only": "on", "synchronize_seqscans": "off"}


@contextmanager
def open_database(options: Namespace) -> Iterator[Database]:
    workload = WORKLOADS[options.workload]
    if options.server is None:
        with workload.on_private_server(options.rows, options.preset != "untuned") as database:
            yield database
        return
    database = Database(options.server)
    if not database.value("SELECT 1 FROM pg_catalog.pg_settings"
                          " WHERE name = 'groupvalues.enabled'"):
        raise BenchError("groupvalues is not loaded in that database: run CREATE EXTENSION")
    if options.preset == "untuned" and \
            (buffers := database.value("SHOW shared_buffers")) != f"{INSTALLED_BUFFERS_MB}MB":
        raise BenchError(f"untuned means {INSTALLED_BUFFERS_MB}MB of shared buffers, but that"
                         f" server has {buffers}: use the preset cached")
    if options.load:
        workload.load(database, options.rows)
    yield database


def measure_speed(options: Namespace, report: Report, database: Database,
                  queries: list[Query]) -> None:
    with duckdb.beside(database, queries) if options.duckdb else nullcontext() as other:
        compare.off_against_on(report, database, queries, options.rounds, not options.no_check,
                               other)
    if speedups := report.values("speedup"):
        mean = report.facts["geometric_mean"]["speedup"]
        subtitle = f"PostgreSQL {report.facts['server'].split()[0]}, {options.source} queries"
        if "rows" in report.facts:
            subtitle += f", {options.rows:,} rows"
        Path(f"{options.output}.svg").write_text(
            chart.draw_queries(f"Speed-up over stock PostgreSQL: geometric mean {mean:.1f}×",
                               f'{subtitle}, preset "{options.preset}"', speedups,
                               report.values("duckdb_speedup")))


def measure_queries(options: Namespace, report: Report, family: list[Query],
                    queries: list[Query]) -> None:
    report.facts["workload"] = options.source
    if options.server is None or options.load:
        report.facts["rows"] = options.rows
    with open_database(options) as database:
        if options.measurement == "memory":
            return resources.memory(report, database, queries)
        if options.measurement == "soak":
            return resources.soak(report, database, queries, options.seconds)

        report.facts["preset"] = options.preset
        database = database.using(options.settings)
        report.describe(database)
        database = database.using(ALWAYS)
        if options.measurement == "workers":
            compare.one_worker_against_none(report, database, queries, options.rounds,
                                            not options.no_check)
        elif options.measurement == "cliffs":
            compare.cliffs(report, database, queries, family, options.rounds)
        elif options.measurement == "hunt":
            hunt.hunt(report, database, queries, options.rounds)
        else:
            measure_speed(options, report, database, queries)


def read_queries(options: Namespace) -> list[Query]:
    if options.measurement == "hunt":
        return generator.generate(options.seed, options.count)
    return queryfile.read(options.file) if options.file else WORKLOADS[options.workload].queries()


def main() -> int:
    options = parse()
    options.output.parent.mkdir(parents=True, exist_ok=True)
    if options.measurement == "summary":
        summary.write(options.runs, options.output)
        return 0

    family = read_queries(options)
    queries = queryfile.select(family, options.queries)
    if options.server is None and "GV_TMP" not in os.environ:
        harness = f"{ROOT}/scripts/with-server"
        os.execv(harness, [harness, f"{ROOT}/scripts/bench", *sys.argv[1:]])

    report = Report(facts={"measurement": options.measurement})
    if options.measurement == "overhead":
        overhead.throughput(report, options.rows, options.rounds, options.seconds)
    elif options.measurement == "connections":
        overhead.connections(report, options.rounds, options.seconds)
    else:
        measure_queries(options, report, family, queries)
    report.save(Path(f"{options.output}.json"))
    print(f"\nResults are in {options.output}.json")
    return 1 if report.failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
