"""Draws speed-ups as SVG bar charts."""

import math
from dataclasses import dataclass
from html import escape

ROW, TOP, PLOT_WIDTH, LETTER_WIDTH = 20, 64, 520, 7
BAR, MARKER, RULE, INK = "#336791", "#d98e04", "#d0d7de", "#24292f"
MEAN, WEAKEST, DUCKDB = "groupvalues, geometric mean", "its weakest query", "DuckDB, geometric mean"
COLOURS = {MEAN: BAR, WEAKEST: "#9dbfdc", DUCKDB: MARKER}
THIN_ROW, PANEL_WIDTH, LABEL_WIDTH = 14, 240, 116


@dataclass(frozen=True)
class Bar:
    kind: str
    speedup: float
    note: str = ""


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'


def rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<path d="M{x:.0f} {y:.0f}h{width:.1f}v{height}H{x:.0f}z" fill="{colour}"/>'


def picture(width: int, height: int, title: str, parts: list[str]) -> str:
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' font-family="sans-serif" font-size="12" fill="{INK}">',
        rectangle(0, 0, width, height, "white"),
        text(12, 24, title, 'font-size="15" font-weight="bold"'), *parts, "</svg>\n"])


def draw_queries(title: str, subtitle: str, bars: dict[str, float],
                 duckdb: dict[str, float]) -> str:
    """One bar for each query, and a marker where DuckDB's speed-up is known."""
    left = 24 + LETTER_WIDTH * max(map(len, bars))
    width, bottom = left + PLOT_WIDTH + 80, TOP + ROW * len(bars)
    limit = max(2, *bars.values(), *duckdb.values())
    scale = PLOT_WIDTH / limit

    parts = [text(12, 44, subtitle)]
    step = math.ceil(limit / 8)
    for tick in sorted({1, *range(step, int(limit) + 1, step)}):
        x = left + tick * scale
        parts += [f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="{INK if tick == 1 else RULE}"/>',
                  text(x, bottom + 16, f"{tick}×", 'text-anchor="middle"')]
    for row, (name, speedup) in enumerate(bars.items()):
        y = TOP + row * ROW
        parts += [text(left - 8, y + 12, name, 'text-anchor="end"'),
                  rectangle(left, y, speedup * scale, ROW - 5, BAR),
                  text(width - 12, y + 12, f"{speedup:.1f}×", 'text-anchor="end"')]
        if name in duckdb:
            x = left + duckdb[name] * scale
            parts.append(f'<circle cx="{x:.0f}" cy="{y + 7.5}" r="4" fill="{MARKER}"/>')
    if duckdb:
        parts += [f'<circle cx="{left + 4}" cy="{bottom + 34}" r="4" fill="{MARKER}"/>',
                  text(left + 14, bottom + 38, "DuckDB, on its own in-memory tables")]
    return picture(width, bottom + 52, title, parts)


def draw_sets(title: str, panels: dict[str, dict[str, list[Bar]]]) -> str:
    """Panels side by side, on one scale. Each has a group of bars for each of the same sets."""
    names = list(next(iter(panels.values())))
    bars = [bar for panel in panels.values() for group in panel.values() for bar in group]
    kinds = [kind for kind in COLOURS if any(bar.kind == kind for bar in bars)]
    scale = PANEL_WIDTH / max(bar.speedup for bar in bars)
    left, top = 24 + LETTER_WIDTH * max(map(len, names)), TOP + ROW
    pitch = THIN_ROW * (len(kinds) + 1)

    parts, x = [], 12
    for kind in kinds:
        parts += [rectangle(x, 36, 10, 10, COLOURS[kind]), text(x + 15, 45, kind)]
        x += 24 + LETTER_WIDTH * len(kind)
    parts += [text(left - 8, top + row * pitch + 10, name, 'text-anchor="end"')
              for row, name in enumerate(names)]
    for heading, panel in panels.items():
        parts.append(text(left, top - 10, heading, 'font-weight="bold"'))
        for row, group in enumerate(panel.values()):
            for place, bar in enumerate(group):
                y, length = top + row * pitch + place * THIN_ROW, bar.speedup * scale
                parts += [rectangle(left, y, length, THIN_ROW - 2, COLOURS[bar.kind]),
                          text(left + length + 4, y + 10, f"{bar.speedup:.1f}×{bar.note}")]
        left += PANEL_WIDTH + LABEL_WIDTH
    return picture(max(left, x), top + pitch * len(names), title, parts)
