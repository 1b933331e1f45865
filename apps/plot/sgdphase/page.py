"""One self-contained HTML page, drawn by plotly.js. page.js holds the sweep's controls."""

import base64
import gzip
import html
import json
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.colors import to_hex
from plotly.offline import get_plotlyjs

from . import regions
from .colouring import Colouring, colouring
from .result import (
    AXES,
    Array,
    InputError,
    choose,
    eta_threshold,
    file_name,
    flags,
    has_paths,
    is_trace,
    read,
    setting,
    variables,
)
from .ruler import Ruler
from .style import GREEN, INK, ORANGE, VERMILION
from .trace import paths_by_outcome
from .view import Wanted, make_view, select

MOST_CELLS = 250_000
MOST_SAMPLES = 2_000_000
SHADES = 100

_AXIS_NAMES = {"eta": "η", "gamma": "γ"}


def page(
    result: xr.Dataset,
    *,
    variable: str | None = None,
    x: str | None = None,
    y: str | None = None,
    at: Mapping[str, Wanted] | None = None,
) -> str:
    """The text of a page that needs no network. It opens on `variable` over `x` and `y`."""
    content: dict[str, Any]
    if is_trace(result):
        if variable or x or y or at:
            raise InputError("a trace has no axes or variables to choose")
        content = {"trace": _trace_plots(result)}
    else:
        content = {"sweep": _sweep_content(select(result, at or {}), variable, x, y)}
    package = files(__package__)
    return Template(package.joinpath("page.html").read_text("utf-8")).substitute(
        title=html.escape(file_name(result)),
        settings=html.escape(result.attrs.get("sweep", "")),
        content=json.dumps(content).replace("<", r"\u003c"),
        plotly=get_plotlyjs(),
        script=package.joinpath("page.js").read_text("utf-8"),
    )


def _packed(values: Array) -> str:
    """Little-endian doubles, gzipped, in base64. JSON has no NaN and would be five times larger."""
    doubles = np.asarray(values, dtype="<f8").tobytes()
    return base64.b64encode(gzip.compress(doubles, compresslevel=1, mtime=0)).decode()


def _sweep_content(
    result: xr.Dataset, variable: str | None, x: str | None, y: str | None
) -> dict[str, Any]:
    if (cells := result["done"].size) > MOST_CELLS:
        longest = max(AXES, key=lambda axis: result.sizes[axis])
        raise InputError(
            f"{cells:,} cells are more than the {MOST_CELLS:,} that a page holds; fix an axis or "
            f"keep a range, as with --at {longest}=A..B, or write a .pdf, .png or .svg"
        )
    default = "share_inside" if has_paths(result) else "theorem4"
    variable = choose("variable", variable or default, variables(result))
    view = make_view(result, (x, y), variable=variable)
    x, y = [*view.along, *(axis for axis in AXES if axis not in view.along)][:2]
    start = make_view(result, (x, y)).result
    names = dict.fromkeys(["phase", "theorem4", *variables(result)])
    return {
        "axes": {axis: _axis_content(result, axis, start[axis].values[0]) for axis in AXES},
        "variables": {name: _variable_content(result, name) for name in names},
        "start": {"x": x, "y": y, "variable": variable},
        "regions": [
            _region_content(result, regions.INSIDE, INK, "dot"),
            _region_content(result, regions.UNDECIDED, ORANGE, "solid"),
            _region_content(result, regions.PROVED, GREEN, "solid"),
            _region_content(result, regions.PAPER, GREEN, "dash"),
        ],
        "critical": _critical_content(result),
    }


def _axis_content(result: xr.Dataset, axis: str, start: float) -> dict[str, Any]:
    ruler = Ruler(result, axis)
    unit = setting(result, f"grid.{axis}_unit")
    suffix = {"sharpness": " × sharpness", "gamma": " / γ"}.get(unit, "")
    return {
        "label": _AXIS_NAMES.get(axis, axis) + suffix,
        "values": ruler.values.tolist(),
        "centres": ruler.place(ruler.values).tolist(),
        "edges": ruler.place(ruler.edges).tolist(),
        "tickvals": ruler.place(ruler.ticks()).tolist(),
        "ticktext": [f"{tick:g}" for tick in ruler.ticks()],
        "index": int(np.searchsorted(ruler.values, start)),
    }


