"""Turns figures into a Markdown table of ratios and verdicts."""

from collections.abc import Mapping, Sequence

from bench.contenders import TOOLPOST
from bench.rows import Row, Target

Figures = Mapping[str, float]  # by contender


def table(results: Sequence[tuple[Row, Figures]]) -> str:
    lines = [["", *results[0][1], "Ratio", "Target", "Verdict"]]
    for row, figures in results:
        cells = [row.title, *(f"{figure:,.0f}" for figure in figures.values())]
        for target in row.targets:
            ratio, verdict = _judge(row, target, figures)
            lines.append([*cells, ratio, f"{target.factor:g}x", verdict])
            cells = [""] * len(cells)
    return markdown(lines)


def markdown(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _judge(row: Row, target: Target, figures: Figures) -> tuple[str, str]:
    """Toolpost's ratio to the best of the target's peers, and whether that is enough."""
    rivals = [peer.name for peer in target.peers if peer.name in figures]
    if TOOLPOST.name not in figures or not rivals:
        return "", "not run"
    power = -1 if row.lower_is_better else 1
    ratio, best = min(((figures[TOOLPOST.name] / figures[name]) ** power, name) for name in rivals)
    met = "met" if len(rivals) == len(target.peers) else "met, of those run"
    return f"{ratio:.2f}x {best}", met if ratio >= target.factor else "MISSED"
