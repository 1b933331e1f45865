"""Plots along one axis, and of a single cell."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from . import regions
from .colouring import Colouring, colouring
from .labels import number, position, variable_label
from .result import AXES, Array, Mask, choose, flags, has_paths, table, variables
from .ruler import Ruler
from .style import BLUE, GREEN, GREY, INK, SKY, VERMILION, Look, axes_or_current
from .view import make_view

MOST_MARKERS = 80


@dataclass(frozen=True)
class _Curves:
    """A slice that varies along one axis, and the axes that it is drawn on."""

    result: xr.Dataset
    ax: Axes
    x: Ruler

    def __getitem__(self, name: str) -> Array:
        return table(self.result, name, self.x.axis)

    @property
    def stride(self) -> int:
        """Markers on more points than this leaves would run together."""
        return math.ceil(len(self.x.values) / MOST_MARKERS)

    def line(self, values: Array, label: str, colour: str, **look: Any) -> None:
        """η = 0 and values with no neighbour are drawn as dashes, which a line would not show."""
        shown = np.isfinite(values) & ((values > 0) | (self.ax.get_yscale() != "log"))
        if not shown.any():
            return
        joined = shown & (self.x.values >= self.x.gap)
        alone = shown & ~(joined & (np.r_[False, joined[:-1]] | np.r_[joined[1:], False]))
        look = {"color": colour, "markevery": self.stride, **look}
        self.ax.plot(self.x.values, np.where(joined, values, np.nan), label=label, **look)
        self.ax.plot(
            self.x.values[alone],
            values[alone],
            **{"marker": "_", **look, "linestyle": "", "markevery": 1},
        )

    def points(self, names: tuple[str, str, str], where: Mask, label: str, **look: Any) -> None:
        """An estimate with its lower and upper limits."""
        shown = np.flatnonzero(where)[:: self.stride]
        if shown.size:
            estimate, lower, upper = (self[name][shown] for name in names)
            errors = np.abs([estimate - lower, upper - estimate])
            look = {"linestyle": "", "elinewidth": 0.7, "mew": 0.7, "zorder": 2.4, **look}
            self.ax.errorbar(self.x.values[shown], estimate, errors, label=label, **look)

    def enclosure(self, name: str, proved: str, symbol: str) -> None:
        """The three values of θ or p."""
        other = "lower" if proved == "upper" else "upper"
        self.line(self[f"{name}_{proved}"], f"{proved} bound on {symbol}", GREEN)
        look = {"linewidth": 0.6, "linestyle": (0, (5, 2))}
        self.line(self[f"{name}_{other}"], f"{other} bound on {symbol}", INK, **look)
        self.line(self[f"{name}_paper"], f"{symbol} by the paper’s lemmas", GREY, linestyle=":")

    def spans(self, *shown: regions.Region) -> None:
        for region in shown:
            cells = region.cells(self.result, (self.x.axis,))[np.newaxis]
            span = regions.outline(cells, self.x.edges, np.array([-0.1, 1.1]))
            region.draw(self.ax, span, zorder=0.5, transform=self.ax.get_xaxis_transform())

    def theory(self) -> None:
        """Theorem 4's regions, faint enough to lie behind curves."""
        faint: Look = {"colour": "#a9d3c1", "outline": 0.0, "fill": "#f0f8f4"}
        self.spans(
            replace(regions.PROVED, **faint),
            replace(regions.PAPER, **faint),
            replace(regions.UNDECIDED, colour="#d9a441", fill="#fbeccb"),
            regions.NOT_SIMULATED,
            regions.MISSING,
        )


def _curves(result: xr.Dataset, ax: Axes | None, x: str | None, variable: str = "phase") -> _Curves:
    view = make_view(result, (x,), variable=variable)
    ruler = Ruler(view.result, view.along[0] if view.along else "eta")
    ax = axes_or_current(ax)
    ruler.apply(ax, "x")
    ax.set_title(position(view.result, view.fixed))
    return _Curves(view.result, ax, ruler)


