"""Measures how right the default paths are: python apps/bench/accuracy.py PROGRAM [PART...].

The parts are exits, rates, stiffness, coverage and precision. Each takes a few minutes at most.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr

LINEAR_SWEEP = Path(__file__).with_name("linear_sweep.ini")
# Θ is 10⁶ and hardly changes, so gradient flow travels 0.001 and η Θ = eta / 2.
LAZY = """
[grid]
eta = 0.5
eta_unit = sharpness
r = 0.0011, 0.0015, 0.003
N = 500
gamma = 1
depth = 2
[paths]
stop_on_exit = true
"""
# With the inputs 1 and 2, P(exit) = (1 + 1000 r)^-(1 + 50 / (9 eta)).
GEOMETRIC = "data.law=file data.file={folder}/two.csv data.beta=1 grid.r=0.00125,0.002,0.003"
STRONG_NOISE = {
    "sphere, d = 4": "grid.eta=1",
    "Gaussian, d = 12": "grid.eta=0.14 data.law=gaussian data.dim=12",
    "Rademacher, d = 3": "grid.eta=1 data.law=rademacher data.dim=3 data.beta=0.95,0.3,0.1",
    "not lazy, depth 3": "grid.eta=0.8 grid.N=1 grid.depth=3 model.width=2 grid.r=0.4,0.6,0.9",
}


def run(options: str, sweep: str = LAZY) -> xr.Dataset:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sweep.ini").write_text(sweep)
        Path(folder, "two.csv").write_text("x\n1\n2\n")
        flags = [f"--{option}" for option in options.format(folder=folder).split()]
        command = [sys.argv[1], "run", f"{folder}/sweep.ini", "-o", f"{folder}/out.h5", *flags]
        subprocess.run(command, check=True, capture_output=True)
        return xr.load_dataset(f"{folder}/out.h5").squeeze()


def geometric_exit(result: xr.Dataset) -> xr.DataArray:
    return (1 + 1000 * result["r"]) ** -(1 + 50 / (9 * result["eta"]))


def exits() -> None:
    many = "paths.count=5e5 paths.tolerance=1e-4"
    for scheme in ("trapezoid", "euler"):
        found = run(f"{GEOMETRIC} {many} grid.eta=5.5 paths.scheme={scheme}")
        error = found.exit_probability - geometric_exit(found)
        print(f"{scheme} against the closed form: {error.values.round(4)}")
    for name, options in STRONG_NOISE.items():
        default, fine = (run(f"{options} {many} paths.step={step}") for step in (1, 0.3))
        error = default.exit_probability - fine.exit_probability
        print(f"{name}: {error.values.round(4)} at {fine.exit_probability.values.round(2)}")


def rates() -> None:
    for d in (1, 4, 20):
        found = run(
            f"data.law=gaussian data.dim={d} grid.eta={0.2 / d},{0.6 / d},{1.2 / d} grid.r=1"
            " paths.count=2e4 paths.stop_on_exit=false"
        )
        exact = 4e6 * (1 - found.eta / 2 * (d - 3))
        print(f"Gaussian, d = {d}: {(100 * (found.decay_rate / exact - 1)).values.round(2)}%")


def stiffness() -> None:
    for start in ("random", "gaussian"):
        steps = [
            run(
                f"grid.N=1 grid.gamma=0.5 grid.depth=3 grid.r=10 grid.eta=0.1,0.5 paths.count=100"
                f" data.spectrum=1,{c ** (-1 / 3)},{c ** (-2 / 3)},{1 / c} model.init={start}"
            ).n_steps.values
            // 100
            for c in (10, 100, 1e4)
        ]
        print(f"{start} start, steps at condition numbers 10, 100, 10⁴:", *np.transpose(steps))


def coverage() -> None:
    options = f"{GEOMETRIC} grid.eta={50 / (9 * 44)} paths.rare=true paths.count=3000"
    found = xr.concat([run(f"{options} paths.seed={seed}") for seed in range(1, 101)], "seed")
    exact, lower, upper = geometric_exit(found), found.exit_rare_lower, found.exit_rare_upper
    print(f"Of 100 seeds, at {exact.values}:")
    for name, holds in {
        "the limits cover": (lower <= exact) & (exact <= upper),
        "they span less than a factor of 300": upper < 300 * lower,
        "the estimate is called reliable": found.exit_rare_reliable == 1,
    }.items():
        print(f"  {name} in {holds.sum('seed').values}")
    ratio = found.exit_rare / exact
    print(f"The median span is {(upper / lower).median('seed').values.round(1)}")
    print(f"The mean estimate over the truth is {ratio.mean('seed').values.round(2)}", end="")
    print(f" ± {(ratio.std('seed') / 10).values.round(2)}")


def precision() -> None:
    fixed = 9701  # The least count whose Clopper-Pearson limits are always that narrow.
    found = run("paths.count=1e5 paths.precision=0.01", LINEAR_SWEEP.read_text())
    settled = found.n_open == 0  # Open paths keep the limits apart at any count.
    half_width = float((found.exit_upper - found.exit_lower).where(settled).max()) / 2
    paths = float(found.n_paths.mean()) / fixed
    steps = float(found.n_steps.sum() / (found.n_steps / found.n_paths * fixed).sum())
    print(f"Half-width at most {half_width:.4f} for {paths:.1%} of the paths, {steps:.1%} of steps")
    print(f"That width leaves out {int((~settled).sum())} of {settled.size} cells with open paths")


def main() -> None:
    parts = {part.__name__: part for part in (exits, rates, stiffness, coverage, precision)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[2:] or parts:
        parts[name]()
        sys.stdout.flush()


if __name__ == "__main__":
    main()
