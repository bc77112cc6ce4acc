#!/usr/bin/env python3
"""A short run of the random query generator."""
import unittest

from fuzz import fuzz


class Fuzz(unittest.TestCase):
    def test_random_queries_agree(self) -> None:
        tally = fuzz(first_seed=1, queries=1500)
        self.assertEqual(tally["mismatch"], 0)
        # The generator must not drift into queries that prove nothing.
        self.assertGreater(tally["node used"], 0.75 * tally["queries"])
        self.assertGreater(tally["same rows"], 0.85 * tally["queries"])


if __name__ == "__main__":
    unittest.main()
