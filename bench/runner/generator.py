"""Makes queries that tempt the planner into a worse plan, over bench/sets/generated/tables.sql.

Each returns one row, whose value SQL does not leave open.
"""

from random import Random

from .postgres import literal
from .queryfile import Query

TABLES = ["fresh", "fresh", "grown", "changed", "parted", "small"]
KEYS = ["f.id", "f.run", "f.few", "f.many", "f.skew", "f.word", "f.at", "f.state",
        "date_trunc('day', f.at)", "f.many % 1000"]
AGGREGATES = ["count(*)", "sum(f.amount)", "avg(f.few)", "max(f.word)", "min(f.at)",
              "count(DISTINCT f.many)", "count(DISTINCT f.word)", "count(DISTINCT f.few)",
              "count(*) FILTER (WHERE f.few > 50)"]
FILTERS = [
    "true", "true", "true",
    # Estimated well.
    "f.few < 30", "f.id < {some}", "f.at < '2026-01-05'", "f.many < {some}",
    # Far more rows than expected.
    "extract(year FROM f.at) = 2026", "f.few + 0 = f.few", "f.id % 2 = 0 AND f.id % 4 = 0",
    # Far fewer.
    "f.id > (SELECT max(id) - {some} FROM {table})", "f.owner = (SELECT 7)", "f.state = 'open'",
    "f.id < 50000 AND f.run > 4990", "f.few + 0 > 98", "f.many > 40",
]
# What picks the rows of one rescan or execution.
LOOKUPS = ["f.owner = {n}", "f.run = {n}", "f.id BETWEEN {n} AND {n} + {some} / 100",
           "f.id < {n}", "f.skew = {n} * 10"]
JOINS = [
    "JOIN kinds AS d ON d.id = f.few", "JOIN things AS d ON d.id = f.many",
    "LEFT JOIN things AS d ON d.id = f.many", "JOIN things AS d ON d.id = f.run",
    "JOIN things AS d ON d.id = f.id", "JOIN things AS d ON d.id = f.many AND d.size = 3",
    "JOIN things AS d ON d.id = f.many AND d.size + 0 > 48 AND d.id + 0 < 500",
    "JOIN kinds AS d ON d.id = f.owner AND d.id > 0",
    "JOIN things AS d ON d.id = f.run JOIN kinds AS k ON k.id = d.size JOIN small s ON s.id = k.id",
]


def aggregation(random: Random, condition: str) -> tuple[str, list[str]]:
    """A query, and the positions of its keys."""
    table = random.choice(TABLES)
    join = random.choice(JOINS) if random.random() < 0.35 else ""
    condition = condition.format(table=table, some=random.choice([100, 2000, 40000]), n="{n}")
    source = f"FROM {table} AS f {join} WHERE {condition}"
    keys = random.sample(KEYS + (["d.id", "d.label"] * 3 if join else []), random.choice([1, 1, 2]))
    keys = list(dict.fromkeys(keys))
    positions = [str(number + 1) for number in range(len(keys))]
    key_list = ", ".join(keys)
    aggregates = ", ".join(random.sample(AGGREGATES, random.choice([1, 1, 2, 3])))
    grouped = f"SELECT {key_list}, {aggregates} {source} GROUP BY"

    return random.choice([
        *[(f"{grouped} {key_list}", positions)] * 5,
        (f"{grouped} ROLLUP ({key_list})", positions),
        (f"SELECT DISTINCT {key_list} {source}", positions),
        (f"SELECT {key_list} {source} UNION SELECT {key_list} {source} AND f.few = 1", positions),
        *[(f"SELECT {aggregates} {source}", ["1"])] * 2,
    ])


def consumed(random: Random, condition: str) -> str:
    """An aggregation under something that reads all of it, or only some."""
    query, positions = aggregation(random, condition)
    order, limit = f"ORDER BY {', '.join(positions)}", f"LIMIT {random.choice([1, 10, 1500])}"
    digest = "SELECT sum(hash_record(q)) FROM"
    return random.choice([
        f"{digest} ({query} OFFSET 0) AS q", f"{digest} ({query} OFFSET 0) AS q",
        f"{digest} ({query} {order}) AS q", f"{digest} ({query} {order} {limit}) AS q",
        f"SELECT count(q) FROM ({query} {limit}) AS q",
        f"SELECT count(q) FROM ({query} {order}) AS q JOIN kinds ON kinds.id = 1",
    ])


def statement(random: Random) -> str:
    kind = random.random()
    if kind < 0.75:
        return consumed(random, random.choice(FILTERS))
    query = consumed(random, random.choice(LOOKUPS))
    if kind < 0.9:
        return f"SELECT sum(({query.format(n='n')})) FROM generate_series(1, 100) AS n"
    return f"SELECT repeatedly({literal(query.format(n='$1'))}, 200)"


def generate(seed: int, count: int) -> list[Query]:
    """A query depends on its name alone, so that any one can be made again."""
    names = [f"q{seed}_{number}" for number in range(1, count + 1)]
    return [Query(name, statement(Random(name))) for name in names]
