"""Random nestings of aggregations among other plan nodes, over fixed tables.

Every relation has the integer columns k and v, so any can stand inside any other,
and every query has one answer under any plan.
"""
from random import Random

TABLES = """
    CREATE TABLE plain AS
    SELECT nullif(i * 7919 % 2003, 5) AS k, i % 97 AS v FROM generate_series(1, 5000) i;
    CREATE INDEX ON plain (k);
    CREATE TABLE few AS SELECT v % 9 AS k, k AS v FROM plain WHERE k < 100;
    CREATE TABLE parts (k int, v int) PARTITION BY HASH (k);
    CREATE TABLE parts_0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE parts_1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    INSERT INTO parts SELECT k, v + i FROM plain, generate_series(0, 1) i;
    CREATE INDEX ON parts (k, v);
    ANALYZE
"""

# {r} is any relation, {g} one with a row for each k, {a} an aggregate and {n} a small number.
_GROUPED = (
    "SELECT k, {a} FROM {r} GROUP BY k",
    "SELECT k, {a} FROM {r} GROUP BY k",
    "SELECT k, {a} FROM {r} GROUP BY k HAVING {a} > {n} / 9",
    "SELECT v, {a} FROM {r} GROUP BY v",
    "SELECT k / (1 + {n}), {a} + {n} FROM {r} GROUP BY 1",
    "SELECT {a}, {a} FROM {r}",
    "SELECT k, {a} + rank() OVER (ORDER BY k) FROM {r} GROUP BY k",
    "SELECT k, {a} FROM {r} GROUP BY k ORDER BY k",
    # The server itself loses rows if a LIMIT over a Gather grows between rescans.
    "SELECT k, {a} FROM {r} GROUP BY k ORDER BY 2 DESC, 1 LIMIT 40",
    "SELECT k, {a} + (SELECT count(*) FROM few WHERE few.k = t.k) FROM {r} GROUP BY k",
)
_OTHERS = (
    "SELECT * FROM {r} WHERE v > {n}",
    "SELECT * FROM {r} WHERE k < {n} * 20",
    "SELECT k, {a} FROM {r} GROUP BY ROLLUP (k)",
    "SELECT coalesce(k, v), {a} FROM {r} GROUP BY GROUPING SETS (k, v)",
    "SELECT k, generate_series(0, {a} % 2) FROM {r} GROUP BY k",
    "SELECT DISTINCT k, v FROM {r}",
    "SELECT DISTINCT ON (v) k, v FROM {r} ORDER BY v, k",
    "SELECT * FROM {r} UNION SELECT * FROM {r}",
    "SELECT * FROM {r} UNION ALL SELECT * FROM {r}",
    "SELECT * FROM {r} EXCEPT SELECT * FROM {r}",
    "SELECT k, t.v + g.v FROM {r} JOIN {g} USING (k)",
    "SELECT k, g.v FROM {r} LEFT JOIN {g} USING (k)",
    "SELECT k, t.v FROM {r} FULL JOIN {g} USING (k)",
    "SELECT * FROM {r} WHERE k IN (SELECT v FROM {r})",
    "SELECT * FROM {r} WHERE NOT EXISTS (SELECT FROM {g} WHERE g.k = t.v)",
    "SELECT k, v + (SELECT {a} FROM {r}) FROM {r}",
    "WITH w AS MATERIALIZED (SELECT * FROM {r}) TABLE w UNION ALL SELECT v, k FROM w",
)
_AGGREGATES = ("count(*)", "count(v)", "sum(v)", "max(v)", "count(DISTINCT v)", "sum(DISTINCT v)",
               "sum(v + {n})", "count(DISTINCT k) FILTER (WHERE v > {n})")
_SWITCHES = ("hashjoin", "material", "sort", "seqscan", "hashagg", "parallel_append",
             "parallel_hash", "gathermerge")


def _expand(rng: Random, pattern: str, depth: int, numbers: list[str]) -> str:
    def relation(patterns: tuple[str, ...], alias: str) -> str:
        inner = _expand(rng, rng.choice(patterns), depth - 1, numbers)
        return f"(SELECT k::int, v::int FROM ({inner}) s (k, v)) {alias}"

    def part(kind: str) -> str:
        if kind == "n":
            return rng.choice(numbers)
        if kind == "a":
            return _expand(rng, rng.choice(_AGGREGATES), depth, numbers)
        if kind == "g":
            return relation(_GROUPED, "g")
        if depth <= 0 or rng.random() < 0.3:
            return rng.choice(("plain", "parts", "parts", "few")) + " t"
        return relation(_GROUPED + _OTHERS, "t")

    first, *rest = pattern.split("{")
    return first + "".join(part(piece[0]) + piece[2:] for piece in rest)


def random_shape(rng: Random) -> str:
    pattern, depth = rng.choice(_GROUPED + _OTHERS), rng.choice((0, 1, 1, 2))
    numbers = ["0", "3", "40", "(SELECT 7)"]
    if rng.random() < 0.8:
        return _expand(rng, pattern, depth, numbers)
    rescanned = _expand(rng, pattern, depth, [*numbers, "p.n"])
    return (f"SELECT * FROM (VALUES (2), (2), (50)) p (n) "
            f"LEFT JOIN LATERAL ({rescanned}) s (k, v) ON v >= n")


def random_settings(rng: Random) -> list[str]:
    chances = {
        "groupvalues.debug_force = on": 0.5,
        "enable_partitionwise_aggregate = on": 0.5,
        "enable_partitionwise_join = on": 0.3,
        "work_mem = '64kB'": 0.3,
        "parallel_leader_participation = off": 0.2,
        **{f"enable_{switch} = off": 0.08 for switch in _SWITCHES},
    }
    return [f"max_parallel_workers_per_gather = {rng.choice((0, 1, 2, 4))}",
            f"parallel_tuple_cost = {rng.choice((0, 0, 0.01))}",
            *(setting for setting, chance in chances.items() if rng.random() < chance)]
