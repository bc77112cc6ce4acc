"""Random nestings of aggregations among other plan nodes, over fixed tables.

Every relation has the integer columns k and v, so any can stand inside any other,
and every query has one answer under any plan.
"""
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from .aggregates import FIXED
from .tables import Table

_ROWS = "SELECT nullif(i * 7919 % 2003, 5) AS k, i % 97 AS v FROM generate_series(1, 5000) i"
NESTING_TABLES = [
    Table("plain", 5000, {}, [
        f"CREATE TABLE plain AS {_ROWS}", "CREATE INDEX ON plain (k)", "ANALYZE plain"]),
    Table("few", 250, {}, [
        f"CREATE TABLE few AS SELECT v % 9 AS k, k AS v FROM ({_ROWS}) s WHERE k < 100",
        "ANALYZE few"]),
    Table("parts", 10000, {}, [
        "CREATE TABLE parts (k int, v int) PARTITION BY HASH (k)",
        *(f"CREATE TABLE parts_{i} PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER {i})"
          for i in (0, 1)),
        f"INSERT INTO parts SELECT k, v + i FROM ({_ROWS}) s, generate_series(0, 1) i",
        "CREATE INDEX ON parts (k, v)", "ANALYZE parts"]),
]

# {r} is any relation, {g} one with a row for each k, {a} an aggregate, {n} a small number
# and {l} a LIMIT or its like.
_GROUPED = (
    "SELECT k, {a} FROM {r} GROUP BY k",
    "SELECT k, {a} FROM {r} GROUP BY k",
    "SELECT k, {a} FROM {r} GROUP BY k HAVING {a} > {n} / 9",
    "SELECT v, {a} FROM {r} GROUP BY v",
    "SELECT k, {a} FROM {r} WHERE v > (SELECT t.k % 7 + {n}) GROUP BY k",
    "SELECT k / (1 + {n}), {a} + {n} FROM {r} GROUP BY 1",
    "SELECT {a}, {a} FROM {r}",
    "SELECT k, {a} + rank() OVER (ORDER BY k) FROM {r} GROUP BY k",
    "SELECT k, {a} FROM {r} GROUP BY k ORDER BY k",
    # The server itself loses rows if a LIMIT over a Gather grows between rescans.
    "SELECT k, {a} FROM {r} GROUP BY k ORDER BY 2 DESC, 1 {l}",
    "SELECT k, {a} FROM {r} GROUP BY k ORDER BY k {l}",
    "SELECT k, {a} FROM {r} GROUP BY k ORDER BY 2 FETCH FIRST 3 ROWS WITH TIES",
    "SELECT * FROM (SELECT k, {a} FROM {r} GROUP BY k ORDER BY 2 DESC, 1) s (k, v) "
    "ORDER BY v DESC FETCH FIRST 3 ROWS WITH TIES",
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
    "SELECT * FROM {r} WHERE k NOT IN (SELECT v FROM few WHERE k > {n})",
    "SELECT * FROM {r} WHERE k < 200 AND (v = 1 OR k IN (SELECT v::int8 FROM {g}))",
    "SELECT * FROM {r} WHERE k < 300 AND v > (SELECT min(v) + {n} FROM few WHERE few.k = t.v)",
    "SELECT k, (SELECT {a} FROM plain WHERE plain.k = t.k * 7 + {n}) FROM {r} WHERE k < 400",
    *["SELECT k, (SELECT sum(v) FROM plain WHERE plain.k = t.v * 40) FROM {r} WHERE k < 400"] * 3,
    "SELECT t.k, max(p.v) FROM {r} LEFT JOIN plain p ON p.k = t.k AND p.v > t.v GROUP BY t.k",
    "SELECT * FROM {r} WHERE NOT EXISTS (SELECT FROM {g} WHERE g.k = t.v)",
    "SELECT k, v + (SELECT {a} FROM {r}) FROM {r}",
    "WITH w AS MATERIALIZED (SELECT * FROM {r}) TABLE w UNION ALL SELECT v, k FROM w",
    "WITH RECURSIVE w (k, v) AS (SELECT k, 0 FROM {r} "
    "UNION ALL SELECT DISTINCT k / 2, v + 1 FROM w WHERE v < 3) TABLE w",
    "WITH RECURSIVE w (k, v) AS (SELECT k, 0 FROM {r} "
    "UNION SELECT g.v % 2003, w.v + 1 FROM w JOIN {g} USING (k) WHERE w.v < 2) TABLE w",
)
_AGGREGATES = ("count(*)", "count(v)", "sum(v)", "max(v)", "count(DISTINCT v)", "sum(DISTINCT v)",
               "sum(v + {n})", "count(DISTINCT k) FILTER (WHERE v > {n})",
               "count(*) FILTER (WHERE v NOT IN (SELECT k + {n} FROM few))")
