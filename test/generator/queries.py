"""One aggregation, of random keys and aggregates.

A column's name says how much of it the promise fixes, so that a comparison can leave out
what the two plans leave open, and nothing more.
"""
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random

from .aggregates import FIXED, ROUNDED, random_aggregate
from .datatypes import TYPES
from .expressions import DIVISION, ORDERED_TYPES, Expressions
from .sources import Source
from .surroundings import OUTER_PARAMETER, VARIABLE, Surrounding
from .tables import Table

_GROUPINGS = {
    "plain": "{all}",
    "rollup": "ROLLUP ({all})",
    "cube": "CUBE ({all})",
    "sets": "GROUPING SETS (({first}), ({all}), ({last}), ())",
    "separate sets": "GROUPING SETS (({first}), ({all}))",
    "repeated sets": "GROUPING SETS (({all}), ({last}), ({last}))",
    "prefix and rollup": "{first}, ROLLUP ({all})",
}
_COLUMN = re.compile(r"\b[a-e]\.[a-z]")


@dataclass(frozen=True)
class Term:
    """A key or an aggregate."""
    number: int
    sql: str
    typename: str
    kind: str = FIXED
    is_shown: bool = True


@dataclass
class Query:
    source: Source
    raises: set[str]     # the SQLSTATEs that its expressions can raise
    shows_order: bool    # it may have columns that depend on the order of its input
    form: str = "plain"  # a grouping, "distinct" or "union"
    joins: list[str] = field(default_factory=list)
    keys: list[Term] = field(default_factory=list)
    aggregates: list[Term] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
    having: list[str] = field(default_factory=list)
    ordering: str = ""   # follows the query; {columns} is every fixed column
    sorted_by: str = ""  # its first item, as a column
    is_ordered: bool = False  # it leaves no tie

    @property
    def tables(self) -> list[Table]:
        return self.source.tables

    @property
    def features(self) -> set[str]:
        return self.source.features

    @property
    def lead(self) -> str:
        return self.sorted_by or self.columns()[0]

    def columns(self) -> list[str]:
        return list(self._outputs())

    def _outputs(self) -> dict[str, str]:
        """The select list, by name.  It begins with a fixed column."""
        is_grouped = self.form in _GROUPINGS
        fixed, others = {}, {}
        for term in self.keys + (self.aggregates if is_grouped else []):
            sql, datatype = term.sql if is_grouped else f"k{term.number}", TYPES[term.typename]
            if not term.is_shown:
                continue
            if term.kind != FIXED:
                others[f"{term.kind}{term.number}"] = sql
                continue
            fixed[f"{FIXED}{term.number}"] = datatype.canonical.format(sql)
            if self.shows_order and not datatype.prints_equals_alike:
                others[f"{ROUNDED}{term.number}"] = sql
        if is_grouped and self.keys and self.form != "plain":
            fixed[f"{FIXED}_set"] = f"GROUPING({', '.join(key.sql for key in self.keys)})"
        return (fixed or {f"{FIXED}_count": "count(*)"}) | others

    def sql(self) -> str:
        tables = " ".join([self.source.first, *self.joins])
        body = f"FROM {tables}" + _clause(" WHERE ", self.where)
        keys = [key.sql for key in self.keys]
        if self.form in _GROUPINGS:
            if keys:
                body += " GROUP BY " + _GROUPINGS[self.form].format(
                    all=", ".join(keys), first=keys[0], last=keys[-1])
            body += _clause(" HAVING ", self.having)
        else:
            columns = ", ".join(f"{key.sql} AS k{key.number}" for key in self.keys)
            inner = (f"SELECT DISTINCT {columns} {body}" if self.form == "distinct" else
                     f"SELECT {columns} {body} UNION SELECT {columns} FROM {tables}")
            body = f"FROM ({inner}) s"
        outputs = self._outputs()
        select = ", ".join(f"{sql} AS {name}" for name, sql in outputs.items())
        fixed = ", ".join(name for name in outputs if name.startswith(FIXED))
        return f"SELECT {select} {body}{self.ordering.replace('{columns}', fixed)}"

    def simplifications(self) -> Iterator["Query"]:
        """Queries that lack one part of this one."""
        for part in ("aggregates", "keys", "where", "having", "joins"):
            items = getattr(self, part)
            for i in range(len(items)):
                yield replace(self, **{part: items[:i] + items[i + 1:]})
        plainer = (replace(self, ordering="", is_ordered=False), replace(self, form="plain"))
        yield from (query for query in plainer if query != self)


