"""What an aggregation reads: one table, in several guises.  joins.py has the rest."""
from dataclasses import dataclass, field
from random import Random

from .datatypes import TYPES, Type
from .expressions import Expressions
from .tables import Table

FEW_PAIRS = 500_000  # a nested loop over as many is still quick


@dataclass
class Source:
    """A FROM clause.  Its first item is called "a", and has the column "id"."""
    first: str
    tables: list[Table]
    columns: dict[str, Type]
    size: int  # about how many rows at most
    pairs: int = 0  # how many a plan of nested loops might try
    has_order: bool = True  # its rows come in an order that no aggregation decides
    joins: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
    raises: set[str] = field(default_factory=set)
    features: set[str] = field(default_factory=set)


def qualified(alias: str, columns: dict[str, Type]) -> dict[str, Type]:
    return {f"{alias}.{name}": datatype for name, datatype in columns.items()}


def _recursion(rng: Random, table: Table) -> Source:
    """A recursive CTE, each step of which removes duplicates."""
    # Which of two equal values survives is open, so it must not show.
    plain = [name for name, datatype in table.columns.items()
             if name != "id" and datatype.prints_equals_alike]
    columns = {name: table.columns[name] for name in rng.sample(plain, min(len(plain), 2))}
    columns = {"id": TYPES["int4"], **columns}
    expressions = Expressions(rng, columns)

    def typed(sql: str, datatype: Type) -> str:
        return f"({sql})::{datatype.name}" + (' COLLATE "C"' if datatype.name == "text" else "")

    start = [typed(name, datatype) for name, datatype in columns.items()]
    step = [rng.choice(("id", "id / 2", "id + 1")),
            *(typed(rng.choice((name, expressions.make(datatype.name, 1))), datatype)
              for name, datatype in columns.items() if name != "id")]
    positions = ", ".join(str(i + 1) for i in range(len(step) + 1))
    body = f"depth + 1, {', '.join(step)} FROM w WHERE depth < 3"
    recursive = rng.choice((f"SELECT DISTINCT {body}", f"SELECT {body} GROUP BY {positions}"))
    first = (f"(WITH RECURSIVE w (depth, {', '.join(columns)}) AS ("
             f"SELECT 1, {', '.join(start)} FROM {table.name} "
             f"{rng.choice(('UNION', 'UNION ALL'))} {recursive}) TABLE w) a")
    return Source(first, [table], qualified("a", {**columns, "depth": TYPES["int4"]}),
                  3 * table.size, has_order=False, raises=expressions.raises,
                  features={"recursive CTE"})


def random_source(rng: Random, tables: list[Table]) -> Source:
    table = rng.choice(tables)
    if rng.random() < 0.05:
        return _recursion(rng, table)
    (first,) = rng.choices(
        ("{}", "(SELECT * FROM {} OFFSET 0)", "(SELECT * FROM {} ORDER BY id)",
         "(SELECT * FROM {0} UNION ALL SELECT * FROM {0} WHERE id % 2 = 0)",
         "(WITH w AS MATERIALIZED (TABLE {}) TABLE w)"), (84, 4, 5, 5, 2))
    return Source(first.format(table.name) + " a", [table], qualified("a", table.columns),
                  table.size)
