"""psycopg, set up for comparing answers: every value stays in the server's own text."""
from collections import Counter
from typing import NamedTuple

import psycopg
from psycopg.adapt import AdaptersMap
from psycopg.types.none import NoneDumper
from psycopg.types.string import StrDumperUnknown, TextLoader

from runner.plans import Plan, explain_statement

Row = tuple[str | None, ...]

# Python's own values would hide the difference between 0 and -0, or 1.0 and 1.00.
_AS_TEXT = AdaptersMap(types=psycopg.postgres.types)
_AS_TEXT.register_loader(psycopg.postgres.INVALID_OID, TextLoader)
_AS_TEXT.register_dumper(str, StrDumperUnknown)
_AS_TEXT.register_dumper(type(None), NoneDumper)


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

    def answer(self, sql: str, argument: str | None = None) -> tuple[list[str], list[Row]]:
        """Runs statements, and returns the first result's column names and the rows of all.

        With an argument, for $1, there is one statement and it goes by the extended protocol.
        """
        cursor = (self.execute(sql) if argument is None else self.execute(
            sql.replace("%", "%%").replace("$1", "%(n)s"), {"n": argument}))
        names: list[str] = []
        rows: list[Row] = []
        while True:
            if cursor.description is not None:
                names = names or [column.name for column in cursor.description]
                rows += cursor.fetchall()
            if not cursor.nextset():
                return names, rows

    def rows(self, sql: str) -> list[Row]:
        return self.answer(sql)[1]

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
