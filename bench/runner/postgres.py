"""Talks to a server through psql and pgbench, and starts private ones."""

import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Iterator
from uuid import uuid4

from . import ROOT, BenchError

Settings = dict[str, str]

OFF = {"groupvalues.enabled": "off"}
ON = {"groupvalues.enabled": "on"}


def literal(text: str) -> str:
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def run(command: list[str], stdin: str = "") -> str:
    """Returns a program's output, or raises its error message."""
    result = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8",
                            errors="surrogateescape",
                            env={**os.environ, "PGCLIENTENCODING": "UTF8"})
    if result.returncode != 0:
        raise BenchError(result.stderr.strip() or f"{command[0]} failed")
    return result.stdout


@dataclass(frozen=True)
class Database:
    """A connection string, and the settings that each connection starts with."""

    conninfo: str
    settings: Settings = field(default_factory=dict)

    def using(self, settings: Settings) -> "Database":
        return replace(self, settings={**self.settings, **settings})

    def setup(self) -> str:
        """A statement that applies the settings, and prints one line."""
        calls = [f"pg_catalog.set_config({literal(name)}, {literal(value)}, false)"
                 for name, value in self.settings.items()]
        return f"SELECT pg_catalog.num_nulls({', '.join(calls) or 0})"

    def psql(self, *options: str) -> list[str]:
        return ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-v", "VERBOSITY=terse",
                f"--dbname={self.conninfo}", "-c", self.setup(), *options]

    def sql(self, *statements: str) -> str:
        """Runs statements in one new connection, and returns what they print."""
        output = run(self.psql(*(f"--command={statement}" for statement in statements)))
        return output.partition("\n")[2]

    def script(self, text: str) -> str:
        """The same for statements that end in semicolons, however many."""
        return run(self.psql("--file=-"), stdin=text).partition("\n")[2]

    def value(self, query: str) -> str:
        return self.sql(query).removesuffix("\n")

    def pgbench(self, *options: str) -> list[str]:
        """A command line. Its connections do not get the settings."""
        return ["pgbench", *options, "--", self.conninfo]

    def create(self, name: str) -> "Database":
        """Makes another database on a private server."""
        self.sql(f"CREATE DATABASE {identifier(name)}")
        return Database(f"{self.conninfo} dbname={name}")


@contextmanager
def private_server(settings: Settings) -> Iterator[Database]:
    """A new server, in the environment of scripts/with-server."""
    server, name = str(ROOT / "scripts/server"), f"bench_{uuid4().hex[:8]}"
    # Background work would disturb the timings.
    settings = {"autovacuum": "off", "max_wal_size": "8GB", "checkpoint_timeout": "1d", **settings}
    host = run([server, "create", name, *(f"{key}={value}" for key, value in settings.items())])
    try:
        yield Database(f"host='{host.strip()}'")
    finally:
        run([server, "stop", name])
