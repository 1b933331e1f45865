"""sgdphase explain: its numbers can be checked from its own output, and agree with a sweep's."""

import functools
import json

import numpy as np
import pytest

SWEEP = """
[grid]
eta = 1e-6
r = 0.5
N = 6
gamma = 1
depth = 3
[model]
width = 2
init = random
[data]
law = rademacher
dim = 2
spectrum = 1, 0.25
beta = 0.6, -0.3
[paths]
count = 0
"""
INPUTS = np.array([[1, 0.5], [1, -0.5], [-1, 0.5], [-1, -0.5]])


@pytest.fixture
def sweep(tmp_path):
    path = tmp_path / "cell.ini"
    path.write_text(SWEEP)
    return path


@pytest.fixture
def explain(sgdphase, sweep):
    def reject(word):
        raise ValueError(f"{word} is not JSON")

    def call(*options):
        output = sgdphase("explain", sweep, "--json", *options).stdout
        return json.loads(output, parse_constant=reject)

    return call


def ratios_by_definition(w, beta):
    def losses(v):
        layers = [v[8:].reshape(1, 2), v[4:8].reshape(2, 2), v[:4].reshape(2, 2)]
        return (INPUTS @ (functools.reduce(np.matmul, layers)[0] - beta)) ** 2

    def derivative(function, v):  # Exact, since the loss is quadratic in each weight.
        return np.array([(function(v + e) - function(v - e)) / 2 for e in np.eye(len(v))])

    f, each = losses(w).mean(), derivative(losses, w)
    covariance = np.cov(each, bias=True)
    hessian = derivative(lambda v: derivative(losses, v).mean(axis=1), w)
    return {
        "A_min": np.sum(each.mean(axis=1) ** 2) / f,
        "B_max": np.trace(covariance) / (4 * f),
        "G_max": np.trace(hessian @ covariance) / (2 * f),
    }


def test_attained_points_lie_in_the_ball_and_have_the_stated_values(explain):
    cell = explain()
    for name, side in [("A_min", "upper"), ("B_max", "lower"), ("G_max", "lower")]:
        w = np.array(cell[name]["attained_at"])
        assert np.linalg.norm(w - cell["w0"]) <= 0.5 * (1 + 1e-15)
        assert ratios_by_definition(w, cell["beta"])[name] == pytest.approx(cell[name][side], 1e-9)


def test_agrees_with_the_sweep(explain, run_sweep, sweep):
    units = ["--grid.eta_unit", "sharpness", "--grid.eta", 0.01]
    units += ["--grid.r_unit", "gamma", "--grid.gamma", 0.8]
    cell, result = explain(*units), run_sweep(sweep, *units)
    for name in ["A_min", "B_max", "G_max", "theta", "p", "eta_max"]:
        for side in ["lower", "upper", "paper"]:
            assert float(cell[name][side]) == result[f"{name}_{side}"].item()
    for name in ["eta_absolute", "r_absolute", "f0", "p_sharp"]:
        assert cell[name] == result[name].item()
    assert cell["theorem4"] == "holds"
    assert result.theorem4.item() == 1


def test_no_radius_of_a_sweep_beats_the_best(explain, run_sweep, sweep):
    best = explain()["best_radius"]
    least = run_sweep(sweep, "--grid.r", "log(0.01, 10, 120)").p_upper.min().item()
    assert best["p"] == pytest.approx(least, rel=2e-3)
    assert explain("--grid.r", best["r"])["p"]["upper"] == pytest.approx(best["p"], rel=1e-3)


def test_theorem5_gives_its_probability_and_the_proof_fails_for_a_smaller_n(explain):
    def bound(name, cell):
        return {"paper": cell["p"]["paper"], "proved": cell["p"]["upper"]}.get(
            name, cell["p_sharp"]
        )

    def proofs_eta(name, cell):
        low, high = ("paper", "paper") if name == "paper" else ("lower", "upper")
        return min(cell["A_min"][low] / (2 * cell["G_max"][high]), 1 / (4 * cell["B_max"][high]))

    theorem = explain("--delta", 0.05)["theorem5"]
    for name in ["paper", "proved", "sharp"]:
        n, eta = theorem[name]["N"], theorem[name]["eta0"]
        cell = explain("--grid.N", n, "--grid.eta", eta)
        assert bound(name, cell) <= 0.05
        assert eta == pytest.approx(proofs_eta(name, cell), rel=1e-3)
        smaller = ["--grid.N", 0.99 * n]
        eta = proofs_eta(name, explain(*smaller))
        assert bound(name, explain(*smaller, "--grid.eta", eta)) > 0.05
    assert theorem["sharp"]["N"] < theorem["proved"]["N"] < theorem["paper"]["N"]
    assert explain("--grid.eta", theorem["sharp"]["eta_at_given_N"])["p_sharp"] <= 0.05


def test_what_does_not_apply_is_null_and_infinity_is_spelled(explain):
    cell = explain("--data.law", "gaussian", "--grid.eta", 10, "--delta", 0.1)
    assert cell["A_min"]["paper"] is None
    assert cell["theorem5"]["paper"]["N"] is None
    assert cell["p"]["lower"] == "Infinity"
    assert cell["best_radius"] is None


def test_text_names_the_verdict_and_the_binding_condition(sgdphase, sweep):
    text = sgdphase("explain", sweep, "--delta", 0.05).stdout
    assert "Theorem 4 holds" in text
    assert "(5) binds" in text
    assert "Theorem 5" in text
    assert "No eta satisfies it" in sgdphase("explain", sweep, "--grid.r", 1e-3).stdout


def test_printed_bounds_are_rounded_outwards(explain, sgdphase, sweep):
    cell, lines = explain(), sgdphase("explain", sweep).stdout.splitlines()
    rows = {"A_min": "A_min", "B_max": "B_max", "G_max": "G_max"}
    rows |= {"theta": "(3)", "p": "(5)", "eta_max": "Largest eta"}
    for name, label in rows.items():
        line = next(line for line in lines if line.startswith(label))
        lower, upper = map(float, line[28:].split()[:2])
        assert lower <= cell[name]["lower"] <= lower * (1 + 1e-5)
        assert upper >= cell[name]["upper"] >= upper * (1 - 1e-5)


@pytest.mark.parametrize(
    ("option", "value"),
    [("--delta", "1"), ("--delta", "0"), ("--delta", "nan"), ("--grid.N", "1, 2")],
)
def test_refusals_name_the_option(sgdphase, sweep, option, value):
    process = sgdphase("explain", sweep, option, value, status=2)
    assert option in process.stderr
    assert not process.stdout
