"""Draws the table that compare.py saves as an SVG bar chart on a log scale."""

import argparse
import math
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

import tables

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 860, 190, 60, 100, 16
ROW_HEIGHT, BAR_HEIGHT = 30, 11
SERIES = (("two_cores", "two cores", "#1f5fa8"), ("one_core", "one core", "#e69f00"))
INK, GRID, STRIPE = "#1f2328", "#d0d7de", "#f6f8fa"


@dataclass(frozen=True)
class Axis:
    least: float
    most: float

    def x(self, ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * math.log(ratio / self.least) / math.log(self.most / self.least)

    def ticks(self) -> list[float]:
        steps = (digit * 10.0**power for power in range(-3, 6) for digit in (1, 2, 5))
        return [step for step in steps if self.least <= step <= self.most]


def text(x: float, y: float, words: str, size: int = 13, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def bars(axis: Axis, y: float, row: dict[str, float]) -> Iterator[str]:
    """Bars grow from 1x: to the right where Gyre is faster, to the left where it is slower."""
    for column, _, colour in SERIES:
        ratio = row[column]
        left, right = sorted((axis.x(1), axis.x(ratio)))
        yield box(left, y, right - left, BAR_HEIGHT, colour)
        decimals = 2 if ratio < 10 else 0
        yield text(right + 5, y + BAR_HEIGHT - 1.5, f"{ratio:.{decimals}f}×", size=11)
        y += BAR_HEIGHT + 1


def shapes(table: tables.Table, height: int) -> Iterator[str]:
    ratios = [row[column] for row in table.values() for column, _, _ in SERIES]
    axis = Axis(min(0.5, *ratios), max(2, *ratios))
    tops = range(TOP, height - BOTTOM, ROW_HEIGHT)

    yield box(0, 0, WIDTH, height, "#ffffff")
    yield text(16, 30, "Gyre's speed as a multiple of libuv 1.53's", size=19)
    yield text(16, 54, "Operations per second, log scale. At 1× the two are level.")
    for i, (_, label, colour) in enumerate(SERIES):
        yield box(620 + 110 * i, 43, 14, 12, colour)
        yield text(640 + 110 * i, 54, label)
    for top in tops[::2]:
        yield box(0, top, WIDTH, ROW_HEIGHT, STRIPE)
    for tick in axis.ticks():
        yield box(axis.x(tick) - 0.5, TOP - 4, 1, height - BOTTOM - TOP + 4, INK if tick == 1 else GRID)
        yield text(axis.x(tick), TOP - 10, f"{tick:g}×", size=12, anchor="middle")
    for top, (case, row) in zip(tops, table.items(), strict=True):
        yield text(16, top + 20, case)
        yield from bars(axis, top + 3.5, row)


def draw(table: tables.Table) -> str:
    height = TOP + ROW_HEIGHT * len(table) + BOTTOM
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif" fill="{INK}">'
    )
    return "\n".join([opening, *shapes(table, height), "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("chart", type=Path)
    options = parser.parse_args()
    if not options.table.exists():
        parser.error(f"{options.table} does not exist: run `make bench-compare` first")
    options.chart.write_text(draw(tables.read(options.table)), encoding="utf-8")


if __name__ == "__main__":
    main()
