"""Random tables.  Rows come from formulas, so that a reproducer stays short."""
from dataclasses import dataclass, field
from random import Random

from .datatypes import TYPES, Type
from .indexes import random_history, random_indexes

# Mostly small, for speed; the larger ones span batches and spill at 64 kB.
_SIZES = (0, 1, 9, 60, 60, 200, 200, 200, 500, 500, 1025, 1025, 2100, 4000)

# Join keys: (type, declaration, formula).  Each is a different function of the row's number n,
# so that equal numbers match.  Equal values are written in several ways, by the row's position i.
_SIGNED_ZERO = "CASE n WHEN 0 THEN 0::float8 * (i % 2 - 0.5) WHEN 2 THEN 'NaN' ELSE n END"
_STRING = "repeat('k', n * n % 41) || n"
_KEYS = {
    "k_int2": ("int2", "int2", "n"),
    "k_int4": ("int4", "int4", "n"),
    "k_int8": ("int8", "int8", "n + ((n % 11 = 5)::int::int8 << 32)"),  # unequal, until truncated
    "k_sparse": ("int8", "int8", "(n - 9) * 1000000000039"),
    "k_numeric": ("numeric", "numeric", "CASE n WHEN 2 THEN 'NaN' ELSE round(n, i % 3) END"),
    "k_float4": ("float4", "float4", _SIGNED_ZERO),
    "k_float8": ("float8", "float8", _SIGNED_ZERO),
    "k_text": ("text", "text", _STRING),
    "k_varchar": ("text", "varchar", _STRING),
    "k_bpchar": ("bpchar", "bpchar", "n || repeat(' ', i % 3)"),
    "k_folded": ("folded_text", "folded_text", "(ARRAY['k', 'K'])[1 + i % 2] || n"),
    "k_uuid": ("uuid", "uuid", "md5(n::text)"),
    "k_date": ("date", "date", "date '1999-12-01' + n"),
    # These two ignore n, so that they matter as a second key.
    "k_parity": ("int2", "int2", "CASE WHEN i % 13 > 0 THEN i % 2 END"),
    "k_colour": ("text", "text", "(ARRAY['red', 'green'])[1 + i / 3 % 2]"),
}
# Any two of a family can be joined by hashing.
KEY_FAMILIES = {
    "integer": ("id", "k_int2", "k_int4", "k_int4", "k_int8"),
    "numeric": ("k_numeric", "k_numeric", "k_int4"),
    "float": ("k_float4", "k_float8"),
    "text": ("k_text", "k_varchar"),
    **{name: (f"k_{name}",) for name in ("sparse", "bpchar", "folded", "uuid", "date")},
}
SECOND_KEYS = ("k_parity", "k_colour")


@dataclass
class Table:
    name: str
    size: int
    columns: dict[str, Type]
    statements: list[str]
    repeats: dict[str, int] = field(default_factory=dict)  # how often a join key's value can come
    indexed: list[str] = field(default_factory=list)  # the columns that lead an index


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
    # Free space on a page lets an update stay there, with no new entry in the indexes.
    options = (f"WITH (autovacuum_enabled = off, toast_tuple_target = {rng.choice((128, 2040))}, "
               f"fillfactor = {rng.choice((100, 100, 70))})")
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


def _random_number(rng: Random, size: int) -> tuple[str, int]:
    """The number behind the join keys of row i, and how often one value can come."""
    distinct = rng.choice((size + 1, size + 1, size // 2 + 1, size // 7 + 1, 40))
    number, repeats = rng.choice(("i", "i * 7919")) + f" % {distinct}", size // distinct + 1
    if rng.random() < 0.2:
        number, repeats = f"CASE WHEN i % 4 > 0 THEN 1 ELSE {number} END", size
    nulls = rng.choice(("false", "false", "i % 9 = 4", f"i = {size}", f"i > {size // 2}"))
    return f"CASE WHEN {nulls} THEN NULL ELSE {number} END", max(repeats, 1)


def random_keyed_tables(rng: Random) -> list[Table]:
    """Tables to join, from one that spans batches and outgrows 64 kB to one with hardly a row."""
    sizes = ((1500, 3000), (300, 1025), (60, 200, 500), (0, 1, 9, 9, 30, 30))
    return [_table(rng, f"j{i}", rng.choice(choices), rng.randint(0, 2), is_keyed=True)
            for i, choices in enumerate(sizes)]


def random_table(rng: Random, name: str) -> Table:
    return _table(rng, name, rng.choice(_SIZES), rng.randint(3, 14), is_keyed=False)


def _table(rng: Random, name: str, size: int, width: int, is_keyed: bool) -> Table:
    extremes = rng.random() < 0.3
    datatypes = [TYPES["int4"], TYPES["text"], *rng.choices(list(TYPES.values()), k=width)]
    rng.shuffle(datatypes)
    columns = {f"c{i}": datatype for i, datatype in enumerate(datatypes)}
    formulas = {c: _column_formula(rng, t, size, extremes) for c, t in columns.items()}
    declarations = {c: f"{c} {rng.choice(t.declarations)}" for c, t in columns.items()}
    added = rng.sample(list(columns), rng.choice((0, 0, 1, 2)))
    droppable = [c for c in columns if c not in added]
    rows, repeats = "generate_series({}, {}) i", {}
    if is_keyed:
        number, count = _random_number(rng, size)
        rows += f", LATERAL (SELECT {number}) n (n)"
        repeats = {"id": 1, **dict.fromkeys(_KEYS, count), **dict.fromkeys(SECOND_KEYS, size)}
        for key, (typename, declaration, formula) in rng.sample(list(_KEYS.items()), len(_KEYS)):
            columns[key], declarations[key] = TYPES[typename], f"{key} {declaration}"
            formulas[key] = f"({formula})::{typename}"
    original = [c for c in columns if c not in added]

    def insert(target: str, names: list[str], first: int, last: int) -> str:
        values = ",\n  ".join(formulas[c] for c in names)
        return (f"INSERT INTO {target} (id, {', '.join(names)}) SELECT i,\n  {values}\n"
                f"  FROM {rows.format(first, last)}")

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
    if droppable and rng.random() < 0.3:
        dropped = rng.choice(droppable)
        statements.append(f"ALTER TABLE {name} DROP {dropped}")
        del columns[dropped]
    if rng.random() < 0.4:
        statements.append(f"ALTER TABLE {name} ADD PRIMARY KEY (id)")
    # Long values do not fit an index, and unevenly padded ones fail an assertion in the B-tree.
    indexable = [c for c, t in columns.items()
                 if t.name != "bpchar" and "repeat(md5" not in formulas.get(c, "")]
    indexes, indexed = random_indexes(rng, name, columns, indexable, list(repeats))
    statements += indexes + random_history(rng, name, size)
    return Table(name, size, {"id": TYPES["int4"], **columns}, statements, repeats, indexed)
