"""Figures from the result files of sgdphase. Every number drawn is read from the file.

Each `plot_*` function draws one slice of a result on matplotlib axes and returns them. `figure`
lays such slices out as `sgdphase-plot` does.
"""

from .curves import plot_cell, plot_exit, plot_profile, plot_rate, plot_variable
from .figures import figure, save
from .maps import plot_diagram, plot_map
from .page import page
from .result import InputError, open
from .style import STYLE
from .trace import plot_distance, plot_loss, plot_tail

__all__ = [
    "STYLE",
    "InputError",
    "figure",
    "open",
    "page",
    "plot_cell",
    "plot_diagram",
    "plot_distance",
    "plot_exit",
    "plot_loss",
    "plot_map",
    "plot_profile",
    "plot_rate",
    "plot_tail",
    "plot_variable",
    "save",
]
