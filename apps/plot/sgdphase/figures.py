"""Whole figures: panels, shared labels, one colour bar and one legend."""

import io
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import curves, maps, trace
from .colouring import Colouring, colouring
from .labels import literal, number, position
from .regions import LEGEND_ORDER
from .result import (
    AXES,
    InputError,
    choose,
    file_name,
    has_paths,
    is_trace,
    setting,
    variables,
)
from .style import INK, PAGE_WIDTH, STYLE, Look
from .view import View, Wanted, make_view, select

KINDS = ("diagram", "exit", "rate")
MOST_COLUMNS = 5

# The formats, each with the metadata that would make two runs differ left out.
FORMATS: dict[str, dict[str, None]] = {
    "pdf": {"CreationDate": None},
    "png": {},
    "svg": {"Date": None},
}


@dataclass(frozen=True)
class _Panel:
    result: xr.Dataset
    title: str


def figure(
    *results: xr.Dataset,
    kind: str = "diagram",
    variable: str | None = None,
    x: str | None = None,
    y: str | None = None,
    panels: Sequence[str] | None = None,
    at: Mapping[str, Wanted] | None = None,
    width: float | None = None,
    report: Callable[[View], None] = lambda view: None,
) -> Figure:
    """The figure that `sgdphase-plot` draws; its options have the same names.

    Several sweeps are drawn side by side. `report` is told which slice is shown.
    """
    kind = choose("kind", kind, KINDS)
    if any(map(is_trace, results)):
        if len(results) > 1 or kind != "diagram" or variable or x or y or panels or at:
            raise InputError("a trace is drawn by itself, and has no axes or variables to choose")
        return _trace_figure(results[0], width)
    if kind != "diagram" and (variable or y):
        raise InputError(f"the {kind} figure has its own y axis; give it no y and no variable")
    for result in results if variable else ():
        variable = choose("variable", str(variable), variables(result))

    at = at or {}
    wanted = (x, y) if kind == "diagram" else (x,)
    view = make_view(results[0], wanted, panels, at, variable or "phase")
    if len(results) > 1:
        shared = _shared_values([select(result, at) for result in results], view.along)
        view = make_view(results[0], wanted, panels, {**at, **shared}, variable or "phase")
    report(view)
    with mpl.rc_context(STYLE):
        slices = [_same_slice(result, view, at) for result in results]
        return _sweep_figure(slices, view, kind, variable, width)


def _sweep_figure(
    slices: list[xr.Dataset], view: View, kind: str, variable: str | None, width: float | None
) -> Figure:
    paths, is_map = any(map(has_paths, slices)), len(view.along) == 2
    colours = colouring(slices, variable or "share_inside")
    draw = _plot_for(view, kind, variable, paths, colours)
    names = _sweep_names(slices)
    panels = _panels(slices, names, view.panels)
    columns = _column_count(view, len(panels))

    fig = _empty_figure(len(panels), columns, width)
    axes = list(fig.axes)
    for panel, ax in zip(panels, axes, strict=True):
        draw(panel.result, ax=ax).set_title(panel.title)
    if is_map and (variable or paths):
        colours.add_key(axes, aspect=22 * math.ceil(len(axes) / columns))
    if is_map and not variable:
        # The first sweep's boundary is repeated on the others, where a small shift then shows.
        count = len(panels) // len(slices)
        label = rf"critical $\eta$ of {names[0]}"
        look: Look = {"color": "white", "halo": INK, "dashes": (3, 2), "label": label}
        for ax, first in zip(axes[count:], cycle(panels[:count])):
            maps.draw_critical_line(ax, first.result, view.along[0], view.along[1], **look)
    if not is_map and (variable or kind == "exit"):
        filled = [ax for ax in axes if np.isfinite(ax.dataLim.y0)]
        limits = np.array([ax.get_ylim() for ax in filled or axes])
        for ax in axes:
            ax.set_ylim(limits.min(), limits.max())
    _keep_outer_labels(axes, columns)
    _add_legend(fig, axes)
    if len(panels) == 1 and not view.panels:
        axes[0].set_title(position(view.result, view.fixed))
    elif view.fixed:
        fig.suptitle(position(view.result, view.fixed))
    return fig


def _plot_for(
    view: View, kind: str, variable: str | None, paths: bool, colours: Colouring
) -> Callable[..., Axes]:
    axes: dict[str, Any] = dict(zip("xy", view.along, strict=False))
    if variable:
        plot = maps.plot_map if len(axes) == 2 else curves.plot_variable
        return partial(plot, variable=variable, colours=colours, **axes)
    if len(axes) == 2:
        return partial(maps.plot_diagram, colours=colours, **axes)
    if kind == "rate":
        return partial(curves.plot_rate, **axes)
    if kind == "diagram" and not axes:
        return curves.plot_cell
    return partial(curves.plot_profile if kind == "diagram" and paths else curves.plot_exit, **axes)


