"""Compares the program, at default settings, with an independent reference on random problems.

Each part returns its faults, or None for a problem that the reference cannot afford, which is then
replaced. A seed fixes the problem. The files of a problem that fails are kept.
"""

import argparse
import dataclasses
import itertools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import reference
from random_problem import Problem, Programs
from reference import Training

QUANTILES = {"q10": 0.1, "median": 0.5, "q90": 0.9}
QUANTILE_ACCURACY = 0.02
RATE_ACCURACY = 0.01
EXIT_ACCURACY = 0.005  # In the probability, or relative in the radius.
DEVIATIONS = 4.5


def differs(name, found, expected, accuracy):
    if abs(found / expected - 1) <= accuracy:
        return []
    return [f"{name} is {found:.5g}, and {expected:.5g} in the reference"]


def compare_end(problem, training, end, radius_accuracy):
    """For dynamics without noise."""
    radii = [(1 - radius_accuracy) * end.farthest, (1 + radius_accuracy) * end.farthest]
    found = problem.run(training, radii, 1)
    if found["n_converged"] != 1:
        return [f"not converged; the reference converges at t = {end.time:.4g}"]
    sharpness = problem.model.sharpness(end.w)
    faults = differs("time", found["convergence_time_median"], end.time, RATE_ACCURACY)
    faults += differs("sharpness", found["final_sharpness_median"], sharpness, QUANTILE_ACCURACY)
    if list(found["exit_probability"]) != [1, 0, 0]:
        faults.append(f"the farthest distance is not {end.farthest:.5g}")
    return faults


def flow(problem, _paths):
    model = problem.model
    if not (rough := model.flow(1e-7)) or not (end := model.flow(1e-10)):
        return None
    agree = np.allclose([rough.farthest, rough.time], [end.farthest, end.time], 1e-3, 0)
    if not agree or end.time * model.sharpness(end.w) > 1e9:
        return None
    return compare_end(problem, Training("sde", 0, 4 * end.farthest), end, 2 * EXIT_ACCURACY)


def descent(problem, _paths):
    model, rng = problem.model, problem.rng
    if not (flow_end := model.flow(1e-7)):
        return None
    eta = rng.uniform(0.1, 1.5) / max(map(model.sharpness, (model.w0, flow_end.w)))
    momentum = rng.choice([0, 0.3, 0.6])
    end, nearby = (model.descent(eta * factor, momentum) for factor in (1, 1 + 1e-9))
    if not end or not nearby or not np.allclose(end.w, nearby.w, 1e-6):  # Or it is chaotic.
        return None
    return compare_end(problem, Training("sgd", eta, 4 * end.farthest, 0, momentum), end, 1e-5)


def share_fault(name, share, counts, at_least, at_most, allowance):
    """A share of the program's paths must lie between two shares of the reference's."""
    middle = np.clip((at_least + at_most + 2 * share) / 4, 0.01, 0.99)
    slack = allowance + DEVIATIONS * np.sqrt(middle * (1 - middle) * sum(1 / n for n in counts))
    if at_least - slack <= share <= at_most + slack:
        return []
    return [f"{name} is {share:.4f}, and {at_least:.4f} to {at_most:.4f} in the reference"]


def compare_quantiles(found, measure, values, counts, error, allowance):
    faults, error = [], QUANTILE_ACCURACY + error
    for name, share in QUANTILES.items():
        value = found[f"{measure}_{name}"]
        below = ((values <= value * (1 + sign * error)).mean() for sign in (-1, 1))
        name = f"the share below {measure}_{name} = {value:.4g}"
        faults += share_fault(name, share, counts, *below, allowance)
    return faults


def step_matters(problem, training, ends, radii):
    """Whether the reference's exits change at a quarter of its step."""
    finer = dataclasses.replace(training, share=training.share / 4)
    fine = reference.paths(problem.programs.reference, problem.model, finer, len(ends), seed=3)
    shares = np.array([[(each.farthest > r).mean() for r in radii] for each in (ends, fine)])
    deviation = np.sqrt((shares * (1 - shares)).sum(axis=0) / len(ends))
    return (abs(shares[0] - shares[1]) > 2 * deviation).any()


