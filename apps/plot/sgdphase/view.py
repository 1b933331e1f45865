"""Which part of a five-dimensional result a figure shows, and along which axes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from .result import AXES, Array, InputError, choose, read

Wanted = float | Sequence[float] | slice

MATCH = 0.005  # A value typed to three digits finds its grid value.
MOST_PANELS = 36
MOST_DEFAULT_PANELS = 12


@dataclass(frozen=True)
class View:
    """`result` varies only along `along` (x, then y) and `panels` (columns, then rows)."""

    result: xr.Dataset
    along: tuple[str, ...]
    panels: tuple[str, ...]
    fixed: tuple[str, ...]  # The other axes that matter to what is shown.
    chosen: dict[str, list[float]]  # The values kept on axes that nobody asked to cut.


def axis_named(name: str) -> str:
    return choose("axis", name.strip().removeprefix("grid."), AXES)


def select(result: xr.Dataset, at: Mapping[str, Wanted]) -> xr.Dataset:
    """Keeps one value, several values or a range of each axis in `at`."""
    result = result.expand_dims([axis for axis in AXES if axis not in result.dims])
    for name, wanted in at.items():
        axis = axis_named(name)
        result = result.isel({axis: _indices(axis, result[axis].values.astype(float), wanted)})
    return result


def _indices(axis: str, values: Array, wanted: Wanted) -> list[int]:
    if isinstance(wanted, slice):
        inside = (values >= wanted.start * (1 - MATCH)) & (values <= wanted.stop * (1 + MATCH))
        if not inside.any():
            raise InputError(
                f"{axis} has no value from {wanted.start:g} to {wanted.stop:g}; "
                f"its values run from {values[0]:.4g} to {values[-1]:.4g}"
            )
        return [int(index) for index in np.flatnonzero(inside)]
    found = set()
    for value in np.atleast_1d(wanted):
        nearest = int(np.abs(values - value).argmin())
        if not abs(values[nearest] - value) <= MATCH * values[nearest]:
            few = values if len(values) <= 20 else values[max(nearest - 4, 0) : nearest + 5]
            which = "choices" if len(few) == len(values) else "nearest choices"
            raise InputError(f"{axis} has no value {value:g}; the {which} are {listed(few)}")
        found.add(nearest)
    return sorted(found)


def listed(values: Iterable[float], separator: str = ", ") -> str:
    return separator.join(f"{value:.4g}" for value in values)


def make_view(
    result: xr.Dataset,
    wanted: Sequence[str | None],
    panels: Sequence[str] | None = (),
    at: Mapping[str, Wanted] | None = None,
    variable: str = "phase",
) -> View:
    """Completes a request: `wanted` is (x,) or (x, y), and None leaves a choice to us.

    Fewer axes come back when too few vary. Only those that `variable` lies on are offered.
    """
    result = select(result, at or {})
    named = [name and axis_named(name) for name in wanted]
    panel_axes = [axis_named(name) for name in panels or ()]
    taken = [axis for axis in (*named, *panel_axes) if axis]
    if len(set(taken)) < len(taken) or len(panel_axes) > 2:
        raise InputError("x, y and at most two panel axes must all be different")

    relevant = result[variable].dims if variable in result else AXES
    free = [a for a in AXES if result.sizes[a] > 1 and a in relevant and a not in taken]
    if panels is None and "depth" in free and (len(free) > 1 or any(named)):
        panel_axes = [free.pop()]
    # The vertical axis picks first, so that a diagram has η upwards.
    filled = [axis or (free.pop(0) if free else None) for axis in reversed(named)]
    along = tuple(axis for axis in reversed(filled) if axis)
    if panels is None and not panel_axes and free and result.sizes[free[-1]] <= 4:
        panel_axes = [free.pop()]

    kept = _most_telling(result, [a for a in AXES if a not in (*along, *panel_axes)])
    if panels is None and panel_axes == ["depth"] and result.sizes["depth"] > MOST_DEFAULT_PANELS:
        evenly = np.linspace(0, result.sizes["depth"] - 1, MOST_DEFAULT_PANELS)
        kept["depth"] = [round(index) for index in evenly]
    result = result.isel(kept)
    if (count := np.prod([result.sizes[axis] for axis in panel_axes])) > MOST_PANELS:
        raise InputError(
            f"{count} panels are more than {MOST_PANELS}; "
            f"keep a few values with --at {panel_axes[0]}=A,B,C"
        )
    chosen = {axis: result[axis].values.tolist() for axis in kept if axis in relevant}
    fixed = tuple(a for a in AXES if a in relevant and a not in (*along, *panel_axes))
    return View(result, along, tuple(panel_axes), fixed, chosen)


def _most_telling(result: xr.Dataset, axes: list[str]) -> dict[str, list[int]]:
    """The slice with the most finished cells, then the most proved ones, then the most central."""
    axes = [axis for axis in axes if result.sizes[axis] > 1]
    if not axes:
        return {}
    others = [axis for axis in AXES if axis not in axes]
    finished, proved = (
        (read(result, name) == 1).sum(others).transpose(*axes).values
        for name in ("done", "theorem4")
    )
    offsets = zip(np.indices(finished.shape), finished.shape, strict=True)
    off_centre = np.sum([abs(index - size // 2) for index, size in offsets], axis=0)
    best = np.lexsort((off_centre.ravel(), -proved.ravel(), -finished.ravel()))[0]
    return {a: [int(i)] for a, i in zip(axes, np.unravel_index(best, finished.shape), strict=True)}
