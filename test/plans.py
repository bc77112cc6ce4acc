"""Questions about a plan in EXPLAIN's JSON form."""
from collections.abc import Iterator
from typing import Any

Node = dict[str, Any]


def nodes(plan: Node) -> Iterator[Node]:
    yield plan
    for child in plan.get("Plans", ()):
        yield from nodes(child)


def is_ours(node: Node) -> bool:
    return node.get("Custom Plan Provider") == "GroupValuesAgg"


def our_nodes(plan: Node) -> list[Node]:
    return [node for node in nodes(plan) if is_ours(node)]


def shape(plan: Node) -> object:
    """What decides which rows reach each aggregation, and in which order."""
    label: tuple[object, ...]
    if is_ours(plan) or plan["Node Type"] == "Aggregate":
        streams = plan.get("Strategy") == "Sorted" or plan.get("Key Store") == "clustered"
        sorts_again = any("Sort Key" in keys for keys in plan.get("Grouping Sets", ())
                          if isinstance(keys, dict))
        label = ("Aggregate", streams, sorts_again, plan.get("Partial Mode", "Simple"))
    else:
        label = tuple(plan.get(field) for field in
                      ("Node Type", "Join Type", "Alias", "Index Name", "Scan Direction"))
    return label, [shape(child) for child in plan.get("Plans", ())]
