"""Aggregations that cannot fit the smallest budget, and whose states grow after it has run out."""
from random import Random

from .queries import Builder, Query
from .sources import Source
from .surroundings import Surrounding

_FORMS = ("plain", "plain", "plain", "rollup", "separate sets")
_KEYS = {"(a.id % 300)": "int4", "(a.id % 900)": "int4",
         "repeat(md5((a.id % 700)::text), 9)": "text"}
_STRING = "repeat(md5(a.id::text), a.id / 50)"
_NUMBER = "(a.id % 9 - 4 || repeat('7', a.id / 5))::numeric"
_GROWING = (f"max({_STRING})", f"min({_STRING}::bpchar) FILTER (WHERE a.id > 900)",
            *(f"{name}({_NUMBER})" for name in ("min", "max", "sum", "avg")))


def random_overflow(rng: Random, source: Source, surrounding: Surrounding) -> Query:
    builder = Builder(rng, source, surrounding)
    query = builder.query
    query.form = rng.choice(_FORMS)
    query.keys.append(builder.term(*rng.choice(list(_KEYS.items()))))
    if query.form != "plain" or rng.random() < 0.2:
        query.keys.append(builder.random_key())
    query.aggregates.append(builder.term(f"md5({rng.choice(_GROWING)}::text)", "text"))
    # The server must sort for these.
    for argument in rng.sample(("a.id", "a.id % 7", "a.id::text"), rng.choice((1, 1, 2))):
        query.aggregates.append(builder.term(f"count(DISTINCT {argument})", "int8"))
    if rng.random() < 0.5:
        builder.add_aggregates()
    if rng.random() < 0.3:
        builder.add_ordering(by_keys=False, may_limit=True)
    return query
