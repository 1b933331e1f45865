"""Any key as an axis: a cell is the same alone, among others and after an extension."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr

SWEEP = """
[grid]
eta = 0.05, 0.4
eta_unit = sharpness
r = 0.1, 0.5
N = 3
gamma = 0.5
depth = 2

[model]
init = random
width = 2, 3
seed = 1..10

[data]
dim = 2, 3

[paths]
count = 16
dynamics = sde, sgd
stop_on_exit = true
"""
SITE = ("data_dim", "model_width", "model_seed", "depth", "gamma", "N")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    path = tmp_path_factory.mktemp("axes") / "sweep.ini"
    path.write_text(SWEEP)
    return path


@pytest.fixture(scope="module")
def whole(sgdphase, sweep):
    sgdphase("run", sweep, "-o", sweep.with_name("whole.h5"))
    return xr.load_dataset(sweep.with_name("whole.h5"))


def assert_same_cells(part, whole, **place):
    """The checksums differ, since they cover the axes."""
    names = [name for name in part.data_vars if not name.endswith("_checksum")]
    xr.testing.assert_equal(part[names], whole[names].sel(place, drop=True))


def test_a_variable_lies_only_on_the_axes_that_it_depends_on(run_sweep, sweep):
    result = run_sweep(sweep, "--model.seed=1,2", "--paths.batch=1,4,full", "--paths.count=0")
    assert result.done.dims == (*SITE, "paths_batch", "paths_dynamics", "eta", "r")
    assert result.f0.dims == result.sharpness.dims == SITE
    assert result.A_min_lower.dims == (*SITE, "r")
    assert result.eta_max_lower.dims == (*SITE, "paths_batch", "r")
    assert result.theorem4.dims == (*SITE, "paths_batch", "eta", "r")
    assert result.paths_batch.values.tolist() == [1, 4, np.inf]
    assert result.model_width.key == "model.width"

    one, four, full = (result.sel(paths_batch=m, drop=True) for m in result.paths_batch.values)
    assert (one.eta_max_lower > 0).any()
    assert (four.eta_max_lower == 4 * one.eta_max_lower).all()
    assert (full.theta_lower == result.A_min_lower).all()
    theta = result.A_min_lower - result.eta_absolute / 4 * result.G_max_upper
    xr.testing.assert_allclose(four.theta_lower, theta.transpose(*four.theta_lower.dims))


@pytest.mark.parametrize(
    ("dim", "width", "seed", "dynamics"), [(2, 2, 1, "sde"), (2, 3, 7, "sgd"), (3, 2, 10, "sde")]
)
def test_a_cell_is_the_same_alone(run_sweep, sweep, whole, dim, width, seed, dynamics):
    place = {"data_dim": dim, "model_width": width, "model_seed": seed, "paths_dynamics": dynamics}
    alone = run_sweep(sweep, *(f"--{k.replace('_', '.')}={value}" for k, value in place.items()))
    assert alone.done.dims == ("depth", "gamma", "N", "eta", "r")
    assert_same_cells(alone, whole, **place)


def test_ranks_do_not_change_a_bit(run_sweep, sweep, whole):
    xr.testing.assert_identical(run_sweep(sweep, ranks=3), whole)
    assert len(np.unique(whole.sharpness)) == 40


def test_extending_along_each_axis_keeps_the_old_cells(sgdphase, sweep, whole, output):
    narrow = ["--data.dim=3", "--model.width=2", "--model.seed=2,9", "--paths.dynamics=sgd"]
    done = 0
    for k in range(len(narrow) + 1):
        messages = sgdphase("run", sweep, "-o", output, *narrow[k:], ranks=k % 2 * 3).stderr
        cells, kept = re.search(r"(\d+) cells(?:, (\d+) of them)?", messages).groups(0)
        assert int(kept) == done
        done = int(cells)
    xr.testing.assert_identical(xr.load_dataset(output), whole)


def test_a_key_without_effect_on_old_cells_may_change(sgdphase, run_sweep, sweep, output):
    small = ["--data.dim=2", "--model.width=2", "--paths.dynamics=sde"]
    sgdphase("run", sweep, "-o", output, *small, "--model.init=constant")
    more = [*small, "--model.init=constant,random", "--model.seed=4,5", "--model.spread=3"]
    assert "16 cells, 8 of them" in sgdphase("run", sweep, "-o", output, *more).stderr
    xr.testing.assert_identical(xr.load_dataset(output), run_sweep(sweep, *more))


def test_models_and_drawn_tables_are_axes_too(run_sweep, sweep):
    small = ["--data.dim=3", "--model.width=2", "--model.seed=1", "--paths.dynamics=sde"]
    small += ["--data.samples=2", "--grid.eta=0.05"]
    result = run_sweep(sweep, *small, "--model.kind=tanh,linear", "--data.seed=1,2")
    alone = run_sweep(sweep, *small, "--model.kind=tanh", "--data.seed=2")
    assert_same_cells(alone, result, model_kind="tanh", data_seed=2)
    assert len(np.unique(result.sharpness)) == 4


def test_at_depth_1_every_network_is_least_squares(run_sweep, sweep):
    small = ["--data.dim=3", "--data.samples=3", "--paths.count=0", "--grid.depth=1"]
    result = run_sweep(sweep, *small, "--model.kind=linear,tanh")
    linear, tanh = (result.sel(model_kind=kind, drop=True) for kind in ("linear", "tanh"))
    xr.testing.assert_allclose(tanh.sharpness, linear.sharpness)
    assert ((tanh.A_min_lower > 0) & (tanh.A_min_lower <= linear.A_min_upper)).all()
    assert (tanh.G_max_upper >= linear.G_max_lower).all()


def test_every_command_takes_the_axes(sgdphase, sweep, whole, output):
    source = whole.encoding["source"]
    table = pd.read_csv(io.StringIO(sgdphase("export", source).stdout))
    expected = whole.drop_dims("word").to_dataframe(whole.done.dims).reset_index()
    columns = list(table.columns.drop("phase_name"))
    pd.testing.assert_frame_equal(table[columns], expected[columns], check_dtype=False)

    summary = sgdphase("summary", source).stdout
    assert re.search(r"paths_dynamics +sde, sgd", summary)
    assert "2 of 80 panels" in summary

    options = sgdphase("trace", sweep, "-o", output, status=2).stderr.split("as in ")[1].split()
    cell = whole.isel({axis: size // 2 for axis, size in whole.done.sizes.items()})
    sgdphase("trace", sweep, "-o", output, *options)
    assert xr.load_dataset(output).n_steps.sum() == cell.n_steps
    explained = json.loads(sgdphase("explain", sweep, "--json", *options).stdout)
    assert explained["A_min"]["lower"] == cell.A_min_lower

    plan = json.loads(sgdphase("plan", sweep, "--json", "--paths.count=0").stdout)
    assert plan["axes"] == {axis: whole[axis].values.tolist() for axis in whole.done.dims}
    assert plan["cells"] == whole.done.size
