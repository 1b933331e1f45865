"""Mathematical names for axes, variables and numbers."""

import textwrap
from collections.abc import Iterable

import xarray as xr

from .result import setting

_SYMBOLS = {"eta": r"\eta", "r": "r", "N": "N", "gamma": r"\gamma", "depth": "L"}
_SCALED_SYMBOLS = {
    ("eta", "sharpness"): r"\eta\,\lambda_{\max}",
    ("r", "gamma"): r"r/\gamma",
}
_NOUNS = {
    "eta": "learning rate",
    "r": "radius",
    "N": "last-layer scale",
    "gamma": "hidden-layer scale",
    "depth": "depth",
}
_QUANTITIES = {
    "A_min": r"$A_{\min}$",
    "B_max": r"$B_{\max}$",
    "G_max": r"$G_{\max}$",
    "theta": r"$\theta$",
    "p": "$p$",
    "eta_max": r"$\eta_{\max}$",
    "eta_critical": r"critical $\eta$",
}
_SIDES = {"lower": "lower bound on {}", "upper": "upper bound on {}", "paper": "{} by Lemmas 8–10"}
_VARIABLES = {
    **{
        f"{name}_{side}": form.format(symbol)
        for name, symbol in _QUANTITIES.items()
        for side, form in _SIDES.items()
    },
    "eta_critical": r"observed critical $\eta$",
    "share_inside": "share converging inside the ball",
    "share_converged": "share converging",
    "f0": "$f(w_0)$",
    "p_sharp": r"$p_{\mathrm{sharp}}$",
    "exit_probability": r"exit probability $\mathrm{P}(\tau_r < \infty)$",
    "decay_rate": "decay rate of $f$",
    "phase": "phase",
}


def literal(text: str) -> str:
    """Text from a file, kept from being read as mathematics."""
    return text.replace("$", r"\$")


def number(value: float, scientific: bool = False, digits: int = 4) -> str:
    """Mathtext for a number, without the dollar signs."""
    if value == 0 or (not scientific and 1e-3 <= abs(value) < 1e5):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.{digits}g}"
    if abs(value) == float("inf"):
        return r"\infty" if value > 0 else r"-\infty"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    power = f"10^{{{int(exponent)}}}"
    return power if float(mantissa) == 1 else rf"{float(mantissa):g}{{\times}}{power}"


def _symbol(result: xr.Dataset, axis: str) -> str:
    return _SCALED_SYMBOLS.get((axis, setting(result, f"grid.{axis}_unit")), _SYMBOLS[axis])


def axis_label(result: xr.Dataset, axis: str) -> str:
    return f"{_NOUNS[axis]} ${_symbol(result, axis)}$"


def variable_label(result: xr.Dataset, name: str) -> str:
    if name in _VARIABLES:
        return _VARIABLES[name]
    return textwrap.fill(literal(result[name].attrs.get("long_name", name)), 36)


def position(result: xr.Dataset, axes: Iterable[str]) -> str:
    """Such as "depth L = 3, r = 0.5", for axes on which the result has one value."""
    return ",  ".join(
        ("depth " if axis == "depth" else "")
        + f"${_symbol(result, axis)} = {number(result[axis].item())}$"
        for axis in axes
    )
