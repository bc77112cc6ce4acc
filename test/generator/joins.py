"""Joins of two to five tables, on the keys that tables.py gives them."""
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from .datatypes import TYPES, Type
from .expressions import DIVISION, Expressions
from .sources import FEW_PAIRS, Source, qualified
from .tables import KEY_FAMILIES, SECOND_KEYS, Table

_MOST_ROWS = 12000
_HOT = 1500  # rows with one key, that fill more than a batch and more than 64 kB
_JOINS = {"inner": "JOIN", "left": "LEFT JOIN", "right": "RIGHT JOIN", "full": "FULL JOIN"}
_KINDS = {"inner": 8, "left": 4, "right": 2, "full": 2, "semi": 2, "anti": 2, "in": 1,
          "not in": 2}
_SIDES = {"table": 66, "filtered": 11, "empty": 2, "UNION ALL": 7, "aggregate": 8, "computed": 5}

# Template -> how many values it can turn into one.
_KEY_EXPRESSIONS = {
    "integer": {"({} + 1)": 1, "(-{})": 1, "({} / 2)": 3, "nullif({}, 4)": 1},
    "text": {"upper({})": 1, "({} || '/')": 1},
}

# All that a join's features can hold.
JOIN_FEATURES = [*(f"{kind} join" for kind in _KINDS), *(f"{kind} side" for kind in _SIDES),
                 *(f"{kind} key" for kind in (*KEY_FAMILIES, "expression", "cross-type", "hot")),
                 "several keys", *(f"{count} tables" for count in range(2, 6))]


@dataclass
class _Side:
    alias: str
    sql: str
    columns: dict[str, Type]
    size: int
    repeats: dict[str, int]  # for each key column, how often a value can come
    fanout: int = 1          # how many rows of the join so far one of its rows can be in


