"""The benchmark runner behind "make bench". bench/README.md describes it."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class BenchError(Exception):
    """A failure that its message explains to the user."""
