"""The sets of tables and queries that come with the benchmark."""

import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from . import ROOT, generator, queryfile
from .postgres import Database, private_server, run

SETS = ROOT / "bench/sets"
ACCOUNTS_PER_SCALE = 100_000
INSTALLED_BUFFERS_MB = 128


@dataclass(frozen=True)
class Workload:
    directory: Path
    default_rows: int
    kb_per_row: int = 1  # at most, over all the tables and their indexes

    def queries(self) -> list[queryfile.Query]:
        return queryfile.read(self.directory / "queries.sql")

    def load(self, database: Database, rows: int) -> None:
        print(f"Loading {rows:,} rows...", file=sys.stderr)
        self.create_tables(database, rows)

    def create_tables(self, database: Database, rows: int) -> None:
        run(database.psql("-v", f"rows={rows}", "-f", str(self.directory / "tables.sql")))

    @contextmanager
    def on_private_server(self, rows: int, in_shared_buffers: bool) -> Iterator[Database]:
        # Pages that are never used cost nothing.
        megabytes = INSTALLED_BUFFERS_MB + in_shared_buffers * rows * self.kb_per_row // 1024
        with private_server({"shared_buffers": f"{megabytes}MB"}) as database:
            database.sql("CREATE EXTENSION groupvalues")
            self.load(database, rows)
            database.sql("CHECKPOINT")
            yield database


class PgbenchWorkload(Workload):
    def create_tables(self, database: Database, rows: int) -> None:
        run(database.pgbench("--initialize", f"--scale={max(1, rows // ACCOUNTS_PER_SCALE)}"))


class GeneratedWorkload(Workload):
    def queries(self) -> list[queryfile.Query]:
        return generator.generate(seed=1, count=20)


WORKLOADS = {
    "reference": Workload(ROOT / "bench", 5_000_000),
    "shop": Workload(SETS / "shop", 4_000_000),
    "ordered": Workload(SETS / "ordered", 5_000_000),
    "reported": Workload(SETS / "reported", 1_000_000, kb_per_row=2),
    "pitfalls": Workload(SETS / "pitfalls", 1_000_000),
    "generated": GeneratedWorkload(SETS / "generated", 300_000, kb_per_row=2),
    "storage": Workload(SETS / "storage", 1_000_000),
    "plans": Workload(SETS / "plans", 1_000_000),
    "indexes": Workload(SETS / "indexes", 5_000_000),
    "applications": Workload(SETS / "applications", 1_000_000),
    "cliffs": Workload(SETS / "cliffs", 1_000_000),
    "groups": Workload(SETS / "groups", 5_000_000),
    "pgbench": PgbenchWorkload(SETS / "pgbench", 5_000_000),
}
