"""Draw the median of `bench.py --save` runs: `python loadtest/chart.py RUN.json... CHART.png`."""

import json
import sys
from pathlib import Path
from statistics import median

from matplotlib.figure import Figure


def medians(runs: list[list[dict]]) -> list[dict]:
    return [
        same[0] | {key: median(row[key] for row in same) for key in ("peer", "all", "one")}
        for same in zip(*runs, strict=True)
    ]


def draw(rows: list[dict], path: str) -> None:
    """Each workload against its fastest peer."""
    best = {}
    for row in rows:
        best[row["workload"]] = min(row, best.get(row["workload"], row), key=lambda r: r["peer"])
    figure = Figure(figsize=(7.5, 4.6), layout="constrained")
    axes = figure.subplots()
    for shift, key, label, colour in (
        (-0.2, "all", "all cores", "#1f6fb2"),
        (0.2, "one", "one thread", "#a9c9e4"),
    ):
        ratios = [row["peer"] / row[key] for row in best.values()]
        bars = axes.barh(
            [at + shift for at in range(len(best))], ratios, 0.4, label=label, color=colour
        )
        axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
    axes.set_yticks(range(len(best)), [f"{name} ({row['name']})" for name, row in best.items()])
    axes.axvline(1, color="#444", linewidth=0.8)
    axes.invert_yaxis()
    axes.set_xlabel("times as fast as the fastest peer")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    draw(medians([json.loads(Path(run).read_text()) for run in sys.argv[1:-1]]), sys.argv[-1])
