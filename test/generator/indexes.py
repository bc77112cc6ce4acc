"""A table's indexes, and the changes that leave them with dead entries."""
from random import Random

from .datatypes import Type


def _random_index(rng: Random, columns: dict[str, Type], indexable: list[str]) -> tuple[str, str]:
    """What follows the table's name in CREATE INDEX, and the first key."""
    keys = rng.sample(indexable, min(len(indexable), rng.randint(1, 2)))
    if rng.random() < 0.15:
        return f"USING hash ({keys[0]})", keys[0]
    orders = ("", "", "", "", " DESC", " NULLS FIRST")
    sql = f"({', '.join(key + rng.choice(orders) for key in keys)})"
    if rng.random() < 0.5:
        # Together they must fit a third of a page.
        short = [name for name in indexable if columns[name].name != "text"]
        sql += f" INCLUDE ({', '.join(rng.sample(short, min(len(short), 12)))})"
    if rng.random() < 0.15:
        sql += f" WHERE {keys[0]} IS NOT NULL"
    return sql, keys[0]


def random_indexes(rng: Random, table: str, columns: dict[str, Type], indexable: list[str],
                   join_keys: list[str]) -> tuple[list[str], list[str]]:
    """The statements, and the columns that a condition can reach an index by."""
    indexes = [_random_index(rng, columns, indexable) for _ in range(rng.choice((0, 1, 3, 3)))]
    indexes += [(f"({key})", key) for key in join_keys if key in indexable and rng.random() < 0.6]
    return [f"CREATE INDEX ON {table} {sql}" for sql, _ in indexes], [key for _, key in indexes]


def random_history(rng: Random, table: str, size: int) -> list[str]:
    """Update chains and dead rows, before a VACUUM, after it on some pages, or with none."""
    def changes(rows: str) -> list[str]:
        return [f"UPDATE {table} SET id = id WHERE id % 3 = 0 AND {rows}",
                f"DELETE FROM {table} WHERE id % 7 = {rng.randrange(7)} AND {rows}"]

    statements = changes("true") if rng.random() < 0.3 else []
    if rng.random() < 0.8:
        statements.append(f"{rng.choice(('ANALYZE', 'VACUUM ANALYZE', 'VACUUM ANALYZE'))} {table}")
    if rng.random() < 0.3:
        statements += changes(f"id / {size // 6 + 1} % 2 = 0")
    return statements
