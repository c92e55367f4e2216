"""The plot of accuracy against speed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

OUR_COLOUR = "#c2410c"
PEER_STYLES = (
    ("s", "#1d4ed8"),
    ("^", "#0e7490"),
    ("P", "#a21caf"),
    ("*", "#a16207"),
    ("D", "#6d28d9"),
    ("v", "#15803d"),
    ("X", "#525252"),
)


@dataclass(frozen=True)
class Point:
    speed: float  # MB for each second of CPU
    precision: float
    recall: float

    @property
    def accuracy(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall)


@dataclass(frozen=True)
class Panel:
    title: str
    held_out: Point | None
    shipped: Point
    peers: Mapping[str, Point]
    floor: float


def draw(panels: list[Panel], path: Path) -> None:
    figure = Figure(figsize=(max(8, 5 * len(panels)), 4.8), layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        marks = [
            ("lshdedup, held-out sites", panel.held_out, "o", OUR_COLOUR, OUR_COLOUR),
            ("lshdedup, trained on these sites", panel.shipped, "o", OUR_COLOUR, "none"),
            *(
                (name, point, marker, colour, colour)
                for (name, point), (marker, colour) in zip(panel.peers.items(), PEER_STYLES, strict=True)
            ),
        ]
        for name, point, marker, edge, face in marks:
            place = ([point.speed], [point.accuracy]) if point else ([], [])  # it stands in the legend all the same
            axes.plot(*place, marker, color=edge, markerfacecolor=face, markersize=8, label=name)
        axes.axvline(panel.floor, color="#737373", linestyle=":", label="lexbor parse alone")
        axes.set(title=panel.title, xscale="log", xlabel="MB of HTML for each second of CPU")
        axes.set_ylabel("Harmonic mean of precision and recall")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter=StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    with matplotlib.rc_context({"svg.hashsalt": "lshdedup"}):  # the same figures give the same file
        figure.savefig(path, metadata={"Date": None, "Creator": None})
