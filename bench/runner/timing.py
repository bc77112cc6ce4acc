"""Times two ways of running a query, in turn, on one warm pgbench connection."""

import math
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .postgres import Database, run

# Each step is a transaction with its own line in pgbench's log, so changing the settings is not
# timed. The statements arrive as variables, whose text pgbench does not interpret.
SCRIPT = r"""
\set step :step + 1
\if :step % 4 = 1
:second_setup;
\elif :step % 4 = 2
:second_query;
\elif :step % 4 = 3
:first_setup;
\else
:first_query;
\endif
"""

# Quick queries get more rounds: each one after the first stands for about this long.
ROUND_MS = 100
MOST_EXTRA_ROUNDS = 100


@dataclass(frozen=True)
class Side:
    """One way of running a query. Two sides share a connection, so must set the same names."""

    database: Database
    sql: str


@dataclass(frozen=True)
class Timing:
    first_ms: list[float]
    second_ms: list[float]

    @property
    def medians(self) -> tuple[float, float]:
        return statistics.median(self.first_ms), statistics.median(self.second_ms)

    @property
    def ratio(self) -> float:
        """How many times faster the second side is. Neighbouring runs share a machine's drift."""
        return statistics.median(a / b for a, b in zip(self.first_ms, self.second_ms))


def alternate(first: Side, second: Side, rounds: int) -> Timing:
    variables = {"step": "0",
                 "first_setup": first.database.setup(), "first_query": first.sql,
                 "second_setup": second.database.setup(), "second_query": second.sql}
    with tempfile.TemporaryDirectory() as directory:
        run(first.database.pgbench("--no-vacuum", "--file=-", f"--transactions={2 + 4 * rounds}",
                                   "--log", f"--log-prefix={directory}/log",
                                   *(f"--define={key}={text}" for key, text in variables.items())),
            stdin=SCRIPT)
        lines = next(Path(directory).iterdir()).read_text().splitlines()
    milliseconds = [int(line.split()[2]) / 1000 for line in lines]
    # The first run pays a new backend's page faults on shared buffers, and is left out.
    return Timing(first_ms=milliseconds[3::4], second_ms=milliseconds[5::4])


def measure(first: Side, second: Side, rounds: int) -> Timing:
    timing = alternate(first, second, rounds)
    factor = min(math.floor(ROUND_MS / max(timing.medians)), MOST_EXTRA_ROUNDS)
    more_rounds = 1 + (rounds - 1) * factor
    return alternate(first, second, more_rounds) if more_rounds > rounds else timing