_CUTS = ("LIMIT 3", "LIMIT 1100 OFFSET 1", "OFFSET 1500", "FETCH FIRST 3 ROWS WITH TIES")
_AGGREGATION = re.compile(r"(count|sum|max)\(|DISTINCT k|UNION SELECT")
_PART = re.compile(r"\{(.)\}")


@dataclass(frozen=True)
class Nesting:
    """Text, and the relations that stand within it."""
    parts: tuple["str | Nesting", ...]

    is_ordered = False
    lead = f"{FIXED}_v DESC"

    @property
    def tables(self) -> list[Table]:
        return [table for table in NESTING_TABLES if re.search(rf"\b{table.name}\b", self.sql())]

    @property
    def raises(self) -> set[str]:
        return set()

    @property
    def features(self) -> set[str]:
        return {"recursive CTE"} if "RECURSIVE" in self.sql() else set()

    def columns(self) -> list[str]:
        return [f"{FIXED}_k", f"{FIXED}_v"]

    def sql(self) -> str:
        return f"SELECT * FROM ({self._text()}) s ({', '.join(self.columns())})"

    def _text(self) -> str:
        return "".join(part if isinstance(part, str) else
                       f"(SELECT k::int, v::int FROM ({part._text()}) s (k, v))"
                       for part in self.parts)

    def simplifications(self) -> Iterator["Nesting"]:
        """Each relation alone, and this one with less in the place of each."""
        for i, part in enumerate(self.parts):
            if isinstance(part, Nesting):
                yield part
                simpler: tuple[str | Nesting, ...] = ("few", "plain", *part.simplifications())
                for other in simpler:
                    yield replace(self, parts=(*self.parts[:i], other, *self.parts[i + 1:]))


def _expand(rng: Random, pattern: str, depth: int, numbers: list[str]) -> Nesting:
    def fill(kind: str) -> tuple[str | Nesting, ...]:
        if kind in "nl":
            return (rng.choice(numbers if kind == "n" else _CUTS),)
        if kind == "a":
            return _expand(rng, rng.choice(_AGGREGATES), depth, numbers).parts
        if kind == "g":
            return _expand(rng, rng.choice(_GROUPED), depth - 1, numbers), " g"
        if depth <= 0 or rng.random() < 0.3:
            return (rng.choice(("plain", "parts", "parts", "few")) + " t",)
        return _expand(rng, rng.choice(_GROUPED + _OTHERS), depth - 1, numbers), " t"

    pieces = _PART.split(pattern)
    return Nesting(tuple(part for i, piece in enumerate(pieces)
                         for part in (fill(piece) if i % 2 else (piece,))))


def random_nesting(rng: Random, parameter: str) -> Nesting:
    numbers = ["0", "3", "40", "(SELECT 7)", *([parameter] * 2 if parameter else [])]
    while True:
        nesting = _expand(rng, rng.choice(_GROUPED + _OTHERS), rng.choice((0, 1, 1, 2)), numbers)
        if _AGGREGATION.search(nesting.sql()):
            return nesting
