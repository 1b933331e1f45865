"""CPU seconds to read a million-row table, and to summarise, export and draw a million cells.

Usage: large_files.py SGDPHASE, with the package of apps/plot installed
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from usage import call

SWEEP = """
[grid]
eta = 1e-4
r = 0.25
N = 8
gamma = 0.25
depth = 3
[paths]
count = 256
stop_on_exit = true
"""
TABLE = ["--data.law=file", "--data.target=20", "--data.standardize=true"]
MILLION_CELLS = [
    "--grid.eta=log(1e-9, 0.1, 5000)",
    "--grid.r=lin(0.05, 0.5, 10)",
    "--grid.N=log(1, 100, 20)",
    "--paths.count=0",
]


def cpu_seconds(*command: str | Path, status: int = 0) -> float:
    return call(*command, status=status).seconds


def write_table(path: Path, digits: int) -> None:
    """A million rows, as a hundred copies of ten thousand: NumPy writes slower than we read."""
    rows = np.random.default_rng(1).normal(size=(10_000, 20))
    np.savetxt(path, rows, fmt=f"%.{digits}g", delimiter=",")
    path.write_bytes(100 * path.read_bytes())


def main(program: str) -> int:
    timings = []
    with tempfile.TemporaryDirectory() as scratch:
        sweep, table, result = (Path(scratch) / name for name in ("s.ini", "t.csv", "out.h5"))
        sweep.write_text(SWEEP)
        run: list[str | Path] = [program, "run", sweep, "-o", result, "--overwrite"]
        on_table = [*run, *TABLE, f"--data.file={table}"]
        for digits in (6, 17):
            write_table(table, digits)
            # Random labels are refused, just after the table is read, standardised and fitted.
            timings.append((f"load, {digits} digits", cpu_seconds(*on_table, status=2), 3.0))
        timings.append(("whole run", cpu_seconds(*on_table, "--data.labels=fitted"), np.inf))
        cpu_seconds(*run, *MILLION_CELLS)
        timings.append(("summary", cpu_seconds(program, "summary", result), 1.0))
        timings.append(("export", cpu_seconds(program, "export", result), 10.0))
        cpu_seconds(*run, *MILLION_CELLS[:-1], "--paths.count=1")
        for name in ("figure.png", "figure.pdf"):
            drawing = cpu_seconds(sys.executable, "-m", "sgdphase", result, f"-o{scratch}/{name}")
            timings.append((name, drawing, 5.0))
    for name, seconds, target in timings:
        print(f"{name:16}{seconds:6.2f} s" + (f"  (target {target:g})" if target < np.inf else ""))
    return int(any(seconds > target for _, seconds, target in timings))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
