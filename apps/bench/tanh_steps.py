"""Euler steps of the tanh network's SDE per CPU second: sgdphase beside Numba, on one core.

Usage: tanh_steps.py SGDPHASE

Each side's figure is its best of three. Numba does less work: its step is fixed, so it needs no
local rates; it does not look for exits between steps; and it folds drift and noise into one
weighted backward pass a sample.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# Samples, inputs, width and depth.
SHAPES = [(4, 6, 4, 2), (8, 8, 4, 3), (16, 16, 16, 4), (200, 11, 8, 3), (16, 32, 64, 3)]
ETA = 1e-4  # So small that the paths are about equally long, and no SIMD lane waits for another.


@numba.njit(fastmath=True)  # type: ignore[misc, untyped-decorator, unused-ignore]
def euler_path(
    w0: Array, X: Array, y: Array, q: int, depth: int, steps: int, rng: np.random.Generator
) -> float:
    """The farthest squared distance from w0 on one path."""
    n, d = X.shape
    dt = 1e-3
    w, move = w0.copy(), np.zeros_like(w0)
    h, u, below, z = np.zeros((depth, max(q, d))), np.zeros(q), np.zeros(max(q, d)), np.zeros(n)
    last = len(w) - q
    farthest = 0.0
    for _ in range(steps):
        for i in range(n):
            z[i] = rng.standard_normal()
        mean = z.mean()
        for i in range(n):
            for j in range(d):
                h[0, j] = X[i, j]
            at = 0
            for layer in range(depth - 1):
                size, source = d if layer == 0 else q, h[layer]
                for k in range(q):
                    row, total = w[at : at + size], 0.0
                    for j in range(size):
                        total += row[j] * source[j]
                    h[layer + 1, k] = np.tanh(total)
                    at += size
            top, residual = h[depth - 1], -y[i]
            for k in range(q):
                residual += w[last + k] * top[k]
            weight = 2 * residual * (np.sqrt(ETA * dt / n) * (z[i] - mean) - dt / n)
            for k in range(q):
                move[last + k] += weight * top[k]
                u[k] = weight * w[last + k] * (1 - top[k] ** 2)
            for layer in range(depth - 2, -1, -1):
                size, source = d if layer == 0 else q, h[layer]
                at -= q * size
                below[:size] = 0.0
                for k in range(q):
                    start, factor = at + k * size, u[k]
                    row, change = w[start : start + size], move[start : start + size]
                    for j in range(size):
                        change[j] += factor * source[j]
                    if layer > 0:
                        for j in range(size):
                            below[j] += factor * row[j]
                if layer > 0:
                    for k in range(q):
                        u[k] = below[k] * (1 - source[k] ** 2)
        squared = 0.0
        for k in range(len(w)):
            w[k] += move[k]
            move[k] = 0.0
            squared += (w[k] - w0[k]) ** 2
        farthest = max(farthest, squared)
    return farthest


def numba_rate(w0: Array, X: Array, y: Array, q: int, depth: int) -> float:
    rng = np.random.default_rng(0)
    steps = int(1e8 / (len(X) * (len(w0) + 20 * q * depth)))
    seconds = []
    for _ in range(4):  # The first run compiles.
        start = time.process_time()
        assert np.isfinite(euler_path(w0, X, y, q, depth, steps, rng))
        seconds.append(time.process_time() - start)
    return steps / min(seconds)


def our_rate(program: str, folder: Path, q: int, depth: int) -> float:
    """A run without paths is subtracted, so that starting up and the theory cancel."""
    sweep, result = folder / "sweep.ini", folder / "result.h5"
    sweep.write_text(
        f"[grid]\neta = {ETA}\nr = 1\nN = 1\ngamma = 1\ndepth = {depth}\n"
        f"[model]\nkind = tanh\nwidth = {q}\ninit = file\nweights = w0.txt\n"
        "[data]\nlaw = file\nfile = table.csv\ntarget = y\n"
        "[paths]\nscheme = euler\ntolerance = 0.5\nstop_on_exit = true\n"
    )

    def run(paths: int) -> tuple[int, float]:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        words = ["run", str(sweep), "-o", str(result), "--overwrite", f"--paths.count={paths}"]
        subprocess.run([program, *words], check=True, stderr=subprocess.DEVNULL)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        with h5py.File(result) as file:
            return max(0, int(file["n_steps"][...].sum())), seconds

    _, overhead = run(0)
    paths = 16
    while (first := run(paths))[1] - overhead < 1:
        paths *= 2
    steps, seconds = min(first, run(paths), run(paths))
    return steps / (seconds - overhead)


def main(program: str) -> None:
    print("samples  inputs  width  depth    sgdphase       Numba  ratio")
    for n, d, q, depth in SHAPES:
        rng = np.random.default_rng(1)
        X = rng.normal(size=(n, d))
        y = np.tanh(X @ rng.normal(size=d))
        layers = [(q, d), *[(q, q)] * (depth - 2), (1, q)]
        w0 = np.concatenate([rng.normal(size=rows * size) / size**0.5 for rows, size in layers])
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            header = ",".join([*(f"x{k}" for k in range(d)), "y"])
            np.savetxt(folder / "table.csv", np.c_[X, y], delimiter=",", header=header, comments="")
            np.savetxt(folder / "w0.txt", w0)
            ours = our_rate(program, folder, q, depth)
        theirs = numba_rate(w0, X, y, q, depth)
        print(f"{n:7} {d:7} {q:6} {depth:6} {ours:11.3g} {theirs:11.3g} {ours / theirs:6.1f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
