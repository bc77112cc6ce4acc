"""The staged rollout: installed but off, on for one role, on for all, and off again at once."""
from client import Connection
from servers import EVENTS, Servers, wait_until

REPORT = "SELECT kind, sum(amount) FROM events GROUP BY kind"


def is_accelerated(connection: Connection, statement: str = REPORT) -> bool:
    return bool(connection.plan(statement).ours)


def set_for_all(admin: Connection, value: str, *witnesses: Connection) -> None:
    admin.rows(f"ALTER SYSTEM SET groupvalues.enabled = {value}")
    admin.rows("SELECT pg_reload_conf()")
    for connection in (admin, *witnesses):
        wait_until(lambda: connection.value("SHOW groupvalues.enabled") == value)


def test_stages(servers: Servers) -> None:
    server = servers.create("shared_preload_libraries=pg_stat_statements")
    admin = server.connect(EVENTS, "CREATE EXTENSION pg_stat_statements",
                           "CREATE ROLE pilot LOGIN; CREATE ROLE app LOGIN",
                           "GRANT SELECT ON events TO PUBLIC")

    # ALTER SYSTEM knows the setting only once the library is loaded.
    admin.rows("LOAD 'groupvalues'")
    set_for_all(admin, "off")
    admin.rows("CREATE EXTENSION groupvalues")
    app = server.connect(f"PREPARE report AS {REPORT}", user="app")
    assert not is_accelerated(app, "EXECUTE report")

    admin.rows("ALTER ROLE pilot SET groupvalues.enabled = on")
    pilot = server.connect(user="pilot")
    assert is_accelerated(pilot)
    assert not is_accelerated(app)

    # The same query has one row for each role, to be compared.
    admin.rows("SELECT pg_stat_statements_reset()")
    assert pilot.bag(REPORT) == app.bag(REPORT)
    assert admin.rows("SELECT count(DISTINCT queryid), count(DISTINCT userid) "
                      f"FROM pg_stat_statements WHERE query = '{REPORT}'") == [("1", "2")]

    admin.rows("ALTER ROLE pilot RESET groupvalues.enabled")
    set_for_all(admin, "on", app)
    assert is_accelerated(app, "EXECUTE report")

    set_for_all(admin, "off", app)
    assert not is_accelerated(app, "EXECUTE report")
    assert not is_accelerated(server.connect(user="pilot"))
