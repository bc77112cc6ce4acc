"""Draws speed-ups as an SVG bar chart."""

import math
from html import escape

ROW, TOP, PLOT_WIDTH, LETTER_WIDTH = 20, 64, 520, 7
BAR, MARKER, RULE, INK = "#336791", "#d98e04", "#d0d7de", "#24292f"


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'


def draw(title: str, subtitle: str, bars: dict[str, float], duckdb: dict[str, float]) -> str:
    """One bar for each query, and a marker where DuckDB's speed-up is known."""
    left = 24 + LETTER_WIDTH * max(map(len, bars))
    width, bottom = left + PLOT_WIDTH + 80, TOP + ROW * len(bars)
    limit = max(2, *bars.values(), *duckdb.values())
    scale = PLOT_WIDTH / limit

    parts = [f'<rect width="{width}" height="{bottom + 52}" fill="white"/>',
             text(12, 24, title, 'font-size="15" font-weight="bold"'), text(12, 44, subtitle)]
    step = math.ceil(limit / 8)
    for tick in sorted({1, *range(step, int(limit) + 1, step)}):
        x = left + tick * scale
        parts += [f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="{INK if tick == 1 else RULE}"/>',
                  text(x, bottom + 16, f"{tick}×", 'text-anchor="middle"')]
    for row, (name, speedup) in enumerate(bars.items()):
        y = TOP + row * ROW
        parts += [text(left - 8, y + 12, name, 'text-anchor="end"'),
                  f'<rect x="{left}" y="{y}" width="{speedup * scale:.1f}" height="{ROW - 5}"'
                  f' fill="{BAR}"/>',
                  text(width - 12, y + 12, f"{speedup:.1f}×", 'text-anchor="end"')]
        if name in duckdb:
            x = left + duckdb[name] * scale
            parts.append(f'<circle cx="{x:.0f}" cy="{y + 7.5}" r="4" fill="{MARKER}"/>')
    if duckdb:
        parts += [f'<circle cx="{left + 4}" cy="{bottom + 34}" r="4" fill="{MARKER}"/>',
                  text(left + 14, bottom + 38, "DuckDB, on its own in-memory tables")]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 52}"'
        f' font-family="sans-serif" font-size="12" fill="{INK}">', *parts, "</svg>\n"])
