"""The example in jobs/tanh.ini, through the program."""

import os
import platform

import pytest


@pytest.mark.parametrize("dynamics", ["sde", "sgd"])
def test_theorem_4_is_proved_at_depths_2_and_3_and_the_paths_converge(run_sweep, root, dynamics):
    result = run_sweep(
        root / "jobs/tanh.ini",
        *("--grid.eta", "0.03, 0.1", "--grid.N", "1, 20"),
        *("--paths.count", 64, "--paths.dynamics", dynamics),
    )
    assert list(result.depth) == [2, 3]
    assert (result.sel(N=1).theorem4 == 0).all()
    large = result.sel(N=20)
    assert (large.theorem4 == 1).all()
    assert (large.n_converged_inside == 64).all()
    assert (large.decay_rate >= large.theta_lower).all()
    assert (result.theorem4_paper == 0).all()
    assert (result.violation == 0).all()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only one instruction set is built")
def test_the_narrowest_instruction_set_conforms_too(sgdphase, root):
    options = ("--model.width", 16, "--model.init", "gaussian")
    baseline = os.environ | {"SGDPHASE_ISA": "baseline"}
    report = sgdphase("verify", root / "jobs/tanh.ini", *options, env=baseline).stdout
    assert report.count(" ok") == 12
