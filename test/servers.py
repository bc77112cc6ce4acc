"""Private servers and their installation, under scripts/with-server. conftest.py hands them out."""
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

from client import Connection, connect
from runner.plans import Node

ROOT = Path(__file__).resolve().parents[1]

EVENTS = """
    CREATE TABLE events AS
    SELECT i AS id, i % 7 AS kind, 'user ' || i * 7919 % 20011 AS visitor,
           round(i / 7.0, 2) AS amount
    FROM generate_series(1, 30000) i;
    ANALYZE events
"""
SERIAL = "SET max_parallel_workers_per_gather = 0"
PARALLEL = """
    SET max_parallel_workers_per_gather = 2; SET parallel_setup_cost = 0;
    SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0
"""


def wait_until(condition: Callable[[], object]) -> None:
    """Polls for what must happen in the end.  The limit only turns a hang into a failure."""
    for _ in range(12000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError("the server never reached the expected state")


def assert_same(connection: Connection, query: str) -> list[Node]:
    """Compares the rows with the server's own, and returns the nodes of ours that ran."""
    connection.rows("SET groupvalues.enabled = off")
    expected = connection.bag(query)
    connection.rows("SET groupvalues.enabled = on")
    assert connection.bag(query) == expected, query
    plan = connection.plan(query, analyze=True)
    assert plan.uses_node, query
    return plan.ours


def _manage(*arguments: str, **environment: str) -> str:
    return subprocess.check_output([ROOT / "scripts/server", *arguments], text=True,
                                   env={**os.environ, **environment}).strip()


class Server:
    """Settings are written NAME=VALUE."""

    def __init__(self, host: str) -> None:
        self.host = host
        self.home = Path(host)
        self.data = self.home / "data"
        self._connections = ExitStack()

    def connect(self, *statements: str, **parameters: str) -> Connection:
        """Takes libpq's parameters: user, dbname, options.  It is closed when the server stops."""
        connection = connect(host=self.host, **parameters)
        self._connections.callback(connection.close)
        for statement in statements:
            connection.rows(statement)
        return connection

    def run(self, *command: str | Path, stdin: str = "", check: bool = True,
            **environment: str) -> str:
        """Runs a client, such as psql or pg_dump, and returns its output and messages together."""
        result = subprocess.run(command, input=stdin, text=True, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT,
                                env={**os.environ, "PGHOST": self.host, **environment})
        assert not check or result.returncode == 0, result.stdout
        return result.stdout

    def run_as_owner(self, *command: str | Path, check: bool = True, **environment: str) -> str:
        """The same for a program that touches the server's files, such as pg_upgrade."""
        return self.run(ROOT / "scripts/server", "run", "env", "-C", self.home, *command,
                        stdin="", check=check, **environment)

    def log(self) -> str:
        return (self.home / "log").read_text(encoding="utf-8", errors="replace")

    def start(self, *settings: str) -> None:
        _manage("start", self.home.name, *settings)

    def stop(self) -> None:
        self._connections.close()
        if (self.data / "postmaster.pid").exists():
            _manage("stop", self.home.name)

    def restart(self, *settings: str) -> None:
        self.stop()
        self.start(*settings)


class Servers(ExitStack):
    """Makes servers, and stops them all at the end."""

    def create(self, *settings: str) -> Server:
        return self._adopt(_manage("create", uuid4().hex[:8], *settings))

    def standby(self, primary: Server, *settings: str) -> Server:
        return self._adopt(_manage("standby", uuid4().hex[:8], *settings, PGHOST=primary.host))

    def _adopt(self, host: str) -> Server:
        server = Server(host)
        self.callback(server.stop)
        return server


class Installation:
    """The private copy that every server runs from.  A test must put back what it changes."""

    def __init__(self) -> None:
        self.major = int(self.config("--version").split()[1].split(".")[0])
        self.bindir = Path(self.config("--bindir"))
        self.pkglibdir = Path(self.config("--pkglibdir"))
        self.sharedir = Path(self.config("--sharedir"))
        self.library = self.pkglibdir / "groupvalues.so"
        assert self.library.is_relative_to(os.environ["GV_TMP"])

    @staticmethod
    def config(option: str) -> str:
        return subprocess.check_output(["pg_config", option], text=True).strip()

    @contextmanager
    def without(self, *paths: Path) -> Iterator[None]:
        """Hides files or folders.  A file that is put in the place of one goes afterwards."""
        with ExitStack() as hidden:
            for path in paths:
                hidden.callback(path.rename(f"{path}.hidden").replace, path)
            yield
