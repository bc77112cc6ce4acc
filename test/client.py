"""psycopg, set up for comparing answers: every value stays in the server's own text."""
from collections import Counter
from typing import NamedTuple

import psycopg
from psycopg.adapt import AdaptersMap
from psycopg.types.string import StrDumperUnknown, TextLoader

from runner.plans import Plan, explain_statement

Row = tuple[str | None, ...]

# Python's own values would hide the difference between 0 and -0, or 1.0 and 1.00.
_AS_TEXT = AdaptersMap(types=psycopg.postgres.types)
_AS_TEXT.register_loader(psycopg.postgres.INVALID_OID, TextLoader)
_AS_TEXT.register_dumper(str, StrDumperUnknown)


class Notice(NamedTuple):
    severity: str
    message: str
    detail: str
    hint: str


class Connection(psycopg.Connection[Row]):
    notices: list[Notice]  # since the connection was made; libpq prints earlier ones itself

    def keep_notice(self, notice: psycopg.errors.Diagnostic) -> None:
        self.notices.append(Notice(*(part or "" for part in (
            notice.severity_nonlocalized, notice.message_primary, notice.message_detail,
            notice.message_hint))))

    @property
    def pid(self) -> int:
        return self.info.backend_pid

    def rows(self, sql: str) -> list[Row]:
        """Runs one or more statements by the simple protocol, and returns the rows of all."""
        cursor = self.execute(sql)
        rows: list[Row] = []
        while True:
            if cursor.description is not None:
                rows += cursor.fetchall()
            if not cursor.nextset():
                return rows

    def bag(self, sql: str) -> Counter[Row]:
        """The rows, without their order."""
        return Counter(self.rows(sql))

    def value(self, sql: str) -> str:
        ((value,),) = self.rows(sql)
        assert value is not None
        return value

    def plan(self, query: str, analyze: bool = False) -> Plan:
        return Plan.from_json(self.value(explain_statement(query, analyze)))


def connect(**parameters: str) -> Connection:
    """Takes libpq's parameters. Those left out come from its environment variables."""
    connection = Connection.connect(
        psycopg.conninfo.make_conninfo(client_encoding="UTF8", **parameters),
        autocommit=True, prepare_threshold=None, context=_AS_TEXT)
    assert isinstance(connection, Connection)
    connection.notices = []
    connection.add_notice_handler(connection.keep_notice)
    return connection
