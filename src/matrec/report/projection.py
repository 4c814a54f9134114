"""projection.png: how each method's features arrange the photos."""

import io
import math
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import colormaps, font_manager, style
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from matrec.report.ranking import Ranking

_FONT = "DejaVu Sans"  # comes with matplotlib
_MOST_DOTS = 2000


def projection(ranking: Ranking) -> bytes:
    """Each row's features on two principal components, a dot for each photo and a colour for each class."""
    panels = {e.row.name: e.row.projection for e in ranking.leaders if e.row.projection is not None}
    names = [name if len(name) <= 28 else f"{name[:27]}…" for name in ranking.classes.tolist()]
    columns = max(2, len(panels)) if len(panels) <= 4 else min(5, math.ceil(len(panels) ** 0.5))
    lines = math.ceil(len(panels) / columns)
    legend_columns = min(8, 120 // (max(map(len, names)) + 8))
    plots_height = lines * 10 / columns
    legend_height = 0.22 * math.ceil(len(names) / legend_columns) + 0.2 if panels else 0
    height = plots_height + legend_height + 0.7
    fonts = _fonts_for([*names, *panels, ranking.dataset])
    with style.context(["default", {"text.parse_math": False, "font.family": fonts, "font.size": 9}]):
        figure = Figure((10.4, height), dpi=110)
        title = "Features on their first two principal components" if panels else "No features to project"
        figure.suptitle(f"{title}: {ranking.dataset}", y=1 - 0.1 / height, fontsize=11)
        if panels:
            area = {"left": 0.01, "right": 0.99, "bottom": legend_height / height, "top": 1 - 0.65 / height}
            grid = figure.add_gridspec(lines, columns, wspace=0.04, hspace=0.16, **area)
            _draw_panels(figure, grid, panels, ranking.truth.targets, names, legend_columns)
        buffer = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # no installed font has it
            figure.savefig(buffer, format="png", pil_kwargs={"compress_level": 3})
    return buffer.getvalue()


def _draw_panels(
    figure: Figure,
    grid: Any,
    panels: dict[str, np.ndarray],
    targets: np.ndarray,
    names: list[str],
    columns: int,
) -> None:
    palette = colormaps["tab20"]([*range(0, 20, 2), *range(1, 20, 2)])
    colours, markers = palette[np.arange(len(names)) % 20], "o^sDv"
    shapes = np.arange(len(names)) // 20 % len(markers)
    shown = np.random.default_rng(0).permutation(len(targets))[:_MOST_DOTS]
    size = np.clip(8000 / len(shown), 6, 30)
    for index, (name, points) in enumerate(panels.items()):
        axes = figure.add_subplot(grid[index], xticks=[], yticks=[])
        axes.set_title(name, y=1, fontsize=10)
        axes.spines[:].set_color("0.8")
        for shape in np.unique(shapes):
            dots = shown[shapes[targets[shown]] == shape]
            x, y = points[dots].T
            axes.scatter(x, y, size, colours[targets[dots]], marker=markers[shape], linewidths=0, alpha=0.8)
    keys = [
        Line2D([], [], linestyle="", marker=markers[shape], color=colour)
        for shape, colour in zip(shapes, colours, strict=True)
    ]
    figure.legend(keys, names, loc="lower center", ncols=columns, frameon=False, handletextpad=0.1)


def _fonts_for(names: Iterable[str]) -> list[str]:
    """The default font, then installed ones for the characters that it lacks."""
    missing, families = {ord(character) for name in names for character in name if character > "~"}, [_FONT]
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name != _FONT, font.fname))
    for font in fonts:
        if missing and not font.name.startswith("Last Resort"):
            covered = missing.intersection(font_manager.get_font(font.fname).get_charmap())
            families += [font.name] * bool(covered)
            missing -= covered
    return list(dict.fromkeys(families))
