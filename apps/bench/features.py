"""Time and memory of commands on hard inputs: python apps/bench/features.py PROGRAM [CASE...]."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from usage import call

SWEEP = "[grid]\neta = 0.1\neta_unit = sharpness\nr = 0.1\nN = 2\ngamma = 0.25\ndepth = 3\n"
THEORY = "run -o out.h5 --overwrite --paths.count=0"
PATHS = "run -o out.h5 --overwrite --paths.count=16"
RAW = "--data.law=file --data.file=raw.npy --data.target=9 --data.labels=fitted"
TANH = "--model.kind=tanh --model.init=lecun --grid.gamma=1 --grid.N=1"
RELU = "--model.kind=relu --model.init=he --grid.gamma=1 --grid.N=1"
FLOW = f"{PATHS} --grid.eta=0 --model.width=64"
CASES = {
    "start-up": THEORY,
    "depth-1000": f"{THEORY} --grid.depth=1000 --grid.r=0.001",
    "inputs-500": f"{THEORY} --data.dim=500 --data.decay=1 --model.init=gaussian",
    "columns-300": f"{THEORY} --data.samples=2000 --data.dim=300",
    "radii-1000": f"{THEORY} --grid.r=lin(0.001,0.2,1000) --data.decay=1 --model.init=random",
    "rows-200000": f"{THEORY} --data.samples=200000 --data.dim=60",
    "tanh-ball": f"{THEORY} {TANH} --data.samples=64 --data.dim=784",
    "tanh-explain": f"explain {TANH} --data.samples=200 --data.dim=784 --model.width=256",
    "tanh-flow": f"{FLOW} {TANH} --data.samples=1000 --data.dim=50 --paths.horizon=20",
    "relu-flow": f"{FLOW} {RELU} --data.samples=100 --data.dim=200",
    "tanh-trace": f"trace -o trace.h5 --overwrite {TANH} --data.samples=16 --data.dim=32"
    " --model.width=16 --paths.count=64",
    "raw-explain": f"explain {RAW}",
    "raw-plan": f"plan {RAW} --paths.count=16",
    "raw-run": f"{PATHS} {RAW}",
    "raw-run-random": f"{PATHS} {RAW} --model.init=random",
    "raw-trace": f"trace -o trace.h5 --overwrite {RAW} --paths.count=16",
    "rare-wide": f"{PATHS} --paths.rare=true --model.init=random --model.width=200"
    " --grid.gamma=0.01",
}


def write_raw_table() -> None:
    """20,000 rows of 8 skewed columns, with scales from 1 to 1,000 and means of 2 to 60 scales."""
    rng = np.random.default_rng(1)
    scales, means = np.geomspace(1, 1000, 8), np.array([35, -60, 3, 2, 4, 2, 2, 2])
    X = scales * (means + rng.exponential(size=(20_000, 8)) - 1)
    np.save("raw.npy", np.c_[X, X @ (rng.normal(size=8) / scales) + rng.normal(size=len(X))])


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(CASES):
        sys.exit(f"{__doc__}\nThe cases are {', '.join(CASES)}.")
    program = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("sweep.ini").write_text(SWEEP)
        write_raw_table()
        for name in sys.argv[2:] or CASES:
            command, *options = CASES[name].split()
            used = call(program, command, "sweep.ini", *options)
            print(f"{name:16}{used.seconds:7.2f} s{used.megabytes:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
