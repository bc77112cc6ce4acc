"""A query, what stands around it, and the settings that it runs under."""
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from random import Random

from .expressions import ZONES
from .firsts import Firsts, random_firsts
from .joins import random_join
from .nestings import NESTING_TABLES, Nesting, random_nesting
from .overflows import random_overflow
from .queries import Query, random_query
from .sources import FEW_PAIRS, Source, qualified, random_source
from .surroundings import NOTHING, VARIABLE, Script, Surrounding, random_surrounding
from .tables import Table, random_keyed_tables, random_table

# How often each kind of query comes, and how likely it is to be allowed workers.
KINDS = {"table": 63, "join": 30, "nesting": 7, "firsts": 10, "overflow": 2}
_PARALLEL = {"table": 0.1, "join": 0.2, "nesting": 0.7, "firsts": 0.3, "overflow": 0.6}

TIGHT_MEMORY = "work_mem = '64kB'"
_BASE_SETTINGS = (
    "jit = off", "synchronize_seqscans = off", "max_parallel_workers_per_gather = 0",
    "parallel_setup_cost = 0", "parallel_tuple_cost = 0", "min_parallel_table_scan_size = 0",
    "min_parallel_index_scan_size = 0", "plan_cache_mode = force_generic_plan",
    "client_min_messages = warning", f"{VARIABLE} = 3",
)
_SWITCHES = ("material", "memoize", "parallel_append", "parallel_hash", "gathermerge", "indexscan",
             "hashagg")


class Fixed(Enum):
    """What any plan must give alike."""
    ORDER = auto()
    ROWS = auto()
    ROW_COUNT = auto()


@dataclass(frozen=True)
class Case:
    kind: str
    query: Query | Nesting | Firsts
    surrounding: Surrounding
    settings: list[str]

    @property
    def fixed(self) -> Fixed:
        if not self.surrounding.keeps_order:
            return Fixed.ROWS
        if self.query.is_ordered:
            return Fixed.ORDER
        return Fixed.ROW_COUNT if self.surrounding.takes_first_rows else Fixed.ROWS

    def script(self) -> Script:
        script = self.surrounding.script(self.query.sql(), self.query.columns(), self.query.lead)
        settings = "; ".join(f"SET {setting}" for setting in (*_BASE_SETTINGS, *self.settings))
        return replace(script, setup=["RESET ALL", settings, *script.setup])

    def simplifications(self) -> Iterator["Case"]:
        """Cases that lack one part of this one."""
        if self.surrounding != NOTHING:
            yield replace(self, surrounding=NOTHING)
        for query in self.query.simplifications():
            yield replace(self, query=query)
        for setting in self.settings:
            yield replace(self, settings=[other for other in self.settings if other != setting])


def _random_settings(rng: Random, kind: str, size: int, may_loop: bool) -> list[str]:
    def sometimes(probability: float, name: str, *values: object) -> list[str]:
        return [f"{name} = {rng.choice(values)}"] if rng.random() < probability else []

    # Few hash bits make grouping quadratic.
    bits = (0, 1, 4, 8) if size <= 500 else (6, 10) if size <= 4000 else (10, 12)
    settings = [
        *sometimes(0.5 if kind == "nesting" else 0.9, "groupvalues.debug_force", "on"),
        *sometimes(0.4, "work_mem", "'64kB'", "'64kB'", "'200kB'"),
        *sometimes(0.7, "hash_mem_multiplier", 1),
        *sometimes(0.15, "groupvalues.debug_hash_bits", *bits),
        *sometimes(0.5, "groupvalues.debug_instructions", "portable", "avx2"),
        *sometimes(0.6, "timezone", *(f"'{zone}'" for zone in ZONES)),
        *sometimes(0.15, "enable_seqscan", "off"),
        *sometimes(0.3, "enable_partitionwise_aggregate", "on"),
        *sometimes(0.3, "enable_partitionwise_join", "on"),
        *sometimes(0.1 if kind == "nesting" else 0.5, "enable_sort", "off"),
        *sometimes(0.4 if may_loop else 1, "enable_nestloop", "off"),
        *(sometimes(0.5, "enable_mergejoin", "off") or sometimes(0.12, "enable_hashjoin", "off")),
    ]
    for switch in _SWITCHES:
        settings += sometimes(0.06, f"enable_{switch}", "off")
    if rng.random() < _PARALLEL[kind]:
        settings += [f"max_parallel_workers_per_gather = {rng.choice((1, 2, 3))}",
                     *sometimes(0.3, "parallel_tuple_cost", 0.01),
                     *sometimes(0.8 if kind == "firsts" else 0.3,
                                "parallel_leader_participation", "off"),
                     *sometimes(0.2, "max_parallel_workers", 0, 1)]
    return settings


def _index_settings(rng: Random, may_loop: bool) -> list[str]:
    """They leave the planner index or bitmap scans, and one way to join that can use them."""
    loops = may_loop and rng.random() < 0.75
    bitmaps = rng.random() < 0.2
    return ["enable_seqscan = off", f"enable_bitmapscan = {bitmaps}",
            f"enable_indexscan = {not bitmaps}",
            "enable_hashjoin = off", f"enable_nestloop = {loops}",
            f"enable_mergejoin = {not loops}"]


class Generator:
    """The tables and the cases of one seed."""

    def __init__(self, seed: int) -> None:
        self._rng = Random(seed)
        self._plain = [random_table(self._rng, name) for name in ("t", "u")]
        self._keyed = random_keyed_tables(self._rng)

    @property
    def tables(self) -> list[Table]:
        return [*self._plain, *self._keyed, *NESTING_TABLES]

    def case(self, kinds: list[str]) -> Case:
        rng = self._rng
        (kind,) = rng.choices(kinds, [KINDS[kind] for kind in kinds])
        surrounding = random_surrounding(rng)
        query: Query | Nesting | Firsts
        if kind == "nesting":
            query = random_nesting(rng, surrounding.parameter)
            settings = _random_settings(rng, kind, NESTING_TABLES[-1].size, may_loop=False)
        elif kind == "overflow":
            table = self._keyed[0]
            source = Source(f"{table.name} a", [table], qualified("a", table.columns), table.size)
            query = random_overflow(rng, source, surrounding)
            settings = [*_random_settings(rng, kind, table.size, may_loop=True), TIGHT_MEMORY]
        else:
            source = (random_join(rng, self._keyed, surrounding.parameter) if kind == "join" else
                      random_source(rng, self._plain))
            settings = _random_settings(rng, kind, source.size, source.pairs <= FEW_PAIRS)
            by_index = rng.random() < 0.2
            if by_index:
                settings += _index_settings(rng, source.pairs <= FEW_PAIRS)
            query = (random_firsts(rng, source, surrounding) if kind == "firsts" else
                     random_query(rng, source, surrounding, TIGHT_MEMORY in settings, by_index))
        # Under its collation, only their hashes keep two equal names apart, as in the server.
        if kind != "nesting" and "folded_name" in " ".join(
                [query.sql(), *(datatype.name for datatype in source.columns.values())]):
            settings = [setting for setting in settings if "debug_hash_bits" not in setting]
        return Case(kind, query, surrounding, settings)
