"""A random small problem, which the program may be given in other units than the reference."""

import itertools
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr
from reference import Model, Training

STARTS = ["constant", "random", "gaussian", "gaussian", "lecun", "he", "orthogonal"]


@dataclass
class Programs:
    sgdphase: Path
    reference: Path
    user_model: Path | None = None


@dataclass
class Units:
    """Factors that map a problem's paths onto themselves, if its prediction is homogeneous."""

    inputs: float = 1
    weights: float = 1
    labels: float = 1

    @property
    def time(self):
        return (self.weights / self.labels) ** 2


class Problem:
    """`run` takes and returns numbers in the reference's units."""

    def __init__(self, programs, folder, rng, kind, *, rescaled, condition, fits=True):
        self.programs, self.folder, self.rng = programs, folder, rng
        d, width = int(rng.integers(1, 5)), int(rng.integers(1, 5))
        depth = int(rng.integers(1 if kind == "linear" else 2, 6))
        self.scales = 10 ** rng.uniform(-2, 1), 10 ** rng.uniform(-1.3, 0.4)
        self.keys = {"model.kind": kind, "model.width": width, "grid.depth": depth}
        self.keys["model.init"] = rng.choice(STARTS[2:] if kind == "relu" else STARTS)
        if kind == "user":
            self.keys = {"model.kind": programs.user_model}
        elif depth == 1:
            del self.keys["model.width"]
        self.root = np.geomspace(1, condition ** (-rng.random() / 2), d)
        self.beta = rng.normal(size=d)
        # The law of random signs is a table too.
        self.built_in = kind == "linear" and fits and d > 1 and rng.random() < 0.3
        rows = rng.integers(2, d + 2 if kind == "tanh" and fits else 8)
        signs = np.array(list(itertools.product([-1, 1], repeat=d)))
        X = self.root * (signs if self.built_in else rng.standard_t(5, (rows, d)))
        y = {"tanh": np.tanh, "user": np.square}.get(kind, np.positive)(X @ self.beta)
        if not fits:
            y = y + 0.3 * rng.normal(size=rows)
            self.keys |= {"data.labels": "raw"} if kind == "linear" else {}
        self.model = Model(kind, X, y, width, depth, np.empty(0))
        self.units = Units()
        self.write({"grid.eta": 0, "grid.r": 1, "paths.count": 0})
        self.model.w0 = np.array(json.loads(self.call("explain", "--json"))["w0"])
        if rescaled:
            inputs, labels = 10 ** rng.uniform(-12, 12), 10 ** rng.uniform(-24, 24)
            degrees = (2, 2) if kind == "user" else (1, depth)
            self.units = Units(inputs, (labels / inputs ** degrees[0]) ** (1 / degrees[1]), labels)

    def write(self, keys):
        units = self.units
        keys = self.keys | keys
        keys["grid.N"], keys["grid.gamma"] = (units.weights * scale for scale in self.scales)
        if self.built_in:
            keys |= {"data.law": "rademacher", "data.dim": len(self.root)}
            keys["data.spectrum"] = (units.inputs * self.root) ** 2
            keys["data.beta"] = units.labels / units.inputs * self.beta
        else:
            table = np.c_[units.inputs * self.model.X, units.labels * self.model.y]
            np.save(self.folder / "table.npy", table)
            keys |= {"data.law": "file", "data.file": "table.npy", "data.target": table.shape[1]}
        lines = []
        for section, names in itertools.groupby(sorted(keys), lambda name: name.split(".")[0]):
            lines.append(f"[{section}]")
            for name in names:
                lines.append(f"{name.split('.')[1]} = {', '.join(map(str, np.ravel(keys[name])))}")
        (self.folder / "sweep.ini").write_text("\n".join(lines) + "\n")

    def call(self, command, *options):
        words = [self.programs.sgdphase, command, "sweep.ini", *options]
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, timeout=120)
        if done.returncode != 0:
            raise subprocess.SubprocessError(done.stderr)
        return done.stdout

    def run(self, training: Training, radii, count):
        units = self.units
        keys = {
            "grid.eta": units.time * training.eta,
            "grid.r": units.weights * np.array([*radii, training.stop_radius]),
            "paths.count": count,
            "paths.dynamics": training.dynamics,
            "paths.batch": training.batch or "full",
            "paths.momentum": training.momentum,
            "paths.stop_on_exit": "true",
            "paths.measure": "true",
        }
        if training.horizon < np.inf:
            in_steps = training.dynamics == "sgd"
            keys["data.noise"] = units.labels * training.noise
            keys["paths.horizon_unit"] = "steps" if in_steps else "time"
            keys["paths.horizon"] = (
                round(training.horizon / training.eta)
                if in_steps
                else units.time * training.horizon
            )
        self.write(keys)
        self.call("run", "-o", "result.h5", "--overwrite")
        result = xr.load_dataset(self.folder / "result.h5").squeeze()
        factors = {"convergence_time": units.time, "final_loss": units.labels**2}
        factors |= dict.fromkeys(("decay_rate", "final_sharpness"), 1 / units.time)
        return {
            name: values.values / next((f for key, f in factors.items() if name.startswith(key)), 1)
            for name, values in result.items()
        }
