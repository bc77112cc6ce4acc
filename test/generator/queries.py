"""Random queries whose answer SQL, or the extension's promise, fixes.

An order-free query has one answer under any plan: its aggregates ignore the
order of rows, and it prints equal values alike.  Any other query has one
answer only among plans that feed the aggregation in the same order.
"""
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random

from .aggregates import random_aggregate
from .datatypes import TYPES, Type
from .expressions import ORDERED_TYPES, ZONES, Expressions
from .tables import Table

_GROUPINGS = {
    "plain": "{all}",
    "rollup": "ROLLUP ({all})",
    "cube": "CUBE ({all})",
    "sets": "GROUPING SETS (({first}), ({all}), ({last}), ())",
    "repeated sets": "GROUPING SETS (({all}), ({last}), ({last}))",
    "prefix and rollup": "{first}, ROLLUP ({all})",
}


@dataclass(frozen=True)
class Term:
    sql: str
    shown: str  # how the select list prints it; empty if it does not


@dataclass
class Query:
    tables: list[Table]
    source: str
    order_free: bool
    raises: set[str]
    form: str = "plain"  # a grouping, "distinct" or "union"
    keys: list[Term] = field(default_factory=list)
    aggregates: list[Term] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
    having: list[str] = field(default_factory=list)
    ordering: str = ""   # follows the query; {columns} is every output column
    wrapper: str = "{}"
    prepared: bool = False
    settings: list[str] = field(default_factory=list)

    @property
    def ordered(self) -> bool:
        return "{columns}" in self.ordering and self.wrapper == "{}"

    def sql(self) -> str:
        body = f"FROM {self.source}" + _clause(" WHERE ", " AND ", self.where)
        keys = [key.sql for key in self.keys]
        if self.form in ("distinct", "union"):
            columns = ", ".join(f"{key} AS k{i}" for i, key in enumerate(keys))
            inner = (f"SELECT DISTINCT {columns} {body}" if self.form == "distinct" else
                     f"SELECT {columns} {body} UNION SELECT {columns} FROM {self.source}")
            outputs = [(key.shown or "({}) IS NULL").format(f"k{i}")
                       for i, key in enumerate(self.keys)]
            body = f"FROM ({inner}) d"
        else:
            outputs = [t.shown.format(t.sql) for t in self.keys + self.aggregates if t.shown]
            if keys:
                body += " GROUP BY " + _GROUPINGS[self.form].format(
                    all=", ".join(keys), first=keys[0], last=keys[-1])
                if self.form != "plain":
                    outputs.append(f"GROUPING({', '.join(keys)})")
            body += _clause(" HAVING ", " AND ", self.having)
        outputs = outputs or ["count(*)"]
        select = ", ".join(f"{output} AS o{i}" for i, output in enumerate(outputs))
        positions = ", ".join(str(i + 1) for i in range(len(outputs)))
        ordering = self.ordering.replace("{columns}", positions)
        return self.wrapper.format(f"SELECT {select} {body}{ordering}")

    def simplifications(self) -> Iterator["Query"]:
        """Queries that lack one part of this one."""
        for part in ("aggregates", "keys", "where", "having", "settings"):
            items = getattr(self, part)
            for i in range(len(items)):
                yield replace(self, **{part: items[:i] + items[i + 1:]})
        plainer = (replace(self, ordering=""), replace(self, wrapper="{}"),
                   replace(self, form="plain"))
        yield from (query for query in plainer if query != self)


def _clause(keyword: str, separator: str, items: list[str]) -> str:
    return keyword + separator.join(items) if items else ""


def _random_source(rng: Random, tables: list[Table]) -> tuple[str, list[Table], dict[str, Type]]:
    """A FROM clause, the tables in it, and its columns."""
    a, b = rng.choice(tables), rng.choice(tables)
    columns = {f"a.{name}": datatype for name, datatype in a.columns.items()}
    kind = rng.random()
    if kind < 0.12:
        columns.update({f"b.{name}": datatype for name, datatype in b.columns.items()})
        join = rng.choice(("JOIN", "LEFT JOIN", "FULL JOIN"))
        fanout = rng.choice((1, 2, 40))
        return f"{a.name} a {join} {b.name} b ON b.id = a.id / {fanout}", [a, b], columns
    if kind < 0.17:
        return f"(SELECT * FROM {a.name} OFFSET 0) a", [a], columns
    if kind < 0.21:
        union = f"SELECT * FROM {a.name} UNION ALL SELECT * FROM {a.name} WHERE id % 2 = 0"
        return f"({union}) a", [a], columns
    if kind < 0.24:
        semijoin = f"SELECT * FROM {a.name} WHERE id IN (SELECT id / 3 FROM {b.name})"
        return f"({semijoin}) a", [a, b], columns
    return f"{a.name} a", [a], columns