def _shared_values(results: Sequence[xr.Dataset], along: tuple[str, ...]) -> dict[str, Wanted]:
    """Off the axes that are drawn, sweeps are compared at values that they all have."""
    shared: dict[str, Wanted] = {}
    for axis in set(AXES) - set(along):
        if common := set.intersection(*(set(result[axis].values) for result in results)):
            shared[axis] = sorted(common)
    for unit in ("grid.eta_unit", "grid.r_unit"):
        if len({setting(result, unit) for result in results}) > 1:
            raise InputError(f"the files differ in {unit}, so they cannot share axes")
    return shared


def _same_slice(result: xr.Dataset, view: View, at: Mapping[str, Wanted]) -> xr.Dataset:
    off_plot = {axis: view.result[axis].values.tolist() for axis in (*view.fixed, *view.panels)}
    try:
        return select(select(result, at), off_plot)
    except InputError as error:
        raise InputError(f"{file_name(result)}: {error}") from error


def _sweep_names(results: Sequence[xr.Dataset]) -> list[str]:
    """SDE and SGD where that tells the sweeps apart, and otherwise the names of their files."""
    names = [setting(result, "paths.dynamics").upper() for result in results]
    return names if len(set(names)) == len(names) else [literal(file_name(r)) for r in results]


def _panels(results: list[xr.Dataset], names: list[str], axes: tuple[str, ...]) -> list[_Panel]:
    """In reading order: the first panel axis runs fastest, then the second, then the files."""
    panels = []
    for result, name in zip(results, names, strict=True):
        for index in np.ndindex(*(result.sizes[axis] for axis in reversed(axes))):
            part = result.isel({axis: [i] for axis, i in zip(reversed(axes), index, strict=True)})
            title = [name if len(results) > 1 else "", position(part, axes)]
            panels.append(_Panel(part, ",  ".join(filter(None, title))))
    return panels


def _column_count(view: View, panels: int) -> int:
    """A single series of panels wraps into rows of even length."""
    columns = view.result.sizes[view.panels[0]] if view.panels else 1
    if 1 < columns < panels:
        return columns
    return math.ceil(panels / math.ceil(panels / MOST_COLUMNS))


def _empty_figure(panels: int, columns: int, width: float | None) -> Figure:
    rows = math.ceil(panels / columns)
    width = width or (4.2 if columns == 1 else max(PAGE_WIDTH, 1.3 * columns))
    panel_height = min(max(1.1 * (width - 1.2) / columns, 1.4), 2.5 if rows == 1 else 1.8)
    fig = Figure((width, rows * (panel_height + 0.25) + 0.6), layout="constrained")
    for index in range(panels):
        fig.add_subplot(rows, columns, index + 1)
    return fig


def _keep_outer_labels(drawn: Sequence[Axes], columns: int) -> None:
    same_x = len({(ax.get_xlim(), ax.get_xscale()) for ax in drawn}) == 1
    same_y = len({(ax.get_ylim(), ax.get_yscale()) for ax in drawn}) == 1
    for index, ax in enumerate(drawn):
        if index + columns < len(drawn):
            ax.set_xlabel("")
            ax.tick_params(labelbottom=not same_x)
        if index % columns:
            ax.set_ylabel("")
            ax.tick_params(labelleft=not same_y)


def _trace_figure(result: xr.Dataset, width: float | None) -> Figure:
    with mpl.rc_context(STYLE):
        fig = Figure((width or PAGE_WIDTH, 2.4), layout="constrained")
        plots = (trace.plot_loss, trace.plot_distance, trace.plot_tail)
        _add_legend(
            fig, [plot(result, fig.add_subplot(1, 3, i)) for i, plot in enumerate(plots, 1)]
        )
        eta, r = (number(float(result[name])) for name in ("eta_absolute", "r_absolute"))
        fig.suptitle(rf"$\eta = {eta}$,  $r = {r}$,  {position(result, ('N', 'gamma', 'depth'))}")
        return fig


def _add_legend(fig: Figure, axes: Sequence[Axes]) -> None:
    """One legend under the panels, in as many columns as fit. The figure grows to hold it."""
    entries = {
        label: handle
        for ax in axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    if not entries:
        return
    labels = [label for label in LEGEND_ORDER if label in entries]
    labels += [label for label in entries if label not in labels]
    for lines in range(1, len(labels) + 1):
        legend = fig.legend(
            [entries[label] for label in labels],
            labels,
            loc="outside lower center",
            ncols=math.ceil(len(labels) / lines),
        )
        box = legend.get_window_extent()
        if box.width / fig.dpi < fig.get_figwidth() - 0.1 or lines == len(labels):
            fig.set_figheight(fig.get_figheight() + box.height / fig.dpi)
            return
        legend.remove()


def save(fig: Figure, path: str | os.PathLike[str], dpi: float | None = None) -> None:
    """Writes a PDF, PNG or SVG with embedded fonts; the same figure gives the same bytes."""
    kind = choose("format", Path(path).suffix.lstrip("."), FORMATS)
    drawn = io.BytesIO()  # A failure while drawing must not cost the user an earlier figure.
    with mpl.rc_context(STYLE):
        fig.savefig(drawn, format=kind, dpi=dpi, metadata=FORMATS[kind])
    Path(path).write_bytes(drawn.getvalue())