def compare_paths(problem, training, paths):
    model, program = problem.model, problem.programs.reference
    pilot = reference.paths(program, model, training, 24, seed=1)
    work = pilot.steps.mean() * len(model.y) * (20 + len(model.w0))
    count = min(paths, int(2e5 * paths / work))
    settled = pilot.farthest[pilot.outcome != reference.STOPPED]
    if (pilot.outcome == reference.OUT_OF_STEPS).any() or len(settled) < 16 or count < paths / 4:
        return None
    if settled.std() < 0.02 * settled.mean():
        return None
    ends = reference.paths(program, model, training, count, seed=2)
    farthest = np.where(ends.outcome == reference.STOPPED, np.inf, ends.farthest)
    radii = np.quantile(farthest[np.isfinite(farthest)], [0.5, 0.9])
    if radii[1] < 1.001 * radii[0]:
        return None
    # The reference's steps overshoot a kink, by the root of their length.
    kinks = model.kind == "relu" and training.dynamics == "sde"
    if kinks and step_matters(problem, training, ends, radii):
        return None

    found, faults = problem.run(training, radii, paths), []
    exact = training.dynamics == "sgd"
    error = 1e-9 if exact else EXIT_ACCURACY
    allowance = error + (ends.outcome == reference.OUT_OF_STEPS).mean()
    for k, r in enumerate(radii):
        exits = [(farthest > r * (1 + sign * error)).mean() for sign in (1, -1)]
        seen, unknown = found["n_exited"][k], found["n_open"][k]
        for name, some in (("exits", seen), ("exits and open paths", seen + unknown)):
            name = f"at r = {r:.5g}, the share of {name}"
            faults += share_fault(name, some / paths, (count, paths), *exits, allowance)

    rate_error = 0 if exact else RATE_ACCURACY
    converged = ends.outcome == reference.CONVERGED
    if training.horizon == np.inf:
        measure, values = "convergence_time", ends.time[converged]
    elif converged.any():  # The last loss of those depends on the step.
        return faults
    else:
        measure, values = "final_loss", ends.loss[ends.outcome == reference.AT_HORIZON]
        f0 = model.loss(model.w0) + training.noise**2
        rate_error *= 1 + abs(np.log(np.quantile(values, 0.1) / f0))
    counts = len(values), paths * len(values) / count
    return faults + compare_quantiles(found, measure, values, counts, rate_error, allowance)


def converging(problem, paths, dynamics, longest, boldest):
    model, rng = problem.model, problem.rng
    if not (end := model.flow(1e-7)) or end.time * (sharpness := model.sharpness(end.w)) > longest:
        return None
    batch = int(rng.choice([1, 1, 2, 5]))
    momentum = rng.choice([0, 0, 0.5, 0.9]) if dynamics == "sgd" else 0
    eta = boldest * 10 ** -rng.random() * (1 - momentum) * np.sqrt(batch) / sharpness
    return compare_paths(problem, Training(dynamics, eta, 4 * end.farthest, batch, momentum), paths)


def sde(problem, paths):
    return converging(problem, paths, "sde", longest=600, boldest=2.5)


def sgd(problem, paths):
    return converging(problem, paths, "sgd", longest=2000, boldest=0.6)


def until_horizon(problem, paths, dynamics):
    model, rng = problem.model, problem.rng
    size = np.linalg.norm(model.w0) + np.linalg.norm(problem.beta)
    if not model.gradient(model.w0).any():
        return None
    rate = max(model.sharpness(model.w0), model.loss(model.w0) / size**2)
    momentum = rng.choice([0, 0.5, 0.9]) if dynamics == "sgd" else 0
    eta = 10 ** rng.uniform(-2, -0.5) * (1 - momentum) / rate
    noise = 0 if model.kind == "user" else rng.choice([0, 0.3]) * model.y.std()
    horizon = eta * rng.integers(20, 300)
    batch = int(rng.choice([1, 3]))
    training = Training(dynamics, eta, 10 * size, batch, momentum, noise, horizon)
    return compare_paths(problem, training, paths)


def sde_horizon(problem, paths):
    return until_horizon(problem, paths, "sde")


def sgd_horizon(problem, paths):
    return until_horizon(problem, paths, "sgd")


PARTS = {part.__name__: part for part in (flow, descent, sde, sgd, sde_horizon, sgd_horizon)}


def variants(part):
    """Each kind of model, and whether it is rescaled. tanh has no symmetry of scale."""
    kinds = ["linear", "user"] + ["relu"] * part.endswith("horizon")
    return [("tanh", False), *itertools.product(kinds, (False, True))]


def faults_of(programs, part, kind, rescaled, seed, paths):
    for attempt in range(200):
        folder = Path(tempfile.mkdtemp(prefix=f"audit-{part}-{seed}-"))
        rng = np.random.default_rng([seed, attempt, *f"{part} {kind} {rescaled}".encode()])
        fits = not part.endswith("horizon") or rng.random() < 0.3
        condition = 1e5 if part == "flow" else 100
        try:
            problem = Problem(
                programs, folder, rng, kind, rescaled=rescaled, condition=condition, fits=fits
            )
            faults = PARTS[part](problem, paths)
        except subprocess.SubprocessError as error:
            faults = [str(error)]
        if faults:
            return [f"{folder}/sweep.ini", *faults]
        shutil.rmtree(folder)
        if faults is not None:
            return []
    return ["the reference could afford none of the problems"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder, with the tests")
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int, help="problems")
    parser.add_argument("--paths", type=int, default=10_000)
    parser.add_argument("--user-model", type=Path, help="the built jobs/phase_retrieval")
    given = parser.parse_args()
    folder, user_model = given.build.resolve() / "bin", given.user_model
    programs = Programs(
        folder / "sgdphase", folder / "reference_paths", user_model and user_model.resolve()
    )
    choices = [choice for choice in variants(given.part) if user_model or choice[0] != "user"]
    failed = 0
    for seed in range(given.first_seed, given.first_seed + given.count):
        kind, rescaled = choices[seed % len(choices)]
        if faults := faults_of(programs, given.part, kind, rescaled, seed, given.paths):
            failed += 1
            print(f"seed {seed}, {'rescaled ' * rescaled}{kind}:", "; ".join(faults), flush=True)
    print(f"{given.part}: {given.count - failed} passed, {failed} failed")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main())
