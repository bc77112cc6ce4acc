"""A Citus cluster: a coordinator and two workers. Skipped where Citus is not installed."""
import pytest

import builds
from client import Connection
from databases import ARRANGED, CREATE, DROP, UPDATE, Database
from servers import EVENTS, Installation, Server, Servers
from test_docs import ORDERS, SHARDING, assert_examples

TABLES = f"""
    {EVENTS};
    CREATE TABLE visitors AS SELECT DISTINCT visitor, length(visitor) AS rank FROM events;
    CREATE TABLE kinds AS SELECT i AS kind, 'kind ' || i % 3 AS name FROM generate_series(0, 6) i;
    SET citus.shard_count = 4;
    SELECT create_distributed_table('events', 'visitor');
    SELECT create_distributed_table('visitors', 'visitor', colocate_with => 'events');
    SELECT create_reference_table('kinds')
""", "ANALYZE events, visitors, kinds"
NODE = "GroupValuesAgg"
GROUPED = "SELECT kind, count(*), sum(amount), avg(amount), max(visitor) FROM events GROUP BY kind"
QUERIES = {
    "partial": GROUPED,
    "shard key": "SELECT visitor, count(DISTINCT kind) FROM events GROUP BY visitor",
    "distinct": "SELECT kind, count(DISTINCT id % 100) FROM events GROUP BY kind",
    # Citus wraps these in aggregates of its own, which are marked VOLATILE.
    "wrapped": "SELECT kind, stddev(id::float8)::numeric(20, 6), corr(id, id % 9)::numeric(9, 8)"
               " FROM events GROUP BY kind",
    # Citus has to find its own scan beneath our node, to know where to send the first result.
    "nested results": """WITH few AS MATERIALIZED (SELECT DISTINCT kind FROM events),
                              sums AS MATERIALIZED (SELECT id % 5000 AS k, sum(amount) FROM events
                                                    WHERE kind IN (TABLE few) GROUP BY 1)
                         SELECT count(*), max(sum) FROM sums""",
    "co-located join": "SELECT rank, sum(amount) FROM events JOIN visitors USING (visitor)"
                       " GROUP BY rank",
    "reference join": "SELECT name, sum(amount) FROM events JOIN kinds USING (kind) GROUP BY name",
}


@pytest.fixture(scope="module")
def nodes(module_servers: Servers, installation: Installation) -> list[Server]:
    """The coordinator comes first. A worker's log shows how it ran each task."""
    if not (installation.sharedir / "extension/citus.control").exists():
        pytest.skip("citus is not installed")
    servers = [module_servers.create() for _ in range(3)]
    for server in servers:
        # The nodes reach each other, and themselves, through their sockets.
        server.restart("shared_preload_libraries=citus,auto_explain", "citus.node_conninfo=",
                       f"citus.local_hostname={server.host}", "auto_explain.log_min_duration=0")
    return servers


class Cluster:
    """A new database on every node. The workers may join it later."""

    def __init__(self, nodes: list[Server]) -> None:
        self.coordinator = Database.create(nodes[0], "CREATE EXTENSION citus")
        self.workers = [Database.create(node, "CREATE EXTENSION citus", name=self.coordinator.name)
                        for node in nodes[1:]]
        self.coordinator.run(f"SELECT citus_set_coordinator_host('{nodes[0].host}', 5432)")

    def add_workers(self) -> None:
        self.coordinator.run(*(f"SELECT citus_add_node('{worker.server.host}', 5432)"
                               for worker in self.workers))

    def on_each(self, query: str) -> set[str]:
        return {database.value(query) for database in (self.coordinator, *self.workers)}

    def accelerated_workers(self, connection: Connection, query: str, sign: str = NODE) -> int:
        before = [worker.server.log() for worker in self.workers]
        connection.rows(query)
        return sum(sign in worker.server.log().removeprefix(log)
                   for worker, log in zip(self.workers, before))

    def assert_arranged(self) -> None:
        for database in self.coordinator, *self.workers:
            assert database.settings() == ARRANGED
        assert self.accelerated_workers(self.coordinator.connect(), GROUPED) == 2

    def assert_dropped(self) -> None:
        for database in self.coordinator, *self.workers:
            assert database.settings() == []
        assert self.accelerated_workers(self.coordinator.connect(), GROUPED) == 0


@pytest.fixture
def cluster(nodes: list[Server]) -> Cluster:
    cluster = Cluster(nodes)
    cluster.add_workers()
    return cluster


def test_same_answers(cluster: Cluster) -> None:
    connection = cluster.coordinator.connect(*TABLES, CREATE,
                                             "SET citus.propagate_set_commands = local")
    for name, query in QUERIES.items():
        with connection.transaction():
            connection.rows("SET LOCAL groupvalues.enabled = off")
            assert cluster.accelerated_workers(connection, query) == 0, name
            expected = connection.bag(query)
        sign = "Source: batch join" if "JOIN" in query else NODE
        assert cluster.accelerated_workers(connection, query, sign) == 2, name
        assert connection.bag(query) == expected, name


def test_create_and_drop_reach_the_workers(cluster: Cluster) -> None:
    connection = cluster.coordinator.connect(*TABLES)
    for _ in range(2):
        connection.rows(CREATE)
        assert cluster.accelerated_workers(connection, GROUPED) == 2
        cluster.assert_arranged()

        connection.rows(DROP)
        cluster.assert_dropped()


def test_workers_that_join_later(nodes: list[Server]) -> None:
    cluster = Cluster(nodes)
    cluster.coordinator.run(CREATE)
    cluster.add_workers()
    cluster.coordinator.run(*TABLES)
    cluster.assert_arranged()


def test_update_reaches_the_workers(cluster: Cluster) -> None:
    with builds.released():
        cluster.coordinator.run(*TABLES, CREATE)
    cluster.coordinator.run(UPDATE)
    assert cluster.on_each("SELECT extversion FROM pg_extension WHERE extname = 'groupvalues'") \
        == {"1.1.0"}
    cluster.assert_arranged()


def test_without_the_package(cluster: Cluster) -> None:
    expected = cluster.coordinator.connect(*TABLES, CREATE).bag(GROUPED)
    with builds.removed():
        assert cluster.coordinator.connect().bag(GROUPED) == expected
        cluster.coordinator.run(DROP)
    cluster.assert_dropped()


def test_the_manual(cluster: Cluster) -> None:
    assert_examples(SHARDING, cluster.coordinator.server, cluster.coordinator.name,
                    f"{ORDERS} SELECT create_distributed_table('orders', 'id', shard_count => 2);"
                    " ANALYZE orders;")
