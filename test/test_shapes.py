"""Random plan shapes, off against on."""
from random import Random

import psycopg

from client import Connection, connect
from generator.shapes import TABLES, random_settings, random_shape

DATABASE = "groupvalues_shapes"
BASE_SETTINGS = ("jit = off", "parallel_setup_cost = 0", "min_parallel_table_scan_size = 0",
                 "min_parallel_index_scan_size = 0", "enable_nestloop = off",
                 "statement_timeout = '5min'")


def outcome(connection: Connection, query: str, enabled: str) -> object:
    connection.rows(f"SET groupvalues.enabled = {enabled}")
    try:
        return connection.bag(query)
    except psycopg.Error as error:
        return error.sqlstate


def check(connection: Connection, seed: int) -> bool:
    """Returns whether the node ran."""
    rng = Random(seed)
    query = random_shape(rng)
    settings = "".join(f"SET {s}; " for s in (*BASE_SETTINGS, *random_settings(rng)))
    try:
        # The server's own answer is had the quickest way.
        connection.rows("RESET ALL; SET jit = off")
        expected = outcome(connection, query, "off")
        connection.rows(settings)
        assert outcome(connection, query, "on") == expected, "the outcomes differ"
        assert not connection.notices, connection.notices
        return not isinstance(expected, str) and bool(connection.plan(query).ours)
    except Exception:
        print(f"-- seed {seed}\n{settings}\n{query};", flush=True)
        raise


def test_shapes(queries: int = 150, first_seed: int = 1) -> None:
    admin = connect()
    admin.rows(f"CREATE DATABASE {DATABASE} TEMPLATE template0")
    connection = connect(dbname=DATABASE)
    connection.rows(f"LOAD 'groupvalues'; {TABLES}")
    used = sum(check(connection, seed) for seed in range(first_seed, first_seed + queries))
    print(f"{queries} queries agree; the node ran in {used}")
    assert used > 0.7 * queries
    connection.close()
    admin.rows(f"DROP DATABASE {DATABASE} WITH (FORCE)")
    admin.close()
