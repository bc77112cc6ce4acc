"""Runs one case with the extension off and on, and judges the two outcomes by the promise."""
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import psycopg

from client import Connection, Row
from generator.aggregates import ROUNDED, ROUNDING_ERRORS, SEQUENCED
from generator.cases import Case, Fixed
from generator.surroundings import ARGUMENT
from runner.plans import Node, Plan, is_ours, is_sieve, walk

MISMATCH = "mismatch"
INVALID = "invalid"
_GATHERS = ("Gather", "Gather Merge")


@dataclass
class Outcome:
    names: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    sqlstate: str = ""
    message: str = ""

    def __str__(self) -> str:
        return f"{self.sqlstate} ({self.message})" if self.sqlstate else f"{len(self.rows)} rows"

    def without(self, kinds: tuple[str, ...]) -> list[Row]:
        """The rows, less the columns of these kinds."""
        kept = [not name.startswith(kinds) for name in self.names]
        return [tuple(value for value, keep in zip(row, kept) if keep) for row in self.rows]


def _aggregates(node: Node) -> bool:
    return is_ours(node) or node["Node Type"] == "Aggregate"


def _shape(node: Node) -> object:
    """What decides which rows reach each aggregation, and in which order."""
    label: tuple[object, ...]
    if is_sieve(node):
        return _shape(node["Plans"][0])
    if _aggregates(node):
        streams = node.get("Strategy") == "Sorted" or node.get("Key Store") == "clustered"
        sorts_again = any("Sort Key" in keys for keys in node.get("Grouping Sets", ())
                          if isinstance(keys, dict))
        label = ("Aggregate", streams, sorts_again, node.get("Partial Mode", "Simple"),
                 node.get("Source") == "batch join")
    else:
        label = tuple(node.get(field) for field in
                      ("Node Type", "Join Type", "Alias", "Index Name", "Scan Direction"))
    return label, [_shape(child) for child in node.get("Plans", ())]


def _is_parallel(plan: Plan) -> bool:
    return any(node["Node Type"] in _GATHERS for node in plan.nodes)


def _may_stop_early(node: Node) -> bool:
    """A join does when a side is empty or runs out, or at a first match."""
    return node["Node Type"] == "Limit" or "Join Type" in node


def _beneath(nodes: list[Node], is_above: Callable[[Node], bool]) -> list[Node]:
    return [below for node in nodes if is_above(node) for below in walk(node) if below is not node]


class Comparison:
    def __init__(self, connection: Connection, case: Case) -> None:
        self.connection, self.case, self.script = connection, case, case.script()
        self.nodes: list[Node] = []  # of ours, as they ran
        self.stock = self.ours = self._attempt("; ".join(self.script.setup))
        self.verdict = INVALID if self.stock.sqlstate else self._compare()

    def _attempt(self, sql: str, argument: str | None = None) -> Outcome:
        try:
            return Outcome(*self.connection.answer(sql, argument))
        except psycopg.Error as error:
            if self.connection.broken or not error.sqlstate:
                raise
            return Outcome(sqlstate=error.sqlstate, message=error.diag.message_primary or "")

    def _run(self, *settings: str) -> Outcome:
        self.connection.rows("; ".join(f"SET {setting}" for setting in settings))
        return self._attempt(self.script.run, ARGUMENT if self.script.is_bound else None)

    def _compare(self) -> str:
        start = time.monotonic()
        self.stock = self._run("groupvalues.enabled = off")
        if self.stock.sqlstate[:2] in ("42", "XX"):
            return INVALID
        # The limit only turns an endless recursion into a mismatch.
        patience = 30 + int(200 * (time.monotonic() - start))
        self.ours = self._run("groupvalues.enabled = on", "groupvalues.debug_trace = on",
                              f"statement_timeout = '{patience}s'")
        self.nodes = json.loads(self.connection.value("SHOW groupvalues.debug_traced_nodes"))
        # A leak of a file, a pin or a snapshot shows as a warning.
        if self.connection.notices:
            self.ours = Outcome(sqlstate="01000", message=self.connection.notices[0].message)
            self.connection.notices.clear()
        if self.stock.sqlstate or self.ours.sqlstate:
            return self._judge_errors()
        if self._agree(self.stock.rows, self.ours.rows):
            return "same rows"
        # The server may hash apart keys that sort alike, and then its groups tie in any order.
        if (Counter(self.stock.rows) == Counter(self.ours.rows)
                and self._agree(self.stock.without((ROUNDED,)), self.ours.without((ROUNDED,)))):
            return "same rows, but for what is open"
        kinds = tuple(self._open_kinds())
        agree = self._agree(self.stock.without(kinds), self.ours.without(kinds))
        return "same rows, but for what is open" if agree else MISMATCH

    def _agree(self, stock: list[Row], ours: list[Row]) -> bool:
        if self.case.fixed == Fixed.ROW_COUNT:
            return len(stock) == len(ours)
        return stock == ours if self.case.fixed == Fixed.ORDER else Counter(stock) == Counter(ours)

    @cached_property
    def plans(self) -> list[Plan]:
        """The server's and ours, or none if planning fails."""
        plans = []
        for enabled in ("off", "on"):
            self.connection.rows(f"SET groupvalues.enabled = {enabled}")
            try:
                plans.append(self.connection.plan(self.script.explained))
            except psycopg.DataError:
                return []
        return plans

    def _open_kinds(self) -> Iterator[str]:
        """The kinds of column that may differ between the two plans."""
        if not self.plans:
            return
        stock, ours = self.plans
        inputs = _beneath(ours.nodes, _aggregates)
        # Our groups come in an order of their own, and so a sort breaks their ties differently.
        sorted_inputs = _beneath(inputs, lambda node: "Sort" in node["Node Type"])
        if _is_parallel(stock) or any(map(is_ours, sorted_inputs)):
            yield from (SEQUENCED, ROUNDED)
        elif (any(is_ours(node) and node.get("Partial Mode") != "Partial" for node in inputs)
              or _shape(stock.nodes[0]) != _shape(ours.nodes[0])):
            yield ROUNDED

    def _judge_errors(self) -> str:
        states = {self.stock.sqlstate, self.ours.sqlstate}
        if len(states) == 1 or states <= self.case.query.raises:
            return "same error"
        if not states - {""} <= self.case.query.raises:
            return MISMATCH
        rounds = any(name.startswith(ROUNDED) for name in self.case.query.columns())
        overflows = rounds and states - {""} <= ROUNDING_ERRORS and ROUNDED in self._open_kinds()
        return "error left open" if overflows or self._server_races() else MISMATCH

    def _server_races(self) -> bool:
        """Whether the timing of the server's own workers decides which rows it reaches."""
        return any(_is_parallel(stock) and (self.case.surrounding.takes_first_rows or
                                            any(map(_may_stop_early, stock.nodes)))
                   for stock in self.plans[:1])
