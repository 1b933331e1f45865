"""Gradient flow, gradient descent, the SDE and SGD on a table, sharing no code with the program."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.integrate import LSODA
from scipy.optimize import brentq

TOLERANCE = 1e-12
CONVERGED, STOPPED, AT_HORIZON, OUT_OF_STEPS = range(4)


@dataclass
class End:
    """Where a path without noise converged."""

    farthest: float
    time: float
    w: np.ndarray


@dataclass
class Model:
    kind: str  # linear, tanh, relu, or user for the example in jobs/phase_retrieval.
    X: np.ndarray
    y: np.ndarray
    width: int
    depth: int
    w0: np.ndarray

    def loss_and_gradient(self, w):
        n, d = self.X.shape
        if self.kind == "user":
            amplitude = self.X @ w
            e = amplitude**2 - self.y
            return e @ e / n, 4 * (e * amplitude) @ self.X / n
        layers, units = [], [self.X]
        for rows in [self.width] * (self.depth - 1) + [1]:
            layers.append(w[: rows * d].reshape(rows, d))
            w, d, z = w[rows * d :], rows, units[-1] @ layers[-1].T
            units.append(np.tanh(z) if self.kind == "tanh" else z * self.slope(z))
        e = z[:, 0] - self.y
        parts, back = [], 2 * e[:, None] / n
        for W, unit in zip(layers[::-1], units[-2::-1], strict=True):
            parts.append((back.T @ unit).ravel())
            back = back @ W * self.slope(unit)
        return e @ e / n, np.concatenate(parts[::-1])

    def slope(self, unit):
        return 1 - unit**2 if self.kind == "tanh" else unit > 0 if self.kind == "relu" else 1

    def loss(self, w):
        return self.loss_and_gradient(w)[0]

    def gradient(self, w):
        return self.loss_and_gradient(w)[1]

    def sharpness(self, w):
        h = 1e-6 * (np.linalg.norm(w) or 1)
        H = np.array([self.gradient(w + v) - self.gradient(w - v) for v in h * np.eye(len(w))])
        return np.linalg.eigvalsh(H + H.T)[-1] / (4 * h)

    def flow(self, rtol):
        """The End of gradient flow, or None if it takes too long."""
        target, farthest = TOLERANCE * self.loss(self.w0), 0.0
        atol = 1e-3 * rtol * np.abs(self.w0[self.w0 != 0]).min(initial=1)
        solver = LSODA(
            lambda t, w: -self.gradient(w), 0, self.w0, 1e18, rtol=rtol, atol=atol, first_step=1e-12
        )
        while self.loss(solver.y) > target:
            if solver.status != "running" or solver.nfev > 6000:
                return None
            farthest = max(farthest, np.linalg.norm(solver.y - self.w0))
            solver.step()
        path = solver.dense_output()
        t = brentq(lambda t: self.loss(path(t)) - target, solver.t_old, solver.t)
        return End(max(farthest, np.linalg.norm(path(t) - self.w0)), t, path(t))

    def descent(self, eta, momentum):
        """The End of gradient descent, or None if it takes too long."""
        w, move, farthest, f0 = self.w0, 0, 0.0, self.loss(self.w0)
        for step in range(3000):
            f, g = self.loss_and_gradient(w)
            if f <= TOLERANCE * f0:
                return End(farthest, step * eta, w)
            if f > 1e6 * f0:
                break
            move = momentum * move - eta * g
            w = w + move
            farthest = max(farthest, np.linalg.norm(w - self.w0))
        return None


@dataclass
class Training:
    dynamics: str
    eta: float
    stop_radius: float
    batch: int = 1
    momentum: float = 0
    noise: float = 0
    horizon: float = np.inf
    share: float = 0.01  # The SDE's step, over the fastest time scale.


def paths(program: Path, model: Model, run: Training, count: int, seed: int) -> np.recarray:
    """The ends of `count` paths, from the built reference_paths.cpp."""
    words = [model.kind, run.dynamics, *model.X.shape, model.width, model.depth, len(model.w0)]
    words += [run.batch, run.eta, run.momentum, run.noise, min(run.horizon, 1e300), TOLERANCE]
    words += [run.stop_radius, 1e5, run.share, count, seed, *model.X.flat, *model.y, *model.w0]
    text = " ".join(map(str, words)).encode()
    ends = subprocess.run([program], input=text, capture_output=True, check=True).stdout
    return np.rec.fromarrays(
        np.frombuffer(ends).reshape(-1, 5).T, names="outcome,farthest,time,loss,steps"
    )
