"""A partitioned table over postgres_fdw: a coordinator and two shards."""
import pytest

from client import Connection
from servers import EVENTS, Server, Servers

# A shard's log is the only witness of how it ran a remote query.
LOG_PLANS = ("shared_preload_libraries=auto_explain", "auto_explain.log_min_duration=0")


@pytest.fixture(scope="module")
def shards(module_servers: Servers) -> list[Server]:
    return [module_servers.create(*LOG_PLANS) for _ in range(2)]


@pytest.fixture(scope="module")
def coordinator(module_servers: Servers, shards: list[Server]) -> Server:
    server = module_servers.create("enable_partitionwise_aggregate=on")
    connection = server.connect(
        "CREATE EXTENSION groupvalues", "CREATE EXTENSION postgres_fdw", EVENTS,
        "CREATE TABLE sharded (LIKE events) PARTITION BY HASH (visitor)")
    for i, shard in enumerate(shards):
        shard.connect("CREATE EXTENSION groupvalues",
                      "CREATE TABLE events (id int, kind int, visitor text, amount numeric)")
        connection.rows(f"""
            CREATE SERVER shard{i} FOREIGN DATA WRAPPER postgres_fdw OPTIONS
                (host '{shard.host}', dbname 'postgres', async_capable 'on',
                 batch_size '5000', fetch_size '5000');
            CREATE USER MAPPING FOR CURRENT_USER SERVER shard{i};
            CREATE FOREIGN TABLE sharded{i} PARTITION OF sharded
                FOR VALUES WITH (MODULUS 2, REMAINDER {i})
                SERVER shard{i} OPTIONS (table_name 'events')""")
    connection.rows("INSERT INTO sharded SELECT * FROM events")
    for shard in shards:
        shard.connect("ANALYZE events")
    connection.rows("ANALYZE sharded")
    return server


def runs_on(shards: list[Server]) -> list[int]:
    return [shard.log().count("GroupValuesAgg") for shard in shards]


def assert_matches_one_table(connection: Connection, query: str) -> None:
    connection.rows("SET groupvalues.enabled = off")
    expected = connection.bag(query.format("events"))
    connection.rows("SET groupvalues.enabled = on")
    assert connection.bag(query.format("sharded")) == expected


@pytest.mark.parametrize("aggregates", ["count(*), avg(amount)", "count(DISTINCT kind)"])
def test_grouping_by_the_shard_key_runs_on_each_shard(
        coordinator: Server, shards: list[Server], aggregates: str) -> None:
    connection = coordinator.connect()
    query = f"SELECT visitor, {aggregates} FROM {{}} GROUP BY visitor"
    before = runs_on(shards)
    assert_matches_one_table(connection, query)
    assert runs_on(shards) == [count + 1 for count in before]
    assert not connection.plan(query.format("sharded")).ours


@pytest.mark.parametrize("aggregates", ["count(*), avg(amount)", "count(DISTINCT visitor)"])
def test_other_groupings_run_on_the_coordinator(coordinator: Server, aggregates: str) -> None:
    # For DISTINCT the planner may otherwise prefer to have the shards sort.
    connection = coordinator.connect("SET groupvalues.debug_force = on")
    query = f"SELECT kind, {aggregates} FROM {{}} GROUP BY kind"
    assert_matches_one_table(connection, query)
    assert connection.plan(query.format("sharded")).ours
