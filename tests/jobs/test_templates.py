"""The templates in jobs/, unedited."""

import re
from pathlib import Path

import h5py
import pytest
import xarray as xr

SWEEP = """
[grid]
eta = 0, 0.004, 0.02
r = 0.5
N = 2
gamma = 0.5
depth = 3

[data]
spectrum = 0.25

[paths]
count = 2000
stop_on_exit = true
"""


class Job:
    def __init__(self, slurm, folder, *arguments):
        self.slurm, self.folder = slurm, folder
        self.id = slurm.ask("sbatch", "--parsable", *arguments, cwd=folder)

    def show(self, field):
        """One value for each element of an array."""
        return re.findall(rf"\b{field}=(\S+)", self.slurm.ask("scontrol", "show", "job", self.id))

    def wait_for(self, *states):
        self.slurm.wait_until(lambda: set(self.show("JobState")) <= set(states))

    def expect_end(self, state, status=0):
        self.wait_for("COMPLETED", "FAILED", "CANCELLED")
        logs = self.log() + self.slurm.log.read_text()[-3000:]
        assert set(self.show("JobState")) == {state}, logs
        assert state == "CANCELLED" or set(self.show("ExitCode")) == {f"{status}:0"}, logs

    def log(self):
        return "".join(path.read_text() for path in self.folder.glob("slurm-*.out"))

    def wait_for_turn(self, turn):
        self.slurm.wait_until(lambda: len(re.findall(r"on \d+ ranks", self.log())) == turn)

    def signal(self, *options):
        self.slurm.ask("scancel", "--signal=USR1", *options, self.id)

    def restart_soon(self):
        """Not at once: a node refuses a job in the second in which it ended that job."""
        self.wait_for("PENDING")
        self.slurm.ask("scontrol", "update", f"job={self.id}", "StartTime=now+2")


@pytest.fixture
def sweep(tmp_path):
    path = tmp_path / "my sweep.ini"
    path.write_text(SWEEP)
    return path


@pytest.fixture
def submit(slurm, root, sweep):
    jobs = []

    def start(template, *arguments):
        jobs.append(
            Job(slurm, sweep.parent, root / f"jobs/{template}.sbatch", sweep.name, *arguments)
        )
        return jobs[-1]

    yield start
    slurm.run("scancel", *(job.id for job in jobs))


def cells_done(result):
    with h5py.File(result) as file:
        return file["done"][()].sum()


def test_one_node(submit, run_sweep, sweep):
    job = submit("one-node")
    job.expect_end("COMPLETED")
    assert "on 2 ranks" in job.log()
    xr.testing.assert_identical(xr.load_dataset(sweep.with_suffix(".h5")), run_sweep(sweep))

    job = submit("one-node", "--paths.count=1e9")
    job.wait_for_turn(2)
    job.signal("--batch")
    job.expect_end("FAILED", 75)
    assert "the same command resumes" in job.log()


def test_many_nodes_requeue_and_finish(submit, sweep):
    job = submit("many-nodes", "out.h5", "--paths.count=4e5")  # Some seconds of work.
    job.wait_for_turn(1)
    job.signal()  # To the ranks, as SLURM sends it before the time limit.
    job.restart_soon()
    job.expect_end("COMPLETED")
    assert job.show("Restarts") == ["1"]
    assert job.show("NumNodes") == ["2"]
    assert job.log().count("on 4 ranks") == 2
    result = xr.load_dataset(sweep.with_name("out.h5"))
    assert result.done.all()
    assert (result.n_paths == 4e5).all()


def test_many_nodes_pass_on_a_signal_keep_their_work_and_stay_cancelled(submit, sweep):
    job = submit("many-nodes", "--paths.count=1e9", "--overwrite")
    job.wait_for_turn(1)
    job.slurm.wait_until(lambda: cells_done(sweep.with_suffix(".h5")) == 1)  # Gradient flow.
    job.signal("--batch")
    job.restart_soon()
    job.wait_for_turn(2)
    assert "the same command resumes" in job.log()
    assert "1 of them already done" in job.log()

    job.slurm.ask("scancel", job.id)
    job.expect_end("CANCELLED")
    assert job.show("Restarts") == ["1"]


def test_array_over_the_width(submit, run_sweep, sweep):
    submit("array").expect_end("COMPLETED")
    for width in (2, 4, 8):
        result = xr.load_dataset(sweep.with_name(f"my sweep-model.width-{width}.h5"))
        xr.testing.assert_identical(result, run_sweep(sweep, "--model.width", width))


def test_plain_srun_may_start_one_copy_but_not_four(slurm, program, sweep):
    words = [program, "run", sweep, "-o", "out.h5"]
    slurm.ask("srun", "--ntasks=1", *words, cwd=sweep.parent)
    before = Path(sweep.parent, "out.h5").read_bytes()
    process = slurm.run("srun", "--ntasks=4", *words, "--overwrite", cwd=sweep.parent)
    assert process.returncode == 2
    assert process.stderr.count("srun --mpi=pmix") == 1
    assert Path(sweep.parent, "out.h5").read_bytes() == before
