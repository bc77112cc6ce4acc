"""Sums up several runs of "speed" in one table and one chart: sets down, presets across."""

import json
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import BenchError, chart


@dataclass(frozen=True)
class Run:
    facts: dict[str, Any]

    def speedups(self, key: str = "speedup") -> dict[str, float]:
        return {row["name"]: row[key] for row in self.facts["results"] if key in row}

    def mean(self, key: str = "speedup") -> float:
        return statistics.geometric_mean(self.speedups(key).values())

    def weakest(self) -> tuple[str, float]:
        return min(self.speedups().items(), key=lambda item: item[1])

    def duckdb_caveat(self) -> str:
        """Over which queries DuckDB's mean is taken, unless that is all or none."""
        ours, theirs = self.speedups(), self.speedups("duckdb_speedup")
        if len(theirs) in (0, len(ours)):
            return ""
        missing = ", ".join(f"`{name}`" for name in ours if name not in theirs)
        mean = statistics.geometric_mean(ours[name] for name in theirs)
        return (f"over {len(theirs)} of {len(ours)} queries, without {missing};"
                f" groupvalues has {mean:.1f}× over those")

    def cells(self) -> list[str]:
        name, least = self.weakest()
        duckdb = f"{self.mean('duckdb_speedup'):.1f}×" if self.speedups("duckdb_speedup") else ""
        return [f"**{self.mean():.1f}×**", f"{least:.1f}× `{name}`",
                duckdb + "\\*" * bool(self.duckdb_caveat())]

    def bars(self) -> list[chart.Bar]:
        bars = [chart.Bar(chart.MEAN, self.mean()), chart.Bar(chart.WEAKEST, self.weakest()[1])]
        if theirs := self.speedups("duckdb_speedup"):
            note = f" ({len(theirs)} of {len(self.speedups())})" if self.duckdb_caveat() else ""
            bars.append(chart.Bar(chart.DUCKDB, self.mean("duckdb_speedup"), note))
        return bars


Runs = dict[tuple[str, str], Run]  # by set and preset


def read(paths: list[Path]) -> Runs:
    runs: Runs = {}
    for path in paths:
        try:
            facts = json.loads(path.read_text())
            key, run = (facts["workload"], facts["preset"]), Run(facts)
            failed = [row["name"] for row in facts["results"]
                      if "error" in row or row.get("answers") == "DIFFERENT"]
            if facts["measurement"] != "speed":
                raise ValueError
        except (ValueError, KeyError, TypeError):
            raise BenchError(f'{path} does not hold the results of "speed"') from None
        if failed:
            raise BenchError(f"{path}: {', '.join(failed)} failed or gave another answer")
        if key in runs:
            raise BenchError(f"{path} is a second run of {key[0]} with the preset {key[1]}")
        runs[key] = run
    return runs


def conditions(runs: list[Run]) -> str:
    """What the runs had. Where they differ, each value is listed."""
    facts = [{"PostgreSQL": run.facts["server"].split()[0],
              "shared_buffers": run.facts["shared_buffers"], **run.facts["settings"]}
             for run in runs]
    values = {name: dict.fromkeys(each.get(name, "unset") for each in facts)
              for names in facts for name in names}
    return ", ".join(f"{name} {' or '.join(seen)}" for name, seen in values.items())


def table(runs: Runs, sets: list[str], presets: list[str]) -> str:
    rows = [["Set", *(cell for name in presets for cell in (f"`{name}`", "Weakest", "DuckDB"))],
            ["---", *["--:", "---", "--:"] * len(presets)]]
    for name in sets:
        rows.append([name.replace("|", "\\|")])
        for preset in presets:
            rows[-1] += runs[name, preset].cells() if (name, preset) in runs else [""] * 3
    notes = [f"- `{preset}`: {conditions([runs[key] for key in runs if key[1] == preset])}."
             for preset in presets]
    notes += [f"- \\* {name}, `{preset}`: DuckDB's mean is {run.duckdb_caveat()}."
              for (name, preset), run in runs.items() if run.duckdb_caveat()]
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", *notes, ""])


def write(paths: list[Path], prefix: Path) -> None:
    runs = read(paths)
    sets, presets = (list(dict.fromkeys(names)) for names in zip(*runs))
    markdown = table(runs, sets, presets)
    panels = {preset: {name: runs[name, preset].bars() if (name, preset) in runs else []
                       for name in sets} for preset in presets}
    Path(f"{prefix}.md").write_text(markdown)
    Path(f"{prefix}.svg").write_text(chart.draw_sets("Speed-up over stock PostgreSQL", panels))
    print(f"{markdown}\nWritten to {prefix}.md and {prefix}.svg")
