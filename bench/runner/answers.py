"""Compares the rows of two runs of a query, in any order."""

import math
from decimal import Decimal

from .timing import Side

# How far adding in another order may move a result.
TOLERANCES = {"double precision": 1e-9, "real": 1e-3}
NOT_FINITE = (r"\N", "NaN", "Infinity", "-Infinity")


def fetch(side: Side) -> list[str]:
    """The sorted rows, in COPY's text format. COPY refuses any statement but a query."""
    return sorted(side.database.sql(f"COPY ({side.sql}) TO STDOUT").split("\n")[:-1])


def column_types(side: Side, count: int) -> list[str]:
    columns = [f"c{number}" for number in range(count)]
    types = ", ".join(f"pg_catalog.pg_typeof({column})" for column in columns)
    return side.database.value(
        f"SELECT {types} FROM (SELECT) AS one_row LEFT JOIN"
        f" (SELECT * FROM ({side.sql}) AS q LIMIT 0) AS q ({', '.join(columns)}) ON true"
    ).split("|")


def split(row: str, types: list[str]) -> tuple[list[str], list[tuple[float, float]]]:
    """A row's exact fields, and its floats, each with its tolerance."""
    exact, floats = [], []
    for text, kind in zip(row.split("\t"), types):
        if text in NOT_FINITE:
            exact.append(text)
        elif kind in TOLERANCES:
            exact.append("")
            floats.append((float(text), TOLERANCES[kind]))
        elif kind == "numeric":
            exact.append(str(Decimal(text).as_integer_ratio()))
        else:
            exact.append(text)
    return exact, floats


def agree_but_for_rounding(first: list[str], second: list[str], types: list[str]) -> bool:
    """Whether the rows differ only in floats' last digits, and as 1.0 does from 1.00."""
    pairs = zip(*(sorted(split(row, types) for row in rows) for rows in (first, second)))
    return len(first) == len(second) and all(
        a_exact == b_exact and all(math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance ** 1.5)
                                   for (a, tolerance), (b, _) in zip(a_floats, b_floats))
        for (a_exact, a_floats), (b_exact, b_floats) in pairs)


def verdict(side: Side, first: list[str], second: list[str], reordered: bool) -> str:
    if first == second:
        return "same"
    if reordered and first:
        types = column_types(side, first[0].count("\t") + 1)
        if agree_but_for_rounding(first, second, types):
            return "rounding"
    return "DIFFERENT"