def _clause(keyword: str, conditions: list[str]) -> str:
    return keyword + " AND ".join(conditions) if conditions else ""


class Builder:
    def __init__(self, rng: Random, source: Source, surrounding: Surrounding) -> None:
        self.rng = rng
        self.expressions = Expressions(rng, source.columns)
        self.expressions.parameter = surrounding.parameter
        self.expressions.raises |= source.raises
        self.query = Query(source, self.expressions.raises, joins=source.joins, where=source.where,
                           shows_order=not surrounding.hides_columns and rng.random() < 0.5)

    def term(self, sql: str, typename: str, kind: str = FIXED, is_shown: bool = True) -> Term:
        return Term(len(self.query.keys + self.query.aggregates), sql, typename, kind, is_shown)

    def random_key(self) -> Term:
        """An expression over a column, since GROUP BY takes a bare constant for a position."""
        rng = self.rng
        while True:
            depth = rng.choice((0, 0, 0, 1, 1, 2))
            any_type = depth > 0 and rng.random() < 0.4
            typename = rng.choice(list(TYPES)) if any_type else self.expressions.column_type()
            key = self.expressions.make(typename, depth)
            if _COLUMN.search(key) and "SELECT" not in key:
                return self.term(key, typename, is_shown=rng.random() < 0.93)

    def add_keys(self, wants_many_groups: bool) -> None:
        rng, query = self.rng, self.query
        kind = rng.random()
        if kind < 0.15:
            query.form = rng.choice(list(_GROUPINGS))
        elif kind < 0.22:
            query.form = rng.choice(("distinct", "distinct", "union"))
        count = rng.choice((0, 1, 1, 1, 1, 2, 2, 3, 4) if query.form == "plain" else (1, 2, 3))
        # Few columns have enough values to fill even the smallest budget, or come in order.
        if count and wants_many_groups and rng.random() < 0.5:
            key = rng.choice(("a.id", "a.id", "(a.id % 900)", "(a.id / 2)"))
            query.keys.append(self.term(key, "int4"))
            count -= rng.randrange(2)
        for _ in range(count):
            query.keys.append(self.random_key())

    def add_aggregates(self) -> None:
        rng, query = self.rng, self.query
        distinct = rng.random() < 0.2
        for _ in range(rng.choice((0, 1, 1, 2, 3, 6)) + (not query.keys)):
            sql, typename, kind = random_aggregate(self.expressions, query.shows_order, distinct)
            # An aggregate over nothing but the outer query's parameter would belong to that query.
            if OUTER_PARAMETER not in sql or _COLUMN.search(sql):
                query.aggregates.append(self.term(sql, typename, kind))
        fixed = [term for term in query.aggregates if term.kind == FIXED]
        if fixed and rng.random() < 0.2:
            term = rng.choice(fixed)
            test = self.expressions.expand(f" <=|!=|LT|LE|GT|GE> <={term.typename}>", 0)
            query.having.append(term.sql + test)

    def add_conditions(self) -> None:
        rng, parameter = self.rng, self.expressions.parameter
        for _ in range(rng.choice((0, 0, 0, 1) if self.query.joins else (0, 0, 0, 1, 1, 2))):
            self.query.where.append(self.expressions.make("bool", rng.choice((1, 1, 2, 3))))
        if rng.random() < (0.5 if parameter else 0.1):
            self.query.where.append(f"a.id > {parameter or rng.randrange(100)}")
            if parameter and len(self.query.where) % 2 == 0:
                self.query.where.append(f"{parameter} <> 0")  # a one-time filter

    def add_index_condition(self) -> None:
        rng, source = self.rng, self.query.source
        indexed = [f"a.{name}" for name in source.tables[0].indexed
                   if f"a.{name}" in source.columns]
        if indexed and not self.query.joins:
            column = rng.choice(indexed)
            value = f"<={source.columns[column].name}>"
            test = rng.choice((" IS NOT NULL", f" <=|LT|LE|GT|GE|GE> {value}",
                               f" IN ({value}, {value}, {value})"))
            self.query.where.append(column + self.expressions.expand(test, 0))

    def add_failing_row(self) -> None:
        """For a query that may be stopped before it gets there."""
        rng, query = self.rng, self.query
        failing = f"100 / (a.id - {rng.randint(1, max(query.source.size, 1))})"
        query.raises |= DIVISION
        if query.form in _GROUPINGS and rng.random() < 0.7:
            query.aggregates.append(self.term(f"sum({failing})", "int8"))
        else:
            query.where.append(f"{failing} < 50")

    def add_volatile_call(self) -> None:
        """It changes what the surrounding's stable parameter returns."""
        rng, query = self.rng, self.query
        place = rng.choice(("where", "where", "having", "domain"))
        if place == "where" or query.form not in _GROUPINGS:
            query.where.append(f"set_config('{VARIABLE}', (a.id % 50)::text, true) IS NOT NULL")
        elif place == "having":
            query.having.append(f"set_config('{VARIABLE}', least(count(*), 0)::text, true) <> ''")
        else:
            query.aggregates.append(self.term("count(1::tallied)", "int8"))
        if query.form in _GROUPINGS and rng.random() < 0.7:
            query.aggregates.append(self.term(f"sum({self.expressions.parameter})", "int8"))

    def add_ordering(self, by_keys: bool, may_limit: bool) -> None:
        """ORDER BY and LIMIT clauses that leave no tie open."""
        rng, query = self.rng, self.query
        is_grouped = query.form in _GROUPINGS
        direction = rng.choice(("", "", " DESC", " DESC NULLS LAST", " NULLS FIRST"))
        aggregates = [term for term in query.aggregates
                      if term.kind == FIXED and term.typename in ORDERED_TYPES]
        leads = [rng.choice(aggregates)] if aggregates and not by_keys else query.keys
        # The server's hash keeps apart names that its sort finds equal.
        if not leads or any("folded_name" in key.typename for key in query.keys):
            return
        items = [(term.sql if is_grouped else f"k{term.number}") + direction for term in leads]
        if leads[0].is_shown:
            query.sorted_by = f"{FIXED}{leads[0].number}{direction}"
        count = rng.choice((0, 1, 3, 10, 1000))
        # Without keys, the server's own plan for min and max fails under WITH TIES.
        if may_limit and query.keys and rng.random() < 0.3:
            query.ordering = f" ORDER BY {items[0]} FETCH FIRST {count} ROWS WITH TIES"
            return
        is_told_apart = query.form == "plain" and all(key.is_shown for key in query.keys)
        # Rows that sort alike must also print alike.
        if query.shows_order and not is_told_apart:
            return
        # The keys alone leave no tie, and so allow a plan that streams.
        rest = "" if leads is query.keys and query.form == "plain" else ", {columns}"
        limit = rng.choice(("", f" LIMIT {count}", f" LIMIT {count} OFFSET 2")) if may_limit else ""
        query.ordering = f" ORDER BY {', '.join(items)}{rest}{limit}"
        query.is_ordered = True


def random_query(rng: Random, source: Source, surrounding: Surrounding, is_tight: bool,
                 by_index: bool) -> Query:
    """is_tight says that memory is short, and by_index that the planner is to use indexes."""
    builder = Builder(rng, source, surrounding)
    is_ordered = rng.random() < (0.7 if surrounding.takes_first_rows or "{lead}" in surrounding.run
                                 else 0.25)
    builder.add_keys(is_tight or is_ordered)
    if builder.query.form in _GROUPINGS:
        builder.add_aggregates()
    builder.add_conditions()
    if by_index:
        builder.add_index_condition()
    if surrounding.name == "volatile" and source.has_order:
        builder.add_volatile_call()
    by_keys = rng.random() < (0.7 if surrounding.takes_first_rows else 0.3)
    if (surrounding.takes_first_rows or is_ordered and by_keys) and rng.random() < 0.4:
        builder.add_failing_row()
    if is_ordered:
        builder.add_ordering(by_keys, may_limit=surrounding.name == "nothing" or rng.random() < 0.3)
    return builder.query
