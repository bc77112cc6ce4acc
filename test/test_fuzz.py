"""A short run of the random query generator."""
from fuzz import fuzz


def test_random_queries_agree() -> None:
    tally = fuzz(first_seed=1, queries=1500)
    assert tally["mismatch"] == 0
    # The generator must not drift into queries that prove nothing.
    assert tally["node used"] > 0.75 * tally["queries"]
    assert tally["same rows"] > 0.85 * tally["queries"]
