"""Plots over two axes: the phase diagram, and any variable as a map."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from . import regions
from .colouring import Colouring, colouring
from .labels import position
from .result import Array, InputError, choose, eta_threshold, has_paths, table, variables
from .ruler import Ruler
from .style import VERMILION, Look, axes_or_current
from .view import make_view

CRITICAL_LABEL = r"critical $\eta$: half of the paths exit"

# With no paths there is no colour to see through the regions, so they are filled.
_TINTS = {regions.PROVED: "#cde8dc", regions.PAPER: "#86c5ab"}


def _plane(
    result: xr.Dataset, ax: Axes | None, x: str | None, y: str | None, variable: str = "phase"
) -> tuple[xr.Dataset, Axes, Ruler, Ruler]:
    view = make_view(result, (x, y), variable=variable)
    if len(view.along) < 2:
        raise InputError("a map needs two axes that vary; name them with x and y")
    ax = axes_or_current(ax)
    across, up = (Ruler(view.result, axis) for axis in view.along)
    across.apply(ax, "x")
    up.apply(ax, "y")
    ax.set_title(position(view.result, view.fixed))
    return view.result, ax, across, up


def _paint(
    ax: Axes, result: xr.Dataset, name: str, x: Ruler, y: Ruler, colours: Colouring | None
) -> None:
    if colours is None:
        colours = colouring([result], name)
        colours.add_key([ax])
    values = colours.within_reach(table(result, name, y.axis, x.axis))
    # As an image, the cells show no seams in a PDF viewer and a million of them stay small.
    ax.pcolormesh(
        x.edges, y.edges, values, cmap=colours.colours, norm=colours.norm, rasterized=True
    )


def plot_diagram(
    result: xr.Dataset,
    ax: Axes | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
    colours: Colouring | None = None,
) -> Axes:
    """The share of paths that converge inside the ball, under the regions of Theorem 4.

    Adds a colour bar unless it is handed the `colours` of a larger figure.
    """
    result, ax, across, up = _plane(result, ax, x, y)

    def draw(region: regions.Region, zorder: float) -> None:
        region.draw(ax, regions.shape(region, result, across, up), zorder=zorder)

    if has_paths(result):
        _paint(ax, result, "share_inside", across, up, colours)
        for region in (regions.NOT_SIMULATED, *regions.OBSERVED):
            draw(region, 1.2 if region is regions.INSIDE else 1.1)
    elif regions.FAILS.cells(result, (up.axis, across.axis)).any():
        ax.fill([], [], facecolor="white", edgecolor="grey", lw=0.4, label=regions.FAILS.label)
    for region in reversed(regions.THEORY):
        tinted = replace(region, fill=_TINTS.get(region, region.fill))
        draw(region if has_paths(result) else tinted, 1.3)
    draw(regions.MISSING, 1.4)
    _draw_critical_eta(ax, result, across, up)

    rows, columns = np.nonzero(table(result, "violation", up.axis, across.axis) == 1)
    if rows.size:
        look: Look = {"color": "white", "mec": "black", "mew": 0.6, "ms": 5}
        ax.plot(across.values[columns], up.values[rows], "X", label="violates a bound", **look)
    return ax


def _critical_eta(result: xr.Dataset, x: str, y: str, side: str = "") -> Array:
    """The critical η or a limit on it, for each value of the axis that is not η."""
    across = x if y == "eta" else y
    if "eta" not in (x, y) or result.sizes["eta"] == 1:
        return np.full(result.sizes[across], np.nan)
    return eta_threshold(result, f"eta_critical{side}", across)


def draw_critical_line(
    ax: Axes, result: xr.Dataset, x: str, y: str, halo: str, **look: Any
) -> None:
    critical = _critical_eta(result, x, y)
    if np.any(critical > 0):
        critical = np.where(critical > 0, critical, np.nan)
        points = (result[x], critical) if y == "eta" else (critical, result[y])
        effects = [withStroke(linewidth=1.9, foreground=halo)]
        ax.plot(*points, linewidth=1, markersize=2.2, mew=0, path_effects=effects, **look)


def _draw_critical_eta(ax: Axes, result: xr.Dataset, x: Ruler, y: Ruler) -> None:
    eta, across = (y, x) if y.axis == "eta" else (x, y)
    critical, *limits = (
        _critical_eta(result, x.axis, y.axis, side) for side in ("", "_lower", "_upper")
    )
    seen, count = critical > 0, len(critical)
    lower, upper = np.clip(limits, eta.gap or eta.edges[0], eta.edges[-1])[:, seen]
    bars = ax.vlines if eta is y else ax.hlines
    bars(across.values[seen], lower, upper, VERMILION, linewidth=min(0.6, 20 / count))
    look = {"color": VERMILION, "marker": "o" if count <= 12 else ""}
    draw_critical_line(ax, result, x.axis, y.axis, "white", label=CRITICAL_LABEL, **look)


def plot_map(
    result: xr.Dataset,
    variable: str,
    ax: Axes | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
    colours: Colouring | None = None,
) -> Axes:
    """Any variable as colour. Adds a colour bar unless it is handed `colours`."""
    variable = choose("variable", variable, variables(result))
    result, ax, across, up = _plane(result, ax, x, y, variable)
    _paint(ax, result, variable, across, up, colours)
    empty = np.isnan(table(result, variable, up.axis, across.axis))
    pending = regions.MISSING.cells(result, (up.axis, across.axis))
    no_value = replace(regions.NOT_SIMULATED, label="has no value")
    for region, cells in ((no_value, empty & ~pending), (regions.MISSING, empty & pending)):
        region.draw(ax, regions.outline(cells, across.edges, up.edges), zorder=1.1)
    return ax
