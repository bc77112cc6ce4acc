"""What the extension costs the work that it cannot speed up."""

import os
import re
import statistics
from dataclasses import dataclass

from .postgres import Database, private_server, run
from .report import Column, Report, Row
from .workloads import WORKLOADS

SERVER = {"shared_buffers": "512MB"}

TABLES = ["CREATE TABLE ten AS SELECT i % 3 AS k, i AS v FROM generate_series(1, 10) AS i",
          "CREATE TABLE three AS SELECT i AS k, i AS v FROM generate_series(1, 3) AS i",
          "VACUUM ANALYZE"]
TEN_ROWS = "SELECT k, sum(v) FROM ten GROUP BY k;"
RESCANS = ("SELECT sum(s) FROM generate_series(1, 50000) AS i,"
           " LATERAL (SELECT sum(v + i) AS s FROM three GROUP BY k) AS groups;")


@dataclass(frozen=True)
class Load:
    option: str
    script: str = ""
    protocol: str = "simple"

    def per_second(self, database: Database, seconds: int) -> float:
        output = run(database.pgbench("--no-vacuum", f"--time={seconds}", *self.option.split(),
                                      f"--protocol={self.protocol}"), stdin=self.script)
        return float(re.findall(r"tps = ([\d.]+)", output)[0])


LOADS = {
    "select_only": Load("--builtin=select-only"),
    "tpcb": Load("--builtin=tpcb-like"),
    "ten_rows_simple": Load("--file=-", TEN_ROWS),
    "ten_rows_prepared": Load("--file=-", TEN_ROWS, "prepared"),
    "rescans": Load("--file=-", RESCANS),
}
CONNECT = Load("--connect --file=-", "SELECT 1;")


def in_turn(load: Load, stock: Database, ours: Database, rounds: int, seconds: int) -> Row:
    pairs = []
    for number in range(rounds):
        # Each side goes first equally often.
        order = (stock, ours) if number % 2 == 0 else (ours, stock)
        first, second = (load.per_second(database, seconds) for database in order)
        pairs.append((first, second) if order[0] is stock else (second, first))
    return {"stock_tps": statistics.median(a for a, _ in pairs),
            "tps": statistics.median(b for _, b in pairs),
            "share": statistics.median(b / a for a, b in pairs),
            "added_ms": statistics.median(1000 / b - 1000 / a for a, b in pairs)}


def keep_to_one_core() -> None:
    """For the servers and clients to come. Waking another core would swamp what is measured."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def start_table(report: Report, names: list[str]) -> None:
    report.start_table(names, [Column("stock_tps", "stock tps", "{:.1f}"),
                               Column("tps", "ours tps", "{:.1f}"),
                               Column("share", "throughput", "{:.1%}"),
                               Column("added_ms", "added ms", "{:.3f}")])


def throughput(report: Report, rows: int, rounds: int, seconds: int) -> None:
    keep_to_one_core()
    with private_server(SERVER) as server:
        report.describe(server)
        stock, ours = server.create("stock"), server.create("ours")
        ours.sql("CREATE EXTENSION groupvalues")
        for database in stock, ours:
            WORKLOADS["pgbench"].load(database, rows)
            database.sql(*TABLES, "CHECKPOINT")
        start_table(report, list(LOADS))
        for number, (name, load) in enumerate(LOADS.items(), 1):
            report.announce(name, number, len(LOADS))
            report.add({"name": name, **in_turn(load, stock, ours, rounds, seconds)})


def connections(report: Report, rounds: int, seconds: int) -> None:
    keep_to_one_core()
    with private_server(SERVER) as server, \
            private_server({**SERVER, "shared_preload_libraries": "groupvalues"}) as preloaded:
        report.describe(server)
        stock = server.create("stock")
        ways = {"CREATE EXTENSION": server.create("extension"),
                "session_preload_libraries": server.create("session"),
                "shared_preload_libraries": preloaded.create("shared")}
        ways["CREATE EXTENSION"].sql("CREATE EXTENSION groupvalues")
        server.sql("ALTER DATABASE session SET session_preload_libraries = groupvalues")
        start_table(report, list(ways))
        for number, (name, database) in enumerate(ways.items(), 1):
            report.announce(name, number, len(ways))
            report.add({"name": name, **in_turn(CONNECT, stock, database, rounds, seconds)})
