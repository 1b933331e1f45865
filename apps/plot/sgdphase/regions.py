"""The regions of the diagram: their cells, their outlines and their look."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import xarray as xr
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from .result import Array, Mask, eta_threshold, has_paths, in_phase, table
from .ruler import Ruler
from .style import CREAM, GREEN, GREY, INK, NIGHT, ORANGE, Look


@dataclass(frozen=True)
class Region:
    label: str
    cells: Callable[[xr.Dataset, tuple[str, ...]], Mask]
    colour: str  # Of the hatching.
    hatch: str = ""
    outline: float = 0
    fill: str = "none"
    ground: str = CREAM  # What usually lies under it, for the legend.
    etas: tuple[str | None, str] | None = None  # The stored values of η that it lies between.

    def draw(self, ax: Axes, shape: Path | None, **placing: Any) -> None:
        """Draws the shape and enters it in the legend, unless it is empty."""
        if shape is None:
            return
        look: Look = {
            "edgecolor": self.colour,
            "hatch": self.hatch,
            "linewidth": self.outline,
        }
        # add_patch would walk every segment for limits that the rulers set anyway.
        ax.add_artist(PathPatch(shape, facecolor=self.fill, gid=self.label, **look, **placing))
        ax.fill(
            [],
            [],
            facecolor=self.ground if self.fill == "none" else self.fill,
            label=self.label,
            **look,
        )


def _equal(name: str, value: int) -> Callable[[xr.Dataset, tuple[str, ...]], Mask]:
    return lambda result, axes: table(result, name, *axes) == value


def _phase(meaning: str) -> Callable[[xr.Dataset, tuple[str, ...]], Mask]:
    return lambda result, axes: in_phase(result, meaning, *axes)


def _not_computed(result: xr.Dataset, axes: tuple[str, ...]) -> Mask:
    return np.isnan(table(result, "done", *axes))


def _not_simulated(result: xr.Dataset, axes: tuple[str, ...]) -> Mask:
    return np.asarray((table(result, "n_paths", *axes) == 0) & has_paths(result))


PAPER = Region(
    "shown by the paper’s lemmas",
    _equal("theorem4_paper", 1),
    GREEN,
    hatch="xxxx",
    outline=0.9,
    etas=(None, "eta_max_paper"),
)
PROVED = Region(
    "Theorem 4 proved",
    _equal("theorem4", 1),
    GREEN,
    hatch="////",
    outline=0.9,
    etas=(None, "eta_max_lower"),
)
UNDECIDED = Region(
    "Theorem 4 undecided",
    _equal("theorem4", -1),
    "#8a5a00",
    hatch="....",
    fill=ORANGE + "b0",
    etas=("eta_max_lower", "eta_max_upper"),
)
FAILS = Region("Theorem 4 fails", _equal("theorem4", 0), GREY, outline=0.4, ground="white")
INSIDE = Region(
    "observed to converge inside the ball",
    lambda result, axes: table(result, "share_inside", *axes) > 0.5,
    INK,
    outline=0.6,
)
OUTSIDE = Region(
    "converges outside the ball", _phase("converges_outside"), "#dfe8f5", "...", ground=NIGHT
)
LEAVES = Region(
    "leaves the ball (not followed)", _phase("leaves_ball"), "#6f80b0", "---", ground=NIGHT
)
LOST = Region("does not converge", _phase("does_not_converge"), NIGHT, ground=NIGHT)
NOT_SIMULATED = Region("not simulated", _not_simulated, GREY, "|||", ground="white")
MISSING = Region("not computed", _not_computed, "white", "+++", fill="#b4b4b4")

THEORY = (PAPER, PROVED, UNDECIDED)
OBSERVED = (INSIDE, OUTSIDE, LEAVES, LOST)
LEGEND_ORDER = [region.label for region in (*THEORY, FAILS, *OBSERVED)]


def outline(cells: Mask, x_edges: Array, y_edges: Array) -> Path | None:
    """The boundary of the marked cells, which are indexed (y, x)."""
    if not cells.any():
        return None
    # Each edge stands twice, once for the cell on either side, so the contour runs along edges.
    corners = np.pad(cells.repeat(2, axis=0).repeat(2, axis=1), 1)
    contours = contour_generator(x_edges.repeat(2), y_edges.repeat(2), corners)
    loops = cast(list[Array], contours.lines(0.5))
    return Path.make_compound_path(*(Path(loop, closed=True) for loop in loops))


def shape(region: Region, result: xr.Dataset, x: Ruler, y: Ruler) -> Path | None:
    """A region in the plane. Along η, Theorem 4's regions end at the stored thresholds."""
    if region.etas is None or "eta" not in (x.axis, y.axis) or result.sizes["eta"] == 1:
        return outline(region.cells(result, (y.axis, x.axis)), x.edges, y.edges)
    eta, across = (y, x) if y.axis == "eta" else (x, y)
    low, high = (_threshold_line(result, name, eta, across) for name in region.etas)
    if not np.any(np.clip(low, 0, 1) < np.clip(high, 0, 1)):
        return None
    columns = np.column_stack([across.edges[:-1], across.values, across.edges[1:]]).ravel()
    points = np.column_stack([np.r_[columns, columns[::-1]], eta.value_at(np.r_[low, high[::-1]])])
    points = np.vstack([points, points[:1]])
    return Path(points if eta is y else points[:, ::-1], closed=True)


def _threshold_line(result: xr.Dataset, name: str | None, eta: Ruler, across: Ruler) -> Array:
    """A threshold's place on the η ruler at the left edge, centre and right edge of each column."""
    out_of_sight = -0.1
    if name is None:
        return np.full(3 * len(across.values), out_of_sight)
    threshold = eta_threshold(result, name, across.axis)
    exists = threshold > 0
    places = eta.place(np.where(exists, np.maximum(threshold, eta.gap), eta.edges[-1]))
    centres = np.where(exists, np.clip(places, -1, 2), out_of_sight)
    joined = exists[:-1] & exists[1:] & (across.axis != "depth")
    between = (centres[:-1] + centres[1:]) / 2
    left = np.r_[centres[0], np.where(joined, between, centres[1:])]
    right = np.r_[np.where(joined, between, centres[:-1]), centres[-1]]
    return np.column_stack([left, centres, right]).ravel()