class _Builder:
    def __init__(self, rng: Random, tables: list[Table], parameter: str) -> None:
        self._rng, self._tables, self._parameter = rng, tables, parameter
        self._aliases = list("abcde"[:rng.choice((2, 2, 2, 3, 3, 4, 5))])
        self._sides: list[_Side] = []  # those whose columns the query sees
        self._source = Source("", [], {}, 0, pairs=1)

    def build(self) -> Source:
        rng, source = self._rng, self._source
        self._sides.append(self._side())
        source.first = self._sides[0].sql
        while self._aliases:
            (kind,) = rng.choices(list(_KINDS), list(_KINDS.values()))
            if kind in _JOINS:
                source.joins.append(self._join(kind, rng.choice(self._sides)))
            else:
                source.where.append(self._subquery(kind, rng.choice(self._sides)))
            source.features.add(f"{kind} join")
        # The server may drive a semijoin from an aggregation too.
        source.has_order = not source.features & {"aggregate side", "semi join", "in join"}
        source.features.add(f"{len(source.tables)} tables")
        for side in self._sides:
            source.columns |= side.columns
        source.size = min(max(side.size, 1) * side.fanout for side in self._sides)
        source.size = max(source.size, *(side.size for side in self._sides))
        return source

    def _side(self, is_thinned: bool = False) -> _Side:
        rng, alias = self._rng, self._aliases.pop(0)
        # The last and smallest would leave too many joins without a row.
        (table,) = rng.choices(self._tables, [3] * (len(self._tables) - 1) + [1])
        self._source.tables.append(table)
        sql, columns, size, repeats = table.name, table.columns, table.size, table.repeats
        (kind,) = rng.choices(list(_SIDES), list(_SIDES.values()))
        if is_thinned or self._parameter and rng.random() < 0.3:
            kind = "filtered"
        self._source.features.add(f"{kind} side")
        if kind == "empty":
            sql = f"(SELECT * FROM {sql} WHERE id + 0 < 0)"
        elif kind == "filtered":
            sql = f"(SELECT * FROM {sql} WHERE id % 97 > {self._parameter or rng.randrange(50)})"
        elif kind == "UNION ALL":
            sql = f"(SELECT * FROM {sql} UNION ALL SELECT * FROM {sql} WHERE id % 2 = 0)"
            size, repeats = 2 * size, {key: 2 * count for key, count in repeats.items()}
        elif kind == "aggregate":
            key = rng.choice([key for key in repeats
                              if key != "id" and columns[key].prints_equals_alike])
            sql = f"(SELECT {key}, min(id) AS id, count(*) AS n FROM {sql} GROUP BY 1)"
            columns = {key: columns[key], "id": TYPES["int4"], "n": TYPES["int8"]}
            repeats = {key: 1, "id": 1}
        elif kind == "computed":
            # An outer join must make this NULL, although its expression never is.
            sql = f"(SELECT *, coalesce(k_int4, 7) AS filled FROM {sql})"
            columns = {**columns, "filled": TYPES["int4"]}
        self._source.pairs *= max(size, 1)
        return _Side(alias, f"{sql} {alias}", qualified(alias, columns), size, repeats)

    def _key(self, one: _Side, other: _Side) -> tuple[list[str], list[int]]:
        """The two sides of an equality, and how often a value can come in each."""
        rng = self._rng
        while True:
            family = rng.choice(("integer",) * 6 + ("text",) + tuple(KEY_FAMILIES))
            choices = [[key for key in KEY_FAMILIES[family] if key in side.repeats]
                       for side in (one, other)]
            if all(choices):
                break
        template, merges = "{}", 1
        if family in _KEY_EXPRESSIONS and rng.random() < 0.2:
            template, merges = rng.choice(list(_KEY_EXPRESSIONS[family].items()))
            self._source.features.add("expression key")
        keys = [rng.choice(keys) for keys in choices]
        self._source.features.add(f"{family} key")
        if one.columns[f"{one.alias}.{keys[0]}"] != other.columns[f"{other.alias}.{keys[1]}"]:
            self._source.features.add("cross-type key")
        return ([template.format(f"{side.alias}.{key}") for side, key in zip((one, other), keys)],
                [side.repeats[key] * merges for side, key in zip((one, other), keys)])

    def _more_keys(self, one: _Side, other: _Side) -> Iterator[list[str]]:
        rng = self._rng
        for _ in range(rng.choice((0, 0, 0, 0, 0, 0, 1, 1, 2))):
            self._source.features.add("several keys")
            key = rng.choice(SECOND_KEYS)
            if key in one.repeats and key in other.repeats and rng.random() < 0.7:
                yield [f"{one.alias}.{key}", f"{other.alias}.{key}"]
            else:
                yield self._key(one, other)[0]

    def _clause(self, one: _Side, other: _Side, first_key: list[str]) -> str:
        rng = self._rng
        conditions = [" = ".join(key) for key in (first_key, *self._more_keys(one, other))]
        if rng.random() < 0.15:
            conditions.append(f"{one.alias}.id % 3 {rng.choice(('=', '<', '<>'))} "
                              f"{other.alias}.id % 3")
        if rng.random() < 0.2:
            expressions = Expressions(rng, one.columns | other.columns)
            expressions.parameter = self._parameter
            otherwise = rng.choice(("", f" OR {other.alias}.id % 2 = 0"))
            conditions.append(f"({expressions.make('bool', rng.choice((1, 1, 2)))}{otherwise})")
            self._source.raises |= expressions.raises
        if rng.random() < 0.06:
            divisor = f"{one.alias}.id - {other.alias}.id - {rng.randrange(60)}"
            conditions.append(f"100 / ({divisor}) < 9")
            self._source.raises |= DIVISION
        return " AND ".join(conditions)

    def _join(self, kind: str, one: _Side) -> str:
        other = self._side()
        keys, repeats = self._key(one, other)
        if max(repeats) >= _HOT:
            self._source.features.add("hot key")
        other.fanout = one.fanout * repeats[0]
        for side in self._sides:
            side.fanout *= repeats[1]
        self._sides.append(other)
        sql = other.sql
        if self._aliases and self._rng.random() < 0.25:
            sql = f"({sql} {self._join(self._rng.choice(list(_JOINS)), other)})"
        return f"{_JOINS[kind]} {sql} ON {self._clause(one, other, keys)}"

    def _subquery(self, kind: str, one: _Side) -> str:
        other = self._side(is_thinned=kind in ("anti", "not in") and self._rng.random() < 0.5)
        first_key = self._key(one, other)[0]
        if kind in ("semi", "anti"):
            return (f"{'NOT ' * (kind == 'anti')}EXISTS "
                    f"(SELECT FROM {other.sql} WHERE {self._clause(one, other, first_key)})")
        keys = [first_key, *self._more_keys(one, other)]
        outer, inner = (", ".join(key[i] for key in keys) for i in (0, 1))
        # One NULL is enough for NOT IN to keep no row.
        known = f" WHERE ({inner}) IS NOT NULL" if self._rng.random() < 0.6 else ""
        return f"({outer}) {kind.upper()} (SELECT {inner} FROM {other.sql}{known})"


def random_join(rng: Random, tables: list[Table], parameter: str) -> Source:
    while True:
        source = _Builder(rng, tables, parameter).build()
        # In tight memory, the server runs NOT IN as a nested loop.
        is_quadratic = "not in join" in source.features and source.pairs > 4 * FEW_PAIRS
        if source.size <= _MOST_ROWS and not is_quadratic:
            return source
