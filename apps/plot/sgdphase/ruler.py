"""One axis of the grid as an axis of a plot: its scale, cell edges and ticks."""

from typing import Literal

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.scale import LinearScale, LogScale, ScaleBase, SymmetricalLogScale
from matplotlib.ticker import MaxNLocator, NullLocator

from .labels import axis_label, number
from .result import Array

MOST_TICKS = 7


def _widest_gap(values: Array) -> float:
    return float(np.diff(values).max() / np.ptp(values))


def _is_logarithmic(positive: Array) -> bool:
    if len(positive) < 3:
        return len(positive) == 2 and bool(positive[1] >= 10 * positive[0])
    return _widest_gap(np.log(positive)) < _widest_gap(positive)


def _cell_edges(centres: Array) -> Array:
    if len(centres) == 1:
        return np.asarray(centres + np.array([-0.5, 0.5]) * (centres[0] or 1))
    padded = np.pad(centres, 1, mode="reflect", reflect_type="odd")
    return (padded[:-1] + padded[1:]) / 2


class Ruler:
    """Logarithmic where that spaces the values more evenly.

    On such an axis η = 0 gets a cell of its own, below `gap`. Data coordinates stay true.
    """

    def __init__(self, result: xr.Dataset, axis: str) -> None:
        self.axis = axis
        self.label = axis_label(result, axis)
        self.values: Array = result[axis].values.astype(float)
        positive = self.values[self.values > 0]
        self.logarithmic = axis != "depth" and _is_logarithmic(positive)
        self.gap = 0.0
        self.scale: ScaleBase = LinearScale(None)
        self.edges = _cell_edges(self.values)
        if self.logarithmic:
            decades = _cell_edges(np.log10(positive))
            self.edges = 10**decades
            self.scale = LogScale(None)
            if len(positive) < len(self.values):
                self.gap = self.edges[0]
                self.edges = np.insert(self.edges, 0, -self.gap)
                height = max(decades[1] - decades[0], 0.07 * np.ptp(decades))
                self.scale = SymmetricalLogScale(None, linthresh=self.gap, linscale=0.45 * height)

    def place(self, values: Array) -> Array:
        """Where values lie, from 0 at the first edge to 1 at the last."""
        first, last = self.scale.get_transform().transform(self.edges[[0, -1]])
        return np.asarray((self.scale.get_transform().transform(values) - first) / (last - first))

    def value_at(self, places: Array) -> Array:
        first, last = self.scale.get_transform().transform(self.edges[[0, -1]])
        inverse = self.scale.get_transform().inverted()
        return np.asarray(inverse.transform(first + places * (last - first)))

    def ticks(self, most: int = MOST_TICKS) -> Array:
        round_values = all(v == round(v) or float(f"{v:.3g}") == v for v in self.values[:9])
        roomy = np.all(np.diff(self.place(self.values)) > 0.11)
        if len(self.values) == 1 or (len(self.values) <= MOST_TICKS and round_values and roomy):
            return self.values
        low, high = self.gap or max(self.edges[0], 0), self.edges[-1]
        ticks = self._logarithmic_ticks(low, high, most) if self.logarithmic else np.empty(0)
        if len(ticks) < 2:
            locator = MaxNLocator(4, steps=[1, 2, 5, 10], integer=self.axis == "depth")
            ticks = np.asarray(locator.tick_values(low, high))
            ticks = ticks[(ticks >= low) & (ticks <= high)]
        if self.gap:
            return np.insert(ticks[self.place(ticks) > 0.1], 0, 0)
        return ticks

    @staticmethod
    def _logarithmic_ticks(low: float, high: float, most: int) -> Array:
        exponents = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
        stride = np.ceil(np.log10(high / low) / most)
        multiples = [1] if high > 1000 * low else [1, 3] if high > 100 * low else [1, 2, 5]
        ticks = np.outer(10 ** exponents[exponents % stride == 0], multiples).ravel()
        return np.asarray(ticks[(ticks >= low) & (ticks <= high)])

    def apply(self, ax: Axes, side: Literal["x", "y"]) -> None:
        ticks = self.ticks(MOST_TICKS if side == "y" else 5)  # Labels are wider than tall.
        scientific = any(0 < tick < 1e-3 or tick >= 1e5 for tick in ticks)
        ax.set(**{f"{side}scale": self.scale, f"{side}label": self.label})
        axis = ax.xaxis if side == "x" else ax.yaxis
        axis.set_ticks(ticks, [f"${number(tick, scientific)}$" for tick in ticks])
        axis.set_minor_locator(NullLocator())
        ax.set(**{f"{side}lim": self.edges[[0, -1]]})
        if self.gap:
            line = ax.axvline if side == "x" else ax.axhline
            line(self.gap, color="white", linewidth=2.5, zorder=2.45)
            line(self.gap, color="black", linewidth=0.5, zorder=2.45, linestyle=(0, (4, 2)))
