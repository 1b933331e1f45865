"""The kernels under the address and undefined-behaviour sanitizers, and a rank's two threads under
the thread sanitizer. Any finding ends the program with a status other than 0.
"""

import os
import platform
import shlex
import subprocess

import pytest
import xarray as xr

SWEEP = """
[grid]
eta = 0.05, 0.5
eta_unit = sharpness
r = 0.05, 0.3
N = 2
gamma = 0.7
depth = 1, 3

[model]
width = 3

[data]
dim = 3
decay = 1

[paths]
count = 5
horizon = 0.5
"""
DRAWN = "--model.init=lecun --data.samples=2,7 --model.kind=linear,tanh"
KINDS = [
    "--data.law=sphere,gaussian --model.init=constant,random --paths.dynamics=sde,sgd",
    f"{DRAWN} --paths.check=true --paths.measure=true --data.noise=0,0.1",
    f"{DRAWN} --paths.scheme=euler --paths.batch=2,full",
    f"{DRAWN} --paths.dynamics=sgd --paths.batch=1,3,full --paths.momentum=0,0.5",
    "--model.init=lecun --data.samples=2 --model.kind=linear,tanh --paths.dynamics=sgd"
    " --model.width=70 --grid.depth=3 --paths.count=2"
    " --paths.horizon=3 --paths.horizon_unit=steps --grid.eta=0.5 --grid.r=0.05",
    "--paths.horizon '' --grid.eta=0,0.3 --grid.depth=2 --model.init=random --paths.tolerance=1e-3",
]


def run(program, tmp_path, options, launcher=(), **environment):
    if not program.exists():
        pytest.skip("this is not a build with SGDPHASE_TESTS=ON")
    (tmp_path / "sweep.ini").write_text(SWEEP)
    words = [*launcher, program, "run", "sweep.ini", "-o", "out.h5", "--overwrite", *options]
    process = subprocess.run(
        words,
        cwd=tmp_path,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert process.returncode == 0, process.stderr
    assert xr.load_dataset(tmp_path / "out.h5").n_steps.sum() > 0


@pytest.mark.parametrize("options", KINDS)
def test_the_kernels(program, tmp_path, options):
    """With every instruction set whose sanitized kernels have been built."""
    prefix = program.parent.parent / "tests/sanitize"
    sets = [path.suffixes[0][1:] for path in prefix.glob("lib/sgdphase/linear.*.so")] or [""]
    for isa in sets:
        # MPI keeps memory until the process ends.
        environment = {"SGDPHASE_ISA": isa, "ASAN_OPTIONS": "detect_leaks=0"}
        run(prefix / "bin/sgdphase_kernels", tmp_path, shlex.split(options), **environment)


@pytest.mark.parametrize("ranks", [[], ["mpirun", "-n", "2"]])
def test_the_threads(program, tmp_path, ranks):
    """Ensembles that diverge at once wait to be written while a long one runs in the same unit."""
    options = [
        "--grid.depth=1",
        "--model.width=4",
        "--grid.eta=0.01,log(10,100,20)",
        "--paths.seed=1..3",
        "--paths.dynamics=sgd",
        "--data.noise=1",
        "--paths.horizon=8e6",
        "--paths.horizon_unit=steps",
    ]
    # The sanitizer needs the addresses that it expects.
    launcher = [*ranks, "setarch", platform.machine(), "-R"]
    settings = "halt_on_error=1 detect_deadlocks=0"
    run(program.with_name("sgdphase_threads"), tmp_path, options, launcher, TSAN_OPTIONS=settings)
