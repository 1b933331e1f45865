"""Opening a result file, and reading it so that what is not yet computed is NaN."""

import configparser
import os
from collections.abc import Iterable
from pathlib import Path

import h5py
import numpy as np
import xarray as xr
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

FORMAT_VERSION = 1
AXES = ("eta", "N", "r", "gamma", "depth")
NOT_COMPUTED = "not_computed"

# Shares of n_paths, which are read like stored variables.
SHARES = {"share_inside": "n_converged_inside", "share_converged": "n_converged"}

_FOR_RESUMING = ("tally", "ball_checksum", "ensemble_checksum")
_REQUIRED = {
    "sweep": (*AXES, "done", "phase", "theorem4", "n_paths", "n_converged_inside"),
    "trace": (
        *("time", "f", "distance", "farthest", "outcome", "t", "f_bound", "epsilon"),
        *("tail_observed", "tail_printed", "tail_corrected", "theta_lower", "f0"),
        *("eta_absolute", "r_absolute", "N", "gamma", "depth"),
    ),
}


class InputError(ValueError):
    """A file or a request that cannot be drawn. The message is one line."""


def choose(what: str, name: str, choices: Iterable[object]) -> str:
    """The choice that `name` spells, in any letter case."""
    names = [str(choice) for choice in choices]
    for candidate in names:
        if candidate.lower() == name.strip().lower():
            return candidate
    raise InputError(f"unknown {what} {name!r}; the choices are {', '.join(names)}")


def open(path: str | os.PathLike[str]) -> xr.Dataset:
    """The sweep or trace in a file that sgdphase wrote. Values are read when first used."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file")
    try:
        with h5py.File(path) as file:
            dict(file.attrs)  # Where these are damaged, h5netcdf prints a traceback of its own.
        result = xr.open_dataset(
            Path(path), engine="h5netcdf", phony_dims="sort", decode_timedelta=False
        )
    except PermissionError as error:
        raise InputError(f"{path}: permission denied") from error
    except (OSError, KeyError, RuntimeError, ValueError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{path}: not a result of sgdphase, or damaged ({reason})") from error
    if fault := _fault(result):
        result.close()
        raise InputError(f"{path}: {fault}")
    return result


def _fault(result: xr.Dataset) -> str | None:
    version = result.attrs.get("format_version")
    if result.attrs.get("program") != "sgdphase" or not isinstance(version, int | np.integer):
        return "an HDF5 file, but not one that sgdphase wrote"
    if version > FORMAT_VERSION:
        return (
            f"format version {version} is newer than this package reads ({FORMAT_VERSION}); "
            "install the package that came with the program"
        )
    if result.attrs.get("content") not in _REQUIRED:
        return "damaged: it is marked as neither a sweep nor a trace"
    lost = [name for name in _REQUIRED[result.attrs["content"]] if name not in result.variables]
    return f"damaged: it lacks {', '.join(lost)}" if lost else None


def file_name(result: xr.Dataset) -> str:
    return Path(result.encoding.get("source", "result")).name


def is_trace(result: xr.Dataset) -> bool:
    return result.attrs.get("content") == "trace"


def has_paths(result: xr.Dataset) -> bool:
    """False for a sweep of the constants only."""
    return float(setting(result, "paths.count") or 1) > 0


def setting(result: xr.Dataset, key: str) -> str:
    """The value of a key such as "paths.dynamics" in the stored sweep; empty if it has none."""
    sweep = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        sweep.read_string(result.attrs.get("sweep", ""))
    except configparser.Error as error:
        raise InputError(f"{file_name(result)}: damaged: its stored sweep is unreadable") from error
    section, name = key.split(".")
    return sweep.get(section, name, fallback="")


def variables(result: xr.Dataset) -> list[str]:
    """What can be drawn."""
    return [*SHARES, *(str(name) for name in result.data_vars if name not in _FOR_RESUMING)]


def flags(variable: xr.DataArray) -> dict[str, int]:
    """The value of each meaning of a CF flag variable; empty for any other variable."""
    meanings = variable.attrs.get("flag_meanings", "").split()
    values = np.atleast_1d(variable.attrs.get("flag_values", []))
    return dict(zip(meanings, map(int, values), strict=True))


def read(result: xr.Dataset, name: str) -> xr.DataArray:
    """A variable as reals, with NaN where it is not computed."""
    if name in SHARES:
        paths = read(result, "n_paths")
        return read(result, SHARES[name]) / paths.where(paths > 0)
    if name not in result.variables:
        raise InputError(f"{file_name(result)}: damaged: it lacks {name}")
    stored = result[name].compute()
    if stored.dtype.kind == "f":
        return stored
    known = stored != flags(stored).get(NOT_COMPUTED) if flags(stored) else stored >= 0
    return stored.astype(float).where(known)


def table(result: xr.Dataset, name: str, *axes: str) -> Array:
    """A variable of a slice that varies only along `axes`, as an array on just those axes."""
    variable = read(result, name)
    variable = variable.squeeze([axis for axis in variable.dims if axis not in axes])
    absent = {axis: result.sizes[axis] for axis in axes if axis not in variable.dims}
    return np.asarray(variable.expand_dims(absent).transpose(*axes), dtype=float)


def in_phase(result: xr.Dataset, meaning: str, *axes: str) -> Mask:
    return np.asarray(table(result, "phase", *axes) == flags(result["phase"])[meaning])


def eta_threshold(result: xr.Dataset, name: str, *axes: str) -> Array:
    """A stored value of η, such as eta_max_lower, in the unit of the η axis."""
    largest = result.isel(eta=-1)
    return table(largest, name, *axes) * float(largest.eta) / table(largest, "eta_absolute", *axes)
