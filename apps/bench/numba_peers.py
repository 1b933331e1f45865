"""What a careful researcher would script with Numba. Compilation is never timed."""

import itertools
import time

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Sizes = NDArray[np.int64]


@numba.njit(fastmath=True)
def tanh_sgd(
    X: Array,
    y: Array,
    A0: Array,
    B0: Array,
    c0: Array,
    paths: int,
    steps: int,
    rng: np.random.Generator,
) -> float:
    """SGD on c · tanh(B tanh(A x)), with the running distance, and the loss every four epochs."""
    n, d = X.shape
    q, eta, total = len(c0), 0.01, 0.0
    h1, h2, back = np.zeros(q), np.zeros(q), np.zeros(q)
    for _ in range(paths):
        A, B, c, farthest = A0.copy(), B0.copy(), c0.copy(), 0.0
        for step in range(1, steps + 1):
            i = rng.integers(0, n)
            x, out, now = X[i], 0.0, 0.0
            for a in range(q):
                z = 0.0
                for j in range(d):
                    z += A[a, j] * x[j]
                h1[a] = np.tanh(z)
            for a in range(q):
                z = 0.0
                for j in range(q):
                    z += B[a, j] * h1[j]
                h2[a] = np.tanh(z)
                out += c[a] * h2[a]
            e = 2 * eta * (out - y[i])
            back[:] = 0
            for a in range(q):
                g = e * c[a] * (1 - h2[a] ** 2)
                c[a] -= e * h2[a]
                now += (c[a] - c0[a]) ** 2
                for j in range(q):
                    back[j] += g * B[a, j]
                    B[a, j] -= g * h1[j]
                    now += (B[a, j] - B0[a, j]) ** 2
            for a in range(q):
                g = back[a] * (1 - h1[a] ** 2)
                for j in range(d):
                    A[a, j] -= g * x[j]
                    now += (A[a, j] - A0[a, j]) ** 2
            farthest = max(farthest, now)
            if step % (4 * n) == 0 or step == steps:
                total += ((np.tanh(np.tanh(X @ A.T) @ B.T) @ c - y) ** 2).mean()
        total += farthest
    return total


@numba.njit(fastmath=True)
def phase_retrieval_sgd(
    X: Array, y: Array, w0: Array, paths: int, steps: int, rng: np.random.Generator
) -> float:
    """The same for the loss ((x · w)² − y)² of jobs/phase_retrieval."""
    n, d = X.shape
    eta, total = 0.001, 0.0
    for _ in range(paths):
        w, farthest = w0.copy(), 0.0
        for step in range(1, steps + 1):
            i = rng.integers(0, n)
            amplitude, now = 0.0, 0.0
            for j in range(d):
                amplitude += X[i, j] * w[j]
            slope = 4 * eta * (amplitude**2 - y[i]) * amplitude
            for j in range(d):
                w[j] -= slope * X[i, j]
                now += (w[j] - w0[j]) ** 2
            farthest = max(farthest, now)
            if step % (4 * n) == 0 or step == steps:
                total += (((X @ w) ** 2 - y) ** 2).mean()
        total += farthest
    return total


@numba.njit(fastmath=True)
def linear_sde(
    w0: Array, rows: Sizes, columns: Sizes, eta: float, paths: int, rng: np.random.Generator
) -> Array:
    """Each path's greatest distance from w0, until it converges or passes 0.5.

    The inputs are uniform on the unit sphere, and the noise has its rank-d form. Euler's steps are
    scaled to the local rates, for an error near 0.005 in an exit probability, and the distance is
    a Brownian bridge between them.
    """
    depth, d = len(rows), columns[0]
    room, kappa = max(rows.max(), d), d / (d + 2)
    first = np.zeros(depth + 1, np.int64)
    first[1:] = np.cumsum(rows * columns)
    u, v, next_v = np.zeros((depth + 1, room)), np.zeros(room), np.zeros(room)
    z, alpha, target = np.zeros(d), np.zeros(d), np.full(d, d**-0.5)
    distances = np.zeros(paths)
    for path in range(paths):
        w, farthest, was = w0.copy(), 0.0, 0.0
        for _ in range(10**6):
            u[depth, 0] = 1
            for k in range(depth - 1, -1, -1):
                size, below = columns[k], u[k]
                below[:] = 0
                for i in range(rows[k]):
                    row, factor = w[first[k] + i * size : first[k] + (i + 1) * size], u[k + 1, i]
                    for j in range(size):
                        below[j] += factor * row[j]
            f, alpha_z, theta, beta_squared, gain = 0.0, 0.0, 0.0, 0.0, 0.0
            for j in range(d):
                alpha[j], z[j] = u[0, j] - target[j], rng.standard_normal()
                f += alpha[j] ** 2
                alpha_z += alpha[j] * z[j]
                beta_squared += u[0, j] ** 2
            if f < 1e-12 or f > 1e12:
                break
            for i in range(rows[0]):
                theta += u[1, i] ** 2
            for k in range(1, depth):
                squared_norm = 0.0
                for i in range(first[k], first[k + 1]):
                    squared_norm += w[i] ** 2
                gain += 1 / squared_norm
            top = theta + (beta_squared + f) * gain
            h = 0.0125 / (2 * top / d + 4 * eta * top * top * (kappa * (d + 2) - 1) / d**2)
            s = 2 * np.sqrt(eta * h) / d
            across = s * np.sqrt(kappa * f)
            along = s * (np.sqrt(3 * kappa - 1) - np.sqrt(kappa)) * alpha_z / np.sqrt(f) - 2 * h / d
            for j in range(d):
                v[j] = across * z[j] + along * alpha[j]
            variance = s * s * (theta + beta_squared * gain) * (2 * kappa - 0.5) * f
            now = 0.0
            for k in range(depth):
                size = columns[k]
                for i in range(rows[k]):
                    at, factor, total = first[k] + i * size, u[k + 1, i], 0.0
                    row, row0 = w[at : at + size], w0[at : at + size]
                    for j in range(size):
                        total += row[j] * v[j]
                        moved = row[j] + factor * v[j]
                        row[j] = moved
                        now += (moved - row0[j]) ** 2
                    next_v[i] = total
                v, next_v = next_v, v
            now = np.sqrt(now)
            if max(now, was) + 4 * np.sqrt(variance) > farthest:
                rise = np.sqrt((now - was) ** 2 + 2 * variance * rng.standard_exponential())
                farthest = max(farthest, (now + was + rise) / 2)
            was = now
            if farthest > 0.5:
                break
        distances[path] = farthest
    return distances


def linear_paths_per_second(width: int, init: str) -> float:
    """Over the grid of linear_sweep.ini with γ = 2/width, one ensemble serving all radii."""
    rng, d, spread = np.random.default_rng(0), 4, {"constant": 1, "random": 2}[init]

    def ensemble(eta: float, N: float, depth: int, paths: int) -> None:
        hidden = 2 / width * rng.uniform(1, spread, (depth - 2) * width**2)
        w0 = np.concatenate([np.zeros(width * d), hidden, N * rng.uniform(1, spread, width)])
        widths = [width] * (depth - 1)
        linear_sde(w0, np.array([*widths, 1]), np.array([d, *widths]), eta, paths, rng)

    ensemble(1e-3, 2, 2, 1)
    grid = list(itertools.product(np.geomspace(1e-5, 1e-2, 7), (2, 4, 8, 16), (2, 3, 5)))
    paths, began = 256 // width, time.process_time()
    for eta, N, depth in grid:
        ensemble(eta, N, depth, paths)
    return len(grid) * paths / (time.process_time() - began)
