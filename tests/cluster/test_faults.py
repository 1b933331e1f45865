"""Kills, signals, damage, full disks and second writers."""

import json
import os
import random
import resource
import signal
import time

import h5py
import pytest
import xarray as xr

ENDLESS = "--paths.count=1e9"


def has_checkpoint(file):
    return file["tally"][..., 1:, 0].any()


def test_twenty_kills_change_nothing(start, run_sweep, sgdphase, sweep, output):
    """Each turn extends the sweep, so there is always work in hand, and a file to rebuild."""
    chance = random.Random(1)
    killed = turn = 0
    while killed < 20:
        turn += 1
        options = [f"--grid.N=2..{2 + turn}", f"--paths.count={1000 + 50 * turn}"]
        ranks = chance.choice([None, None, 2, 3])
        run = start(*options, ranks=ranks)
        while ranks and len(run.ranks()) < ranks and run.process.poll() is None:
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.4))
        pids = run.ranks()
        run.kill(chance.choice([pids, [chance.choice(pids)]]))
        killed += run.finish()[0] != 0
        if output.exists():
            partial = xr.load_dataset(output)
            assert ((partial.n_exited >= 0) & (partial.phase >= 0) | (partial.done == 0)).all()
    sgdphase("run", sweep, "-o", output, *options, ranks=2)
    xr.testing.assert_identical(xr.load_dataset(output), run_sweep(sweep, *options))


def test_a_kill_inside_a_huge_ensemble_keeps_its_paths(start, output):
    run = start(ENDLESS, ranks=2)
    run.wait_until(has_checkpoint)
    run.kill(run.ranks())
    run.finish()
    saved = xr.load_dataset(output)
    assert saved.done.isel(eta=0).any()  # Gradient flow needs one path.

    assert start(ENDLESS, "--time-limit=0.3").finish()[0] == 75
    paths = xr.load_dataset(output).tally.isel(word=0)
    assert (paths >= saved.tally.isel(word=0)).all()


@pytest.mark.parametrize(
    ("number", "ranks", "target"),
    [
        (signal.SIGINT, None, "launcher"),
        (signal.SIGTERM, None, "launcher"),
        (signal.SIGUSR1, 3, "launcher"),
        (signal.SIGTERM, 3, "one worker"),
    ],
)
def test_a_signal_stops_the_run_cleanly(start, sweep, output, number, ranks, target):
    run = start(ENDLESS, ranks=ranks)
    run.wait_until(lambda file: file["done"][()].any())
    os.kill(run.process.pid if target == "launcher" else run.ranks()[-1], number)
    status, messages = run.finish()
    assert status == 75
    assert messages.count("the same command resumes") == 1
    assert set(output.parent.iterdir()) == {output, sweep}


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_run_stops_while_it_waits_for_its_input(start, sweep, ranks):
    sweep.unlink()
    os.mkfifo(sweep)
    run = start(ranks=ranks)
    with sweep.open("w"):  # Returns once a rank is reading.
        os.kill(run.ranks()[-1], signal.SIGTERM)
        status, messages = run.finish()
    assert status == 75
    assert messages.count("Stopped before any work") == 1


def test_progress_starts_from_the_resumed_cells(sgdphase, sweep, output):
    words = ["run", sweep, "-o", output, ENDLESS, "--grid.eta=0"]
    sgdphase(*words)
    words[-1] = "--grid.eta=0, 0.004"
    environment = {**os.environ, "SGDPHASE_PROGRESS": "json"}
    process = sgdphase(*words, "--time-limit=1.5", status=75, env=environment)
    lines = [json.loads(line) for line in process.stdout.splitlines()]
    assert lines
    assert all((line["done"], line["cells"]) == (8, 16) and line["share"] >= 0.5 for line in lines)


def test_time_limits_add_up_to_the_whole(start, run_sweep, sweep, output):
    options = ["--grid.eta=0.02", "--grid.N=2", "--grid.depth=3", "--paths.count=2e4"]
    turns = 0
    while (status := start(*options, f"--time-limit={0.01 * 1.5**turns}").finish()[0]) == 75:
        turns += 1
    assert status == 0
    assert turns > 0
    xr.testing.assert_identical(xr.load_dataset(output), run_sweep(sweep, *options))


@pytest.mark.parametrize(
    "names",
    [
        "n_exited",
        "n_steps tally",
        "A_min_lower",
        "done",
        "eta_critical_upper",
        "f0",
        "eta_absolute",
        "r_absolute",
        "N",
    ],
)
def test_a_torn_write_is_found_and_mended(sgdphase, sweep, output, names):
    sgdphase("run", sweep, "-o", output)
    whole = xr.load_dataset(output)
    with h5py.File(output, "r+") as file:
        for name in names.split():
            file[name][tuple(size - 1 for size in file[name].shape[:4])] = -7
    assert "damaged" in sgdphase("summary", output).stderr
    sgdphase("run", sweep, "-o", output)
    xr.testing.assert_identical(xr.load_dataset(output), whole)


def test_failed_writes_lose_nothing(sgdphase, run_sweep, sweep, output):
    """A limit on file size fails writes as a full disk does."""

    def run_within(size, *options):
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))  # noqa: E731
        process = sgdphase("run", sweep, "-o", output, *options, status=1, preexec_fn=limit)
        assert f"{output.name}: File too large" in process.stderr
        assert "HDF5" not in process.stderr

    run_within(20_000)
    assert set(output.parent.iterdir()) == {sweep}

    sgdphase("run", sweep, "-o", output, "--time-limit=1e-9", status=75)
    with h5py.File(output) as file:
        offset = file["n_exited"].id.get_offset()
    run_within(offset)
    assert not xr.load_dataset(output).done.any()
    sgdphase("run", sweep, "-o", output)

    run_within(20_000, "--paths.count=200")
    xr.testing.assert_identical(xr.load_dataset(output), run_sweep(sweep))


def test_a_second_writer_is_refused(start, output):
    first = start(ENDLESS)
    first.wait_until(lambda file: file["done"][()].any())
    status, messages = start(ENDLESS, "--overwrite").finish()
    assert status == 2
    assert "another run is writing" in messages
    first.process.terminate()
    status, messages = first.finish()
    assert status == 75
    assert xr.load_dataset(output).done.any()
    assert " left\n" in messages
    assert "\r" not in messages
