"""A database whose loading is under test."""
from uuid import uuid4

from client import Connection, Notice
from servers import Server

CREATE = "CREATE EXTENSION groupvalues"
UPDATE = "ALTER EXTENSION groupvalues UPDATE"
DROP = "DROP EXTENSION groupvalues"

LOADER = "$libdir/euc2004_sjis2004"
ARRANGED = [f'session_preload_libraries="{LOADER}"']


def is_accelerated(connection: Connection) -> bool:
    connection.rows("SET groupvalues.debug_force = on")
    query = "SELECT i % 3, count(*) FROM generate_series(1, 100) i GROUP BY 1"
    return connection.plan(query, analyze=True).uses_node


def has_auto_explain(connection: Connection) -> bool:
    return bool(connection.rows("SELECT FROM pg_settings WHERE name = 'auto_explain.log_level'"))


def offered_command(notice: Notice) -> str:
    return notice.hint.partition("run: ")[2]


class Database:
    """Every method makes a new connection, and passes libpq's parameters on."""

    def __init__(self, server: Server, name: str) -> None:
        self.server = server
        self.name = name
        self.quoted = '"' + name.replace('"', '""') + '"'

    @classmethod
    def create(cls, server: Server, *statements: str, name: str = "",
               template: str = "template0") -> "Database":
        database = cls(server, name or f"d{uuid4().hex[:8]}")
        server.connect(f"CREATE DATABASE {database.quoted} TEMPLATE {template}").close()
        database.run(*statements)
        return database

    def on(self, server: Server) -> "Database":
        return Database(server, self.name)

    def connect(self, *statements: str, **parameters: str) -> Connection:
        return self.server.connect(*statements, dbname=self.name, **parameters)

    def run(self, *statements: str, **parameters: str) -> list[Notice]:
        with self.connect(*statements, **parameters) as connection:
            return connection.notices

    def value(self, query: str) -> str:
        with self.connect() as connection:
            return connection.value(query)

    def is_accelerated(self, *statements: str, **parameters: str) -> bool:
        with self.connect(*statements, **parameters) as connection:
            return is_accelerated(connection)

    def has_auto_explain(self) -> bool:
        with self.connect() as connection:
            return has_auto_explain(connection)

    def greeting(self) -> str:
        """What the server says to a client that connects."""
        return self.server.run("psql", "-X", "-c", "", PGDATABASE=self.name)

    def settings(self) -> list[str | None]:
        with self.connect() as connection:
            return [setting for setting, in connection.rows(
                "SELECT unnest(setconfig) FROM pg_db_role_setting JOIN pg_database d "
                "ON d.oid = setdatabase WHERE setrole = 0 AND datname = current_database()")]

    def preload(self, libraries: str) -> None:
        self.run(f"ALTER DATABASE {self.quoted} SET session_preload_libraries = {libraries}")

    def dump_and_restore(self, option: str) -> None:
        """With --create, a dump holds the database's settings."""
        dump = self.server.run("pg_dump", option, self.name)
        self.server.run("dropdb", "--force", self.name)
        if option != "--create":
            self.server.run("createdb", self.name)
        self.server.run("psql", "-X", "-v", "ON_ERROR_STOP=1",
                        "postgres" if option == "--create" else self.name, stdin=dump)

    def assert_drops_cleanly(self) -> None:
        self.run(DROP)
        assert self.settings() == []
        assert not self.is_accelerated()
