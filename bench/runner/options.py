"""The command line."""

import argparse
import random
import shutil
from pathlib import Path

from . import ROOT
from .workloads import WORKLOADS

# The stock values are spelled out, so that a preset means the same on every server.
STOCK = {"work_mem": "4MB", "hash_mem_multiplier": "2", "max_parallel_workers_per_gather": "2",
         "jit": "on"}
IN_MEMORY = {**STOCK, "work_mem": "1GB", "max_parallel_workers_per_gather": "0", "jit": "off"}
PRESETS: dict[str, dict[str, str]] = {
    "in-memory": IN_MEMORY,
    "cached": STOCK,
    "untuned": STOCK,  # and a private server keeps the shared buffers that it is installed with
    "serial": {**STOCK, "max_parallel_workers_per_gather": "0"},
    "none": {},
}
PRESET_ALIASES = {"memory": "in-memory", "default": "cached"}

# What each measurement takes, beside --rows and --output, and its own defaults.
QUERY_OPTIONS = {"workload", "file", "queries", "server", "load", "preset", "set", "rounds"}
MEASUREMENTS: dict[str, tuple[set[str], dict[str, object]]] = {
    "speed": (QUERY_OPTIONS | {"no_check", "duckdb", "no_duckdb"}, {}),
    "workers": (QUERY_OPTIONS | {"no_check"}, {"preset": "cached"}),
    "cliffs": (QUERY_OPTIONS, {"workload": "cliffs"}),
    "hunt": (QUERY_OPTIONS - {"workload", "file"} | {"seed", "count"},
             {"workload": "generated", "preset": "cached"}),
    "memory": ({"queries"}, {"workload": "groups"}),
    "soak": ({"queries", "seconds"}, {"workload": "groups", "rows": 200_000, "seconds": 300}),
    "overhead": ({"rounds", "seconds"}, {"rows": 1_000_000, "rounds": 15}),
    "connections": ({"rounds", "seconds"}, {"rounds": 15}),
    "summary": ({"runs"}, {}),
}
DEFAULTS: dict[str, object] = {
    "workload": "reference", "file": None, "queries": [], "server": None, "load": False,
    "rows": None, "preset": "in-memory", "set": [], "rounds": 3, "seconds": 1, "no_check": False,
    "duckdb": False, "no_duckdb": False, "seed": None, "count": 200,
}


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip().lower(), value.strip()


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="scripts/bench", argument_default=argparse.SUPPRESS,
                                     description="Measures groupvalues against stock PostgreSQL.",
                                     epilog="bench/README.md has the method and examples.")
    add = parser.add_argument
    add("measurement", nargs="?", choices=MEASUREMENTS, default="speed", help="default: speed")
    add("runs", nargs="*", metavar="RUN.json", help="for summary: the results of speed")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--workload", choices=WORKLOADS, help="a built-in set; default: reference")
    source.add_argument("--file", type=Path, help="your own queries, to run on --server")
    add("--queries", metavar="NAME,...", type=lambda text: text.replace(",", " ").split(),
        help="run only these")
    add("--server", metavar="CONNINFO", help="an existing database, in place of a private server")
    add("--load", action="store_true", help="first create the set's tables on --server")
    add("--rows", type=positive, help="rows to load into each large table")
    add("--preset", choices=[*PRESETS, *PRESET_ALIASES], type=lambda name: name.replace(" ", "-"),
        help="untuned: PostgreSQL's default settings; cached: those, but with the tables in shared "
             "buffers; serial: cached, in one process; in-memory: serial, with 1 GB of work_mem "
             "and no JIT (the default); none: the server's own (the default with --file)")
    add("--set", type=setting, action="append", metavar="NAME=VALUE", help="a further setting")
    add("--rounds", type=positive, help="timed runs of each side")
    add("--seconds", type=positive, help="the length of each pgbench run")
    add("--seed", type=positive, help="which queries to generate; default: a fresh one")
    add("--count", type=positive, help="how many")
    add("--no-check", action="store_true", help="skip the runs that compare answers and memory")
    duckdb = parser.add_mutually_exclusive_group()
    duckdb.add_argument("--duckdb", action="store_true",
                        help="copy the tables to DuckDB and time it too, even with --file")
    duckdb.add_argument("--no-duckdb", action="store_true",
                        help="leave DuckDB out although it is installed")
    add("--output", type=Path, metavar="PREFIX", help="write PREFIX.json or .md, and PREFIX.svg")
    return parser


def parse() -> argparse.Namespace:
    parser = make_parser()
    given = vars(parser.parse_args())
    measurement = given["measurement"]
    accepted, defaults = MEASUREMENTS[measurement]

    if ("runs" in given) != (measurement == "summary"):
        parser.error("summary, and nothing else, takes the JSON files of earlier runs")
    for name in given.keys() - accepted - {"measurement", "rows", "output"}:
        parser.error(f"{measurement} does not take --{name.replace('_', '-')}")
    for name in given.keys() & {"file", "load"}:
        if "server" not in given:
            parser.error(f"--{name} needs --server")
    if "file" in given and "load" in given:
        parser.error("--load is for a built-in set, not for --file")
    if "server" in given and "rows" in given and "load" not in given:
        parser.error("--rows needs --load on an existing server")
    if "duckdb" in given and not shutil.which("duckdb"):
        parser.error("--duckdb needs the program duckdb on PATH")
    if "file" in given:
        defaults = {**defaults, "preset": "none"}

    options = argparse.Namespace(**{**DEFAULTS, **defaults, **given})
    options.rows = options.rows or WORKLOADS[options.workload].default_rows
    options.seed = options.seed or random.randrange(1, 1_000_000)
    options.duckdb |= bool(shutil.which("duckdb")) and not (options.no_duckdb or options.file)
    options.preset = PRESET_ALIASES.get(options.preset, options.preset)
    options.settings = {**PRESETS[options.preset], **dict(options.set)}
    options.source = options.file.stem if options.file else options.workload
    options.runs = [Path(run) for run in given.get("runs", [])]
    if "output" not in given:
        suffix = f"-{options.source}-{options.preset}" if "preset" in accepted else ""
        options.output = ROOT / "build/bench" / (measurement + suffix)
    return options
