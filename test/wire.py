"""A minimal PostgreSQL client, so that the tests need only the standard library.

It speaks the simple query protocol to a server that trusts it.
"""
import getpass
import json
import os
import socket
import struct

from plans import Node

Row = tuple[str | None, ...]


class ServerError(Exception):
    def __init__(self, fields: dict[str, str]) -> None:
        super().__init__(f"{fields['C']}: {fields['M']}")
        self.sqlstate = fields["C"]


def decode_row(body: bytes) -> Row:
    """The columns of a DataRow message, as text or None."""
    columns, at = [], 2
    while at < len(body):
        (length,) = struct.unpack_from("!i", body, at)
        at += 4
        columns.append(None if length < 0 else body[at:at + length].decode())
        at += max(length, 0)
    return tuple(columns)


def _report_fields(body: bytes) -> dict[str, str]:
    return {chr(f[0]): f[1:].decode(errors="replace") for f in body.split(b"\0") if f}


class Connection:
    """Arguments that are left out come from libpq's environment variables."""

    def __init__(self, host: str = "", user: str = "", database: str = "") -> None:
        host = host or os.environ.get("PGHOST", "/var/run/postgresql")
        port = int(os.environ.get("PGPORT", 5432))
        user = user or os.environ.get("PGUSER") or getpass.getuser()
        database = database or os.environ.get("PGDATABASE", "postgres")
        if host.startswith("/"):
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.connect(f"{host}/.s.PGSQL.{port}")
        else:
            self._socket = socket.create_connection((host, port))
        self._input = self._socket.makefile("rb", 1 << 16)
        self.pid = 0
        self.notices: list[dict[str, str]] = []
        options = f"user\0{user}\0database\0{database}\0client_encoding\0UTF8\0\0"
        self._write(b"", struct.pack("!hh", 3, 0) + options.encode())
        self.receive()

    def _write(self, kind: bytes, body: bytes) -> None:
        self._socket.sendall(kind + struct.pack("!i", len(body) + 4) + body)

    def send(self, sql: str) -> None:
        """Starts statements without waiting for them."""
        self._write(b"Q", sql.encode() + b"\0")

    def receive(self) -> list[bytes]:
        """Waits for what was sent, and returns its rows undecoded."""
        rows: list[bytes] = []
        error = None
        while True:
            header = self._input.read(5)
            if len(header) < 5:
                raise ConnectionError(f"the server closed the connection ({error})")
            kind, length = struct.unpack("!ci", header)
            body = self._input.read(length - 4)
            if kind == b"D":
                rows.append(body)
            elif kind == b"E":
                error = ServerError(_report_fields(body))
            elif kind == b"N":
                self.notices.append(_report_fields(body))
            elif kind == b"K":
                (self.pid,) = struct.unpack_from("!i", body)
            elif kind == b"R" and body != bytes(4):
                raise ConnectionError("the server asks for a password")
            elif kind == b"Z":
                if error:
                    raise error
                return rows

    def raw_rows(self, sql: str) -> list[bytes]:
        self.send(sql)
        return self.receive()

    def rows(self, sql: str) -> list[Row]:
        return [decode_row(row) for row in self.raw_rows(sql)]

    def value(self, sql: str) -> str:
        ((value,),) = self.rows(sql)
        assert value is not None
        return value

    def plan(self, query: str, analyze: bool = False) -> Node:
        options = "FORMAT JSON, ANALYZE, TIMING false" if analyze else "FORMAT JSON"
        plan: Node = json.loads(self.value(f"EXPLAIN ({options}) {query}"))[0]["Plan"]
        return plan

    def close(self) -> None:
        self._input.close()
        self._socket.close()