def _variable_content(result: xr.Dataset, name: str) -> dict[str, Any]:
    variable = read(result, name)
    stored = result.get(name)
    meanings = flags(stored) if stored is not None else {}
    return {
        "axes": variable.dims,
        "packed": _packed(variable.values),
        "colours": _colour_content(colouring([result], name)),
        "about": "" if stored is None else stored.attrs.get("long_name", ""),
        "meanings": {value: meaning.replace("_", " ") for meaning, value in meanings.items()},
    }


def _colour_content(colours: Colouring) -> dict[str, Any]:
    """A value's shade is the number of `limits` that it exceeds."""
    if colours.names:
        limits = np.array(list(colours.names)[:-1], dtype=float)
        ticks = dict(enumerate(colours.names.values()))
    else:
        values = colours.norm.inverse(np.linspace(0, 1, SHADES + 1))
        limits = (values[:-1] + values[1:]) / 2
        ticks = {shade: f"{values[shade]:.3g}" for shade in range(0, SHADES + 1, SHADES // 5)}
    stops = np.linspace(0, 1, max(len(limits), 1) + 1)
    return {
        "limits": limits.tolist(),
        "scale": [[at, to_hex(colours.colours(at))] for at in stops],
        "bar": {"tickvals": list(ticks), "ticktext": [html.escape(t) for t in ticks.values()]},
    }


def _region_content(
    result: xr.Dataset, region: regions.Region, colour: str, dash: str
) -> dict[str, Any]:
    return {
        "axes": AXES,
        "packed": _packed(region.cells(result, AXES).astype(float)),
        "name": region.label,
        "line": {"color": colour, "dash": dash, "width": 2},
    }


def _critical_content(result: xr.Dataset) -> dict[str, Any] | None:
    if result.sizes["eta"] == 1:
        return None
    critical = eta_threshold(result, "eta_critical", *AXES[1:]).ravel()
    return {
        "axes": AXES[1:],
        "packed": _packed(Ruler(result, "eta").place(np.where(critical > 0, critical, np.nan))),
        "name": "critical η: half of the paths exit",
        "line": {"color": VERMILION, "width": 2},
    }


def _trace_plots(trace: xr.Dataset) -> list[dict[str, Any]]:
    if (samples := trace["f"].size) > MOST_SAMPLES:
        raise InputError(
            f"{samples:,} samples are more than the {MOST_SAMPLES:,} that a page holds; "
            "trace fewer paths, or write a .pdf, .png or .svg"
        )

    def curve(name: str, time: Array, values: Array, width: float = 2) -> dict[str, Any]:
        return {"name": name, "x": _packed(time), "y": _packed(values), "line": {"width": width}}

    def paths(name: str) -> list[dict[str, Any]]:
        return [curve(end, *points, 0.7) for end, points in paths_by_outcome(trace, name).items()]

    def stored(labels: dict[str, str]) -> list[dict[str, Any]]:
        return [
            curve(label, trace["t"].values, trace[name].broadcast_like(trace["t"]).values)
            for name, label in labels.items()
            if np.isfinite(trace[name]).any()
        ]

    tails = {
        "tail_observed": "observed",
        "tail_printed": "(7) as printed",
        "tail_corrected": "(7) corrected",
    }
    plots = [
        ("f", "log", paths("f") + stored({"f_bound": "f(w₀) exp(−θt)"})),
        ("‖w − w₀‖", "linear", paths("distance") + stored({"r_absolute": "radius r"})),
        (f"P(‖w − x*‖ > {float(trace['epsilon']):.3g})", "log", stored(tails)),
    ]
    return [{"label": label, "scale": scale, "curves": curves} for label, scale, curves in plots]
