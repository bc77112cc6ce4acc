"""Prints results a row at a time, and keeps them for the JSON file."""

import json
import os
import platform
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .postgres import Database

Row = dict[str, Any]


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    format: str = "{}"

    def align(self, text: str) -> str:
        return text.rjust(max(len(self.heading), 9))

    def cell(self, row: Row) -> str:
        value = row.get(self.key)
        if isinstance(value, bool):
            value = "yes" if value else "no"
        return self.align("-" if value is None else self.format.format(value))


@dataclass
class Report:
    facts: dict[str, Any] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    failed: bool = False
    columns: list[Column] = field(default_factory=list)
    name_width: int = 0

    def describe(self, database: Database) -> None:
        self.facts.update(server=database.value("SHOW server_version"), settings=database.settings,
                          shared_buffers=database.value("SHOW shared_buffers"),
                          client=f"{platform.machine()}, {os.cpu_count()} cores")
        settings = ", ".join(f"{name}={value}" for name, value in database.settings.items())
        print(f"PostgreSQL {self.facts['server']} with shared_buffers="
              f"{self.facts['shared_buffers']}" + (settings and f", {settings}"))

    def start_table(self, names: list[str], columns: list[Column]) -> None:
        self.columns, self.name_width = columns, max(len("geometric mean"), *map(len, names))
        print()
        self.print_line("", [column.align(column.heading) for column in columns])

    def print_line(self, name: str, cells: list[str]) -> None:
        print(name.ljust(self.name_width), *cells, sep="  ", flush=True)

    def announce(self, name: str, number: int, count: int) -> None:
        """On a terminal, shows what is running, in the place that its row will take."""
        if os.isatty(1):
            print(f"{name.ljust(self.name_width)}  {number} of {count}...", end="\r", flush=True)

    def add(self, row: Row) -> None:
        self.rows.append(row)
        if "error" in row:
            self.failed = True
            self.print_line(row["name"], [row["error"]])
        else:
            self.print_line(row["name"], [column.cell(row) for column in self.columns])

    def values(self, key: str) -> dict[str, Any]:
        return {row["name"]: row[key] for row in self.rows if row.get(key)}

    def add_means(self, *keys: str) -> None:
        means = {key: statistics.geometric_mean(self.values(key).values())
                 for key in keys if self.values(key)}
        self.facts["geometric_mean"] = means
        self.print_line("geometric mean", [column.cell(means) if column.key in means
                                           else column.align("") for column in self.columns])

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({**self.facts, "results": self.rows}, indent=2) + "\n")