def _random_settings(rng: Random, order_free: bool, size: int) -> list[str]:
    def sometimes(probability: float, name: str, *values: object) -> list[str]:
        return [f"{name} = {rng.choice(values)}"] if rng.random() < probability else []

    # Few hash bits make grouping quadratic.
    bits = (0, 1, 4, 8) if size <= 500 else (6, 10)
    settings = [
        *sometimes(0.9, "groupvalues.debug_force", "on"),
        *sometimes(0.4, "work_mem", "'64kB'", "'64kB'", "'200kB'"),
        *sometimes(0.7, "hash_mem_multiplier", 1),
        *sometimes(0.15, "groupvalues.debug_hash_bits", *bits),
        *sometimes(0.6, "timezone", *(f"'{zone}'" for zone in ZONES)),
        *sometimes(0.2, "enable_seqscan", "off"),
        *sometimes(0.1, "enable_indexscan", "off"),
        *sometimes(0.2, "enable_partitionwise_aggregate", "on"),
        *sometimes(0.3 if order_free else 1, "enable_sort", "off"),
    ]
    if order_free:
        settings += sometimes(0.08, "enable_hashagg", "off")
        if rng.random() < 0.1:
            settings += [f"max_parallel_workers_per_gather = {rng.choice((1, 2, 3))}",
                         *sometimes(0.3, "parallel_leader_participation", "off"),
                         *sometimes(0.2, "max_parallel_workers", 0, 1)]
    return settings


def _random_key(expressions: Expressions) -> tuple[str, str]:
    """An expression over a column, since GROUP BY takes a bare constant for a position."""
    rng = expressions.rng
    while True:
        depth = rng.choice((0, 0, 0, 1, 1, 2))
        any_type = depth > 0 and rng.random() < 0.4
        typename = rng.choice(list(TYPES)) if any_type else expressions.column_type()
        key = expressions.make(typename, depth)
        if ("a." in key or "b." in key) and "SELECT" not in key:
            return key, typename


def _random_ordering(rng: Random, query: Query, aggregates: list[tuple[str, str]]) -> str:
    """ORDER BY and LIMIT clauses that leave no tie open."""
    count = rng.choice((0, 1, 3, 10, 1000))
    direction = rng.choice(("", " DESC", " DESC NULLS LAST", " NULLS FIRST"))
    sortable = [sql for sql, typename in aggregates if typename in ORDERED_TYPES]
    lead = rng.choice(sortable) + direction if sortable and rng.random() < 0.8 else "1" + direction
    # Without keys, the server's own plan for min and max fails under WITH TIES.
    if query.keys and rng.random() < 0.3:
        return f" ORDER BY {lead} FETCH FIRST {count} ROWS WITH TIES"
    # Rows that sort alike must also print alike.
    if not query.order_free and (query.form != "plain" or not all(key.shown for key in query.keys)):
        return ""
    limit = rng.choice(("", f" LIMIT {count}", f" LIMIT {count} OFFSET 2"))
    return f" ORDER BY {lead}, {{columns}}{limit}"


def random_query(rng: Random, tables: list[Table]) -> Query:
    source, used, columns = _random_source(rng, tables)
    expressions = Expressions(rng, columns)
    # A semijoin may be driven by an aggregation, whose order is open.
    order_free = rng.random() < 0.55 or " IN " in source
    query = Query(used, source, order_free, expressions.raises)
    query.settings = _random_settings(rng, order_free, max(table.size for table in used))

    def shown(typename: str) -> str:
        return TYPES[typename].canonical if order_free else "{}"

    placement = rng.random()
    if placement < 0.08:
        expressions.parameter = "p.n"
        query.wrapper = ("SELECT * FROM (VALUES (3), (3), (0), (NULL), (70)) p (n), "
                         "LATERAL ({} OFFSET 0) s")
    elif placement < 0.12:
        expressions.parameter, query.prepared = "$1", True
    elif placement < 0.18 and order_free:
        query.wrapper = "SELECT o0, count(*) FROM ({}) s GROUP BY o0"
    elif placement < 0.21:
        query.wrapper = "SELECT count(*) FROM ({}) s"

    kind = rng.random()
    if kind < 0.15:
        query.form = rng.choice(list(_GROUPINGS))
    elif kind < 0.22:
        query.form = rng.choice(("distinct", "distinct", "union"))
    grouped = query.form not in ("distinct", "union")
    for _ in range(rng.choice((0, 1, 1, 1, 1, 2, 2, 3, 4) if query.form == "plain" else (1, 2, 3))):
        key, typename = _random_key(expressions)
        query.keys.append(Term(key, shown(typename) if rng.random() < 0.93 else ""))
    # Few columns have enough values to fill even the smallest budget.
    if query.keys and "work_mem = '64kB'" in query.settings and rng.random() < 0.5:
        query.keys.append(Term(rng.choice(("a.id", "(a.id % 900)", "(a.id / 2)")), "{}"))
    distinct = order_free and rng.random() < 0.3
    aggregates = [random_aggregate(expressions, order_free, distinct)
                  for _ in range(rng.choice((0, 1, 1, 2, 3, 6)) + (not query.keys)
                                 if grouped else 0)]
    # An aggregate over nothing but the outer query's parameter would belong to that query.
    aggregates = [(sql, t) for sql, t in aggregates
                  if "p.n" not in sql or "a." in sql or "b." in sql]
    query.aggregates = [Term(sql, shown(typename)) for sql, typename in aggregates]

    query.where = [expressions.make("bool", rng.choice((1, 1, 2, 3)))
                   for _ in range(rng.choice((0, 0, 0, 1, 1, 2)))]
    if rng.random() < (0.5 if expressions.parameter else 0.1):
        query.where.append(f"a.id > {expressions.parameter or rng.randrange(100)}")
    if aggregates and rng.random() < 0.2:
        sql, typename = rng.choice(aggregates)
        query.having = [sql + expressions.expand(f" <=|!=|LT|LE|GT|GE> <={typename}>", 0)]
    if query.wrapper == "{}" and rng.random() < 0.25:
        query.ordering = _random_ordering(rng, query, aggregates)
    return query
