"""Fixtures for runs that are watched, stopped or killed."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import h5py
import pytest

SMALL = """
[grid]
eta = 0, 1e-4, 0.004, 0.02
r = 0.25, 0.5
N = 2, 8
gamma = 0.5
depth = 2, 3

[data]
spectrum = 0.25

[paths]
count = 100
stop_on_exit = true
"""


@pytest.fixture
def sweep(tmp_path):
    """32 cells that take a few hundredths of a second."""
    path = tmp_path / "small.ini"
    path.write_text(SMALL)
    return path


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out.h5"


class Running:
    """The program in the background."""

    def __init__(self, words, output):
        self.process = subprocess.Popen(words, stderr=subprocess.PIPE, text=True)
        self.output = output

    def ranks(self):
        """The process ids of the ranks: the launcher's children, or else the process itself."""
        pid = self.process.pid
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return [int(child) for file in lists for child in file.read_text().split()] or [pid]

    def kill(self, pids):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def wait_until(self, condition):
        """Reads the result file, as it is being written, until condition(file) holds."""
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            if self.output.exists():
                with h5py.File(self.output) as file:
                    if condition(file):
                        return
            time.sleep(0.01)
        pytest.fail("the run ended, or got nowhere")

    def finish(self):
        """The exit status and the messages."""
        _, messages = self.process.communicate(timeout=120)
        return self.process.returncode, messages


@pytest.fixture
def start(command, sweep, output):
    """start("--paths.count", 10, ranks=2) runs the sweep in the background."""
    runs = []

    def launch(*options, ranks=None):
        runs.append(Running(command("run", sweep, "-o", output, *options, ranks=ranks), output))
        return runs[-1]

    yield launch
    for run in runs:
        if run.process.poll() is None:
            run.kill(run.ranks())
            run.finish()
