"""Random tables.  Rows come from formulas, so that a reproducer stays short."""
from dataclasses import dataclass
from random import Random

from .datatypes import TYPES, Type

# Mostly small, for speed; the larger ones span batches and spill at 64 kB.
_SIZES = (0, 1, 9, 60, 60, 200, 200, 200, 500, 500, 1025, 1025, 2100, 4000)


@dataclass
class Table:
    name: str
    size: int
    columns: dict[str, Type]
    statements: list[str]


def _scatter(rng: Random, modulus: int) -> str:
    return f"(hashint4(i + {rng.randrange(10**6)}) & 2147483647)::int8 % {modulus}"


def _column_formula(rng: Random, datatype: Type, size: int, extremes: bool) -> str:
    distinct = rng.choice((1, 2, 5, 5, 30, 30, 300, size + 1))
    number = rng.choice((_scatter(rng, distinct), _scatter(rng, distinct),
                         f"i::int8 / {rng.choice((1, 3, 100))} % {distinct}"))
    ordinary = rng.choice(datatype.formulas).format(n=f"({number})")
    cases = []
    nulls = rng.choice((None, None, None, None, "i % 2 = 0", f"{_scatter(rng, 10)} = 0",
                        f"{_scatter(rng, 10)} > 0", f"i > {size * 3 // 4}", f"i <= {size // 2}",
                        f"i = {size}", "true"))
    if nulls:
        cases.append(f"WHEN {nulls} THEN NULL")
    if rng.random() < 0.5:
        pool = datatype.odd + (datatype.extreme if extremes else ())
        chosen = rng.sample(pool, rng.randint(1, min(len(pool), 8)))
        array = ", ".join(f"'{value}'" for value in chosen)
        cases.append(f"WHEN {_scatter(rng, rng.choice((1, 3, 50)))} = 0 "
                     f"THEN (ARRAY[{array}])[1 + {_scatter(rng, len(chosen))}]::{datatype.name}")
    ordinary = f"({ordinary})::{datatype.name}"
    return f"CASE {' '.join(cases)} ELSE {ordinary} END" if cases else ordinary


def _create(rng: Random, name: str, declarations: list[str], size: int) -> tuple[list[str], str]:
    """CREATE TABLE statements for a plain, partitioned or inherited table, and its leaves."""
    columns = ", ".join(["id int4", *declarations])
    reordered = ", ".join([*reversed(declarations), "id int4"])
    options = f"WITH (autovacuum_enabled = off, toast_tuple_target = {rng.choice((128, 2040))})"
    layout = rng.choice(("plain", "plain", "plain", "partitioned", "inherited"))
    if layout == "plain":
        return [f"CREATE TABLE {name} ({columns}) {options}"], layout
    if layout == "partitioned":
        return [f"CREATE TABLE {name} ({columns}) PARTITION BY RANGE (id)",
                f"CREATE TABLE {name}_low PARTITION OF {name} "
                f"FOR VALUES FROM (MINVALUE) TO ({size // 3 + 1}) {options}",
                f"CREATE TABLE {name}_other ({reordered}) {options}",
                f"ALTER TABLE {name} ATTACH PARTITION {name}_other DEFAULT"], layout
    return [f"CREATE TABLE {name} ({columns}) {options}",
            f"CREATE TABLE {name}_child (extra text, {reordered}) {options}",
            f"ALTER TABLE {name}_child INHERIT {name}"], layout


def random_table(rng: Random, name: str) -> Table:
    size = rng.choice(_SIZES)
    extremes = rng.random() < 0.3
    datatypes = [TYPES["int4"], TYPES["text"],
                 *rng.choices(list(TYPES.values()), k=rng.randint(3, 14))]
    rng.shuffle(datatypes)
    columns = {f"c{i}": datatype for i, datatype in enumerate(datatypes)}
    formulas = {c: _column_formula(rng, t, size, extremes) for c, t in columns.items()}
    declarations = {c: f"{c} {rng.choice(t.declarations)}" for c, t in columns.items()}
    added = rng.sample(list(columns), rng.choice((0, 0, 1, 2)))
    original = [c for c in columns if c not in added]

    def insert(target: str, names: list[str], first: int, last: int) -> str:
        values = ",\n  ".join(formulas[c] for c in names)
        return (f"INSERT INTO {target} (id, {', '.join(names)}) SELECT i,\n  {values}\n"
                f"  FROM generate_series({first}, {last}) i")

    statements, layout = _create(rng, name, [declarations[c] for c in original], size)
    if rng.random() < 0.3:
        statements += [f"ALTER TABLE {name} ALTER {c} SET STORAGE EXTERNAL"
                       for c in original if columns[c].name == "text"]
    statements.append(insert(name, original, 1, size // 2))
    for column in added:
        default = rng.choice(("", f" DEFAULT '{rng.choice(columns[column].odd)}'"))
        statements.append(f"ALTER TABLE {name} ADD {declarations[column]}{default}")
    statements.append(insert(f"{name}_child" if layout == "inherited" else name,
                             list(columns), size // 2 + 1, size))
    if rng.random() < 0.3:
        dropped = rng.choice(original)
        statements.append(f"ALTER TABLE {name} DROP {dropped}")
        del columns[dropped]
    if rng.random() < 0.4:
        statements.append(f"ALTER TABLE {name} ADD PRIMARY KEY (id)")
    # Long values do not fit an index, and unevenly padded ones fail an assertion in the B-tree.
    indexable = [c for c, t in columns.items()
                 if t.name != "bpchar" and "repeat(md5" not in formulas.get(c, "")]
    for _ in range(rng.choice((0, 1, 3))):
        keys = rng.sample(indexable, min(len(indexable), rng.randint(1, 2)))
        statements.append(f"CREATE INDEX ON {name} ({', '.join(keys)})")
    if rng.random() < 0.3:
        statements += [f"UPDATE {name} SET id = id WHERE id % 3 = 0",
                       f"DELETE FROM {name} WHERE id % 7 = 0"]
    if rng.random() < 0.7:
        statements.append(f"{rng.choice(('ANALYZE', 'VACUUM ANALYZE'))} {name}")
    return Table(name, size, {"id": TYPES["int4"], **columns}, statements)
