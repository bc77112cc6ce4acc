#!/usr/bin/env python3
"""Checks that src/ can be read from the bottom up.

usage: check_layers.py [COMPILER FLAG...]    (in the directory that holds src/)

A file includes only its own folder's headers and those of earlier folders, and no
files call each other in a circle. Calls are read from the objects' symbols.
"""

import graphlib
import itertools
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Lowest first. The last is src/ itself.
FOLDERS = (
    "base memory batch eval kernels expr keys spill sort accum exchange join "
    "source engine node planner ."
).split()

SOURCE = Path("src")


def include_faults() -> Iterator[str]:
    for path in sorted(SOURCE.rglob("*.[ch]")):
        folder = str(path.parent.relative_to(SOURCE))
        if folder not in FOLDERS:
            yield f"{path}: {folder}/ has no place in the order of folders"
            continue
        for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
            later = FOLDERS[FOLDERS.index(folder) + 1:]
            if (SOURCE / name).exists() and str(Path(name).parent) in later:
                yield f"{path}: includes {name}, which lies above it"


def symbols(path: Path, flags: list[str]) -> tuple[set[str], set[str]]:
    """The global names that a file defines, and those that it needs."""
    with tempfile.TemporaryDirectory() as directory:
        output = f"{directory}/file.o"
        subprocess.run(["cc", "-c", "-w", *flags, str(path), "-o", output], check=True)
        listing = subprocess.check_output(["nm", "-g", "-P", output], text=True)
    kinds = dict(line.split()[:2] for line in listing.splitlines())
    needed = {name for name, kind in kinds.items() if kind == "U"}
    return set(kinds) - needed, needed


def call_faults(flags: list[str]) -> Iterator[str]:
    paths = sorted(SOURCE.rglob("*.c"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        files = dict(zip(paths, pool.map(lambda path: symbols(path, flags), paths)))
    homes = {name: path for path, (defined, _) in files.items() for name in defined}
    callees = {
        path: {homes[name]: name for name in sorted(needed) if name in homes}
        for path, (_, needed) in files.items()
    }
    while True:
        try:
            graphlib.TopologicalSorter(callees).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            steps = [f"{a} uses {callees[a][b]}" for a, b in itertools.pairwise(circle)]
            yield "a circle of calls: " + ", ".join(steps)
            del callees[circle[0]][circle[1]]


def main() -> None:
    faults = [*include_faults(), *call_faults(sys.argv[1:])]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
