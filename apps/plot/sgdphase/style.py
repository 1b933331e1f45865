"""The look of every figure.

Lines take Okabe and Ito's colours and also differ in dash or marker, regions differ in hatching,
and the colour maps rise steadily in lightness. So nothing depends on telling hues apart.
"""

from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

Look = dict[str, Any]  # Keyword arguments that style an artist.

INK = "#1a1a1a"
GREY = "#8c8c8c"
BLUE = "#0072b2"
SKY = "#56b4e9"
GREEN = "#00694d"
ORANGE = "#e69f00"
VERMILION = "#d55e00"

NIGHT = "#1c2a54"
CREAM = "#fdf8e4"
SHARE_COLOURS = LinearSegmentedColormap.from_list(
    "share", [NIGHT, "#2a62a0", "#4fa3bd", "#abd8c6", CREAM]
)
VALUE_COLOURS = mpl.colormaps["viridis"]
FLAG_COLOURS = {
    **dict.fromkeys(("guaranteed", "holds", "yes", "complete"), CREAM),
    **dict.fromkeys(("does_not_converge", "fails", "no"), NIGHT),
    "converges_inside": "#abd8c6",
    "undecided": ORANGE,
    "converges_outside": "#3d85b0",
    "leaves_ball": "#8a3b12",
    "not_simulated": "#a6a6a6",
}

PAGE_WIDTH = 6.75  # Inches: the text width of a two-column paper.

STYLE: dict[Any, Any] = {
    "font.family": "STIXGeneral",
    "mathtext.fontset": "stix",
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 9,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.formatter.use_mathtext": True,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "hatch.linewidth": 0.4,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handleheight": 1.1,
    "legend.columnspacing": 1.5,
    "legend.labelspacing": 0.35,
    **{f"{axis}tick.labelsize": 8 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.minor.width": 0.4 for axis in "xy"},
    **{f"{axis}tick.minor.size": 1.4 for axis in "xy"},
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": "sgdphase",
}


def axes_or_current(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt  # Only now: it looks for a display.

    return plt.gca()
