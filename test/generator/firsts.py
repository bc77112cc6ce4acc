"""The first rows of each group: DISTINCT ON, or a bound on a ranking function.

Which of two tied rows comes first is open, so other columns are shown only where no tie can tell.
"""
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from .aggregates import FIXED
from .datatypes import TYPES
from .queries import Builder, Term
from .sources import Source
from .surroundings import Surrounding
from .tables import Table

DISTINCT_ON = "DISTINCT ON"
FIRSTS_FORMS = (DISTINCT_ON, "row_number", "rank")

_DIRECTIONS = ("", "", " DESC", " DESC NULLS LAST", " NULLS FIRST")
_BOUNDS = ("place <= {}", "place <= {}", "place < {}", "place = {}", "{} >= place")


@dataclass(frozen=True)
class Firsts:
    source: Source
    raises: set[str]
    form: str
    bound: str
    keys: list[Term]
    order: list[tuple[Term, str]]
    others: list[Term]
    where: list[str]

    is_ordered = False

    @property
    def tables(self) -> list[Table]:
        return self.source.tables

    @property
    def features(self) -> set[str]:
        return self.source.features

    @property
    def lead(self) -> str:
        return self.columns()[0]

    def _terms(self) -> list[Term]:
        return [*self.keys, *(term for term, _ in self.order), *self.others]

    def columns(self) -> list[str]:
        return [f"{FIXED}_place", *(f"{FIXED}{i}" for i in range(len(self._terms())))]

    def sql(self) -> str:
        terms = self._terms()
        keys = [key.sql for key in self.keys]
        order = [term.sql + direction for term, direction in self.order]
        if self.others and self.form != "rank":
            order.append("a.id")
        columns = "".join(f", {term.sql} AS c{i}" for i, term in enumerate(terms))
        body = f"{columns} FROM {self.source.first} WHERE {' AND '.join(self.where) or 'true'}"
        if self.form == DISTINCT_ON:
            inner = (f"(SELECT DISTINCT ON ({', '.join(keys)}) 1 AS place{body} "
                     f"ORDER BY {', '.join(keys + order)}) s")
        else:
            window = " ".join(f"{clause} BY {', '.join(items)}"
                              for clause, items in (("PARTITION", keys), ("ORDER", order)) if items)
            inner = f"(SELECT {self.form}() OVER ({window}) AS place{body}) s WHERE {self.bound}"
        shown = ["place", *(TYPES[term.typename].canonical.format(f"c{i}")
                            for i, term in enumerate(terms))]
        select = ", ".join(f"{sql} AS {name}" for sql, name in zip(shown, self.columns()))
        return f"SELECT {select} FROM {inner}"

    def simplifications(self) -> Iterator["Firsts"]:
        """Queries that lack one part of this one."""
        for part in ("others", "order", "keys", "where"):
            items = getattr(self, part)
            for i in range(len(items)):
                yield replace(self, **{part: items[:i] + items[i + 1:]})


def random_firsts(rng: Random, source: Source, surrounding: Surrounding) -> Firsts:
    builder = Builder(rng, source, surrounding)
    builder.add_conditions()
    form = rng.choice(FIRSTS_FORMS)
    nkeys = rng.choice((1, 1, 1, 2, 3) if form == DISTINCT_ON else (0, 1, 1, 1, 2))
    keys = [builder.random_key() for _ in range(nkeys)]
    if keys and rng.random() < 0.3:
        keys[0] = builder.term(rng.choice(("(a.id % 900)", "(a.id / 7)", "(a.id % 3)")), "int4")
    order = [(builder.random_key(), rng.choice(_DIRECTIONS))
             for _ in range(rng.choice((0, 1, 1, 1, 2, 3)))]
    # Only a recursion, which has no order, repeats an id in rows that differ.
    names = rng.sample(list(source.columns), rng.randint(0, 2) if source.has_order else 0)
    others = [builder.term(name, source.columns[name].name) for name in names]
    limit = rng.choice(("1", "1", "2", "3", "10", "200", surrounding.parameter or "0"))
    return Firsts(source, builder.query.raises, form, rng.choice(_BOUNDS).format(limit), keys,
                  order, others, builder.query.where)
