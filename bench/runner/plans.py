"""Reads what EXPLAIN says about a query. The tests use it too."""

import json
from dataclasses import dataclass
from typing import Any, Iterator

from .timing import Side

Node = dict[str, Any]


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.get("Plans", []):
        yield from walk(child)


def is_ours(node: Node) -> bool:
    return node.get("Custom Plan Provider") == "GroupValuesAgg"


def is_sieve(node: Node) -> bool:
    return node.get("Custom Plan Provider") == "GroupValuesScan"


@dataclass(frozen=True)
class Plan:
    nodes: list[Node]  # the root first

    @classmethod
    def from_json(cls, explained: str) -> "Plan":
        return cls(list(walk(json.loads(explained)[0]["Plan"])))

    @property
    def ours(self) -> list[Node]:
        return [node for node in self.nodes if is_ours(node)]

    @property
    def uses_node(self) -> bool:
        return any(node.get("Actual Loops") != 0 for node in self.nodes
                   if node.get("Custom Plan Provider", "").startswith("GroupValues"))

    @property
    def reorders_input(self) -> bool:
        """Whether a group's rows may be added up in another order than the table's."""
        return any(node["Node Type"] in ("Gather", "Gather Merge", "Merge Join", "Hash Join")
                   or node.get("Strategy") in ("Sorted", "Mixed")
                   or node["Node Type"] == "Aggregate" and "Sort" in node["Plans"][0]["Node Type"]
                   for node in self.nodes)

    def total(self, field: str) -> int | None:
        """A figure of EXPLAIN ANALYZE, summed over the aggregating nodes and their workers."""
        figures = [part[field] for node in self.nodes
                   if is_ours(node) or node["Node Type"] == "Aggregate"
                   for part in [node, *node.get("Workers", [])] if field in part]
        return sum(figures) if figures else None


def explain_statement(query: str, analyze: bool) -> str:
    options = "FORMAT JSON, ANALYZE, TIMING OFF" if analyze else "FORMAT JSON"
    return f"EXPLAIN ({options}) {query}"


def explain(side: Side, analyze: bool) -> Plan:
    return Plan.from_json(side.database.sql(explain_statement(side.sql, analyze)))
