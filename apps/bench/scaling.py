"""Measures how sweeps scale: python apps/bench/scaling.py BUILD [PART...].

The parts are speed-up, projection and million, which takes half an hour.
BUILD is a build folder with SGDPHASE_TESTS=ON. The machine needs two idle cores.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

MILLION = Path(__file__).with_name("million_cells.ini")
COARSE = ["--grid.eta=log(1e-5,1e-2,7)", "--grid.N=2,4,8,16"]
SHAPES = {
    "252 cells": [*COARSE, "--paths.count=12000"],
    "one cell": [
        "--grid.eta=1e-3",
        "--grid.r=0.5",
        "--grid.N=2",
        "--grid.depth=3",
        "--paths.count=5e6",
    ],
}


@dataclass
class Run:
    seconds: float
    processor_seconds: float
    megabytes: float  # Of the largest rank.
    computing_percent: float


def run(build: Path, ranks: int, options: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        launcher = ["mpirun", "-n", str(ranks), f"{build}/bin/sgdphase"]
        start = time.monotonic()
        process = subprocess.Popen(
            [*launcher, "run", MILLION, "-o", f"{folder}/out.h5", *options], stderr=log
        )
        usage = os.wait4(process.pid, 0)[2]
        seconds = time.monotonic() - start
        log.seek(0)
        messages = log.read()
    if not (computing := re.search(r"([\d.]+)% of it computing", messages)):
        sys.exit(messages)
    return Run(
        seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, float(computing[1])
    )


def predicted_seconds(build: Path) -> float:
    plan = subprocess.check_output([f"{build}/bin/sgdphase", "plan", MILLION, "--json"])
    return float(json.loads(plan)["core_seconds"])


def speed_up(build: Path) -> None:
    for name, options in SHAPES.items():
        one, two = (run(build, ranks, options).seconds for ranks in (1, 2))
        print(f"{name}: {one:.1f} s on 1 rank, {two:.1f} s on 2, {one / two:.2f} times as fast")


def million(build: Path) -> None:
    result = run(build, 2, [])
    print(
        f"A million cells: {result.seconds:.0f} s on 2 ranks, {result.megabytes:.0f} MB a rank, "
        f"{100 - result.computing_percent:.1f}% in start-up, dispatch and writing; plan predicted "
        f"{predicted_seconds(build) / result.processor_seconds:.2f} times the processor time"
    )


def projection(build: Path) -> None:
    subprocess.run(["mpirun", "-n", "2", f"{build}/bin/bench_projection", MILLION], check=True)


def main() -> None:
    parts = {"speed-up": speed_up, "projection": projection, "million": million}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