def plot_profile(result: xr.Dataset, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """The phase diagram along one axis: the shares that converge, over Theorem 4's regions."""
    curves = _curves(result, ax, x)
    curves.theory()
    look = {"marker": "s", "markerfacecolor": "white", "linestyle": "--", "linewidth": 0.8}
    curves.line(curves["share_converged"], "converge anywhere", GREY, **look)
    curves.line(
        curves["share_inside"], "converge inside the ball", BLUE, marker="o", markersize=2.5
    )
    curves.ax.set(ylim=(-0.04, 1.04), ylabel="share of the paths")
    return curves.ax


def plot_exit(result: xr.Dataset, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """The observed exit probability with its 95% limits, beside the bounds p and p_sharp."""
    curves = _curves(result, ax, x)
    ax = curves.ax
    ax.set(yscale="log", ylabel=variable_label(result, "exit_probability"))
    ax.yaxis.set_minor_locator(NullLocator())
    curves.theory()
    curves.enclosure("p", "upper", "$p$")
    curves.line(curves["p_sharp"], variable_label(result, "p_sharp"), VERMILION, linestyle="-.")

    counted = ("exit_probability", "exit_lower", "exit_upper")
    share = curves["exit_probability"]
    curves.points(counted, share > 0, "observed, with 95% limits", marker="o", ms=2.5, color=BLUE)
    none = np.where(share == 0, curves["exit_upper"], np.nan)
    look: Look = {"marker": "v", "linestyle": "", "mfc": "white", "mew": 0.7}
    curves.line(none, "no exit seen: upper limit", BLUE, markevery=0.025, **look)
    lowest = [curves[name] for name in ("exit_lower", "exit_upper", "p_lower")]
    if "exit_rare" in result:
        rare = ("exit_rare", "exit_rare_lower", "exit_rare_upper")
        found, reliable = curves["exit_rare"] > 0, curves["exit_rare_reliable"] == 1
        look = {"marker": "D", "markersize": 3.4, "color": INK, "zorder": 2.3}
        curves.points(rare, found & reliable, "rare-event estimate", **look)
        curves.points(rare, found & ~reliable, "rare-event estimate, unreliable", mfc="w", **look)
        lowest.append(curves["exit_rare"])

    # p_sharp soon falls below anything observed, so it is left to run off the bottom.
    values = np.concatenate([*lowest, [1e-2]])
    bottom = values[values > 0].min() / 30
    ax.set_ylim(bottom, min(bottom**-0.06, 5))
    return ax


def plot_rate(result: xr.Dataset, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """The observed decay rate of f beside θ, the rate that Theorem 4 guarantees."""
    curves = _curves(result, ax, x)
    ax = curves.ax
    rates = np.concatenate([curves["decay_rate"], curves["theta_upper"], curves["theta_paper"]])
    rates = rates[np.isfinite(rates) & (rates > 0)]
    wide = curves.x.axis != "eta" and rates.size > 0 and rates.max() > 30 * rates.min()
    ax.set(yscale="log" if wide else "linear", ylabel=variable_label(result, "decay_rate"))
    curves.theory()
    curves.enclosure("theta", "lower", r"$\theta$")
    look = {"marker": "o", "markersize": 2.5, "linewidth": 0.6}
    curves.line(curves["decay_rate"], "observed, on paths that converge", BLUE, **look)
    if rates.size and not wide:
        ax.set_ylim(0, 1.08 * rates.max())
    return ax


def plot_variable(
    result: xr.Dataset,
    variable: str,
    ax: Axes | None = None,
    *,
    x: str | None = None,
    colours: Colouring | None = None,
) -> Axes:
    """Any variable along one axis, on the scale of `colours` if given."""
    variable = choose("variable", variable, variables(result))
    curves = _curves(result, ax, x, variable)
    colours = colours or colouring([curves.result], variable)
    curves.ax.set(ylabel=colours.label, yscale=colours.scale)
    curves.spans(regions.MISSING)
    curves.line(curves[variable], "", BLUE, marker="o", linestyle="" if colours.names else "-")
    if colours.names:
        curves.ax.set_yticks(list(colours.names), list(colours.names.values()))
    return curves.ax


def plot_cell(result: xr.Dataset, ax: Axes | None = None) -> Axes:
    """One cell: how its paths ended, and its exit probability beside the bounds on it."""
    cell = make_view(result, ()).result
    ax = axes_or_current(ax)

    def value(name: str) -> float:
        return float(table(cell, name))

    paths = value("n_paths") or np.nan
    outside = value("n_converged") - value("n_converged_inside")
    observed = {
        "converge inside the ball": value("share_inside"),
        "converge outside it": outside / paths,
        "diverge": value("n_diverged") / paths,
        "run out of budget": value("n_unconverged") / paths,
        "stopped on exit": value("n_stopped") / paths or np.nan,
        "exit the ball": value("exit_probability"),
        "exit, rare-event estimate": value("exit_rare") if "exit_rare" in cell else np.nan,
    }
    bounds = {
        r"bound $p_{\mathrm{sharp}}$": value("p_sharp"),
        "bound $p$": value("p_upper"),
        "$p$ by the paper’s lemmas": value("p_paper"),
    }
    for rows, colour in ((observed if has_paths(cell) else {}, SKY), (bounds, "#cde8dc")):
        for label, share in rows.items():
            if not np.isnan(share):
                text = f"${number(share, digits=3)}$"
                if label == "exit the ball":
                    limits = (number(value(f"exit_{end}"), digits=3) for end in ("lower", "upper"))
                    text += f",  95% limits $[{', '.join(limits)}]$"
                ax.barh(label, min(share, 1), color=colour, height=0.7)
                ax.annotate(text, (0.015, label), va="center", fontsize="small")

    verdicts = {code: meaning for meaning, code in flags(cell["theorem4"]).items()}
    verdict = verdicts[cell["theorem4"].item()].replace("_", " ")
    ax.set(xlim=(0, 1), xlabel=f"probability (Theorem 4: {verdict})", title=position(cell, AXES))
    ax.tick_params(axis="y", length=0)
    ax.yaxis.set_inverted(True)
    return ax
