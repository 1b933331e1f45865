"""Sweep files and tables, through the program and as the manual describes them."""

import re

import numpy as np
import pytest

ONE_CELL = "[grid]\neta = 0.01\nr = 0.5\nN = 3\ngamma = 0.5\ndepth = 2\n"


def fenced(page, language):
    return re.search(rf"```{language}.*?\n(.*?)```", page.read_text(), re.DOTALL)[1]


def test_the_manual_and_the_help_list_the_same_keys_and_defaults(sgdphase, root):
    page = (root / "docs/sweep-file.md").read_text()
    documented = re.findall(r"^\| `(\w+\.\w+)` \| (?:`(\S+)`|[a-z4].*?) \|", page, re.MULTILINE)
    help_text = sgdphase("--help").stdout
    listed = re.findall(r"^\| `((?:model|data|paths)\.\w+)` \|[^|]*\| • \|", page, re.MULTILINE)
    entries = [" ".join(entry.split()) for entry in help_text.split("\n  --")]
    assert listed == [entry.split()[0] for entry in entries if entry.endswith("May be a list.")]
    offered = re.findall(r"^  --(\w+\.\w+) arg(?: \(=(\S+)\))?", help_text, re.MULTILINE)
    assert len(offered) > 30
    assert documented == offered


def test_the_stored_sweep_gives_the_same_result(run_sweep, root):
    first = run_sweep(fenced(root / "docs/sweep-file.md", "ini"), "--paths.count", 8)
    assert first.sizes["eta"] == 7
    assert run_sweep(first.attrs["sweep"]).identical(first)


def test_the_manual_s_table_is_fitted_and_reported_once(sgdphase, root, tmp_path):
    page = root / "docs/data.md"
    (tmp_path / "houses.csv").write_text(fenced(page, "csv"))
    (tmp_path / "s.ini").write_text(fenced(page, "ini"))
    run = ("run", tmp_path / "s.ini", "-o", tmp_path / "out.h5", "--paths.count", 8)

    refusal = sgdphase(*run, "--data.labels", "exact", ranks=2, status=2).stderr
    assert refusal.count("data.labels = fitted") == 1
    assert not (tmp_path / "out.h5").exists()

    rows = [row.replace(",", ".").split(";")[1:] for row in fenced(page, "csv").splitlines()[1:]]
    table = np.array(rows, dtype=float)
    table = (table - table.mean(0)) / table.std(0)
    discarded = np.linalg.lstsq(table[:, :3], table[:, 3], rcond=None)[1][0] / len(table)
    notes = fenced(page, "text")
    assert f"discards {100 * discarded:.3g}%" in notes
    assert sgdphase(*run, ranks=2).stderr.count(notes) == 1


@pytest.mark.parametrize(("gamma", "cause"), [(100, "too large"), (1e-3, "too small")])
def test_constants_beyond_a_double_are_refused(sgdphase, tmp_path, gamma, cause):
    (tmp_path / "s.ini").write_text(ONE_CELL)
    deep = ("--grid.depth", 100, "--grid.gamma", gamma)
    refusal = sgdphase("run", "s.ini", "-o", "out.h5", *deep, cwd=tmp_path, status=2).stderr
    assert "grid.gamma" in refusal
    assert cause in refusal
    assert not (tmp_path / "out.h5").exists()


@pytest.mark.parametrize(("kind", "activation"), [("linear", lambda x: x), ("tanh", np.tanh)])
def test_weights_and_a_table_from_numpy_give_numpy_s_loss(run_sweep, tmp_path, kind, activation):
    random = np.random.default_rng(1)
    X, y = random.normal(size=(3, 5)), random.normal(size=3)
    layers = [random.normal(size=shape) for shape in [(2, 5), (2, 2), (1, 2)]]
    np.savetxt(tmp_path / "table.txt", np.column_stack([X, y]), header="a b c d e y")
    np.savetxt(tmp_path / "weights.txt", np.concatenate([W.ravel() for W in layers]))
    result = run_sweep(
        f"{ONE_CELL}[data]\nlaw = file\nfile = table.txt\ntarget = y\n"
        f"[model]\nkind = {kind}\nwidth = 2\ninit = file\nweights = weights.txt\n",
        *("--grid.depth", 3, "--paths.count", 0),
    )
    output = 3 * layers[2] @ activation(0.5 * layers[1] @ activation(0.5 * layers[0] @ X.T))
    assert result["f0"].item() == pytest.approx(np.mean((output - y) ** 2), rel=1e-12)
