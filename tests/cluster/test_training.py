"""Rare exits, paths.precision, traces and resuming under every optimiser."""

import numpy as np
import pytest
import xarray as xr

SWEEP = """
[grid]
eta = 0.15
r = 0.9, 1.02
N = 1
gamma = 1
depth = 1
[paths]
count = 1000
dynamics = sgd
measure = true
tolerance = 1e-6
"""
OPTIMISERS = ["batch=3", "batch=8 momentum=0.2", "batch=full", "batch=full momentum=0.5"]


@pytest.fixture(params=OPTIMISERS)
def sweep(request, tmp_path):
    (tmp_path / "sweep.ini").write_text(SWEEP + request.param.replace(" ", "\n"))
    return tmp_path / "sweep.ini"


def test_rare_exits_agree_with_counting(run_sweep, sweep):
    split = run_sweep(sweep, "--paths.rare=true").squeeze()
    counted = run_sweep(sweep, "--paths.count=50000").squeeze()
    assert counted.exit_probability[0] == 1
    assert split.exit_rare_reliable.all()
    assert (split.exit_rare_lower <= counted.exit_upper).all()
    assert (split.exit_rare_upper >= counted.exit_lower).all()


def test_an_ensemble_stops_at_its_precision(run_sweep):
    axes = "--paths.batch=3,full", "--paths.momentum=0,0.5"
    result = run_sweep(SWEEP, "--paths.count=1e6", "--paths.precision=0.03", *axes)
    assert (result.exit_upper - result.exit_lower <= 0.06).all()
    assert (result.n_paths.sel(paths_batch=3) < 3000).all()
    assert (result.n_steps.sel(paths_batch=np.inf) < 100).all()


def test_a_trace_replays_the_paths(sgdphase, run_sweep, sweep, output):
    result = run_sweep(sweep, "--paths.count=40").squeeze()
    sgdphase("trace", sweep, "-o", output, "--paths.count=40", "--grid.r=1.02")
    trace = xr.load_dataset(output)
    assert (trace.farthest.max("sample") > 1.02).mean() == result.exit_probability[1]
    np.testing.assert_allclose(trace.final_weights, 0.5, atol=1e-3)  # β*
    np.testing.assert_allclose(trace.sharpness.max("sample"), 2)


def test_a_resumed_run_equals_a_fresh_one(sgdphase, run_sweep, sweep, output):
    options = ["--paths.rare=true", "--paths.count=400"]
    sgdphase("run", sweep, "-o", output, options[0], "--paths.count=130")
    sgdphase("run", sweep, "-o", output, *options, ranks=2)
    xr.testing.assert_identical(xr.load_dataset(output), run_sweep(sweep, *options))
