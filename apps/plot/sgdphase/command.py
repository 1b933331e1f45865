"""The sgdphase-plot command."""

import argparse
import math
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from . import result
from .figures import FORMATS, KINDS, figure, save
from .page import page
from .result import AXES, InputError, choose
from .view import View, Wanted, axis_named, listed


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="sgdphase-plot",
        description="Draws the phase diagram of a sweep, or the figure that fits the file.",
        epilog=f"The axes are {', '.join(AXES)}.",
    )
    add = parser.add_argument
    add("files", nargs="+", metavar="OUT.h5", help="a sweep or a trace; sweeps go side by side")
    add("-o", "--output", required=True, metavar="FIGURE", help="ends in .pdf, .png, .svg or .html")
    add("--kind", default="diagram", help=f"{', '.join(KINDS)} (default: diagram)")
    add("--variable", metavar="NAME", help="draw this variable instead of the diagram")
    add("-x", "--x", metavar="AXIS", help="the horizontal axis (default: N; eta for curves)")
    add("-y", "--y", metavar="AXIS", help="the vertical axis (default: eta)")
    add("--panels", metavar="AXIS[,AXIS]", help="columns and rows, or none (default: depth)")
    add(
        "--at",
        action="append",
        default=[],
        metavar="AXIS=VALUE",
        help="keep one value, a list A,B,C or a range A..B of an axis; may be repeated",
    )
    add("--width", type=float, metavar="INCHES", help="(default: 6.75, or 4.2 for one panel)")
    add("--dpi", type=float, default=300, help="of a PNG and of a map's cells (default: 300)")
    return parser


def _wanted(text: str) -> tuple[str, Wanted]:
    name, _, values = text.partition("=")
    axis = axis_named(name)
    try:
        if ".." in values:
            low, high = values.split("..")
            return axis, slice(float(low or 0), float(high or math.inf))
        return axis, [float(value) for value in values.split(",")]
    except ValueError:
        raise InputError(f"--at {text}: write {axis}=A, {axis}=A,B,C or {axis}=A..B") from None


def _fixed_axes(options: list[str]) -> dict[str, Wanted]:
    """One option may name several axes, as in --at r=0.5,depth=2,3."""
    parts = [part for option in options for part in re.split(r"[,\s]+(?=[\w.]+\s*=)", option)]
    at = dict(map(_wanted, parts))
    if len(at) < len(parts):
        raise InputError("--at names an axis twice; to keep several values write AXIS=A,B,C")
    return at


def _report(view: View) -> None:
    if view.chosen:
        options = " ".join(f"--at {a}={listed(values, ',')}" for a, values in view.chosen.items())
        print(f"sgdphase-plot: showing {options}", file=sys.stderr)


def _draw(options: argparse.Namespace) -> None:
    output = Path(options.output)
    kind = choose("format", output.suffix.lstrip("."), [*FORMATS, "html"])
    if not output.parent.is_dir():
        raise InputError(f"{output}: there is no folder {output.parent}")
    for name, low, high in (("width", 2.5, 40), ("dpi", 30, 1200)):
        if (value := getattr(options, name)) is not None and not low <= value <= high:
            raise InputError(f"--{name}: {value:g} is not between {low} and {high}")
    at = _fixed_axes(options.at)

    results = [result.open(path) for path in options.files]
    if output.exists() and any(map(output.samefile, options.files)):
        raise InputError(f"{output}: the figure would overwrite the result")
    choices = {"variable": options.variable, "x": options.x, "y": options.y, "at": at}
    if kind == "html":
        if len(results) > 1 or options.panels or options.kind != "diagram":
            raise InputError(
                "a page shows maps of one file; --kind and --panels need .pdf/.png/.svg"
            )
        output.write_text(page(results[0], **choices), encoding="utf-8")
        return
    panels = options.panels and [name for name in options.panels.split(",") if name != "none"]
    fig = figure(
        *results, kind=options.kind, panels=panels, width=options.width, report=_report, **choices
    )
    save(fig, output, options.dpi)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 with the figure written, or 2 with one line on standard error."""
    try:
        _draw(_parser().parse_intermixed_args(arguments))
    except (InputError, OSError) as error:
        print("sgdphase-plot:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 2
    return 0
